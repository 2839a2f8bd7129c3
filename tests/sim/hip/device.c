/* The devices that CUPRITE_SIM_GPU lists. */
#include "gpu/settings.h"
#include "hip/api.h"

#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_STACK_BYTES = 1024
};

static Device devices[SETTINGS_LIST_LIMIT];
static _Thread_local int current;

static void create_devices(void)
{
    for (int i = 0; i < (int)settings_get()->gpu_count; i++) {
        devices[i].index = i;
        devices[i].name = settings_get()->gpus[i];
        devices[i].target = target_find(devices[i].name);
        devices[i].stack_bytes = DEFAULT_STACK_BYTES;
        devices[i].peers = 1U << i;
    }
}

Device *device_at(int index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_devices);
    return (size_t)index < settings_get()->gpu_count ? &devices[index] : NULL;
}

Device *device_current(void)
{
    return device_at(current);
}

bool device_take_memory(Device *device, uint64_t bytes)
{
    uint64_t used = device->used_bytes;
    while (bytes <= settings_get()->memory_bytes - used) {
        if (atomic_compare_exchange_weak(&device->used_bytes, &used, used + bytes))
            return true;
    }
    return false;
}

hipError_t hipInit(unsigned flags)
{
    ENTER();
    return flags ? hipErrorInvalidValue : hipSuccess;
}

hipError_t hipRuntimeGetVersion(int *version)
{
    ENTER();
    *version = settings_get()->hip_version;
    return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count)
{
    *count = 0;
    ENTER();
    *count = (int)settings_get()->gpu_count;
    return hipSuccess;
}

hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 *properties, int index)
{
    ENTER();
    const Device *device = device_at(index);
    REQUIRE(device, hipErrorInvalidDevice);
    const Target *target = device->target;
    *properties = (hipDeviceProp_tR0600){
        .totalGlobalMem = settings_get()->memory_bytes,
        .sharedMemPerBlock = TARGET_LDS_BYTES,
        .clockRate = TARGET_CLOCK_KHZ,
        .major = target ? (int)target->generation : 0,
        .multiProcessorCount = TARGET_MULTIPROCESSORS,
        .integrated = strcmp(device->name, "gfx1036") == 0,
        .pciBusID = 1 + index,
        .memoryClockRate = TARGET_CLOCK_KHZ,
        .memoryBusWidth = 256,
        .l2CacheSize = 4 << 20,
        .maxThreadsPerMultiProcessor = TARGET_ITEMS_PER_MULTIPROCESSOR,
        .cooperativeLaunch = true,
    };
    snprintf(properties->name, sizeof properties->name, "Simulated AMD %s", device->name);
    snprintf(properties->uuid, sizeof properties->uuid, "simulated-gpu-%c", '0' + index);
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s%s", device->name,
             target ? target->features : "");
    return hipSuccess;
}

hipError_t hipSetDevice(int index)
{
    ENTER();
    REQUIRE(device_at(index), hipErrorInvalidDevice);
    current = index;
    return hipSuccess;
}

hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER();
    *least = PRIORITY_LEAST;
    *greatest = PRIORITY_GREATEST;
    return hipSuccess;
}

hipError_t hipDeviceSetLimit(enum hipLimit_t limit, size_t value)
{
    ENTER();
    REQUIRE(limit == hipLimitStackSize, hipErrorUnsupportedLimit);
    REQUIRE(value <= TARGET_SCRATCH_BYTES, hipErrorInvalidValue);
    device_current()->stack_bytes = value;
    return hipSuccess;
}

hipError_t hipDeviceCanAccessPeer(int *can, int index, int peer)
{
    ENTER();
    REQUIRE(device_at(index) && device_at(peer), hipErrorInvalidDevice);
    *can = index != peer;
    return hipSuccess;
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags)
{
    ENTER();
    REQUIRE(!flags, hipErrorInvalidValue);
    REQUIRE(device_at(peer) && peer != current, hipErrorInvalidDevice);
    uint32_t before = atomic_fetch_or(&device_current()->peers, 1U << peer);
    return before >> peer & 1 ? hipErrorPeerAccessAlreadyEnabled : hipSuccess;
}

hipError_t hipMemGetInfo(size_t *available, size_t *total)
{
    ENTER();
    *total = settings_get()->memory_bytes;
    *available = *total - device_current()->used_bytes;
    return hipSuccess;
}
