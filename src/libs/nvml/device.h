/* What the files of NVML share. */
#pragma once

#include "base/common.h"
#include "cuda/driver.h"
#include "libs/nvml/listing.h"
#include "nvml/types.h"

#define NVML_EXPORT __attribute__((visibility("default")))

/* Returns from the calling function unless `call` succeeds. */
#define NVML_TRY(call)                    \
    do {                                  \
        nvmlReturn_t try_result = (call); \
        if (try_result != NVML_SUCCESS)   \
            return try_result;            \
    } while (0)
#define NVML_REQUIRE(condition) NVML_TRY((condition) ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT)

/* Opens every query: checks that NVML is initialised, the handle is ours and `output` is not NULL. */
nvmlReturn_t device_enter(nvmlDevice_t device, const void *output);

/* A number from a file that the amdgpu driver keeps for the device. `pattern` is a glob within its folder. */
nvmlReturn_t sensor_read(nvmlDevice_t device, const char *pattern, unsigned long long *value);
