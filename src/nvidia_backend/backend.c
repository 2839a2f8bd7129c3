/* The back end for NVIDIA GPUs, where our regenerated PTX goes to NVIDIA's own driver. It exists to test Cuprite on
 * parallel hardware and to measure what translation costs. Everything runs in the primary context of its device. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "nvidia_backend/vendor_driver.h"

struct BackendQueue {
    CUstream stream;
    int device;
};

struct BackendKernel {
    CUmodule module;
    CUfunction function;
    int device;
};

/* Memory */

static CUresult nvidia_allocate(int device, BackendMemoryKind kind, size_t size, uint64_t *address)
{
    TRY(nvidia_device_enter(device));
    CUdeviceptr memory;
    if (kind == BACKEND_MEMORY_DEVICE) {
        TRY(nvidia.cuMemAlloc_v2(&memory, size));
    } else if (kind == BACKEND_MEMORY_MANAGED) {
        TRY(nvidia.cuMemAllocManaged(&memory, size, CU_MEM_ATTACH_GLOBAL));
    } else {
        void *host;
        TRY(nvidia.cuMemHostAlloc(&host, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
        memory = (uintptr_t)host;
    }
    *address = memory;
    return CUDA_SUCCESS;
}

static CUresult nvidia_release(int device, BackendMemoryKind kind, uint64_t address, size_t size)
{
    (void)size;
    TRY(nvidia_device_enter(device));
    return kind == BACKEND_MEMORY_PINNED ? nvidia.cuMemFreeHost((void *)address) : nvidia.cuMemFree_v2(address);
}

static CUresult nvidia_host_register(int device, void *host, size_t size, uint64_t *address)
{
    TRY(nvidia_device_enter(device));
    TRY(nvidia.cuMemHostRegister_v2(host, size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    CUdeviceptr mapped = 0;
    CUresult result = nvidia.cuMemHostGetDevicePointer_v2(&mapped, host, 0);
    if (result != CUDA_SUCCESS)
        nvidia.cuMemHostUnregister(host);
    *address = mapped;
    return result;
}

static CUresult nvidia_host_unregister(int device, void *host)
{
    TRY(nvidia_device_enter(device));
    return nvidia.cuMemHostUnregister(host);
}

static CUresult nvidia_ticket_create(int device, uint64_t address, size_t size, BackendTicket *ticket)
{
    (void)size;
    TRY(nvidia_device_enter(device));
    return nvidia.cuIpcGetMemHandle((CUipcMemHandle *)ticket, address);
}

static CUresult nvidia_ticket_open(int device, const BackendTicket *ticket, size_t size, uint64_t *address)
{
    CUipcMemHandle handle;
    CUdeviceptr memory;
    (void)size;
    memcpy(&handle, ticket, sizeof handle);
    TRY(nvidia_device_enter(device));
    TRY(nvidia.cuIpcOpenMemHandle_v2(&memory, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    *address = memory;
    return CUDA_SUCCESS;
}

static CUresult nvidia_ticket_close(int device, uint64_t address, size_t size)
{
    (void)size;
    TRY(nvidia_device_enter(device));
    return nvidia.cuIpcCloseMemHandle(address);
}

/* Virtual memory needs no context. */

static CUresult nvidia_address_reserve(size_t size, size_t alignment, uint64_t wanted, uint64_t *address)
{
    CUdeviceptr range;
    TRY(nvidia.cuMemAddressReserve(&range, size, alignment, wanted, 0));
    *address = range;
    return CUDA_SUCCESS;
}

static CUresult nvidia_address_release(uint64_t address, size_t size)
{
    return nvidia.cuMemAddressFree(address, size);
}

static CUresult create_physical(int device, size_t size, CUmemAllocationHandleType sharing, uint64_t *physical)
{
    CUmemAllocationProp memory = nvidia_device_physical_memory(device);
    memory.requestedHandleTypes = sharing;
    CUmemGenericAllocationHandle handle;
    TRY(nvidia.cuMemCreate(&handle, size, &memory, 0));
    *physical = handle;
    return CUDA_SUCCESS;
}

static CUresult nvidia_physical_create(int device, size_t size, uint64_t *physical)
{
    return create_physical(device, size, CU_MEM_HANDLE_TYPE_NONE, physical);
}

static CUresult nvidia_physical_create_shareable(int device, size_t size, uint64_t *physical)
{
    return create_physical(device, size, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, physical);
}

static CUresult nvidia_physical_export(uint64_t physical, int *descriptor)
{
    return nvidia.cuMemExportToShareableHandle(descriptor, physical, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
}

static CUresult nvidia_physical_import(int descriptor, int *device, uint64_t *physical)
{
    CUmemGenericAllocationHandle handle;
    CUmemAllocationProp memory = {0};
    TRY(nvidia.cuMemImportFromShareableHandle(&handle, (void *)(intptr_t)descriptor,
                                              CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    CUresult result = nvidia.cuMemGetAllocationPropertiesFromHandle(&memory, handle);
    if (result != CUDA_SUCCESS)
        nvidia.cuMemRelease(handle);
    *device = memory.location.id;
    *physical = handle;
    return result;
}

static CUresult nvidia_physical_destroy(uint64_t physical)
{
    return nvidia.cuMemRelease(physical);
}

static CUresult nvidia_map(uint64_t address, size_t size, uint64_t physical)
{
    return nvidia.cuMemMap(address, size, 0, physical, 0);
}

static CUresult nvidia_unmap(uint64_t address, size_t size)
{
    return nvidia.cuMemUnmap(address, size);
}

static CUresult nvidia_set_access(int device, uint64_t address, size_t size, bool read, bool write)
{
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ACCESS_FLAGS_PROT_NONE};
    if (read || write)
        access.flags = write ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_READ;
    return nvidia.cuMemSetAccess(address, size, &access, 1);
}

/* Queues */

static CUresult nvidia_queue_create(int device, int priority, BackendQueue **queue)
{
    CUstream stream;
    TRY(nvidia_device_enter(device));
    TRY(nvidia.cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, priority));
    if (!(*queue = malloc(sizeof **queue))) {
        nvidia.cuStreamDestroy_v2(stream);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    **queue = (BackendQueue){stream, device};
    return CUDA_SUCCESS;
}

static CUresult nvidia_queue_destroy(BackendQueue *queue)
{
    CUresult result = nvidia.cuStreamDestroy_v2(queue->stream);
    free(queue);
    return result;
}

static CUresult nvidia_queue_query(BackendQueue *queue)
{
    return nvidia.cuStreamQuery(queue->stream);
}

static CUresult nvidia_queue_synchronize(BackendQueue *queue)
{
    return nvidia.cuStreamSynchronize(queue->stream);
}

static CUresult nvidia_queue_wait(BackendQueue *queue, BackendEvent *event)
{
    return nvidia.cuStreamWaitEvent(queue->stream, (CUevent)event, 0);
}

static CUresult nvidia_host_call(BackendQueue *queue, void (*function)(void *data), void *data)
{
    TRY(nvidia_device_enter(queue->device));
    return nvidia.cuLaunchHostFunc(queue->stream, function, data);
}

static CUresult nvidia_write_word(BackendQueue *queue, const BackendWord *word)
{
    TRY(nvidia_device_enter(queue->device));
    if (word->bytes == sizeof(uint32_t))
        return nvidia.cuStreamWriteValue32_v2(queue->stream, word->address, (uint32_t)word->value, 0);
    return nvidia.cuStreamWriteValue64_v2(queue->stream, word->address, word->value, 0);
}

static CUresult nvidia_wait_word(BackendQueue *queue, const BackendWord *word, BackendCondition condition)
{
    static const unsigned flags[] = {
        [BACKEND_WORD_AT_LEAST] = CU_STREAM_WAIT_VALUE_GEQ,
        [BACKEND_WORD_EQUAL] = CU_STREAM_WAIT_VALUE_EQ,
        [BACKEND_WORD_AND] = CU_STREAM_WAIT_VALUE_AND,
        [BACKEND_WORD_NOR] = CU_STREAM_WAIT_VALUE_NOR,
    };
    TRY(nvidia_device_enter(queue->device));
    if (word->bytes == sizeof(uint32_t))
        return nvidia.cuStreamWaitValue32_v2(queue->stream, word->address, (uint32_t)word->value, flags[condition]);
    return nvidia.cuStreamWaitValue64_v2(queue->stream, word->address, word->value, flags[condition]);
}

static CUresult nvidia_queue_native(BackendQueue *queue, void **stream)
{
    *stream = queue->stream;
    return nvidia_device_enter(queue->device);
}

/* Events. A BackendEvent is the driver's own handle. */

static CUresult nvidia_event_create(int device, bool timed, BackendEvent **event)
{
    CUevent handle;
    TRY(nvidia_device_enter(device));
    TRY(nvidia.cuEventCreate(&handle, timed ? 0 : CU_EVENT_DISABLE_TIMING));
    *event = (BackendEvent *)handle;
    return CUDA_SUCCESS;
}

static CUresult nvidia_event_destroy(BackendEvent *event)
{
    return nvidia.cuEventDestroy_v2((CUevent)event);
}

static CUresult nvidia_event_record(BackendEvent *event, BackendQueue *queue)
{
    return nvidia.cuEventRecord((CUevent)event, queue->stream);
}

static CUresult nvidia_event_query(BackendEvent *event)
{
    return nvidia.cuEventQuery((CUevent)event);
}

static CUresult nvidia_event_synchronize(BackendEvent *event)
{
    return nvidia.cuEventSynchronize((CUevent)event);
}

static CUresult nvidia_event_elapsed(BackendEvent *start, BackendEvent *end, float *milliseconds)
{
    return nvidia.cuEventElapsedTime(milliseconds, (CUevent)start, (CUevent)end);
}

/* Copies and fills */

static CUresult copy_plane(BackendQueue *queue, const BackendCopy *plane)
{
    if (plane->height == 1)
        return nvidia.cuMemcpyAsync(plane->to.address, plane->from.address, plane->width, queue->stream);
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
        .srcDevice = plane->from.address,
        .srcPitch = plane->from.row_pitch,
        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
        .dstDevice = plane->to.address,
        .dstPitch = plane->to.row_pitch,
        .WidthInBytes = plane->width,
        .Height = plane->height,
    };
    return nvidia.cuMemcpy2DAsync_v2(&copy, queue->stream);
}

static CUresult nvidia_copy(BackendQueue *queue, const BackendCopy *copy)
{
    TRY(nvidia_device_enter(queue->device));
    return backend_copy_by_planes(queue, copy, copy_plane);
}

static CUresult nvidia_fill(BackendQueue *queue, const BackendFill *fill)
{
    TRY(nvidia_device_enter(queue->device));
    size_t pitch = fill->height > 1 ? fill->row_pitch : fill->width * fill->element_bytes;
    if (fill->element_bytes == 1)
        return nvidia.cuMemsetD2D8Async(fill->address, pitch, (uint8_t)fill->value, fill->width, fill->height,
                                        queue->stream);
    if (fill->element_bytes == 2)
        return nvidia.cuMemsetD2D16Async(fill->address, pitch, (uint16_t)fill->value, fill->width, fill->height,
                                         queue->stream);
    return nvidia.cuMemsetD2D32Async(fill->address, pitch, fill->value, fill->width, fill->height, queue->stream);
}

/* Kernels */

static CUresult compile_module(const BackendCode *code, CUmodule *module)
{
    char errors[1024] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {errors, (void *)sizeof errors};
    CUresult result = nvidia.cuModuleLoadDataEx(module, code->bytes, COUNT_OF(options), options, values);
    if (result != CUDA_SUCCESS && errors[0])
        return log_failure(result, "NVIDIA's driver did not compile kernel '%s': %s", code->symbol, errors);
    return result;
}

/* Our driver checks the application's opt-in to large shared memory, so here every kernel may have it all. */
static CUresult find_function(BackendKernel *kernel, const char *symbol)
{
    int fixed_bytes;
    TRY(nvidia.cuModuleGetFunction(&kernel->function, kernel->module, symbol));
    TRY(nvidia.cuFuncGetAttribute(&fixed_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->function));
    return nvidia.cuFuncSetAttribute(kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     (int)nvidia_device_info(kernel->device)->shared_bytes - fixed_bytes);
}

static CUresult nvidia_load(int device, const BackendCode *code, BackendKernel **kernel)
{
    BackendKernel loaded = {.device = device};
    TRY(nvidia_device_enter(device));
    TRY(compile_module(code, &loaded.module));
    CUresult result = find_function(&loaded, code->symbol);
    if (result == CUDA_SUCCESS && !(*kernel = malloc(sizeof loaded)))
        result = CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_SUCCESS)
        **kernel = loaded;
    else
        nvidia.cuModuleUnload(loaded.module);
    return result;
}

static CUresult nvidia_unload(BackendKernel *kernel)
{
    BackendKernel loaded = *kernel;
    free(kernel);
    TRY(nvidia_device_enter(loaded.device));
    return nvidia.cuModuleUnload(loaded.module);
}

static CUresult nvidia_occupancy(BackendKernel *kernel, uint32_t block_threads, uint32_t shared_bytes, int *blocks)
{
    TRY(nvidia_device_enter(kernel->device));
    return nvidia.cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel->function, (int)block_threads,
                                                              shared_bytes);
}

static CUresult nvidia_launch(BackendQueue *queue, const BackendLaunch *launch)
{
    TRY(nvidia_device_enter(queue->device));
    CUfunction function = launch->kernel->function;
    const uint32_t *grid = launch->grid;
    const uint32_t *block = launch->block;
    void *parameters[] = {(void *)launch->arguments};
    if (launch->cooperative)
        return nvidia.cuLaunchCooperativeKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                                launch->shared_bytes, queue->stream, parameters);
    return nvidia.cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                 launch->shared_bytes, queue->stream, parameters, NULL);
}

/* Devices */

static CUresult nvidia_free_memory(int device, uint64_t *bytes)
{
    size_t total;
    TRY(nvidia_device_enter(device));
    return nvidia.cuMemGetInfo_v2(bytes, &total);
}

static CUresult nvidia_set_stack_limit(int device, size_t bytes)
{
    TRY(nvidia_device_enter(device));
    return nvidia.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes);
}

static CUresult nvidia_can_access_peer(int device, int peer, bool *can)
{
    int answer;
    TRY(nvidia.cuDeviceCanAccessPeer(&answer, device, peer));
    *can = answer;
    return CUDA_SUCCESS;
}

/* All our contexts on a device share one of NVIDIA's, so another may have enabled it. */
static CUresult nvidia_enable_peer_access(int device, int peer)
{
    CUcontext peer_context;
    TRY(nvidia_device_context(peer, &peer_context));
    TRY(nvidia_device_enter(device));
    CUresult result = nvidia.cuCtxEnablePeerAccess(peer_context, 0);
    return result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ? CUDA_SUCCESS : result;
}

const Backend nvidia_backend = {
    .name = "nvidia",
    .obeys_cuda_settings = true,
    .load_waits = true,
    .open = nvidia_devices_open,
    .device_info = nvidia_device_info,
    .free_memory = nvidia_free_memory,
    .set_stack_limit = nvidia_set_stack_limit,
    .can_access_peer = nvidia_can_access_peer,
    .enable_peer_access = nvidia_enable_peer_access,
    .allocate = nvidia_allocate,
    .release = nvidia_release,
    .host_register = nvidia_host_register,
    .host_unregister = nvidia_host_unregister,
    .ticket_create = nvidia_ticket_create,
    .ticket_open = nvidia_ticket_open,
    .ticket_close = nvidia_ticket_close,
    .address_reserve = nvidia_address_reserve,
    .address_release = nvidia_address_release,
    .physical_create = nvidia_physical_create,
    .physical_create_shareable = nvidia_physical_create_shareable,
    .physical_export = nvidia_physical_export,
    .physical_import = nvidia_physical_import,
    .physical_destroy = nvidia_physical_destroy,
    .map = nvidia_map,
    .unmap = nvidia_unmap,
    .set_access = nvidia_set_access,
    .queue_create = nvidia_queue_create,
    .queue_destroy = nvidia_queue_destroy,
    .queue_query = nvidia_queue_query,
    .queue_synchronize = nvidia_queue_synchronize,
    .queue_wait = nvidia_queue_wait,
    .event_create = nvidia_event_create,
    .event_destroy = nvidia_event_destroy,
    .event_record = nvidia_event_record,
    .event_query = nvidia_event_query,
    .event_synchronize = nvidia_event_synchronize,
    .event_elapsed = nvidia_event_elapsed,
    .copy = nvidia_copy,
    .fill = nvidia_fill,
    .host_call = nvidia_host_call,
    .load = nvidia_load,
    .unload = nvidia_unload,
    .occupancy = nvidia_occupancy,
    .launch = nvidia_launch,
    .write_word = nvidia_write_word,
    .wait_word = nvidia_wait_word,
    .queue_native = nvidia_queue_native,
};
