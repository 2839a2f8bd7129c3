/* The ordinary launch: one that needs nothing but the back end's call, as nearly all do. A kernel remembers the code of
 * its latest such launch, and another with the same block skips the checks and the choice of variant. All of it is
 * inline, so that an entry point's arguments go straight into the argument block. */
#pragma once

#include <stdalign.h>
#include <string.h>

#include "dispatch/dispatch.h"
#include "dispatch/launch.h"

enum {
    ORDINARY_ARGUMENT_BYTES = 4096 + sizeof(KernelTail),
    ORDINARY_EXTENT_BITS = 11
};

/* The part of a loaded variant that an ordinary launch reads. */
typedef struct OrdinaryCode {
    _Atomic uint64_t shape; /* of a launch that has passed every check and has run this code */
    BackendKernel *kernel;
    uint32_t shared_bytes; /* BackendLaunch.shared_bytes, less the dynamic shared memory */
} OrdinaryCode;

/* The part of a kernel that it reads. A Kernel starts with one. */
typedef struct OrdinaryKernel {
    _Atomic(OrdinaryCode *) recent; /* never NULL */
    /* A launch within these bounds is allowed, and neither sliced nor spilled, whatever its block. */
    uint32_t grid_width;
    uint32_t grid_height;
    _Atomic uint32_t shared_limit;

    uint32_t multiprocessors;
    uint64_t environment;
    _Atomic uint64_t *next_grid_id; /* the runtime's */
    const ProgramParameter *parameters;
    size_t parameter_count;
    size_t tail_offset;
} OrdinaryKernel;

/* The bits of a shape above the block's. They change whenever a launch like an earlier one may need another variant,
 * and whenever code is unloaded. */
extern HIDDEN _Atomic uint64_t ordinary_era;

static inline void ordinary_begin_era(void)
{
    ordinary_era += UINT64_C(1) << 3 * ORDINARY_EXTENT_BITS;
}

/* Each extent fits in its bits. */
static ALWAYS_INLINE uint64_t ordinary_shape(const uint32_t block[3])
{
    return ordinary_era + (((uint64_t)block[2] << ORDINARY_EXTENT_BITS | block[1]) << ORDINARY_EXTENT_BITS | block[0]);
}

static inline const OrdinaryKernel *ordinary_kernel(const Kernel *kernel)
{
    return (const OrdinaryKernel *)kernel;
}

/* The code for a launch that repeats the kernel's latest ordinary one, or else NULL. */
static ALWAYS_INLINE const OrdinaryCode *ordinary_code(const Launch *launch)
{
    const OrdinaryKernel *kernel = ordinary_kernel(launch->kernel);
    const OrdinaryCode *recent = kernel->recent;
    const uint32_t *grid = launch->grid;
    const uint32_t *block = launch->block;
    bool repeats =
        launch->parameters && !launch->buffer && !launch->cooperative && grid[0] - 1 < kernel->grid_width &&
        ((grid[1] - 1) | (grid[2] - 1)) < kernel->grid_height && launch->dynamic_shared_bytes <= kernel->shared_limit &&
        (block[0] | block[1] | block[2]) < 1 << ORDINARY_EXTENT_BITS && ordinary_shape(block) == recent->shape;
    return repeats ? recent : NULL;
}

/* False if a parameter's pointer is null. */
static ALWAYS_INLINE bool ordinary_gather(const OrdinaryKernel *kernel, void *const *values, char *arguments)
{
    const ProgramParameter *parameters = kernel->parameters;
    for (size_t i = kernel->parameter_count; i-- > 0;) {
        const void *value = values[i];
        if (!value)
            return false;
        /* The usual sizes become single moves. */
        if (parameters[i].size == 8)
            memcpy(arguments + parameters[i].offset, value, 8);
        else if (parameters[i].size == 4)
            memcpy(arguments + parameters[i].offset, value, 4);
        else
            memcpy(arguments + parameters[i].offset, value, parameters[i].size);
    }
    return true;
}

static ALWAYS_INLINE uint64_t ordinary_next_grid_id(const OrdinaryKernel *kernel)
{
    return atomic_fetch_add_explicit(kernel->next_grid_id, 1, memory_order_relaxed);
}

/* Writes the tail of the argument block, and the back end's request. The fields are set one by one because an
 * initialiser would first clear them all. */
static ALWAYS_INLINE void ordinary_describe(const Launch *launch, const OrdinaryCode *code, uint64_t grid_id,
                                            char *arguments, BackendLaunch *request)
{
    const OrdinaryKernel *kernel = ordinary_kernel(launch->kernel);
    KernelTail *tail = (KernelTail *)(arguments + kernel->tail_offset);
    request->kernel = code->kernel;
    request->shared_bytes = code->shared_bytes + launch->dynamic_shared_bytes;
    request->cooperative = launch->cooperative;
    request->arguments = arguments;
    request->argument_bytes = kernel->tail_offset + sizeof *tail;
    tail->environment = kernel->environment;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        tail->block[axis] = request->block[axis] = launch->block[axis];
        tail->grid[axis] = request->grid[axis] = launch->grid[axis];
    }
    memset(tail->block_offset, 0, sizeof *tail - offsetof(KernelTail, block_offset));
    tail->dynamic_shared_bytes = launch->dynamic_shared_bytes;
    tail->multiprocessors = kernel->multiprocessors;
    tail->grid_id = grid_id;
}

/* Does what launch_kernel does, with the code that ordinary_code gave. */
static ALWAYS_INLINE CUresult ordinary_launch(const Launch *launch, const OrdinaryCode *code, BackendQueue *queue)
{
    const OrdinaryKernel *kernel = ordinary_kernel(launch->kernel);
    alignas(KERNEL_ARGUMENT_ALIGNMENT) char arguments[ORDINARY_ARGUMENT_BYTES];
    BackendLaunch request;
    ordinary_describe(launch, code, ordinary_next_grid_id(kernel), arguments, &request);
    if (!ordinary_gather(kernel, launch->parameters, arguments))
        return CUDA_ERROR_INVALID_VALUE;
    return dispatch_backend->launch(queue, &request);
}
