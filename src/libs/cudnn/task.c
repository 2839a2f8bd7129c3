/* Rehearses and runs tasks. */
#include "libs/cudnn/task.h"

#include <string.h>

enum {
    SCRATCH_ALIGNMENT = 256
};

static const int64_t MOST_SCRATCH_BYTES = INT64_C(1) << 40;

cudnnStatus_t task_measure(cudnnHandle_t handle, Task *task, const void *problem, size_t *bytes)
{
    DNN_REQUIRE(handle && bytes);
    DNN_TRY(dnn_status(gpu_enter(&handle->gpu)));
    Work work = {.handle = handle, .is_rehearsal = true};
    task(&work, problem);
    *bytes = work.most;
    return work.status;
}

static cudnnStatus_t perform(cudnnHandle_t handle, Task *task, const void *problem, uintptr_t scratch)
{
    Work work = {.handle = handle, .scratch = scratch};
    task(&work, problem);
    return work.status;
}

cudnnStatus_t task_run(cudnnHandle_t handle, Task *task, const void *problem, Workspace workspace)
{
    size_t bytes;
    CUdeviceptr scratch = (uintptr_t)workspace.data;
    DNN_TRY(task_measure(handle, task, problem, &bytes));
    if (bytes == 0 || (scratch && scratch % PACKED_BYTES == 0 && bytes <= workspace.bytes))
        return perform(handle, task, problem, scratch);
    DNN_TRY(dnn_status(cuMemAllocFromPoolAsync(&scratch, bytes, handle->gpu.pool, handle->stream)));
    cudnnStatus_t status = perform(handle, task, problem, scratch);
    CUresult freed = cuMemFreeAsync(scratch, handle->stream);
    return status != CUDNN_STATUS_SUCCESS ? status : dnn_status(freed);
}

void work_fail(Work *work, cudnnStatus_t status)
{
    if (work->status == CUDNN_STATUS_SUCCESS)
        work->status = status;
}

uint32_t work_count(Work *work, int64_t count)
{
    if (count <= INT32_MAX)
        return count;
    work_fail(work, dnn_refuse(CUDNN_STATUS_NOT_SUPPORTED, "a kernel", "a smaller tensor"));
    return 1;
}

void *work_take(Work *work, int64_t count, size_t size)
{
    int64_t bytes = volume(count, size, 1);
    if (bytes > MOST_SCRATCH_BYTES)
        work_fail(work, CUDNN_STATUS_ALLOC_FAILED);
    size_t start = align_up(work->used, SCRATCH_ALIGNMENT);
    work->used = start + MIN(bytes, MOST_SCRATCH_BYTES);
    work->most = MAX(work->most, work->used);
    return (void *)(work->scratch + start);
}

Tensor work_take_like(Work *work, Tensor model)
{
    model.type = type_computed(model.type);
    model.data = work_take(work, tensor_lay_out(&model, natural_order), type_bytes(model.type));
    return model;
}

void work_launch(Work *work, DnnKernel kernel, int64_t blocks, const void *arguments)
{
    work_count(work, blocks);
    if (!work->is_rehearsal && work->status == CUDNN_STATUS_SUCCESS)
        work->status = dnn_status(kernel_launch(&dnn_kernels[kernel].kernel, blocks, work->handle->stream, arguments));
}

void work_launch_threads(Work *work, DnnKernel kernel, cudaDataType type, int64_t threads, const void *arguments)
{
    work_launch(work, kernel + (type == CUDA_R_64F), divide_up(threads, BLOCK_THREADS), arguments);
}

void work_write_integers(Work *work, int32_t *to, const int32_t *values, int64_t count)
{
    for (int64_t first = 0; first < count; first += BLOCK_THREADS) {
        Integers job = {.to = (int32_t *)((uintptr_t)to + first * sizeof *to),
                        .count = MIN(count - first, BLOCK_THREADS)};
        memcpy(job.values, values + first, job.count * sizeof *values);
        work_launch(work, KERNEL_write_integers, 1, &job);
    }
}

const int32_t *work_upload(Work *work, const int32_t *values, int64_t count)
{
    int32_t *uploaded = work_take(work, count, sizeof *values);
    work_write_integers(work, uploaded, values, count);
    return uploaded;
}
