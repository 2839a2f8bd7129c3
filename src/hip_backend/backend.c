/* The back end for AMD GPUs: each primitive of backend.h in terms of HIP. Comments mark where HIP's behaviour differs
 * from what the contract asks. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "hip_backend/objects.h"

enum {
    SHARED_GRANULE = 1024 /* the coarsest in which these GPUs hand out LDS */
};

/* The driver has nobody to tell when giving something back fails. After a fault everything does, which is no news. */
static CUresult report_release(const char *function, CUresult result)
{
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_FAILED)
        return result;
    return log_failure(result, "%s failed, so what it was to free stays in use", function);
}

/* HIP finds the device of what is given back, whichever is current. */
#define HIP_RELEASE(function, ...) report_release(#function, HIP_CALL(function, __VA_ARGS__))

/* Devices */

static CUresult hip_free_memory(int device, uint64_t *bytes)
{
    size_t available;
    size_t total;
    TRY(hip_device_enter(device));
    TRY(HIP_CALL(hipMemGetInfo, &available, &total));
    *bytes = available;
    return CUDA_SUCCESS;
}

static CUresult hip_set_stack_limit(int device, size_t bytes)
{
    TRY(hip_device_enter(device));
    return HIP_CALL(hipDeviceSetLimit, hipLimitStackSize, bytes);
}

static CUresult hip_can_access_peer(int device, int peer, bool *can)
{
    int answer;
    TRY(HIP_CALL(hipDeviceCanAccessPeer, &answer, hip_device_ordinal(device), hip_device_ordinal(peer)));
    *can = answer;
    return CUDA_SUCCESS;
}

/* HIP's peer access belongs to the device, so another context may have enabled it. */
static CUresult hip_enable_peer_access(int device, int peer)
{
    TRY(hip_device_enter(device));
    CUresult result = HIP_CALL(hipDeviceEnablePeerAccess, hip_device_ordinal(peer), 0);
    return result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ? CUDA_SUCCESS : result;
}

/* Memory */

static CUresult hip_allocate(int device, BackendMemoryKind kind, size_t size, uint64_t *address)
{
    void *memory;
    TRY(hip_device_enter(device));
    if (kind == BACKEND_MEMORY_DEVICE)
        TRY(HIP_CALL(hipMalloc, &memory, size));
    else if (kind == BACKEND_MEMORY_MANAGED)
        TRY(HIP_CALL(hipMallocManaged, &memory, size, hipMemAttachGlobal));
    else
        TRY(HIP_CALL(hipHostMalloc, &memory, size,
                     hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent));
    *address = (uintptr_t)memory;
    return CUDA_SUCCESS;
}

static CUresult hip_release(int device, BackendMemoryKind kind, uint64_t address, size_t size)
{
    (void)device;
    (void)size;
    if (kind == BACKEND_MEMORY_PINNED)
        return HIP_RELEASE(hipHostFree, pointer_to(address));
    return HIP_RELEASE(hipFree, pointer_to(address));
}

static CUresult hip_host_unregister(int device, void *host)
{
    (void)device;
    return HIP_RELEASE(hipHostUnregister, host);
}

static CUresult hip_host_register(int device, void *host, size_t size, uint64_t *address)
{
    TRY(hip_device_enter(device));
    TRY(HIP_CALL(hipHostRegister, host, size, hipHostRegisterPortable | hipHostRegisterMapped));
    void *mapped = NULL;
    CUresult result = HIP_CALL(hipHostGetDevicePointer, &mapped, host, 0);
    if (result != CUDA_SUCCESS)
        hip_host_unregister(device, host);
    *address = (uintptr_t)mapped;
    return result;
}

static CUresult hip_ticket_create(int device, uint64_t address, size_t size, BackendTicket *ticket)
{
    (void)size;
    TRY(hip_device_enter(device));
    return HIP_CALL(hipIpcGetMemHandle, (hipIpcMemHandle_t *)ticket, pointer_to(address));
}

static CUresult hip_ticket_open(int device, const BackendTicket *ticket, size_t size, uint64_t *address)
{
    hipIpcMemHandle_t handle;
    void *memory;
    (void)size;
    memcpy(&handle, ticket, sizeof handle);
    TRY(hip_device_enter(device));
    TRY(HIP_CALL(hipIpcOpenMemHandle, &memory, handle, hipIpcMemLazyEnablePeerAccess));
    *address = (uintptr_t)memory;
    return CUDA_SUCCESS;
}

static CUresult hip_ticket_close(int device, uint64_t address, size_t size)
{
    (void)size;
    (void)device;
    return HIP_RELEASE(hipIpcCloseMemHandle, pointer_to(address));
}

/* Virtual memory */

static CUresult hip_address_reserve(size_t size, size_t alignment, uint64_t wanted, uint64_t *address)
{
    void *range;
    TRY(HIP_CALL(hipMemAddressReserve, &range, size, alignment, pointer_to(wanted), 0));
    *address = (uintptr_t)range;
    return CUDA_SUCCESS;
}

static CUresult hip_address_release(uint64_t address, size_t size)
{
    return HIP_RELEASE(hipMemAddressFree, pointer_to(address), size);
}

static CUresult hip_physical_create(int device, size_t size, uint64_t *physical)
{
    hipMemAllocationProp memory = hip_device_physical_memory(device);
    hipMemGenericAllocationHandle_t handle;
    TRY(hip_device_enter(device));
    TRY(HIP_CALL(hipMemCreate, &handle, size, &memory, 0));
    *physical = (uintptr_t)handle;
    return CUDA_SUCCESS;
}

static CUresult hip_physical_destroy(uint64_t physical)
{
    return HIP_RELEASE(hipMemRelease, pointer_to(physical));
}

static CUresult hip_map(uint64_t address, size_t size, uint64_t physical)
{
    return HIP_CALL(hipMemMap, pointer_to(address), size, 0, pointer_to(physical), 0);
}

static CUresult hip_unmap(uint64_t address, size_t size)
{
    return HIP_RELEASE(hipMemUnmap, pointer_to(address), size);
}

static CUresult hip_set_access(int device, uint64_t address, size_t size, bool read, bool write)
{
    hipMemAccessDesc access = {hip_device_physical_memory(device).location, hipMemAccessFlagsProtNone};
    if (read || write)
        access.flags = write ? hipMemAccessFlagsProtReadWrite : hipMemAccessFlagsProtRead;
    return HIP_CALL(hipMemSetAccess, pointer_to(address), size, &access, 1);
}

/* Queues. hipStreamDestroy waits for the stream's work, and events go on pointing at a destroyed stream. So a stream is
 * never destroyed: it is retired, and serves a later queue once it is idle. */

static pthread_mutex_t retired_lock = PTHREAD_MUTEX_INITIALIZER;
static BackendQueue *retired_queues;

static CUresult hip_queue_query(BackendQueue *queue)
{
    TRY(hip_device_enter(queue->device));
    return HIP_CALL(hipStreamQuery, queue->stream);
}

static BackendQueue *revive_queue(int device, int priority)
{
    pthread_mutex_lock(&retired_lock);
    BackendQueue **link = &retired_queues;
    while (*link && ((*link)->device != device || (*link)->priority != priority || hip_queue_query(*link)))
        link = &(*link)->next_retired;
    BackendQueue *queue = *link;
    if (queue)
        *link = queue->next_retired;
    pthread_mutex_unlock(&retired_lock);
    return queue;
}

static CUresult hip_queue_create(int device, int priority, BackendQueue **queue)
{
    TRY(hip_device_enter(device));
    if ((*queue = revive_queue(device, priority)))
        return CUDA_SUCCESS;
    BackendQueue *created = malloc(sizeof *created);
    if (!created)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *created = (BackendQueue){.device = device, .priority = priority};
    CUresult result = HIP_CALL(hipStreamCreateWithPriority, &created->stream, hipStreamNonBlocking, priority);
    if (result == CUDA_SUCCESS)
        *queue = created;
    else
        free(created);
    return result;
}

static CUresult hip_queue_destroy(BackendQueue *queue)
{
    pthread_mutex_lock(&retired_lock);
    queue->next_retired = retired_queues;
    retired_queues = queue;
    pthread_mutex_unlock(&retired_lock);
    return CUDA_SUCCESS;
}

static CUresult hip_queue_synchronize(BackendQueue *queue)
{
    TRY(hip_device_enter(queue->device));
    return HIP_CALL(hipStreamSynchronize, queue->stream);
}

static CUresult hip_queue_wait(BackendQueue *queue, BackendEvent *event)
{
    TRY(hip_device_enter(queue->device));
    return HIP_CALL(hipStreamWaitEvent, queue->stream, (hipEvent_t)event, 0);
}

static CUresult hip_host_call(BackendQueue *queue, void (*function)(void *data), void *data)
{
    TRY(hip_device_enter(queue->device));
    return HIP_CALL(hipLaunchHostFunc, queue->stream, function, data);
}

static CUresult hip_write_word(BackendQueue *queue, const BackendWord *word)
{
    TRY(hip_device_enter(queue->device));
    if (word->bytes == sizeof(uint32_t))
        return HIP_CALL(hipStreamWriteValue32, queue->stream, pointer_to(word->address), (uint32_t)word->value, 0);
    return HIP_CALL(hipStreamWriteValue64, queue->stream, pointer_to(word->address), word->value, 0);
}

/* HIP's "at least" is an unsigned comparison. It agrees with CUDA's cyclic one until a counter wraps. */
static CUresult hip_wait_word(BackendQueue *queue, const BackendWord *word, BackendCondition condition)
{
    static const unsigned flags[] = {
        [BACKEND_WORD_AT_LEAST] = hipStreamWaitValueGte,
        [BACKEND_WORD_EQUAL] = hipStreamWaitValueEq,
        [BACKEND_WORD_AND] = hipStreamWaitValueAnd,
        [BACKEND_WORD_NOR] = hipStreamWaitValueNor,
    };
    void *address = pointer_to(word->address);
    TRY(hip_device_enter(queue->device));
    if (word->bytes == sizeof(uint32_t))
        return HIP_CALL(hipStreamWaitValue32, queue->stream, address, (uint32_t)word->value, flags[condition],
                        UINT32_MAX);
    return HIP_CALL(hipStreamWaitValue64, queue->stream, address, word->value, flags[condition], UINT64_MAX);
}

static CUresult hip_queue_native(BackendQueue *queue, void **stream)
{
    *stream = queue->stream;
    return hip_device_enter(queue->device);
}

/* Events. A BackendEvent is HIP's own handle, which knows its device. */

static CUresult hip_event_create(int device, bool timed, BackendEvent **event)
{
    hipEvent_t handle;
    TRY(hip_device_enter(device));
    TRY(HIP_CALL(hipEventCreateWithFlags, &handle, timed ? 0 : hipEventDisableTiming));
    *event = (BackendEvent *)handle;
    return CUDA_SUCCESS;
}

static CUresult hip_event_destroy(BackendEvent *event)
{
    return HIP_RELEASE(hipEventDestroy, (hipEvent_t)event);
}

static CUresult hip_event_record(BackendEvent *event, BackendQueue *queue)
{
    TRY(hip_device_enter(queue->device));
    return HIP_CALL(hipEventRecord, (hipEvent_t)event, queue->stream);
}

static CUresult hip_event_query(BackendEvent *event)
{
    return HIP_CALL(hipEventQuery, (hipEvent_t)event);
}

static CUresult hip_event_synchronize(BackendEvent *event)
{
    return HIP_CALL(hipEventSynchronize, (hipEvent_t)event);
}

static CUresult hip_event_elapsed(BackendEvent *start, BackendEvent *end, float *milliseconds)
{
    return HIP_CALL(hipEventElapsedTime, milliseconds, (hipEvent_t)start, (hipEvent_t)end);
}

/* Copies and fills */

static CUresult copy_plane(BackendQueue *queue, const BackendCopy *plane)
{
    void *to = pointer_to(plane->to.address);
    const void *from = pointer_to(plane->from.address);
    if (plane->height == 1)
        return HIP_CALL(hipMemcpyAsync, to, from, plane->width, hipMemcpyDefault, queue->stream);
    return HIP_CALL(hipMemcpy2DAsync, to, plane->to.row_pitch, from, plane->from.row_pitch, plane->width, plane->height,
                    hipMemcpyDefault, queue->stream);
}

static CUresult hip_copy(BackendQueue *queue, const BackendCopy *copy)
{
    TRY(hip_device_enter(queue->device));
    return backend_copy_by_planes(queue, copy, copy_plane);
}

static CUresult fill_run(BackendQueue *queue, const BackendFill *fill, uint64_t elements)
{
    void *start = pointer_to(fill->address);
    if (fill->element_bytes == 1)
        return HIP_CALL(hipMemsetD8Async, start, (uint8_t)fill->value, elements, queue->stream);
    if (fill->element_bytes == 2)
        return HIP_CALL(hipMemsetD16Async, start, (uint16_t)fill->value, elements, queue->stream);
    return HIP_CALL(hipMemsetD32Async, start, (int)fill->value, elements, queue->stream);
}

/* HIP 6 fills rectangles only with bytes. So fill one row, and double the filled rows by copying them. */
static CUresult hip_fill(BackendQueue *queue, const BackendFill *fill)
{
    TRY(hip_device_enter(queue->device));
    uint64_t row_bytes = fill->width * fill->element_bytes;
    if (fill->height <= 1 || fill->row_pitch == row_bytes)
        return fill_run(queue, fill, fill->width * fill->height);
    TRY(fill_run(queue, fill, fill->width));
    for (uint64_t rows = 1; rows < fill->height; rows *= 2) {
        BackendCopy doubling = {
            .to = {.address = fill->address + rows * fill->row_pitch, .row_pitch = fill->row_pitch},
            .from = {.address = fill->address, .row_pitch = fill->row_pitch},
            .width = row_bytes,
            .height = MIN(rows, fill->height - rows),
        };
        TRY(copy_plane(queue, &doubling));
    }
    return CUDA_SUCCESS;
}

/* Kernels */

static CUresult hip_unload(BackendKernel *kernel)
{
    hip_device_enter(kernel->device); /* the unloading is worth trying even if this fails */
    CUresult result = kernel->module ? HIP_RELEASE(hipModuleUnload, kernel->module) : CUDA_SUCCESS;
    free(kernel);
    return result;
}

static CUresult hip_load(int device, const BackendCode *code, BackendKernel **kernel)
{
    TRY(hip_device_enter(device));
    BackendKernel *loaded = calloc(1, sizeof *loaded + code->size);
    if (!loaded)
        return CUDA_ERROR_OUT_OF_MEMORY;
    loaded->device = device;
    loaded->fixed_shared_bytes = code->resources.fixed_shared_bytes;
    memcpy(loaded->code, code->bytes, code->size);
    hipModule_t module;
    CUresult result = HIP_CALL(hipModuleLoadData, &module, loaded->code);
    if (result == CUDA_SUCCESS) {
        loaded->module = module; /* only now: a failed load may leave a stale handle */
        result = HIP_CALL(hipModuleGetFunction, &loaded->function, module, code->symbol);
    }
    if (result != CUDA_SUCCESS) {
        hip_unload(loaded);
        return log_failure(result, "HIP did not load kernel '%s' for %s; set AMD_LOG_LEVEL=1 for its reason",
                           code->symbol, hip_device_info(device)->target);
    }
    *kernel = loaded;
    return CUDA_SUCCESS;
}

/* HIP divides LDS by the byte, so it could admit a cooperative launch whose blocks cannot all be resident. */
static CUresult hip_occupancy(BackendKernel *kernel, uint32_t block_threads, uint32_t shared_bytes, int *blocks)
{
    uint64_t taken = align_up(kernel->fixed_shared_bytes + shared_bytes, SHARED_GRANULE);
    TRY(hip_device_enter(kernel->device));
    return HIP_CALL(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel->function, (int)block_threads,
                    taken - kernel->fixed_shared_bytes);
}

/* The argument block goes as the kernel's one parameter, since a cooperative launch takes no `extra` buffer. */
#define LAUNCH_ARGUMENTS(queue, launch)                                                                      \
    (launch)->kernel->function, (launch)->grid[0], (launch)->grid[1], (launch)->grid[2], (launch)->block[0], \
        (launch)->block[1], (launch)->block[2], (launch)->shared_bytes, (queue)->stream, (void **)&(launch)->arguments

static ALWAYS_INLINE CUresult launch_on_current_device(BackendQueue *queue, const BackendLaunch *launch)
{
    return HIP_CALL(hipModuleLaunchKernel, LAUNCH_ARGUMENTS(queue, launch), NULL);
}

static __attribute__((noinline)) CUresult launch_anywhere(BackendQueue *queue, const BackendLaunch *launch)
{
    TRY(hip_device_enter(queue->device));
    if (launch->cooperative)
        return HIP_CALL(hipModuleLaunchCooperativeKernel, LAUNCH_ARGUMENTS(queue, launch));
    return launch_on_current_device(queue, launch);
}

static CUresult hip_launch(BackendQueue *queue, const BackendLaunch *launch)
{
    if (hip_has_several_devices || launch->cooperative)
        return launch_anywhere(queue, launch);
    return launch_on_current_device(queue, launch);
}

const Backend hip_backend = {
    .name = "hip",
    .open = hip_devices_open,
    .device_info = hip_device_info,
    .free_memory = hip_free_memory,
    .set_stack_limit = hip_set_stack_limit,
    .can_access_peer = hip_can_access_peer,
    .enable_peer_access = hip_enable_peer_access,
    .allocate = hip_allocate,
    .release = hip_release,
    .host_register = hip_host_register,
    .host_unregister = hip_host_unregister,
    .ticket_create = hip_ticket_create,
    .ticket_open = hip_ticket_open,
    .ticket_close = hip_ticket_close,
    .address_reserve = hip_address_reserve,
    .address_release = hip_address_release,
    .physical_create = hip_physical_create,
    .physical_destroy = hip_physical_destroy,
    .map = hip_map,
    .unmap = hip_unmap,
    .set_access = hip_set_access,
    .queue_create = hip_queue_create,
    .queue_destroy = hip_queue_destroy,
    .queue_query = hip_queue_query,
    .queue_synchronize = hip_queue_synchronize,
    .queue_wait = hip_queue_wait,
    .event_create = hip_event_create,
    .event_destroy = hip_event_destroy,
    .event_record = hip_event_record,
    .event_query = hip_event_query,
    .event_synchronize = hip_event_synchronize,
    .event_elapsed = hip_event_elapsed,
    .copy = hip_copy,
    .fill = hip_fill,
    .host_call = hip_host_call,
    .load = hip_load,
    .unload = hip_unload,
    .occupancy = hip_occupancy,
    .launch = hip_launch,
    .write_word = hip_write_word,
    .wait_word = hip_wait_word,
    .queue_native = hip_queue_native,
    .graph_create = hip_graph_create,
    .graph_change = hip_graph_change,
    .graph_launch = hip_graph_launch,
    .graph_destroy = hip_graph_destroy,
};
