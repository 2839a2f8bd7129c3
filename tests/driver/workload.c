/* The workload. It needs two devices. */
#include "workload.h"

#define STEP(call)                  \
    do {                            \
        CUresult result = (call);   \
        if (result != CUDA_SUCCESS) \
            return result;          \
    } while (0)

/* What does not end with the first context. */
typedef struct Belongings {
    CUcontext context;
    CUcontext peer;
    CUlibrary library;
    CUgraph graph;
    CUgraphExec executable;
    CUdeviceptr pooled;
    CUdeviceptr reserved;
    CUmemGenericAllocationHandle physical;
    size_t page;
} Belongings;

static CUresult expect_word(CUdeviceptr word, unsigned expected)
{
    unsigned value = 0;
    STEP(cuMemcpyDtoH_v2(&value, word, sizeof value));
    return value == expected ? CUDA_SUCCESS : CUDA_ERROR_ASSERT;
}

static CUresult capture_fork(Belongings *own, CUstream stream, CUfunction function, unsigned number)
{
    CUstream other;
    CUevent event;
    STEP(cuStreamCreate(&other, 0));
    STEP(cuEventCreate(&event, 0));
    STEP(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    STEP(cuMemsetD32Async(own->pooled + 4, 4, 1, stream));
    STEP(cuMemcpyDtoDAsync_v2(own->pooled, own->pooled + 4, 4, stream));
    STEP(cuEventRecord(event, stream));
    STEP(cuStreamWaitEvent(other, event, 0));
    STEP(launch(function, other, own->pooled, number));
    STEP(cuEventRecord(event, other));
    STEP(cuStreamWaitEvent(stream, event, 0));
    return cuStreamEndCapture(stream, &own->graph);
}

static CUresult use_kernels(Belongings *own, CUstream stream)
{
    CUkernel kernel;
    STEP(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
    STEP(cuLibraryLoadData(&own->library, digit_ptx, NULL, NULL, 0, NULL, NULL, 0));
    STEP(cuLibraryGetKernel(&kernel, own->library, "digit"));
    STEP(cuMemAllocAsync(&own->pooled, 2 * sizeof(unsigned), CU_STREAM_PER_THREAD));
    STEP(capture_fork(own, stream, (CUfunction)kernel, 9));
    STEP(cuGraphInstantiateWithFlags(&own->executable, own->graph, 0));
    STEP(cuGraphLaunch(own->executable, stream));
    STEP(cuStreamSynchronize(stream));
    STEP(cuGraphDestroy(own->graph));
    STEP(capture_fork(own, stream, (CUfunction)kernel, 2));
    STEP(cuGraphExecUpdate_v2(own->executable, own->graph, &(CUgraphExecUpdateResultInfo){0}));
    STEP(cuGraphLaunch(own->executable, stream));
    STEP(launch((CUfunction)kernel, stream, own->pooled, 3));
    STEP(cuLaunchCooperativeKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, NULL,
                                   (void *[]){&own->pooled, &(unsigned){1}}));
    return expect_word(own->pooled, 4231);
}

static void do_nothing(void *data)
{
    (void)data;
}

static CUresult use_stream(CUstream stream)
{
    static uint64_t registered[2];
    CUdeviceptr word = (uintptr_t)registered;
    CUevent event;
    STEP(cuMemHostRegister_v2(registered, sizeof registered, 0));
    STEP(cuMemHostGetDevicePointer_v2(&word, registered, 0));
    STEP(cuStreamWriteValue64_v2(stream, word, 1, 0));
    STEP(cuStreamWaitValue64_v2(stream, word, 1, CU_STREAM_WAIT_VALUE_AND));
    STEP(cuStreamWriteValue32_v2(stream, word + 8, 1, 0));
    STEP(cuStreamWaitValue32_v2(stream, word, 1, CU_STREAM_WAIT_VALUE_AND));
    STEP(cuLaunchHostFunc(stream, do_nothing, NULL));
    STEP(cuEventCreate(&event, 0));
    STEP(cuEventRecord(event, stream));
    STEP(cuEventSynchronize(event));
    STEP(cuEventQuery(event));
    STEP(cuEventElapsedTime_v2(&(float){0}, event, event));
    return cuStreamQuery(stream);
}

static CUresult use_memory(const CUipcMemHandle *foreign)
{
    CUdeviceptr memory;
    CUtexObject texture;
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
    STEP(cuMemGetInfo_v2(&(size_t){0}, NULL));
    STEP(cuMemAllocHost_v2(&(void *){0}, 4));
    STEP(cuMemAllocManaged(&memory, 4, CU_MEM_ATTACH_GLOBAL));
    STEP(cuArrayCreate_v2(&resource.res.array.hArray, &(CUDA_ARRAY_DESCRIPTOR){4, 4, CU_AD_FORMAT_FLOAT, 1}));
    STEP(cuTexObjectCreate(&texture, &resource, &(CUDA_TEXTURE_DESC){0}, NULL));
    if (foreign)
        STEP(cuIpcOpenMemHandle_v2(&memory, *foreign, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    STEP(cuMemAlloc_v2(&memory, 64));
    STEP(cuIpcGetMemHandle(&(CUipcMemHandle){0}, memory));
    STEP(cuMemsetD8_v2(memory, 1, 64));
    STEP(cuMemsetD2D16_v2(memory, 16, 2, 1, 4));
    return expect_word(memory + 48, 0x01010002);
}

static CUresult use_virtual_memory(Belongings *own)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc grant = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    STEP(cuMemGetAllocationGranularity(&own->page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    STEP(cuMemAddressReserve(&own->reserved, own->page, 0, 0, 0));
    STEP(cuMemCreate(&own->physical, own->page, &properties, 0));
    STEP(cuMemMap(own->reserved, own->page, 0, own->physical, 0));
    return cuMemSetAccess(own->reserved, own->page, &grant, 1);
}

static CUresult use_everything(Belongings *own, const CUipcMemHandle *foreign)
{
    CUstream stream;
    STEP(cuInit(0));
    STEP(cuCtxCreate_v2(&own->peer, 0, 1));
    STEP(cuCtxCreate_v2(&own->context, 0, 0));
    STEP(cuCtxEnablePeerAccess(own->peer, 0));
    STEP(cuStreamCreate(&stream, 0));
    STEP(use_memory(foreign));
    STEP(use_kernels(own, stream));
    STEP(use_stream(stream));
    return use_virtual_memory(own);
}

static CUresult free_belongings(const Belongings *own)
{
    cuGraphExecDestroy(own->executable);
    cuGraphDestroy(own->graph);
    cuLibraryUnload(own->library);
    cuCtxDestroy_v2(own->context);
    cuCtxDestroy_v2(own->peer);
    /* A mapping that could not be undone stays the application's, to try again. */
    for (int attempt = 0; attempt < 2; attempt++)
        cuMemUnmap(own->reserved, own->page);
    cuMemRelease(own->physical);
    cuMemAddressFree(own->reserved, own->page);
    return cuMemFree_v2(own->pooled);
}

CUresult workload_run(const CUipcMemHandle *foreign)
{
    Belongings own = {0};
    CUresult result = use_everything(&own, foreign);
    CUresult freed = free_belongings(&own);
    return result == CUDA_SUCCESS ? freed : result;
}
