/* What src/hip_backend assumes about HIP. */
#include "facts.h"

#ifdef VENDOR_HEADERS
#include <hip/hip_runtime_api.h>

#define HIP_FUNCTION(name, ...)                                                                                   \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), hipError_t(__VA_ARGS__)), #name " has another " \
                                                                                                  "type");
#include "hip_backend/hip_functions.def"
#else
#include "hip_backend/hip_abi.h"
#endif

int main(void)
{
#define HIP_ERROR(name, value, result) FACT_CONSTANT(name);
#include "hip_backend/hip_errors.def"
    FACT_CONSTANT(hipStreamNonBlocking);
    FACT_CONSTANT(hipStreamWaitValueGte);
    FACT_CONSTANT(hipStreamWaitValueEq);
    FACT_CONSTANT(hipStreamWaitValueAnd);
    FACT_CONSTANT(hipStreamWaitValueNor);
    FACT_CONSTANT(hipEventDisableTiming);
    FACT_CONSTANT(hipMemAttachGlobal);
    FACT_CONSTANT(hipHostMallocPortable);
    FACT_CONSTANT(hipHostMallocMapped);
    FACT_CONSTANT(hipHostMallocCoherent);
    FACT_CONSTANT(hipHostRegisterPortable);
    FACT_CONSTANT(hipHostRegisterMapped);
    FACT_CONSTANT(hipIpcMemLazyEnablePeerAccess);
    FACT_CONSTANT(hipMemLocationTypeDevice);
    FACT_CONSTANT(hipMemAllocationTypePinned);
    FACT_CONSTANT(hipMemAccessFlagsProtNone);
    FACT_CONSTANT(hipMemAccessFlagsProtRead);
    FACT_CONSTANT(hipMemAccessFlagsProtReadWrite);
    FACT_CONSTANT(hipLimitStackSize);
    FACT_CONSTANT(hipMemcpyDefault);
    FACT_CONSTANT(hipMemAllocationGranularityRecommended);
    FACT_TYPE(hipError_t);
    FACT_TYPE(enum hipLimit_t);
    FACT_TYPE(hipMemcpyKind);
    FACT_TYPE(hipIpcMemHandle_t);
    FACT_TYPE(hipMemAllocationGranularity_flags);

    FACT_TYPE(hipMemLocation);
    FACT_FIELD(hipMemLocation, type);
    FACT_FIELD(hipMemLocation, id);

    FACT_TYPE(hipMemAccessDesc);
    FACT_FIELD(hipMemAccessDesc, location);
    FACT_FIELD(hipMemAccessDesc, flags);

    FACT_TYPE(hipMemAllocationProp);
    FACT_FIELD(hipMemAllocationProp, type);
    FACT_FIELD(hipMemAllocationProp, location);

    FACT_TYPE(hipKernelNodeParams);
    FACT_FIELD(hipKernelNodeParams, blockDim);
    FACT_FIELD(hipKernelNodeParams, extra);
    FACT_FIELD(hipKernelNodeParams, func);
    FACT_FIELD(hipKernelNodeParams, gridDim);
    FACT_FIELD(hipKernelNodeParams, kernelParams);
    FACT_FIELD(hipKernelNodeParams, sharedMemBytes);

    FACT_TYPE(hipMemsetParams);
    FACT_FIELD(hipMemsetParams, dst);
    FACT_FIELD(hipMemsetParams, elementSize);
    FACT_FIELD(hipMemsetParams, height);
    FACT_FIELD(hipMemsetParams, pitch);
    FACT_FIELD(hipMemsetParams, value);
    FACT_FIELD(hipMemsetParams, width);

    FACT_TYPE(hipDeviceProp_tR0600);
    FACT_FIELD(hipDeviceProp_tR0600, name);
    FACT_FIELD(hipDeviceProp_tR0600, uuid);
    FACT_FIELD(hipDeviceProp_tR0600, luid);
    FACT_FIELD(hipDeviceProp_tR0600, luidDeviceNodeMask);
    FACT_FIELD(hipDeviceProp_tR0600, totalGlobalMem);
    FACT_FIELD(hipDeviceProp_tR0600, sharedMemPerBlock);
    FACT_FIELD(hipDeviceProp_tR0600, clockRate);
    FACT_FIELD(hipDeviceProp_tR0600, major);
    FACT_FIELD(hipDeviceProp_tR0600, multiProcessorCount);
    FACT_FIELD(hipDeviceProp_tR0600, integrated);
    FACT_FIELD(hipDeviceProp_tR0600, pciBusID);
    FACT_FIELD(hipDeviceProp_tR0600, pciDeviceID);
    FACT_FIELD(hipDeviceProp_tR0600, pciDomainID);
    FACT_FIELD(hipDeviceProp_tR0600, memoryClockRate);
    FACT_FIELD(hipDeviceProp_tR0600, memoryBusWidth);
    FACT_FIELD(hipDeviceProp_tR0600, l2CacheSize);
    FACT_FIELD(hipDeviceProp_tR0600, maxThreadsPerMultiProcessor);
    FACT_FIELD(hipDeviceProp_tR0600, canUseHostPointerForRegisteredMem);
    FACT_FIELD(hipDeviceProp_tR0600, cooperativeLaunch);
    FACT_FIELD(hipDeviceProp_tR0600, gcnArchName);
    return 0;
}
