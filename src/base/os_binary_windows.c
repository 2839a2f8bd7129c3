/* The operating system, on Windows: DLLs, where they are, and which build they are. */
#include <errno.h>
#include <string.h>

#include "base/os_windows.h"

#include <psapi.h>

enum {
    MAX_LIBRARIES = 4096
};

static _Thread_local char last_error[OS_PATH_BYTES + 64];

static HMODULE module_holding(const void *address, DWORD flags)
{
    HMODULE module;
    return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags, address, &module) ? module : NULL;
}

/* None of our DLLs is ever unloaded: threads outlive FreeLibrary, and a graph may hold a library's functions. */
__attribute__((constructor)) static void stay_loaded(void)
{
    module_holding(stay_loaded, GET_MODULE_HANDLE_EX_FLAG_PIN);
}

/* As on Linux, the message starts with the name. */
static void note_failure(const char *name)
{
    DWORD error = GetLastError();
    if (error == ERROR_MOD_NOT_FOUND)
        snprintf(last_error, sizeof last_error, "%s: it, or a DLL that it needs, was not found", name);
    else
        snprintf(last_error, sizeof last_error, "%s: Windows gave error %lu", name, error);
}

/* A DLL that is named by its path finds those that it needs beside itself. */
void *os_library_open(const char *name, OsLibraryMode mode)
{
    WidePath wide, absolute;
    HMODULE module = NULL;
    os_widen_path(name, &wide);
    if (mode == OS_LIBRARY_IF_LOADED)
        GetModuleHandleExW(0, wide.text, &module);
    else if (mode == OS_LIBRARY_SYSTEM)
        module = LoadLibraryExW(wide.text, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    else if (!wcschr(wide.text, '\\'))
        module = LoadLibraryW(wide.text);
    else if (GetFullPathNameW(wide.text, COUNT_OF(absolute.text), absolute.text, NULL) - 1 <
             COUNT_OF(absolute.text) - 1)
        module = LoadLibraryExW(absolute.text, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!module)
        note_failure(name);
    return module;
}

void *os_library_symbol(void *library, const char *name)
{
    return (void *)GetProcAddress(library, name);
}

void os_library_close(void *library)
{
    FreeLibrary(library);
}

const char *os_library_error(void)
{
    return last_error[0] ? last_error : "not found";
}

static int path_of(HMODULE module, char path[OS_PATH_BYTES])
{
    WidePath wide;
    DWORD length = module ? GetModuleFileNameW(module, wide.text, COUNT_OF(wide.text)) : 0;
    return length && length < COUNT_OF(wide.text) ? os_narrow_path(wide.text, path) : ENOENT;
}

bool os_library_holding(const void *address, char path[OS_PATH_BYTES])
{
    return path_of(module_holding(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT), path) == 0;
}

int os_own_path(char path[OS_PATH_BYTES])
{
    return os_library_holding(os_own_path, path) ? 0 : ENOENT;
}

int os_program_path(char path[OS_PATH_BYTES])
{
    return path_of(GetModuleHandleW(NULL), path);
}

void os_library_visit(void (*visit)(const char *path, void *data), void *data)
{
    HMODULE modules[MAX_LIBRARIES];
    DWORD size;
    if (!EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size))
        return;
    for (size_t i = 0; i < MIN(size, sizeof modules) / sizeof(HMODULE); i++) {
        char path[OS_PATH_BYTES];
        if (path_of(modules[i], path) == 0 && strchr(path, '/'))
            visit(path, data);
    }
}

/* The linker stamps the headers with the time or with a hash of the contents. */
int os_file_identity(const char *path, Hash *identity)
{
    char headers[1024];
    FILE *file = os_file_open(path, "rb");
    if (!file)
        return errno;
    *identity = hash_bytes(headers, fread(headers, 1, sizeof headers, file));
    fclose(file);
    return 0;
}
