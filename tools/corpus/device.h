/* The calls to a CUDA driver, which may be NVIDIA's. A function that gives false has printed why. */
#pragma once

#include "spec.h"

void device_bind(void *library);
/* The same, and makes a context on device 0 current. */
void device_start(void *library);
bool device_load(const char *ptx, void **module);
bool device_unload(void *module);
bool device_find_kernel(void *module, const char *name, void **function);
/* `output` is copied to the device before the launch and back after it. */
bool device_run(void *function, const Spec *spec, uint8_t *inputs, uint8_t *output, size_t output_size);
/* Whether the last call failed as not supported. A kernel is compiled, and so refused, when it is launched. */
bool device_refused(void);
int device_last_result(void);
