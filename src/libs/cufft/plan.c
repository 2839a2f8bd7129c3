/* Plans: their handles, their settings and their execution. */
#include "libs/cufft/plan.h"

#include <stdlib.h>

#include "base/locked.h"

/* A handle is a place in this table, from 1. */
static struct {
    pthread_mutex_t mutex;
    Plan **plans;
    int count;
} table = {PTHREAD_MUTEX_INITIALIZER, NULL, 0};

static cufftResult enter_in_table(Plan *plan, cufftHandle *handle)
{
    LOCKED(&table.mutex);
    int place = 0;
    while (place < table.count && table.plans[place])
        place++;
    if (place == table.count) {
        Plan **plans = reallocarray(table.plans, table.count + 1, sizeof(Plan *));
        FFT_REQUIRE(plans, CUFFT_ALLOC_FAILED);
        table.plans = plans;
        table.count++;
    }
    table.plans[place] = plan;
    *handle = place + 1;
    return CUFFT_SUCCESS;
}

static cufftResult find_in_table(cufftHandle handle, bool removes, Plan **plan)
{
    LOCKED(&table.mutex);
    FFT_REQUIRE(handle > 0 && handle <= table.count && table.plans[handle - 1], CUFFT_INVALID_PLAN);
    *plan = table.plans[handle - 1];
    if (removes)
        table.plans[handle - 1] = NULL;
    return CUFFT_SUCCESS;
}

cufftResult plan_find(cufftHandle handle, Plan **plan)
{
    return find_in_table(handle, false, plan);
}

cufftResult cufftCreate(cufftHandle *handle)
{
    FFT_REQUIRE(handle, CUFFT_INVALID_VALUE);
    Plan *plan = calloc(1, sizeof *plan);
    cufftResult status = plan ? enter_in_table(plan, handle) : CUFFT_ALLOC_FAILED;
    if (status != CUFFT_SUCCESS)
        free(plan);
    return status;
}

cufftResult cufftDestroy(cufftHandle handle)
{
    Plan *plan;
    FFT_TRY(find_in_table(handle, true, &plan));
    rocfft_forget(plan);
    free(plan);
    return CUFFT_SUCCESS;
}

/* Frameworks keep thousands of plans, so those of a device share one pool, which holds on to little. */
static CUresult open_gpu(Gpu *gpu)
{
    static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;
    static CUmemoryPool pools[MOST_DEVICES];
    TRY(gpu_find(gpu));
    if (gpu->device >= MOST_DEVICES)
        return CUDA_ERROR_INVALID_DEVICE;
    LOCKED(&pools_lock);
    if (!pools[gpu->device]) {
        TRY(gpu_create_pool(gpu, KEPT_WORK_BYTES));
        pools[gpu->device] = gpu->pool;
    }
    gpu->pool = pools[gpu->device];
    return CUDA_SUCCESS;
}

cufftResult plan_make(cufftHandle handle, const Shape *shape, size_t *work_bytes)
{
    static const Counterpart counterpart = {"cuFFT", "rocFFT", "CUPRITE_FFT", rocfft_find};
    Plan *plan;
    FFT_TRY(plan_find(handle, &plan));
    FFT_REQUIRE(!plan->is_made, CUFFT_INVALID_PLAN);
    FFT_TRY(shape_check(shape));
    FFT_REQUIRE(plan->gpu.pool || open_gpu(&plan->gpu) == CUDA_SUCCESS, CUFFT_SETUP_FAILED);
    FFT_REQUIRE(gpu_choose_path(&plan->gpu, &counterpart, &plan->forwards) == CUDA_SUCCESS, CUFFT_SETUP_FAILED);
    plan->shape = *shape;
    plan->work_bytes = shape_work_bytes(shape);
    plan->is_made = true;
    if (work_bytes)
        *work_bytes = plan->work_bytes;
    return CUFFT_SUCCESS;
}

LIBRARY_EXPORT cufftResult cufftGetSize(cufftHandle handle, size_t *work_bytes)
{
    Plan *plan;
    FFT_TRY(plan_find(handle, &plan));
    FFT_REQUIRE(work_bytes, CUFFT_INVALID_VALUE);
    *work_bytes = plan->work_bytes;
    return CUFFT_SUCCESS;
}

LIBRARY_EXPORT cufftResult cufftSetStream(cufftHandle handle, CUstream stream)
{
    Plan *plan;
    FFT_TRY(plan_find(handle, &plan));
    plan->stream = stream;
    return CUFFT_SUCCESS;
}

/* One that is not aligned is left unused. */
LIBRARY_EXPORT cufftResult cufftSetWorkArea(cufftHandle handle, void *work)
{
    Plan *plan;
    FFT_TRY(plan_find(handle, &plan));
    plan->work = (uintptr_t)work % sizeof(cuDoubleComplex) ? NULL : work;
    return CUFFT_SUCCESS;
}

/* A plan never allocates when it is made: an execution takes from a pool what the work area cannot give. */
LIBRARY_EXPORT cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates)
{
    (void)allocates;
    return plan_find(handle, &(Plan *){NULL});
}

static CUresult run(Plan *plan, const Transform *transform)
{
    struct Forwarding *forwarding = NULL;
    size_t bytes;
    TRY(gpu_enter(&plan->gpu));
    if (plan->forwards)
        TRY(rocfft_prepare(plan, transform, &forwarding, &bytes));
    if (!forwarding)
        bytes = passes_work_bytes(transform);
    CUdeviceptr pooled = 0;
    if (bytes > (plan->work ? plan->work_bytes : 0))
        TRY(cuMemAllocFromPoolAsync(&pooled, bytes, plan->gpu.pool, plan->stream));
    void *work = pooled ? (void *)pooled : plan->work;
    CUresult result = forwarding ? rocfft_run(forwarding, transform, work) : passes_run(transform, work);
    CUresult freed = pooled ? cuMemFreeAsync(pooled, plan->stream) : CUDA_SUCCESS;
    return result != CUDA_SUCCESS ? result : freed;
}

static cufftResult execute(Plan *plan, void *input, void *output, int direction)
{
    FFT_REQUIRE(plan->is_made, CUFFT_INVALID_PLAN);
    Transform transform = shape_transform(&plan->shape, input, output, direction);
    transform.stream = plan->stream;
    FFT_REQUIRE(input && output && ((uintptr_t)input | (uintptr_t)output) % part_bytes(transform.input.type) == 0,
                CUFFT_INVALID_VALUE);
    FFT_REQUIRE(transform.sign == CUFFT_FORWARD || transform.sign == CUFFT_INVERSE, CUFFT_INVALID_VALUE);
    CUresult result = run(plan, &transform);
    return result == CUDA_SUCCESS               ? CUFFT_SUCCESS
           : result == CUDA_ERROR_OUT_OF_MEMORY ? CUFFT_ALLOC_FAILED
                                                : CUFFT_EXEC_FAILED;
}

LIBRARY_EXPORT cufftResult cufftXtExec(cufftHandle handle, void *input, void *output, int direction)
{
    Plan *plan;
    FFT_TRY(plan_find(handle, &plan));
    return execute(plan, input, output, direction);
}

static cufftResult execute_as(cufftType type, cufftHandle handle, void *input, void *output, int direction)
{
    Plan *plan;
    Shape wanted;
    FFT_TRY(plan_find(handle, &plan));
    FFT_TRY(shape_set_types(&wanted, type));
    FFT_REQUIRE(plan->shape.input.type == wanted.input.type && plan->shape.output.type == wanted.output.type,
                CUFFT_INVALID_PLAN);
    return execute(plan, input, output, direction);
}

#define EXECUTE(type, Input, Output, direction, ...)                                                            \
    LIBRARY_EXPORT cufftResult cufftExec##type(cufftHandle handle, Input *input, Output *output, ##__VA_ARGS__) \
    {                                                                                                           \
        return execute_as(CUFFT_##type, handle, input, output, direction);                                      \
    }

EXECUTE(C2C, cuComplex, cuComplex, direction, int direction)
EXECUTE(R2C, float, cuComplex, CUFFT_FORWARD)
EXECUTE(C2R, cuComplex, float, CUFFT_INVERSE)
EXECUTE(Z2Z, cuDoubleComplex, cuDoubleComplex, direction, int direction)
EXECUTE(D2Z, double, cuDoubleComplex, CUFFT_FORWARD)
EXECUTE(Z2D, cuDoubleComplex, double, CUFFT_INVERSE)
