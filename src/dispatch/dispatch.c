/* The choice of back end, and the other settings of this folder. */
#include "dispatch/dispatch.h"

#include "base/log.h"
#include "base/settings.h"
#include "dispatch/cache.h"
#include "dispatch/compiler.h"
#include "dispatch/private.h"

enum {
    MAX_BACKENDS = 7
};

const Backend *dispatch_backend;
uint32_t dispatch_forced_flags;
_Atomic uint32_t dispatch_memory_flags;
_Atomic uint64_t ordinary_era;

static CUresult read_forced_flags(Diagnostic *diagnostic)
{
    static const char *const names[] = {"spill", "scheduled", "software-matrix", NULL};
    static const uint32_t flags[] = {KERNEL_VARIANT_SPILL, KERNEL_VARIANT_FORCE_SCHEDULED,
                                     KERNEL_VARIANT_FORCE_SOFTWARE_MATRIX};
    uint32_t set = 0;
    TRY(setting_set("CUPRITE_FORCE", names, &set, diagnostic));
    dispatch_forced_flags = 0;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (set >> i & 1)
            dispatch_forced_flags |= flags[i];
    return CUDA_SUCCESS;
}

static CUresult read_settings(const Backend *const *backends, int *choice, Diagnostic *diagnostic)
{
    const char *names[MAX_BACKENDS + 1] = {0};
    for (int i = 0; i < MAX_BACKENDS && backends[i]; i++)
        names[i] = backends[i]->name;
    TRY(setting_choice("CUPRITE_BACKEND", names, choice, diagnostic));
    TRY(read_forced_flags(diagnostic));
    return compiler_open(diagnostic);
}

CUresult dispatch_open(const Backend *const *backends, int *device_count)
{
    int choice = 0;
    Diagnostic diagnostic;
    CUresult result = read_settings(backends, &choice, &diagnostic);
    if (result == CUDA_SUCCESS) {
        /* A machine with no GPU gets no cache folder, and no complaint about one. */
        TRY(backends[choice]->open(device_count));
        result = cache_open(&diagnostic);
    }
    if (result != CUDA_SUCCESS)
        return log_failure(result, "%s", diagnostic.text);
    dispatch_backend = backends[choice];
    dispatch_memory_flags = 0;
    return CUDA_SUCCESS;
}

void dispatch_note_host_visible_memory(void)
{
    atomic_fetch_or(&dispatch_memory_flags, KERNEL_VARIANT_HOST_VISIBLE);
    ordinary_begin_era();
}
