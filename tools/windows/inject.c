/* A new table of imports is built here and copied into the process: our DLLs' descriptors, and then the program's own.
 */
#include "inject.h"

#include <stdlib.h>
#include <string.h>
#include <winternl.h>

#define DRIVER_LIBRARY "nvcuda.dll"

enum {
    ALLOCATION_GRANULE = 1 << 16,
    MAX_OURS = 48,
    MAX_DESCRIPTORS = 2048
};

/* What a descriptor points at. The loader skips a DLL of which nothing is imported, so each gives its first export. */
typedef struct Import {
    uint64_t wanted[2];
    uint64_t bound[2];
    char path[MAX_PATH];
} Import;

typedef struct Table {
    IMAGE_IMPORT_DESCRIPTOR descriptors[MAX_DESCRIPTORS];
    Import ours[MAX_OURS];
    size_t our_count;
    char folder[MAX_PATH];
    bool has_overflowed;
} Table;

char *inject_allocate_near(HANDLE process, const char *base, size_t size)
{
    MEMORY_BASIC_INFORMATION region;
    for (const char *at = base; at - base < INT32_MAX && VirtualQueryEx(process, at, &region, sizeof region);
         at = (char *)region.BaseAddress + region.RegionSize) {
        void *wanted = (void *)align_up((uintptr_t)at, ALLOCATION_GRANULE);
        char *memory = region.State == MEM_FREE
                           ? VirtualAllocEx(process, wanted, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
                           : NULL;
        if (memory)
            return memory;
    }
    return NULL;
}

/* A page of code stays executable meanwhile, for the sake of other threads. */
bool inject_write(HANDLE process, void *address, const void *bytes, size_t size)
{
    const DWORD executable = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    MEMORY_BASIC_INFORMATION region;
    DWORD protection;
    if (!VirtualQueryEx(process, address, &region, sizeof region) ||
        !VirtualProtectEx(process, address, size, region.Protect & executable ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE,
                          &protection))
        return false;
    bool is_written = WriteProcessMemory(process, address, bytes, size, NULL);
    return VirtualProtectEx(process, address, size, protection, &protection) && is_written;
}

static bool to_ascii(const wchar_t *wide, char text[MAX_PATH])
{
    for (size_t i = 0; i < MAX_PATH && wide[i] < 0x80; i++)
        if (!(text[i] = (char)wide[i]))
            return true;
    return false;
}

/* An import's name is ASCII. A folder that has other letters in its name usually has a short name as well. */
static bool spell_folder(const char *folder, char text[MAX_PATH])
{
    WidePath wide, brief;
    return to_ascii(os_widen_path(folder, &wide), text) ||
           (GetShortPathNameW(wide.text, brief.text, COUNT_OF(brief.text)) && to_ascii(brief.text, text));
}

static void add_import(Table *table, const char *name)
{
    Import import = {.wanted = {IMAGE_ORDINAL_FLAG64 | 1}, .bound = {IMAGE_ORDINAL_FLAG64 | 1}};
    if (table->our_count == MAX_OURS || snprintf(import.path, MAX_PATH, "%s%s", table->folder, name) >= MAX_PATH)
        table->has_overflowed = true;
    else
        table->ours[table->our_count++] = import;
}

static bool add_library(const char *path, void *table)
{
    add_import(table, strrchr(path, '/') + 1);
    return false;
}

/* The driver comes first, since the others ask for it by name. */
static CUresult add_our_libraries(Table *table, Diagnostic *diagnostic)
{
    char folder[OS_PATH_BYTES];
    if (os_installed_path(OS_LIBRARIES, "", folder) != 0 || !os_path_find(folder, DRIVER_LIBRARY, NULL, NULL) ||
        !os_path_find(folder, INJECT_REDIRECT_LIBRARY, NULL, NULL))
        return diagnose(diagnostic, CUDA_ERROR_FILE_NOT_FOUND,
                        "Cuprite's DLLs are missing; unpack the whole zip again");
    bool is_spelled = spell_folder(folder, table->folder);
    os_path_find(folder, "{" DRIVER_LIBRARY "," INJECT_REDIRECT_LIBRARY REPLACEMENT_LIBRARIES "}", add_library, table);
    if (!is_spelled || table->has_overflowed)
        return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE,
                        "Windows cannot import from %s; move Cuprite to a folder with a short name in ASCII", folder);
    return CUDA_SUCCESS;
}

static bool read_memory(HANDLE process, const char *address, void *bytes, size_t size)
{
    return ReadProcessMemory(process, address, bytes, size, NULL);
}

typedef struct Program {
    HANDLE process;
    char *base;
    char *headers_address;
    IMAGE_NT_HEADERS64 headers;
} Program;

/* The image's address is the third word of the process environment block. */
static bool find_program(Program *program)
{
    NTSTATUS (*query)(HANDLE, PROCESSINFOCLASS, void *, ULONG, ULONG *) =
        os_library_symbol(GetModuleHandleW(L"ntdll.dll"), "NtQueryInformationProcess");
    PROCESS_BASIC_INFORMATION facts;
    IMAGE_DOS_HEADER start;
    HANDLE process = program->process;
    if (query(process, ProcessBasicInformation, &facts, sizeof facts, NULL) != 0 ||
        !read_memory(process, (char *)facts.PebBaseAddress + 2 * sizeof(void *), &program->base, sizeof(void *)) ||
        !read_memory(process, program->base, &start, sizeof start))
        return false;
    program->headers_address = program->base + start.e_lfanew;
    return read_memory(process, program->headers_address, &program->headers, sizeof program->headers);
}

/* Windows ignores the imports of a .NET program that has no machine code. */
static bool is_native(const Program *program)
{
    const IMAGE_OPTIONAL_HEADER64 *header = &program->headers.OptionalHeader;
    DWORD managed = header->DataDirectory[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress;
    IMAGE_COR20_HEADER runtime;
    return header->Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC &&
           !(managed && read_memory(program->process, program->base + managed, &runtime, sizeof runtime) &&
             runtime.Flags & COMIMAGE_FLAGS_ILONLY);
}

static bool copy_own_descriptors(const Program *program, Table *table, size_t *count)
{
    DWORD address = program->headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (*count = table->our_count; address && *count < MAX_DESCRIPTORS; ++*count) {
        IMAGE_IMPORT_DESCRIPTOR *descriptor = &table->descriptors[*count];
        if (!read_memory(program->process, program->base + address, descriptor, sizeof *descriptor))
            return false;
        if (!descriptor->Name)
            return true;
        address += sizeof *descriptor;
    }
    return !address;
}

static bool replace_imports(Program *program, Table *table)
{
    size_t count;
    char *copy = inject_allocate_near(program->process, program->base, sizeof *table);
    if (!copy || !copy_own_descriptors(program, table, &count))
        return false;
    DWORD address = copy - program->base;
    for (size_t i = 0; i < table->our_count; i++) {
        DWORD import = address + offsetof(Table, ours) + i * sizeof(Import);
        table->descriptors[i] = (IMAGE_IMPORT_DESCRIPTOR){.OriginalFirstThunk = import + offsetof(Import, wanted),
                                                          .Name = import + offsetof(Import, path),
                                                          .FirstThunk = import + offsetof(Import, bound)};
    }
    IMAGE_DATA_DIRECTORY *directories = program->headers.OptionalHeader.DataDirectory;
    directories[IMAGE_DIRECTORY_ENTRY_IMPORT] =
        (IMAGE_DATA_DIRECTORY){address, (count + 1) * sizeof *table->descriptors};
    directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = (IMAGE_DATA_DIRECTORY){0};
    return inject_write(program->process, copy, table, sizeof *table) &&
           inject_write(program->process, program->headers_address, &program->headers, sizeof program->headers);
}

static CUresult refuse(Diagnostic *diagnostic)
{
    return diagnose(diagnostic, CUDA_ERROR_OPERATING_SYSTEM,
                    "cannot add Cuprite's DLLs to the program (Windows gave error %lu); security software may forbid "
                    "that, so copy the DLLs beside the program instead",
                    GetLastError());
}

CUresult inject_libraries(HANDLE process, Diagnostic *diagnostic)
{
    Program program = {.process = process};
    if (!find_program(&program))
        return refuse(diagnostic);
    if (!is_native(&program))
        return diagnose(diagnostic, CUDA_ERROR_NOT_SUPPORTED,
                        "the program is not a native 64-bit one; copy Cuprite's DLLs beside the one that uses CUDA");
    Table *table = calloc(1, sizeof *table);
    if (!table)
        return diagnose(diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    CUresult result = add_our_libraries(table, diagnostic);
    if (result == CUDA_SUCCESS && !replace_imports(&program, table))
        result = refuse(diagnostic);
    free(table);
    return result;
}
