/* A whole small application, for tests of the settings and of what goes wrong. It prints the devices' names, runs the
 * kernel `store` of each image that it is given, and prints what that stored or the first call that failed. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/driver.h"

#define CALL(function, ...) check(#function, function(__VA_ARGS__))

static void check(const char *function, CUresult result)
{
    const char *name;
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorName(result, &name);
    printf("%s: %s\n", function, name);
    exit(1);
}

static void list_devices(void)
{
    int count;
    CALL(cuDeviceGetCount, &count);
    for (CUdevice device = 0; device < count; device++) {
        char name[256];
        CUuuid uuid;
        CALL(cuDeviceGetName, name, sizeof name, device);
        CALL(cuDeviceGetUuid_v2, &uuid, device);
        printf("device ");
        for (size_t i = 0; i < sizeof uuid.bytes; i++)
            printf("%02x", (unsigned char)uuid.bytes[i]);
        printf(" %s\n", name);
    }
}

static void run_image(const char *path)
{
    CUmodule module;
    CUfunction function;
    CUdeviceptr word;
    unsigned value;
    CALL(cuModuleLoad, &module, path);
    CALL(cuModuleGetFunction, &function, module, "store");
    /* A test may want time to pass here. */
    if (getenv("PROBE_PAUSES"))
        getchar();
    CALL(cuMemAlloc_v2, &word, sizeof value);
    CALL(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&word}, NULL);
    CALL(cuMemcpyDtoH_v2, &value, word, sizeof value);
    printf("stored %u\n", value);
}

int main(int argc, char **argv)
{
    CUcontext context;
    CALL(cuInit, 0);
    list_devices();
    CALL(cuCtxCreate_v2, &context, 0, 0);
    for (int i = 1; i < argc; i++)
        run_image(argv[i]);
    CALL(cuCtxDestroy_v2, context);
    return 0;
}
