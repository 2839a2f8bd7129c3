/* NVML's start, and what it says of the system and of each device's identity and memory. All of it comes from the
 * driver, so the two agree. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/locked.h"
#include "base/os.h"
#include "base/pci.h"
#include "libs/nvml/device.h"

/* The first release of NVIDIA's driver for the CUDA version that we present. */
#define DRIVER_RELEASE "580.65.06"
#define NVML_RELEASE "13." DRIVER_RELEASE

enum {
    UUID_TEXT_BYTES = 41
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned users;
static Listing listing; /* it stays, as the driver's devices do */

static nvmlReturn_t from_driver(CUresult result)
{
    return result == CUDA_SUCCESS               ? NVML_SUCCESS
           : result == CUDA_ERROR_OUT_OF_MEMORY ? NVML_ERROR_MEMORY
                                                : NVML_ERROR_UNKNOWN;
}

NVML_EXPORT nvmlReturn_t nvmlInit_v2(void)
{
    LOCKED(&mutex);
    if (!listing.count && listing_take(&listing) != CUDA_SUCCESS)
        return NVML_ERROR_DRIVER_NOT_LOADED;
    users++;
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlInitWithFlags(unsigned flags)
{
    (void)flags;
    return nvmlInit_v2();
}

NVML_EXPORT nvmlReturn_t nvmlShutdown(void)
{
    LOCKED(&mutex);
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    users--;
    return NVML_SUCCESS;
}

NVML_EXPORT const char *nvmlErrorString(nvmlReturn_t result)
{
    static const char *const texts[] = {
        [NVML_SUCCESS] = "Success",
        [NVML_ERROR_UNINITIALIZED] = "Uninitialized",
        [NVML_ERROR_INVALID_ARGUMENT] = "Invalid Argument",
        [NVML_ERROR_NOT_SUPPORTED] = "Not Supported",
        [NVML_ERROR_NOT_FOUND] = "Not Found",
        [NVML_ERROR_INSUFFICIENT_SIZE] = "Insufficient Size",
        [NVML_ERROR_DRIVER_NOT_LOADED] = "Driver Not Loaded",
        [NVML_ERROR_MEMORY] = "Insufficient Memory",
        [NVML_ERROR_ARGUMENT_VERSION_MISMATCH] = "Argument Version Mismatch",
    };
    return result < COUNT_OF(texts) && texts[result] ? texts[result] : "Unknown Error";
}

static nvmlReturn_t enter(const void *output)
{
    return !users ? NVML_ERROR_UNINITIALIZED : output ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t device_enter(nvmlDevice_t device, const void *output)
{
    NVML_TRY(enter(output));
    for (int i = 0; i < listing.count; i++)
        if (device == &listing.devices[i])
            return NVML_SUCCESS;
    return NVML_ERROR_INVALID_ARGUMENT;
}

static nvmlReturn_t give_text(char *output, unsigned size, const char *text)
{
    NVML_REQUIRE(output);
    if (strlen(text) >= size)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    memcpy(output, text, strlen(text) + 1);
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    NVML_TRY(enter(version));
    return give_text(version, size, DRIVER_RELEASE);
}

NVML_EXPORT nvmlReturn_t nvmlSystemGetNVMLVersion(char *version, unsigned size)
{
    return give_text(version, size, NVML_RELEASE);
}

NVML_EXPORT nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    NVML_REQUIRE(version);
    return from_driver(cuDriverGetVersion(version));
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count)
{
    NVML_TRY(enter(count));
    *count = listing.count;
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    NVML_TRY(enter(device));
    NVML_REQUIRE(index < (unsigned)listing.count);
    *device = &listing.devices[index];
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, nvmlDevice_t *device)
{
    PciAddress wanted;
    NVML_TRY(enter(device));
    NVML_REQUIRE(bus_id && pci_read_address(bus_id, &wanted));
    for (int i = 0; i < listing.count; i++) {
        nvmlDevice_t each = &listing.devices[i];
        if (each->domain == wanted.domain && each->bus == wanted.bus && each->slot == wanted.device)
            return nvmlDeviceGetHandleByIndex_v2(i, device);
    }
    return NVML_ERROR_NOT_FOUND;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *output, unsigned size)
{
    char text[UUID_TEXT_BYTES] = "GPU";
    NVML_TRY(device_enter(device, output));
    for (size_t i = 0; i < sizeof device->uuid.bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        size_t length = strlen(text);
        snprintf(text + length, sizeof text - length, "%s%02x", starts_group ? "-" : "",
                 (uint8_t)device->uuid.bytes[i]);
    }
    return give_text(output, size, text);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
    NVML_TRY(enter(device));
    NVML_REQUIRE(uuid);
    for (int i = 0; i < listing.count; i++) {
        char text[UUID_TEXT_BYTES];
        NVML_TRY(nvmlDeviceGetUUID(&listing.devices[i], text, sizeof text));
        if (strcasecmp(text, uuid) == 0)
            return nvmlDeviceGetHandleByIndex_v2(i, device);
    }
    return NVML_ERROR_NOT_FOUND;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index)
{
    NVML_TRY(device_enter(device, index));
    *index = device - listing.devices;
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *output, unsigned size)
{
    NVML_TRY(device_enter(device, output));
    return give_text(output, size, device->name);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    NVML_TRY(device_enter(device, major));
    NVML_REQUIRE(minor);
    *major = device->major;
    *minor = device->minor;
    return NVML_SUCCESS;
}

/* The device's number and its vendor's, or 0 if they cannot be read. */
static unsigned pci_id(nvmlDevice_t device, const char *device_file, const char *vendor_file)
{
    unsigned long long number, vendor;
    bool known = sensor_read(device, device_file, &number) == NVML_SUCCESS &&
                 sensor_read(device, vendor_file, &vendor) == NVML_SUCCESS;
    return known ? number << 16 | vendor : 0;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetPciInfo_v2(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    NVML_TRY(device_enter(device, pci));
    pci->domain = device->domain;
    pci->bus = device->bus;
    pci->device = device->slot;
    pci->pciDeviceId = pci_id(device, "device", "vendor");
    pci->pciSubSystemId = pci_id(device, "subsystem_device", "subsystem_vendor");
    snprintf(pci->busIdLegacy, sizeof pci->busIdLegacy, "%04X:%02X:%02X.0", pci->domain, pci->bus, pci->device);
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    NVML_TRY(nvmlDeviceGetPciInfo_v2(device, pci));
    snprintf(pci->busId, sizeof pci->busId, "%08X:%02X:%02X.0", pci->domain, pci->bus, pci->device);
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    DeviceMemory found;
    NVML_TRY(device_enter(device, memory));
    NVML_TRY(from_driver(listing_measure_memory(&device->uuid, &found)));
    *memory = (nvmlMemory_t){found.total_bytes, found.free_bytes, found.total_bytes - found.free_bytes};
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    nvmlMemory_t plain;
    NVML_TRY(device_enter(device, memory));
    if (memory->version != NVML_STRUCT_VERSION(nvmlMemory_v2_t, 2))
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    NVML_TRY(nvmlDeviceGetMemoryInfo(device, &plain));
    *memory = (nvmlMemory_v2_t){memory->version, plain.total, 0, plain.free, plain.used};
    return NVML_SUCCESS;
}

/* Only the caller can be seen, as in a container, and not its share of the memory, as on Windows. A refusal would turn
 * PyTorch's error for want of memory into a failed assertion. */
static nvmlReturn_t list_processes(nvmlDevice_t device, unsigned *count, void *processes, size_t process_size)
{
    unsigned flags;
    int is_active = false;
    CUdevice ordinal;
    NVML_TRY(device_enter(device, count));
    if (listing_find_ordinal(&device->uuid, &ordinal))
        NVML_TRY(from_driver(cuDevicePrimaryCtxGetState(ordinal, &flags, &is_active)));
    unsigned capacity = *count;
    *count = is_active ? 1 : 0;
    if (!is_active)
        return NVML_SUCCESS;
    if (!capacity)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    NVML_REQUIRE(processes);
    nvmlProcessInfo_t caller = {os_process_id(), NVML_VALUE_NOT_AVAILABLE, NVML_VALUE_NOT_AVAILABLE,
                                NVML_VALUE_NOT_AVAILABLE};
    memcpy(processes, &caller, process_size);
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count,
                                                              nvmlProcessInfo_v1_t *processes)
{
    return list_processes(device, count, processes, sizeof *processes);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned *count,
                                                                 nvmlProcessInfo_t *processes)
{
    return list_processes(device, count, processes, sizeof *processes);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                                 nvmlProcessInfo_t *processes)
{
    return nvmlDeviceGetComputeRunningProcesses_v2(device, count, processes);
}

#define FIRST_REVISION(name) NVML_EXPORT __typeof__(name##_v2) name __attribute__((alias(#name "_v2")));
FIRST_REVISION(nvmlInit)
FIRST_REVISION(nvmlSystemGetCudaDriverVersion)
FIRST_REVISION(nvmlDeviceGetCount)
FIRST_REVISION(nvmlDeviceGetHandleByIndex)
FIRST_REVISION(nvmlDeviceGetHandleByPciBusId)
FIRST_REVISION(nvmlDeviceGetPciInfo)
