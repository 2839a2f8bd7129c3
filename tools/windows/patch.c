/* Import and export address tables, as the loader has laid them out. */
#include "patch.h"

#include <psapi.h>

#include "inject.h"

enum {
    MAX_MODULES = 4096
};

/* An export is a 32-bit offset in its own DLL, so it reaches another by way of one of these. */
typedef struct Jump {
    unsigned char instruction[8];
    void *target;
} Jump;

static void *directory_of(HMODULE module, int entry)
{
    char *base = (char *)module;
    const IMAGE_NT_HEADERS64 *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    DWORD address = headers->OptionalHeader.DataDirectory[entry].VirtualAddress;
    return address && headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC ? base + address : NULL;
}

bool patch_import(HMODULE module, void *original, void *replacement)
{
    bool is_patched = false;
    for (const IMAGE_IMPORT_DESCRIPTOR *library = directory_of(module, IMAGE_DIRECTORY_ENTRY_IMPORT);
         library && library->Name; library++)
        for (void **slot = (void **)((char *)module + library->FirstThunk); *slot; slot++)
            if (*slot == original)
                is_patched |= inject_write(GetCurrentProcess(), slot, &replacement, sizeof replacement);
    return is_patched;
}

static void patch_every_import(void *original, void *replacement)
{
    HMODULE modules[MAX_MODULES];
    DWORD size = 0;
    EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (size_t i = 0; i < MIN(size, sizeof modules) / sizeof(HMODULE); i++) {
        /* The reference keeps another thread from unloading it meanwhile. */
        HMODULE held;
        if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (const wchar_t *)modules[i], &held)) {
            patch_import(held, original, replacement);
            FreeLibrary(held);
        }
    }
}

bool patch_exports(HMODULE original, HMODULE wrapper)
{
    char *base = (char *)original;
    const IMAGE_EXPORT_DIRECTORY *exports = directory_of(original, IMAGE_DIRECTORY_ENTRY_EXPORT);
    size_t size = exports ? exports->NumberOfNames * sizeof(Jump) : 0;
    Jump *jumps = size ? (Jump *)inject_allocate_near(GetCurrentProcess(), base, size) : NULL;
    if (!jumps)
        return false;
    const DWORD *names = (DWORD *)(base + exports->AddressOfNames);
    const WORD *numbers = (WORD *)(base + exports->AddressOfNameOrdinals);
    for (size_t i = 0; i < exports->NumberOfNames; i++)
        jumps[i] = (Jump){{0xff, 0x25, 2}, os_library_symbol(wrapper, base + names[i])}; /* jmp *2(%rip) */
    bool is_patched = VirtualProtect(jumps, size, PAGE_EXECUTE_READ, &(DWORD){0});
    for (size_t i = 0; is_patched && i < exports->NumberOfNames; i++) {
        if (!jumps[i].target)
            continue;
        DWORD *slot = (DWORD *)(base + exports->AddressOfFunctions) + numbers[i];
        void *function = base + *slot;
        DWORD offset = (char *)&jumps[i] - base;
        is_patched = inject_write(GetCurrentProcess(), slot, &offset, sizeof offset);
        patch_every_import(function, jumps[i].target);
    }
    return is_patched;
}
