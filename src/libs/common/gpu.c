/* The GPU that a library's handle works on. */
#include "libs/common/gpu.h"

#include <string.h>

#include "base/log.h"
#include "base/settings.h"
#include "cuprite.h"
#include "libs/common/export.h"

static _Thread_local Diagnostic last_choice;

/* The CUDA runtime may have made a primary context current without starting it. Like the runtime, we never release it.
 */
static CUresult find_context(Gpu *gpu)
{
    unsigned version;
    TRY(cuInit(0));
    TRY(cuCtxGetCurrent(&gpu->context));
    if (gpu->context)
        TRY(cuCtxGetDevice(&gpu->device));
    if (gpu->context && cuCtxGetApiVersion(gpu->context, &version) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    TRY(cuDevicePrimaryCtxRetain(&gpu->context, gpu->device));
    return cuCtxSetCurrent(gpu->context);
}

/* The CPU counts, because it runs a warp's mma much faster than the same products thread by thread. */
static bool has_matrix_units(const char *target)
{
    static const char *const prefixes[] = {"gfx908", "gfx90a", "gfx94", "gfx95", "gfx11",
                                           "gfx12",  "sm_8",   "sm_9",  "sm_1",  "x86"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(target, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

CUresult gpu_find(Gpu *gpu)
{
    TRY(find_context(gpu));
    TRY(cuprite_device_target(gpu->device, &gpu->backend, &gpu->target));
    gpu->is_amd = strcmp(gpu->backend, "hip") == 0;
    gpu->has_matrix_units = has_matrix_units(gpu->target);
    return cuDeviceGetAttribute(&gpu->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu->device);
}

CUresult gpu_create_pool(Gpu *gpu, cuuint64_t kept_bytes)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu->device}};
    TRY(cuMemPoolCreate(&gpu->pool, &properties));
    return cuMemPoolSetAttribute(gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
}

/* The pool keeps what it has, so that scratch memory costs no allocation after its first use. */
CUresult gpu_open(Gpu *gpu)
{
    TRY(gpu_find(gpu));
    return gpu_create_pool(gpu, UINT64_MAX);
}

void gpu_close(Gpu *gpu)
{
    /* This fails only when the driver, and the pool with it, has already gone. */
    if (gpu->pool)
        cuMemPoolDestroy(gpu->pool);
}

CUresult gpu_choose_path(const Gpu *gpu, const Counterpart *counterpart, bool *forwards)
{
    static const char *const paths[] = {"auto", "own", NULL};
    Diagnostic reason;
    int own = 0;
    *forwards = false;
    if (setting_choice(counterpart->setting, paths, &own, &reason) != CUDA_SUCCESS)
        return log_failure(CUDA_ERROR_INVALID_VALUE, "%s", reason.text);
    if (own)
        diagnose(&reason, CUDA_SUCCESS, "%s asks for them", counterpart->setting);
    else if (!gpu->is_amd)
        diagnose(&reason, CUDA_SUCCESS, "the back end is %s", gpu->backend);
    else
        *forwards = counterpart->find(gpu->target, &reason) == CUDA_SUCCESS;
    if (*forwards)
        diagnose(&last_choice, CUDA_SUCCESS, "%s calls %s on %s", counterpart->ours, counterpart->theirs, gpu->target);
    else
        diagnose(&last_choice, CUDA_SUCCESS, "%s runs Cuprite's own kernels on %s: %s", counterpart->ours, gpu->target,
                 reason.text);
    log_message(LOG_INFO, "%s", last_choice.text);
    return CUDA_SUCCESS;
}

/* What this thread last chose, and why, for `cuprite doctor` and `cuprite selftest`. */
LIBRARY_EXPORT const char *cuprite_library_choice(void)
{
    return last_choice.text;
}
