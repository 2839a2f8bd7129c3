/* A task is the launches of one call. It is first rehearsed, which launches nothing and finds how much scratch memory
 * it takes, so that size is never worked out a second way. */
#pragma once

#include "libs/cudnn/module.h"
#include "libs/cudnn/tensor.h"

typedef struct Work {
    cudnnHandle_t handle;
    bool is_rehearsal;
    uintptr_t scratch;
    size_t used, most;    /* lowering `used` gives scratch memory back */
    cudnnStatus_t status; /* nothing is launched after a failure */
} Work;

typedef void Task(Work *work, const void *problem);

typedef struct Workspace {
    void *data;
    size_t bytes;
} Workspace;

cudnnStatus_t task_measure(cudnnHandle_t handle, Task *task, const void *problem, size_t *bytes);
/* If the workspace will not do, the scratch memory comes from the handle's pool. */
cudnnStatus_t task_run(cudnnHandle_t handle, Task *task, const void *problem, Workspace workspace);

void work_fail(Work *work, cudnnStatus_t status);
/* Kernels count in 31 bits. Gives the count, or fails the work and gives 1. */
uint32_t work_count(Work *work, int64_t count);
void *work_take(Work *work, int64_t count, size_t size);
/* A dense tensor in scratch memory with the shape of `model`, of the type that it is computed in. */
Tensor work_take_like(Work *work, Tensor model);

void work_launch(Work *work, DnnKernel kernel, int64_t blocks, const void *arguments);
/* Launches the kernel, or for f64 its wide sibling, with at least this many threads. */
void work_launch_threads(Work *work, DnnKernel kernel, cudaDataType type, int64_t threads, const void *arguments);

/* The values travel as the arguments of launches, so that a captured graph keeps them. */
void work_write_integers(Work *work, int32_t *to, const int32_t *values, int64_t count);
/* The same, to scratch memory. */
const int32_t *work_upload(Work *work, const int32_t *values, int64_t count);
