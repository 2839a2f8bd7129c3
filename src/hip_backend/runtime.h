/* The HIP runtime, found and loaded while the program runs, and its devices. */
#pragma once

#include "base/log.h"
#include "dispatch/backend.h"
#include "hip_backend/hip_abi.h"

typedef struct HipFunctions {
#define HIP_FUNCTION(name, ...) hipError_t (*name)(__VA_ARGS__);
#include "hip_backend/hip_functions.def"
#undef HIP_FUNCTION
} HipFunctions;

extern HIDDEN HipFunctions hip_functions;

/* Calls a HIP function and gives its outcome as a CUresult. */
#define HIP_CALL(name, ...) hip_result(#name, hip_functions.name(__VA_ARGS__))
SELDOM_CALLED CUresult hip_logged_result(const char *function, hipError_t error);

static inline CUresult hip_result(const char *function, hipError_t error)
{
    return error == hipSuccess && log_threshold < LOG_DEBUG ? CUDA_SUCCESS : hip_logged_result(function, error);
}

/* Fills in hip_functions and starts HIP. Succeeds only if it has a device; otherwise logs the cause and the remedy. */
CUresult hip_runtime_start(int *device_count);

/* Devices. `device` is our index, fastest first; an ordinal is HIP's. */

CUresult hip_devices_open(int *device_count);
const BackendDeviceInfo *hip_device_info(int device);
int hip_device_ordinal(int device);
CUresult hip_device_select(int device);
extern HIDDEN bool hip_has_several_devices;

/* Makes the device current in this thread. HIP needs that even for calls that name a stream. The application may use
 * HIP too, so which device is current cannot be remembered. */
static inline CUresult hip_device_enter(int device)
{
    return hip_has_several_devices ? hip_device_select(device) : CUDA_SUCCESS;
}

/* Describes the device's own memory to HIP's virtual memory functions. */
hipMemAllocationProp hip_device_physical_memory(int device);
