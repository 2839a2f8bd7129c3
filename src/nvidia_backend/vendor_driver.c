/* Loads NVIDIA's driver and describes its devices. That driver has our soname, and we usually come before it on the
 * library path, so it is loaded by absolute path and told to prefer its own symbols. */
#include "nvidia_backend/vendor_driver.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/os.h"
#include "base/settings.h"

enum {
    MAX_DEVICES = 64
};

typedef struct NvidiaDevice {
    BackendDeviceInfo info;
    _Atomic(CUcontext) context; /* made on first use, since it costs time and memory */
} NvidiaDevice;

NvidiaFunctions nvidia;
static NvidiaDevice devices[MAX_DEVICES];

/* NVIDIA's libcuda.so.1 is a link to a file named for the driver's release. Ours leads to libnvcuda.so. */
static void *open_if_nvidias(const char *path)
{
    char *file = realpath(path, NULL);
    void *library = file && strstr(file, "/libcuda.so.") ? os_library_open(file, OS_LIBRARY_ISOLATED) : NULL;
    free(file);
    return library;
}

static CUresult load_driver(void)
{
    static const char *const usual_paths[] = {
        "/usr/local/nvidia/lib64/libcuda.so.1",
        "/usr/lib/wsl/lib/libcuda.so.1",
        "/usr/lib/x86_64-linux-gnu/libcuda.so.1",
        "/usr/lib64/libcuda.so.1",
        "/usr/lib/libcuda.so.1",
    };
    static const OsImport imports[] = {
#define NVIDIA_FUNCTION(name, ...) {#name, &nvidia.name},
#include "nvidia_backend/nvidia_functions.def"
#undef NVIDIA_FUNCTION
    };
    const char *chosen = setting_path("CUPRITE_NVIDIA_DRIVER");
    void *library = chosen ? open_if_nvidias(chosen) : NULL;
    for (size_t i = 0; !chosen && !library && i < COUNT_OF(usual_paths); i++)
        library = open_if_nvidias(usual_paths[i]);
    if (!library)
        return log_failure(CUDA_ERROR_NO_DEVICE,
                           "NVIDIA's driver was not found at %s; set CUPRITE_NVIDIA_DRIVER to its libcuda.so.1, or "
                           "choose another CUPRITE_BACKEND",
                           chosen ? chosen : "its usual places");
    const char *missing = os_library_import(library, imports, COUNT_OF(imports));
    if (missing)
        return log_failure(CUDA_ERROR_NO_DEVICE, "NVIDIA's driver has no %s; install one for CUDA 12 or later",
                           missing);
    return CUDA_SUCCESS;
}

/* 0, which means "absent", for an attribute that the driver does not know. */
static int attribute_of(int device, CUdevice_attribute attribute)
{
    int value;
    return nvidia.cuDeviceGetAttribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

static CUresult describe_device(int device, BackendDeviceInfo *info)
{
#define ATTRIBUTE(name) attribute_of(device, CU_DEVICE_ATTRIBUTE_##name)
    *info = (BackendDeviceInfo){
        .pci_domain = ATTRIBUTE(PCI_DOMAIN_ID),
        .pci_bus = ATTRIBUTE(PCI_BUS_ID),
        .pci_device = ATTRIBUTE(PCI_DEVICE_ID),
        .multiprocessors = ATTRIBUTE(MULTIPROCESSOR_COUNT),
        .threads_per_multiprocessor = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
        .clock_khz = ATTRIBUTE(CLOCK_RATE),
        .memory_clock_khz = ATTRIBUTE(MEMORY_CLOCK_RATE),
        .memory_bus_bits = ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH),
        .l2_bytes = ATTRIBUTE(L2_CACHE_SIZE),
        .shared_bytes = (uint32_t)ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .max_launch_threads = UINT64_MAX,
        /* Asking for the range takes a context. Every GPU has these two, and the driver clamps. */
        .greatest_priority = -ATTRIBUTE(STREAM_PRIORITIES_SUPPORTED),
        .integrated = ATTRIBUTE(INTEGRATED),
        .managed_memory = ATTRIBUTE(MANAGED_MEMORY),
        .host_register = ATTRIBUTE(HOST_REGISTER_SUPPORTED),
        .registered_at_host_address = ATTRIBUTE(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
        .cooperative_launch = ATTRIBUTE(COOPERATIVE_LAUNCH),
    };
    snprintf(info->target, sizeof info->target, "sm_%d%d", ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR),
             ATTRIBUTE(COMPUTE_CAPABILITY_MINOR));
    if (ATTRIBUTE(VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED)) {
        CUmemAllocationProp memory = nvidia_device_physical_memory(device);
        TRY(nvidia.cuMemGetAllocationGranularity(&info->virtual_granularity, &memory,
                                                 CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    }
#undef ATTRIBUTE
    TRY(nvidia.cuDeviceGetName(info->name, sizeof info->name, device));
    TRY(nvidia.cuDeviceGetUuid_v2((CUuuid *)info->uuid, device));
    return nvidia.cuDeviceTotalMem_v2(&info->total_memory, device);
}

CUresult nvidia_devices_open(int *device_count)
{
    TRY(load_driver());
    CUresult result = nvidia.cuInit(0);
    if (result != CUDA_SUCCESS)
        return log_failure(result, "NVIDIA's driver did not start (error %d); see whether nvidia-smi lists a GPU",
                           result);
    TRY(nvidia.cuDeviceGetCount(device_count));
    *device_count = MIN(*device_count, MAX_DEVICES);
    for (int device = 0; device < *device_count; device++)
        TRY(describe_device(device, &devices[device].info));
    return CUDA_SUCCESS;
}

const BackendDeviceInfo *nvidia_device_info(int device)
{
    return &devices[device].info;
}

/* Threads that race here all get the same context, which is never released. */
CUresult nvidia_device_context(int device, CUcontext *context)
{
    if (!(*context = atomic_load(&devices[device].context))) {
        TRY(nvidia.cuDevicePrimaryCtxRetain(context, device));
        atomic_store(&devices[device].context, *context);
    }
    return CUDA_SUCCESS;
}

/* The application cannot reach NVIDIA's driver, so nobody else changes the current context. */
CUresult nvidia_device_enter(int device)
{
    static _Thread_local int entered = -1;
    if (entered == device)
        return CUDA_SUCCESS;
    CUcontext context;
    TRY(nvidia_device_context(device, &context));
    TRY(nvidia.cuCtxSetCurrent(context));
    entered = device;
    return CUDA_SUCCESS;
}

CUmemAllocationProp nvidia_device_physical_memory(int device)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
}
