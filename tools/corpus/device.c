/* Loads and launches kernels through the driver API, which is declared here so that no toolkit is needed. */
#include "device.h"

#include <stdio.h>

#include "base/os.h"

enum {
    DEFAULT_SHARED_LIMIT = 48 * 1024,
    MAX_DYNAMIC_SHARED_SIZE_BYTES = 8 /* a CUfunction_attribute */
};

#define DRIVER_FUNCTIONS(X)                                                                                          \
    X(cuInit, unsigned)                                                                                              \
    X(cuDeviceGet, int *, int)                                                                                       \
    X(cuDevicePrimaryCtxRetain, void **, int)                                                                        \
    X(cuCtxSetCurrent, void *)                                                                                       \
    X(cuModuleLoadData, void **, const void *)                                                                       \
    X(cuModuleGetFunction, void **, void *, const char *)                                                            \
    X(cuModuleUnload, void *)                                                                                        \
    X(cuFuncSetAttribute, void *, int, int)                                                                          \
    X(cuMemAlloc_v2, uint64_t *, size_t)                                                                             \
    X(cuMemFree_v2, uint64_t)                                                                                        \
    X(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                                                               \
    X(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                                                     \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, \
      void **)                                                                                                       \
    X(cuCtxSynchronize, void)

#define DECLARE(function, ...) int (*function)(__VA_ARGS__);

static struct {
    DRIVER_FUNCTIONS(DECLARE)
} driver;

static int last_result;

int device_last_result(void)
{
    return last_result;
}

bool device_refused(void)
{
    const int not_supported = 801;
    return last_result == not_supported;
}

static bool succeeded(const char *function, int result)
{
    last_result = result;
    if (result)
        printf("%s returned %d\n", function, result);
    return !result;
}

#define CALL(function, ...) succeeded(#function, driver.function(__VA_ARGS__))

void device_bind(void *library)
{
#define IMPORT(function, ...) {#function, &driver.function},
    static const OsImport imports[] = {DRIVER_FUNCTIONS(IMPORT)};
    if (!library || os_library_import(library, imports, COUNT_OF(imports)))
        die("%s", os_library_error());
}

void device_start(void *library)
{
    device_bind(library);
    void *context;
    int device;
    if (!CALL(cuInit, 0) || !CALL(cuDeviceGet, &device, 0) || !CALL(cuDevicePrimaryCtxRetain, &context, device) ||
        !CALL(cuCtxSetCurrent, context))
        die("the driver did not start");
}

bool device_load(const char *ptx, void **module)
{
    return CALL(cuModuleLoadData, module, ptx);
}

bool device_unload(void *module)
{
    return CALL(cuModuleUnload, module);
}

bool device_find_kernel(void *module, const char *name, void **function)
{
    return CALL(cuModuleGetFunction, function, module, name);
}

bool device_run(void *function, const Spec *spec, uint8_t *inputs, uint8_t *output, size_t output_size)
{
    size_t input_size = spec->threads * spec->in.size + 1;
    uint64_t in, out;
    void *parameters[2 + MAX_ARGS] = {&in, &out};
    for (unsigned i = 0; i < spec->args; i++)
        parameters[2 + i] = inputs + i * ARG_STRIDE;
    if (spec->shared > DEFAULT_SHARED_LIMIT &&
        !CALL(cuFuncSetAttribute, function, MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)spec->shared))
        return false;
    return CALL(cuMemAlloc_v2, &in, input_size) && CALL(cuMemAlloc_v2, &out, output_size) &&
           CALL(cuMemcpyHtoD_v2, in, inputs, input_size) && CALL(cuMemcpyHtoD_v2, out, output, output_size) &&
           CALL(cuLaunchKernel, function, spec->grid[0], spec->grid[1], spec->grid[2], spec->block[0], spec->block[1],
                spec->block[2], spec->shared, NULL, parameters, NULL) &&
           succeeded("cuCtxSynchronize", driver.cuCtxSynchronize()) &&
           CALL(cuMemcpyDtoH_v2, output, out, output_size) && CALL(cuMemFree_v2, in) && CALL(cuMemFree_v2, out);
}
