/* The operating system, on Windows: text, errors, the environment and the machine. */
#include "base/os_windows.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/locked.h"

const wchar_t *os_widen_path(const char *path, WidePath *wide)
{
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide->text, COUNT_OF(wide->text)))
        wide->text[0] = 0;
    for (wchar_t *slash = wide->text; (slash = wcschr(slash, '/'));)
        *slash = '\\';
    return wide->text;
}

int os_narrow_path(const wchar_t *wide, char path[OS_PATH_BYTES])
{
    if (!WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, OS_PATH_BYTES, NULL, NULL))
        return ENAMETOOLONG;
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return 0;
}

int os_last_error(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT:
        return EACCES;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
        return EPIPE;
    case ERROR_BAD_EXE_FORMAT:
        return ENOEXEC;
    default:
        return EIO;
    }
}

/* The caller frees what these two give, which is NULL for want of memory. */

static char *narrow(const wchar_t *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = malloc(size);
    if (text)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

static wchar_t *widen(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = calloc(count, sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

/* Takes the text over, and gives an equal one that lasts. */
static const char *intern(char *text)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static List known;
    LOCKED(&mutex);
    for (size_t i = 0; i < known.count; i++) {
        if (strcmp(known.items[i], text) == 0) {
            free(text);
            return known.items[i];
        }
    }
    list_push(&known, text);
    return text;
}

/* The C library's copy of the environment misses what the application has set through its own. */
const char *os_environment(const char *name)
{
    WidePath wide_name;
    DWORD count = GetEnvironmentVariableW(os_widen_path(name, &wide_name), NULL, 0);
    wchar_t *wide = count ? calloc(count, sizeof *wide) : NULL;
    char *value = wide && GetEnvironmentVariableW(wide_name.text, wide, count) < count ? narrow(wide) : NULL;
    free(wide);
    return value ? intern(value) : NULL;
}

bool os_set_environment(const char *name, const char *value)
{
    WidePath wide_name;
    wchar_t *wide = value ? widen(value) : NULL;
    bool done = (wide || !value) && (SetEnvironmentVariableW(os_widen_path(name, &wide_name), wide) || !value);
    free(wide);
    return done;
}

char **os_start_program(char **arguments, int *count)
{
    _setmode(_fileno(stdout), _O_BINARY);
    int wide_count;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &wide_count);
    char **converted = wide ? calloc(wide_count + 1, sizeof *converted) : NULL;
    if (!converted)
        return arguments;
    for (*count = 0; *count < wide_count && (converted[*count] = narrow(wide[*count]));)
        ++*count;
    LocalFree(wide);
    return converted;
}

unsigned os_processor_count(void)
{
    DWORD_PTR own, all;
    return GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own ? __builtin_popcountll(own) : 1;
}

uint64_t os_nanoseconds(void)
{
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * 1000000000 + ticks.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}

uint32_t os_process_id(void)
{
    return GetCurrentProcessId();
}

uint64_t os_thread_id(void)
{
    return GetCurrentThreadId();
}

/* GetVersionEx tells a program without a manifest that it is on Windows 8. */
void os_describe(char *text, size_t size)
{
    void *ntdll = os_library_open("ntdll.dll", OS_LIBRARY_IF_LOADED);
    LONG (*get_version)(OSVERSIONINFOW *) = os_library_symbol(ntdll, "RtlGetVersion");
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    get_version(&version);
    snprintf(text, size, "Windows %lu.%lu.%lu%s", version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber,
             os_library_symbol(ntdll, "wine_get_version") ? " under Wine" : "");
}

/* Nothing forks here. */
bool os_after_fork(void (*function)(void))
{
    (void)function;
    return true;
}
