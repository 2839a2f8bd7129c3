/* The part of HIP's ABI that Cuprite uses, under HIP's own names, so that building needs no ROCm. It is the same in HIP
 * 6 and 7, and tests/abi compares it with AMD's headers. Runs of fields that we never read are padding here. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum hipError_t {
#define HIP_ERROR(name, value, result) name = value,
#include "hip_backend/hip_errors.def"
#undef HIP_ERROR
} hipError_t;

typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
typedef struct ihipModule_t *hipModule_t;
typedef struct ihipModuleSymbol_t *hipFunction_t;
typedef struct ihipMemGenericAllocationHandle *hipMemGenericAllocationHandle_t;
typedef struct ihipGraph *hipGraph_t;
typedef struct hipGraphNode *hipGraphNode_t;
typedef struct hipGraphExec *hipGraphExec_t;
typedef void (*hipHostFn_t)(void *data);

enum {
    hipStreamNonBlocking = 1,
    hipStreamWaitValueGte = 0,
    hipStreamWaitValueEq = 1,
    hipStreamWaitValueAnd = 2,
    hipStreamWaitValueNor = 3,
    hipEventDisableTiming = 2,
    hipMemAttachGlobal = 1,
    hipHostMallocPortable = 1,
    hipHostMallocMapped = 2,
    hipHostMallocCoherent = 0x40000000,
    hipHostRegisterPortable = 1,
    hipHostRegisterMapped = 2,
    hipIpcMemLazyEnablePeerAccess = 1,
    hipMemLocationTypeDevice = 1,
    hipMemAllocationTypePinned = 1,
    hipMemAccessFlagsProtNone = 0,
    hipMemAccessFlagsProtRead = 1,
    hipMemAccessFlagsProtReadWrite = 3,
};

enum hipLimit_t {
    hipLimitStackSize = 0
};

typedef enum hipMemcpyKind {
    hipMemcpyDefault = 4
} hipMemcpyKind;

typedef enum hipMemAllocationGranularity_flags {
    hipMemAllocationGranularityRecommended = 1
} hipMemAllocationGranularity_flags;

typedef struct hipIpcMemHandle_t {
    char reserved[64];
} hipIpcMemHandle_t;

typedef struct hipMemLocation {
    int type;
    int id;
} hipMemLocation;

typedef struct hipMemAccessDesc {
    hipMemLocation location;
    int flags;
} hipMemAccessDesc;

typedef struct hipMemAllocationProp {
    int type;
    int unused_handle_type;
    hipMemLocation location;
    void *unused_flags[2];
} hipMemAllocationProp;

typedef struct dim3 {
    uint32_t x, y, z;
} dim3;

typedef struct hipKernelNodeParams {
    dim3 blockDim;
    void **extra;
    void *func;
    dim3 gridDim;
    void **kernelParams;
    unsigned sharedMemBytes;
} hipKernelNodeParams;

typedef struct hipMemsetParams {
    void *dst;
    unsigned elementSize;
    size_t height;
    size_t pitch;
    unsigned value;
    size_t width;
} hipMemsetParams;

typedef struct hipDeviceProp_tR0600 {
    char name[256];
    char uuid[16];
    char luid[8];
    unsigned luidDeviceNodeMask;
    size_t totalGlobalMem;
    size_t sharedMemPerBlock;
    int unused_launch_limits[11];
    int clockRate;
    size_t unused_constant_bytes;
    int major;
    int unused_alignments[6];
    int multiProcessorCount;
    int unused_watchdog;
    int integrated;
    int unused_image_limits[46];
    int pciBusID;
    int pciDeviceID;
    int pciDomainID;
    int unused_engines[3];
    int memoryClockRate;
    int memoryBusWidth;
    int l2CacheSize;
    int unused_persisting_bytes;
    int maxThreadsPerMultiProcessor;
    int unused_capabilities[14];
    int canUseHostPointerForRegisteredMem;
    int cooperativeLaunch;
    int unused_reserved[117];
    char gcnArchName[256];
    size_t unused_amd_details[7];
} hipDeviceProp_tR0600;
