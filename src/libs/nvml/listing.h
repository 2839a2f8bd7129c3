/* What NVML knows of the devices, and how it finds that out.
 *
 * NVIDIA's NVML sees every device and does not start CUDA. PyTorch counts on both: it applies CUDA_VISIBLE_DEVICES to
 * NVML's count itself, and may fork or change that setting afterwards. So a process of its own asks the driver. */
#pragma once

#include "base/common.h"
#include "cuda/driver.h"

/* Makes `cuprite` load NVML and call cuprite_serve_listing. */
#define LISTING_ARGUMENT "--serve-listing"

enum {
    LISTING_MOST_DEVICES = 64
};

struct nvmlDevice_st {
    char name[256];
    CUuuid uuid;
    int major, minor;
    int domain, bus, slot;
    bool is_amd;
};

typedef struct Listing {
    int count;
    struct nvmlDevice_st devices[LISTING_MOST_DEVICES];
} Listing;

typedef struct DeviceMemory {
    size_t free_bytes, total_bytes;
} DeviceMemory;

/* In the driver's order, as if CUDA_VISIBLE_DEVICES were unset. */
CUresult listing_take(Listing *listing);
CUresult listing_measure_memory(const CUuuid *uuid, DeviceMemory *memory);
/* False unless this process has started the driver, and sees the device. */
bool listing_find_ordinal(const CUuuid *uuid, CUdevice *ordinal);
