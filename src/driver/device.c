/* Questions about devices, and about pairs of them. */
#include "driver/device.h"

#include <stdio.h>

#include "base/os.h"
#include "base/pci.h"

CUresult api_cuDeviceGetCount(int *count)
{
    REQUIRE(count);
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult api_cuDeviceGet(CUdevice *found, int ordinal)
{
    Device *device;
    REQUIRE(found);
    TRY(device_from_ordinal(ordinal, &device));
    *found = device->ordinal;
    return CUDA_SUCCESS;
}

CUresult api_cuDeviceGetName(char *name, int size, CUdevice ordinal)
{
    Device *device;
    REQUIRE(name && size > 0);
    TRY(device_from_ordinal(ordinal, &device));
    snprintf(name, size, "%s", device->info->name);
    return CUDA_SUCCESS;
}

CUresult api_cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice ordinal)
{
    Device *device;
    REQUIRE(uuid);
    TRY(device_from_ordinal(ordinal, &device));
    memcpy(uuid, device->info->uuid, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult api_cuDeviceGetLuid(char *luid, unsigned *node_mask, CUdevice ordinal)
{
    Device *device;
    REQUIRE(luid && node_mask);
    TRY(device_from_ordinal(ordinal, &device));
    REQUIRE_OR(OS_IS_WINDOWS, CUDA_ERROR_NOT_SUPPORTED);
    memcpy(luid, &device->info->luid, sizeof device->info->luid);
    *node_mask = device->info->luid_node_mask;
    return CUDA_SUCCESS;
}

Device *device_with_uuid(const CUuuid *uuid)
{
    for (CUdevice ordinal = 0; ordinal < device_count; ordinal++)
        if (memcmp(uuid, device_at(ordinal)->info->uuid, sizeof *uuid) == 0)
            return device_at(ordinal);
    return NULL;
}

CUresult api_cuDeviceTotalMem_v2(size_t *bytes, CUdevice ordinal)
{
    Device *device;
    REQUIRE(bytes);
    TRY(device_from_ordinal(ordinal, &device));
    *bytes = device->info->total_memory;
    return CUDA_SUCCESS;
}

CUresult api_cuDeviceGetPCIBusId(char *text, int size, CUdevice ordinal)
{
    Device *device;
    REQUIRE(text && size > 0);
    TRY(device_from_ordinal(ordinal, &device));
    const BackendDeviceInfo *info = device->info;
    REQUIRE(snprintf(text, size, "%04X:%02X:%02X.0", info->pci_domain, info->pci_bus, info->pci_device) < size);
    return CUDA_SUCCESS;
}

/* The text is [domain:]bus:device[.function], in hexadecimal. */
CUresult api_cuDeviceGetByPCIBusId(CUdevice *found, const char *text)
{
    PciAddress wanted;
    REQUIRE(found && text && pci_read_address(text, &wanted));
    for (CUdevice ordinal = 0; ordinal < device_count; ordinal++) {
        const BackendDeviceInfo *info = device_at(ordinal)->info;
        if (info->pci_domain == wanted.domain && info->pci_bus == wanted.bus && info->pci_device == wanted.device) {
            *found = ordinal;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_DEVICE;
}

CUresult api_cuDeviceGetExecAffinitySupport(int *supported, CUexecAffinityType type, CUdevice ordinal)
{
    Device *device;
    REQUIRE(supported && type == CU_EXEC_AFFINITY_TYPE_SM_COUNT);
    TRY(device_from_ordinal(ordinal, &device));
    *supported = 0;
    return CUDA_SUCCESS;
}

/* A device cannot be divided, so its least partition is all of it. */
CUresult api_cuDeviceGetDevResource(CUdevice ordinal, CUdevResource *resource, CUdevResourceType type)
{
    Device *device;
    REQUIRE(resource);
    TRY(device_from_ordinal(ordinal, &device));
    REQUIRE_OR(type == CU_DEV_RESOURCE_TYPE_SM, CUDA_ERROR_INVALID_RESOURCE_TYPE);
    unsigned count = device->info->multiprocessors;
    *resource = (CUdevResource){.type = type, .sm = {count, count, 1}};
    return CUDA_SUCCESS;
}

/* No atomic operation is promised to be native across a link. */
static CUresult give_atomic_capabilities(unsigned *capabilities, const CUatomicOperation *operations, unsigned count)
{
    REQUIRE(capabilities && operations && count);
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(operations[i] < CU_ATOMIC_OPERATION_MAX);
        capabilities[i] = 0;
    }
    return CUDA_SUCCESS;
}

CUresult api_cuDeviceGetHostAtomicCapabilities(unsigned *capabilities, const CUatomicOperation *operations,
                                               unsigned count, CUdevice ordinal)
{
    Device *device;
    TRY(device_from_ordinal(ordinal, &device));
    return give_atomic_capabilities(capabilities, operations, count);
}

/* Peers */

CUresult device_can_access_peer(const Device *device, const Device *peer, bool *can)
{
    *can = false;
    return device == peer ? CUDA_SUCCESS : dispatch_backend->can_access_peer(device->index, peer->index, can);
}

CUresult device_enable_access(const Device *device, const Device *owner)
{
    bool can;
    if (device == owner)
        return CUDA_SUCCESS;
    TRY(device_can_access_peer(device, owner, &can));
    REQUIRE_OR(can, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    dispatch_note_host_visible_memory();
    return dispatch_backend->enable_peer_access(device->index, owner->index);
}

CUresult api_cuDeviceCanAccessPeer(int *answer, CUdevice ordinal, CUdevice peer_ordinal)
{
    Device *device;
    Device *peer;
    bool can;
    REQUIRE(answer);
    TRY(device_from_ordinal(ordinal, &device));
    TRY(device_from_ordinal(peer_ordinal, &peer));
    TRY(device_can_access_peer(device, peer, &can));
    *answer = can;
    return CUDA_SUCCESS;
}

CUresult api_cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice source, CUdevice target)
{
    int can;
    REQUIRE(value);
    TRY(api_cuDeviceCanAccessPeer(&can, source, target));
    REQUIRE_OR(source != target, CUDA_ERROR_INVALID_DEVICE);
    REQUIRE(attribute >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
            attribute <= CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED);
    *value = can && (attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ||
                     attribute == CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED);
    return CUDA_SUCCESS;
}

CUresult api_cuDeviceGetP2PAtomicCapabilities(unsigned *capabilities, const CUatomicOperation *operations,
                                              unsigned count, CUdevice source, CUdevice target)
{
    int can;
    TRY(api_cuDeviceGetP2PAttribute(&can, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, source, target));
    return give_atomic_capabilities(capabilities, operations, count);
}
