/* The services of a context. Its printf buffer and heap cost nothing until a kernel needs them. */
#include <stdlib.h>
#include <string.h>

#include "dispatch/private.h"

static const struct {
    size_t initial;
    size_t most;
    uint32_t fixed_by; /* the trait whose first launch settles the limit */
} limit_rules[RUNTIME_LIMIT_COUNT] = {
    [RUNTIME_LIMIT_STACK] = {1024, 512 << 10, 0},
    [RUNTIME_LIMIT_OUTPUT] = {4 << 20, (size_t)1 << 31, KERNEL_PRINTS},
    [RUNTIME_LIMIT_HEAP] = {8 << 20, (size_t)1 << 40, KERNEL_USES_HEAP},
};

enum {
    LEAST_OUTPUT_BYTES = 4096,
    HEAP_UNITS_IN_WORD = 32
};

CUresult allocation_make(int device, BackendMemoryKind kind, uint64_t size, Allocation *allocation)
{
    uint64_t address;
    TRY(dispatch_backend->allocate(device, kind, size, &address));
    *allocation = (Allocation){address, size, device, kind};
    return CUDA_SUCCESS;
}

void allocation_free(Allocation *allocation)
{
    if (allocation->size)
        dispatch_backend->release(allocation->device, allocation->kind, allocation->address, allocation->size);
    *allocation = (Allocation){0};
}

CUresult runtime_write(Runtime *runtime, uint64_t address, const void *bytes, size_t size)
{
    BackendCopy copy = {
        .to.address = address, .from.address = (uintptr_t)bytes, .width = size, .height = 1, .depth = 1};
    TRY(dispatch_backend->copy(runtime->queue, &copy));
    return dispatch_backend->queue_synchronize(runtime->queue);
}

CUresult runtime_clear(Runtime *runtime, uint64_t address, size_t size)
{
    BackendFill fill = {.address = address, .width = size / 4, .height = 1, .element_bytes = 4};
    TRY(dispatch_backend->fill(runtime->queue, &fill));
    return dispatch_backend->queue_synchronize(runtime->queue);
}

static CUresult set_up(Runtime *runtime)
{
    /* HIP shares a few hardware queues among the streams of one priority, and few applications use this one. */
    TRY(dispatch_backend->queue_create(runtime->device, runtime->info->greatest_priority, &runtime->queue));
    TRY(allocation_make(runtime->device, BACKEND_MEMORY_PINNED, sizeof(KernelSignal), &runtime->signal_memory));
    runtime->signal = memset((void *)runtime->signal_memory.address, 0, sizeof(KernelSignal));
    TRY(allocation_make(runtime->device, BACKEND_MEMORY_DEVICE, sizeof(KernelRuntime), &runtime->shared_state));
    KernelRuntime state = {.signal = runtime->signal_memory.address};
    return runtime_write(runtime, runtime->shared_state.address, &state, sizeof state);
}

CUresult runtime_create(int device, Runtime **created)
{
    Runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime)
        return CUDA_ERROR_OUT_OF_MEMORY;
    runtime->device = device;
    runtime->next_grid_id = 1;
    runtime->info = dispatch_backend->device_info(device);
    pthread_mutex_init(&runtime->lock, NULL);
    pthread_mutex_init(&runtime->output_lock, NULL);
    pthread_mutex_init(&runtime->space_lock, NULL);
    for (int limit = 0; limit < RUNTIME_LIMIT_COUNT; limit++)
        runtime->limits[limit] = limit_rules[limit].initial;
    CUresult result = set_up(runtime);
    if (result == CUDA_SUCCESS)
        *created = runtime;
    else
        runtime_destroy(runtime);
    return result;
}

void runtime_destroy(Runtime *runtime)
{
    if (runtime->signal)
        runtime_drain(runtime);
    for (LaunchBlock *block; (block = runtime->spare_blocks); free(block)) {
        runtime->spare_blocks = block->next;
        allocation_free(&block->memory);
    }
    allocation_free(&runtime->heap);
    allocation_free(&runtime->output_memory);
    allocation_free(&runtime->shared_state);
    allocation_free(&runtime->signal_memory);
    if (runtime->queue)
        dispatch_backend->queue_destroy(runtime->queue);
    pthread_mutex_destroy(&runtime->space_lock);
    pthread_mutex_destroy(&runtime->output_lock);
    pthread_mutex_destroy(&runtime->lock);
    free(runtime);
}

CUresult runtime_fault(Runtime *runtime)
{
    return __atomic_load_n(&runtime->signal->fault, __ATOMIC_ACQUIRE) ? runtime_drain(runtime) : CUDA_SUCCESS;
}

const _Atomic uint32_t *runtime_fault_word(const Runtime *runtime)
{
    return (const _Atomic uint32_t *)&runtime->signal->fault;
}

CUresult runtime_drain(Runtime *runtime)
{
    /* The fault is read first, so that the message of an assertion is out before its error is. */
    CUresult fault = __atomic_load_n(&runtime->signal->fault, __ATOMIC_ACQUIRE);
    /* The flag alone will not do: another thread may have lowered it and still be printing our records. */
    if (atomic_load(&runtime->provided) & KERNEL_PRINTS) {
        pthread_mutex_lock(&runtime->output_lock);
        if (__atomic_load_n(&runtime->signal->output, __ATOMIC_ACQUIRE))
            output_drain(&runtime->output, stdout, stderr);
        pthread_mutex_unlock(&runtime->output_lock);
    }
    return fault;
}

/* Writes the fields of `state` from one offset up to another. Running kernels may be using the rest. */
static CUresult write_state(Runtime *runtime, const KernelRuntime *state, size_t begin, size_t end)
{
    return runtime_write(runtime, runtime->shared_state.address + begin, (const char *)state + begin, end - begin);
}

/* What an earlier attempt left is used again if it is large enough, because freeing it could wait for every queue. */
static CUresult allocate_service(Runtime *runtime, BackendMemoryKind kind, uint64_t size, Allocation *allocation)
{
    if (allocation->size >= size)
        return CUDA_SUCCESS;
    allocation_free(allocation);
    return allocation_make(runtime->device, kind, size, allocation);
}

static CUresult provide_output(Runtime *runtime)
{
    uint64_t bytes = LEAST_OUTPUT_BYTES;
    while (bytes < runtime->limits[RUNTIME_LIMIT_OUTPUT])
        bytes *= 2;
    TRY(allocate_service(runtime, BACKEND_MEMORY_PINNED, bytes, &runtime->output_memory));
    runtime->output = (OutputRing){memset((void *)runtime->output_memory.address, 0, bytes), bytes, runtime->signal};
    KernelRuntime state = {.output = runtime->output_memory.address, .output_bytes = bytes};
    return write_state(runtime, &state, offsetof(KernelRuntime, output), offsetof(KernelRuntime, heap));
}

static CUresult provide_heap(Runtime *runtime)
{
    uint64_t units = align_up(MAX(runtime->limits[RUNTIME_LIMIT_HEAP] / KERNEL_HEAP_UNIT, 1), HEAP_UNITS_IN_WORD);
    uint64_t bytes = units * KERNEL_HEAP_UNIT;
    TRY(allocate_service(runtime, BACKEND_MEMORY_DEVICE, bytes + units / 8, &runtime->heap));
    KernelRuntime state = {
        .heap = runtime->heap.address, .heap_units = units, .heap_map = runtime->heap.address + bytes};
    TRY(runtime_clear(runtime, state.heap_map, units / 8));
    return write_state(runtime, &state, offsetof(KernelRuntime, heap), sizeof state);
}

/* A back end has one stack limit for all contexts, so it gets the greatest that any has needed. */
static CUresult raise_stack_limit(int device, size_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static size_t greatest;
    pthread_mutex_lock(&lock);
    CUresult result = dispatch_backend->set_stack_limit(device, MAX(greatest, bytes));
    if (result == CUDA_SUCCESS)
        greatest = MAX(greatest, bytes);
    pthread_mutex_unlock(&lock);
    return result;
}

static CUresult provide_stack(Runtime *runtime)
{
    return raise_stack_limit(runtime->device, runtime->limits[RUNTIME_LIMIT_STACK]);
}

CUresult runtime_provide(Runtime *runtime, uint32_t traits)
{
    static const struct {
        uint32_t trait;
        CUresult (*provide)(Runtime *runtime);
    } services[] = {
        {KERNEL_PRINTS, provide_output},
        {KERNEL_USES_HEAP, provide_heap},
        {KERNEL_DYNAMIC_STACK, provide_stack},
    };
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&runtime->lock);
    for (size_t i = 0; i < COUNT_OF(services) && result == CUDA_SUCCESS; i++)
        if (traits & services[i].trait & ~atomic_load(&runtime->provided))
            result = services[i].provide(runtime);
    if (result == CUDA_SUCCESS) {
        atomic_fetch_or(&runtime->provided, traits);
        ordinary_begin_era();
    }
    pthread_mutex_unlock(&runtime->lock);
    return result;
}

size_t runtime_limit(Runtime *runtime, RuntimeLimit limit)
{
    pthread_mutex_lock(&runtime->lock);
    size_t bytes = runtime->limits[limit];
    pthread_mutex_unlock(&runtime->lock);
    return bytes;
}

CUresult runtime_set_limit(Runtime *runtime, RuntimeLimit limit, size_t bytes)
{
    if (bytes > limit_rules[limit].most)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&runtime->lock);
    if (atomic_load(&runtime->provided) & limit_rules[limit].fixed_by)
        result = CUDA_ERROR_INVALID_VALUE;
    else if (limit == RUNTIME_LIMIT_STACK)
        result = raise_stack_limit(runtime->device, bytes);
    if (result == CUDA_SUCCESS)
        runtime->limits[limit] = bytes;
    pthread_mutex_unlock(&runtime->lock);
    return result;
}
