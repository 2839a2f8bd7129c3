/* Memory, on Windows: the part of os_memory.h and os_shared.h that the driver uses. The rest serves the CPU back end.
 *
 * Shared memory is a section that is named after its identity, and its descriptor is the section's handle. */
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>

#include "base/os_shared.h"
#include "base/os_windows.h"

bool os_is_readable(const void *bytes, size_t size)
{
    uintptr_t begin = (uintptr_t)bytes;
    if (size > UINTPTR_MAX - begin)
        return false;
    MEMORY_BASIC_INFORMATION region;
    for (uintptr_t at = begin; at < begin + size; at = (uintptr_t)region.BaseAddress + region.RegionSize)
        if (!VirtualQuery((void *)at, &region, sizeof region) || region.State != MEM_COMMIT ||
            region.Protect & (PAGE_NOACCESS | PAGE_GUARD))
            return false;
    return true;
}

void os_pages_free(void *pages, size_t size)
{
    (void)size;
    if (pages)
        UnmapViewOfFile(pages);
}

static const wchar_t *name_of(uint64_t identity, WidePath *wide)
{
    char name[64];
    snprintf(name, sizeof name, "cuprite-%016" PRIx64, identity);
    return os_widen_path(name, wide);
}

static int name_section(HANDLE section, uint64_t identity, OsSharedName *name)
{
    if (!section)
        return os_last_error();
    *name = (OsSharedName){identity, os_process_id(), HandleToLong(section)};
    return 0;
}

int os_shared_create(size_t size, OsSharedName *name)
{
    static _Atomic uint64_t count;
    uint64_t occasion[] = {os_process_id(), os_nanoseconds(), count++};
    uint64_t identity = hash_short(occasion, sizeof occasion);
    return name_section(CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, size >> 32, (DWORD)size,
                                           name_of(identity, &(WidePath){0})),
                        identity, name);
}

int os_shared_open(OsSharedName foreign, OsSharedName *name, uint64_t *size)
{
    int error = name_section(OpenFileMappingW(FILE_MAP_WRITE, false, name_of(foreign.identity, &(WidePath){0})),
                             foreign.identity, name);
    if (error)
        return error;
    MEMORY_BASIC_INFORMATION region;
    void *view = os_shared_view(*name, 0);
    *size = view && VirtualQuery(view, &region, sizeof region) ? region.RegionSize : 0;
    os_pages_free(view, *size);
    return 0;
}

/* This is for the POSIX file descriptors that CUDA exports, and Windows has none. */
int os_shared_duplicate(int descriptor, OsSharedName *name, uint64_t *size)
{
    (void)descriptor;
    (void)name;
    (void)size;
    return EBADF;
}

void os_shared_close(OsSharedName name)
{
    CloseHandle(LongToHandle(name.descriptor));
}

void *os_shared_view(OsSharedName name, size_t size)
{
    return MapViewOfFile(LongToHandle(name.descriptor), FILE_MAP_WRITE, 0, 0, size);
}
