/* HIP's devices, described for the driver and put in CUDA's order. HIP lists them in bus order, so its device 0 is
 * often the processor's integrated GPU; CUDA programs take device 0 to be the fastest. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/settings.h"
#include "hip_backend/runtime.h"

enum {
    MAX_DEVICES = 64,
    FIRST_RDNA_MAJOR = 10,
};

typedef struct HipDevice {
    BackendDeviceInfo info;
    int ordinal;
    int64_t speed; /* compute units times clock */
} HipDevice;

static HipDevice devices[MAX_DEVICES];
bool hip_has_several_devices;

const BackendDeviceInfo *hip_device_info(int device)
{
    return &devices[device].info;
}

int hip_device_ordinal(int device)
{
    return devices[device].ordinal;
}

CUresult hip_device_select(int device)
{
    return HIP_CALL(hipSetDevice, devices[device].ordinal);
}

hipMemAllocationProp hip_device_physical_memory(int device)
{
    return (hipMemAllocationProp){.type = hipMemAllocationTypePinned,
                                  .location = {hipMemLocationTypeDevice, devices[device].ordinal}};
}

static CUresult describe_device(int ordinal, int greatest_priority, HipDevice *device)
{
    hipDeviceProp_tR0600 properties;
    TRY(HIP_CALL(hipGetDevicePropertiesR0600, &properties, ordinal));
    BackendDeviceInfo *info = &device->info;
    *info = (BackendDeviceInfo){
        .pci_domain = properties.pciDomainID,
        .pci_bus = properties.pciBusID,
        .pci_device = properties.pciDeviceID,
        .total_memory = properties.totalGlobalMem,
        .multiprocessors = properties.multiProcessorCount,
        .threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor,
        .clock_khz = properties.clockRate,
        .memory_clock_khz = properties.memoryClockRate,
        .memory_bus_bits = properties.memoryBusWidth,
        .l2_bytes = properties.l2CacheSize,
        .shared_bytes = (uint32_t)properties.sharedMemPerBlock,
        .max_launch_threads = UINT32_MAX,
        .least_priority = 0, /* HIP also has one below its default; CUDA's default is its least */
        .greatest_priority = greatest_priority,
        .integrated = properties.integrated,
        .managed_memory = true, /* where pages cannot migrate, HIP keeps them on the host */
        .host_register = true,
        .registered_at_host_address = properties.canUseHostPointerForRegisteredMem,
        .cooperative_launch = properties.cooperativeLaunch,
    };
    /* Features follow the processor, as in gfx942:sramecc+:xnack-. Our code suits any setting of them. */
    snprintf(info->target, sizeof info->target, "%.*s", (int)strcspn(properties.gcnArchName, ":"),
             properties.gcnArchName);
    snprintf(info->name, sizeof info->name, "%s", properties.name[0] ? properties.name : info->target);
    memcpy(info->uuid, &properties.uuid, sizeof info->uuid);
    memcpy(&info->luid, properties.luid, sizeof info->luid);
    info->luid_node_mask = properties.luidDeviceNodeMask;
    device->ordinal = ordinal;
    /* On RDNA, HIP's multiprocessor is a pair of compute units. */
    device->speed = (int64_t)info->multiprocessors * (properties.major >= FIRST_RDNA_MAJOR ? 2 : 1) * info->clock_khz;
    return CUDA_SUCCESS;
}

static int compare_devices(const void *left, const void *right)
{
    const HipDevice *a = left;
    const HipDevice *b = right;
    if (a->speed != b->speed)
        return a->speed > b->speed ? -1 : 1;
    return a->ordinal - b->ordinal;
}

/* HIP's virtual memory fails on many installations, and applications have a path without it, so it is absent unless
 * the user asks. */
static CUresult offer_virtual_memory(int device_count)
{
    static const char *const choices[] = {"off", "on", NULL};
    int wanted = 0;
    Diagnostic diagnostic;
    if (setting_choice("CUPRITE_HIP_VIRTUAL_MEMORY", choices, &wanted, &diagnostic) != CUDA_SUCCESS)
        return log_failure(CUDA_ERROR_INVALID_VALUE, "%s", diagnostic.text);
    for (int device = 0; wanted && device < device_count; device++) {
        hipMemAllocationProp memory = hip_device_physical_memory(device);
        size_t granularity;
        CUresult result =
            HIP_CALL(hipMemGetAllocationGranularity, &granularity, &memory, hipMemAllocationGranularityRecommended);
        if (result != CUDA_SUCCESS)
            return log_failure(result, "HIP has no virtual memory on %s; unset CUPRITE_HIP_VIRTUAL_MEMORY",
                               devices[device].info.name);
        devices[device].info.virtual_granularity = granularity;
    }
    return CUDA_SUCCESS;
}

CUresult hip_devices_open(int *device_count)
{
    int count;
    TRY(hip_runtime_start(&count));
    hip_has_several_devices = count > 1;
    count = MIN(count, MAX_DEVICES);
    int least_priority;
    int greatest_priority;
    TRY(HIP_CALL(hipDeviceGetStreamPriorityRange, &least_priority, &greatest_priority));
    for (int ordinal = 0; ordinal < count; ordinal++)
        TRY(describe_device(ordinal, greatest_priority, &devices[ordinal]));
    /* HIP applies this list itself, and its order is the user's choice. */
    if (!setting_path("HIP_VISIBLE_DEVICES"))
        qsort(devices, (size_t)count, sizeof *devices, compare_devices);
    *device_count = count;
    return offer_virtual_memory(count);
}
