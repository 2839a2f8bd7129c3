/* Launching: checks, the argument block, and grids that run in slices. */
#include <stdalign.h>
#include <string.h>

#include "base/log.h"
#include "dispatch/private.h"

enum {
    SPILL_ALIGNMENT = 128,
    /* A slice of a spilling grid has this many blocks for each multiprocessor, or more if they fit in the bytes. */
    SPILL_BLOCKS_PER_MULTIPROCESSOR = 8,
    SPILL_LEAST_SLICE_BYTES = 4 << 20
};

static inline bool is_within(uint32_t extent, uint32_t most)
{
    return extent - 1 < most;
}

static inline uint64_t volume(const uint32_t extents[3])
{
    return (uint64_t)extents[0] * extents[1] * extents[2];
}

static inline CUresult check_shape(const Launch *launch)
{
    const ProgramKernel *kernel = &launch->kernel->description;
    const uint32_t *grid = launch->grid;
    const uint32_t *block = launch->block;
    if (launch->packed)
        return CUDA_SUCCESS;
    if (!is_within(grid[0], INT32_MAX) || !is_within(grid[1], KERNEL_MAX_GRID_HEIGHT) ||
        !is_within(grid[2], KERNEL_MAX_GRID_HEIGHT) || !is_within(block[0], KERNEL_MAX_BLOCK_THREADS) ||
        !is_within(block[1], KERNEL_MAX_BLOCK_THREADS) || !is_within(block[2], KERNEL_MAX_BLOCK_DEPTH) ||
        volume(block) > kernel->max_block_threads)
        return CUDA_ERROR_INVALID_VALUE;
    if (kernel->required_threads[0] && memcmp(block, kernel->required_threads, sizeof launch->block) != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (launch->dynamic_shared_bytes >
        atomic_load_explicit(&launch->kernel->dynamic_shared_limit, memory_order_relaxed))
        return CUDA_ERROR_INVALID_VALUE;

    if (!launch->buffer)
        return launch->parameters || !kernel->parameter_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    if (launch->parameters || launch->buffer_bytes < kernel->parameter_bytes)
        return CUDA_ERROR_INVALID_VALUE;
    return launch->buffer_bytes > kernel->parameter_bytes ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES : CUDA_SUCCESS;
}

/* False if a parameter's pointer is null. */
static bool copy_parameters(const Launch *launch, char *block)
{
    if (!launch->buffer)
        return ordinary_gather(&launch->kernel->ordinary, launch->parameters, block);
    memcpy(block, launch->buffer, launch->kernel->description.parameter_bytes);
    return true;
}

static CUresult check_cooperative(const Launch *launch, const LoadedVariant *loaded)
{
    const BackendDeviceInfo *info = launch->kernel->runtime->info;
    if (!info->cooperative_launch)
        return log_failure(CUDA_ERROR_NOT_SUPPORTED, "%s has no cooperative launch, which kernel %s asks for",
                           info->name, launch->kernel->description.name);
    int blocks;
    TRY(kernel_variant_occupancy(loaded, volume(launch->block), launch->dynamic_shared_bytes, &blocks));
    bool fits = volume(launch->grid) <= (uint64_t)blocks * info->multiprocessors;
    return fits ? CUDA_SUCCESS : CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
}

static inline CUresult load_variant(const Launch *launch, const LoadedVariant **loaded)
{
    uint64_t most = launch->kernel->runtime->info->max_launch_threads;
    bool sliced = (uint64_t)launch->grid[0] * launch->block[0] > most ||
                  (uint64_t)launch->grid[1] * launch->block[1] > most ||
                  (uint64_t)launch->grid[2] * launch->block[2] > most;
    if (sliced && launch->cooperative)
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    TRY(kernel_variant(launch->kernel, launch->block, launch->dynamic_shared_bytes, sliced ? KERNEL_VARIANT_SLICED : 0,
                       loaded));
    return launch->cooperative ? check_cooperative(launch, *loaded) : CUDA_SUCCESS;
}

/* Shrinks the slice until its spilled memory is of a reasonable size, and finds that memory. */
static CUresult plan_spill(const Launch *launch, const LoadedVariant *loaded, LaunchSpace *space, uint32_t slice[3],
                           KernelTail *tail)
{
    const Kernel *kernel = launch->kernel;
    uint32_t end =
        MAX(kernel->dynamic_shared_offset, loaded->resources.dynamic_shared_offset) + launch->dynamic_shared_bytes;
    uint64_t bytes = align_up(end - loaded->variant.spill_offset, SPILL_ALIGNMENT);
    uint64_t blocks = MAX((uint64_t)kernel->runtime->info->multiprocessors * SPILL_BLOCKS_PER_MULTIPROCESSOR,
                          SPILL_LEAST_SLICE_BYTES / bytes);
    if (launch->cooperative)
        blocks = volume(launch->grid);
    for (int axis = 0; axis < 3; axis++) {
        slice[axis] = MIN(slice[axis], blocks);
        blocks /= slice[axis];
        tail->spill_stride[axis] = bytes;
        bytes *= slice[axis];
    }
    return launch_space_spill(kernel->runtime, space, bytes, &tail->spill);
}

/* The slices run one after another in the queue, so they can all use the same spilled memory. */
static CUresult launch_slices(const Launch *launch, const LoadedVariant *loaded, BackendQueue *queue,
                              LaunchSpace *space, BackendLaunch *request, KernelTail *tail)
{
    uint32_t slice[3];
    for (int axis = 0; axis < 3; axis++)
        slice[axis] = MIN(launch->grid[axis], launch->kernel->runtime->info->max_launch_threads / launch->block[axis]);
    if (loaded->variant.flags & KERNEL_VARIANT_SPILL)
        TRY(plan_spill(launch, loaded, space, slice, tail));

    uint32_t *offset = tail->block_offset;
    for (offset[2] = 0; offset[2] < launch->grid[2]; offset[2] += slice[2]) {
        for (offset[1] = 0; offset[1] < launch->grid[1]; offset[1] += slice[1]) {
            for (offset[0] = 0; offset[0] < launch->grid[0]; offset[0] += slice[0]) {
                for (int axis = 0; axis < 3; axis++)
                    request->grid[axis] = MIN(slice[axis], launch->grid[axis] - offset[axis]);
                TRY(dispatch_backend->launch(queue, request));
            }
        }
    }
    return CUDA_SUCCESS;
}

size_t launch_argument_bytes(const Launch *launch)
{
    return launch->kernel->ordinary.tail_offset + sizeof(KernelTail);
}

static bool is_ordinary(const Launch *launch, const LoadedVariant *loaded)
{
    return !launch->cooperative && !(loaded->variant.flags & KERNEL_VARIANT_SLICED) &&
           !(loaded->resources.traits & KERNEL_PRINTS) &&
           loaded->resources.dynamic_shared_offset >= loaded->resources.fixed_shared_bytes &&
           launch_argument_bytes(launch) <= ORDINARY_ARGUMENT_BYTES;
}

static void remember(Kernel *kernel, const LoadedVariant *loaded, uint64_t shape)
{
    OrdinaryCode *code = (OrdinaryCode *)&loaded->ordinary;
    atomic_store_explicit(&code->shape, shape, memory_order_release);
    atomic_store_explicit(&kernel->ordinary.recent, code, memory_order_release);
}

/* Loads the code, and sets up the services that it uses. */
static CUresult make_ready(const Launch *launch, const LoadedVariant **loaded)
{
    Runtime *runtime = launch->kernel->runtime;
    TRY(load_variant(launch, loaded));
    uint32_t traits = (*loaded)->resources.traits;
    bool lacks_service = traits & ~atomic_load_explicit(&runtime->provided, memory_order_acquire);
    return lacks_service ? runtime_provide(runtime, traits) : CUDA_SUCCESS;
}

/* Points the kernel at a copy of an input that it would overwrite. */
static CUresult protect_input(const Launch *launch, BackendQueue *queue, LaunchSpace *space, char *arguments)
{
    const Kernel *kernel = launch->kernel;
    Overlap input;
    if (!overlap_find(kernel->overlap_rule, &kernel->description, launch->grid, arguments, &input))
        return CUDA_SUCCESS;
    BackendCopy copy = {.from.address = input.address, .width = input.bytes, .height = 1, .depth = 1};
    TRY(launch_space_input_copy(kernel->runtime, space, input.bytes, &copy.to.address));
    memcpy(arguments + input.parameter_offset, &copy.to.address, sizeof copy.to.address);
    return dispatch_backend->copy(queue, &copy);
}

CUresult launch_kernel(const Launch *launch, BackendQueue *queue, LaunchSpace *space)
{
    Kernel *kernel = launch->kernel;
    TRY(check_shape(launch));
    alignas(KERNEL_ARGUMENT_ALIGNMENT) char arguments[launch_argument_bytes(launch)];
    if (!copy_parameters(launch, arguments))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t shape = ordinary_shape(launch->block);
    const LoadedVariant *loaded;
    TRY(make_ready(launch, &loaded));
    if (kernel->overlap_rule)
        TRY(protect_input(launch, queue, space, arguments));
    else if (is_ordinary(launch, loaded))
        remember(kernel, loaded, shape);
    /* As in CUDA, a launch makes room in the printf buffer. */
    if (loaded->resources.traits & KERNEL_PRINTS)
        runtime_drain(kernel->runtime);

    BackendLaunch request;
    KernelTail *tail = (KernelTail *)(arguments + kernel->ordinary.tail_offset);
    ordinary_describe(launch, &loaded->ordinary, ordinary_next_grid_id(&kernel->ordinary), arguments, &request);
    request.shared_bytes = kernel_requested_shared_bytes(loaded, launch->dynamic_shared_bytes);
    if (launch->cooperative)
        TRY(launch_space_grid_workspace(kernel->runtime, space, &tail->grid_workspace));
    if (loaded->variant.flags & KERNEL_VARIANT_SLICED)
        return launch_slices(launch, loaded, queue, space, &request, tail);
    return dispatch_backend->launch(queue, &request);
}

CUresult launch_check(const Launch *launch)
{
    TRY(check_shape(launch));
    for (uint32_t i = 0; launch->parameters && i < launch->kernel->description.parameter_count; i++)
        if (!launch->parameters[i])
            return CUDA_ERROR_INVALID_VALUE;
    return launch->cooperative ? launch_prepare(launch) : CUDA_SUCCESS;
}

void launch_pack(Launch *launch, void *buffer)
{
    size_t bytes = launch->kernel->description.parameter_bytes;
    if (bytes)
        copy_parameters(launch, memset(buffer, 0, bytes));
    launch->parameters = NULL;
    launch->buffer = buffer;
    launch->buffer_bytes = bytes;
    launch->packed = true;
}

CUresult launch_prepare(const Launch *launch)
{
    const LoadedVariant *loaded;
    return load_variant(launch, &loaded);
}

bool launch_describe(const Launch *launch, uint64_t grid_id, char *arguments, BackendLaunch *request)
{
    const LoadedVariant *loaded;
    if (make_ready(launch, &loaded) != CUDA_SUCCESS || !is_ordinary(launch, loaded))
        return false;
    ordinary_describe(launch, &loaded->ordinary, grid_id, arguments, request);
    const Kernel *kernel = launch->kernel;
    return copy_parameters(launch, arguments) &&
           !(kernel->overlap_rule &&
             overlap_find(kernel->overlap_rule, &kernel->description, launch->grid, arguments, &(Overlap){0}));
}
