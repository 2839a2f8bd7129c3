/* Times a launch on the host: on NVIDIA's driver, through the nvidia back end, and on NVIDIA's driver with as many
 * bytes of parameters as Cuprite passes. Prints the three medians in nanoseconds. The three take turns, in bursts that
 * the queue can hold, so that the host never waits for the GPU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/kernel_abi.h"
#include "base/os.h"
#include "session.h"

enum {
    BURSTS = 401,
    BURST_LAUNCHES = 100,
    PARAMETERS = 4,
    SIDES = 3
};

typedef struct Driver {
    __typeof__(cuModuleLoadData) *load;
    __typeof__(cuModuleGetFunction) *find;
    __typeof__(cuStreamCreate) *create_stream;
    __typeof__(cuLaunchKernel) *launch;
    __typeof__(cuStreamSynchronize) *wait;
} Driver;

typedef struct Side {
    const Driver *driver;
    CUfunction function;
    CUstream stream;
    uint64_t times[BURSTS];
} Side;

/* NVIDIA's is named for its release, and the back end has loaded it. */
static void bind_if_nvidias(const char *path, void *data)
{
    Driver *driver = data;
    const OsImport imports[] = {
        {"cuModuleLoadData", &driver->load},        {"cuModuleGetFunction", &driver->find},
        {"cuStreamCreate", &driver->create_stream}, {"cuLaunchKernel", &driver->launch},
        {"cuStreamSynchronize", &driver->wait},
    };
    const char *name = strstr(path, "/libcuda.so.");
    if (name && strcmp(name, "/libcuda.so.1") != 0)
        os_library_import(os_library_open(path, OS_LIBRARY_IF_LOADED), imports, COUNT_OF(imports));
}

static void prepare(Side *side, const Driver *driver, unsigned padding)
{
    CUmodule module;
    side->driver = driver;
    MUST(driver->create_stream(&side->stream, CU_STREAM_NON_BLOCKING));
    MUST(driver->load(&module, session_empty_ptx(PARAMETERS, padding)));
    MUST(driver->find(&side->function, module, "empty"));
}

static uint64_t time_burst(const Side *side)
{
    uint64_t start = os_nanoseconds();
    for (int i = 0; i < BURST_LAUNCHES; i++)
        MUST(side->driver->launch(side->function, 1, 1, 1, 32, 1, 1, 0, side->stream, session_parameters, NULL));
    uint64_t time = os_nanoseconds() - start;
    MUST(side->driver->wait(side->stream));
    return time / BURST_LAUNCHES;
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

int main(void)
{
    static Side sides[SIDES];
    const Driver ours = {cuModuleLoadData, cuModuleGetFunction, cuStreamCreate, cuLaunchKernel, cuStreamSynchronize};
    Driver theirs = {0};
    session_start();
    os_library_visit(bind_if_nvidias, &theirs);
    MUST(theirs.wait ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE);
    prepare(&sides[0], &theirs, 0);
    prepare(&sides[1], &ours, 0);
    prepare(&sides[2], &theirs, sizeof(KernelTail));
    for (int turn = 0; turn < BURSTS * SIDES; turn++)
        sides[turn % SIDES].times[turn / SIDES] = time_burst(&sides[turn % SIDES]);
    for (Side *side = sides; side < sides + SIDES; side++) {
        qsort(side->times, BURSTS, sizeof *side->times, compare_times);
        printf("%llu\n", (unsigned long long)side->times[BURSTS / 2]);
    }
    return 0;
}
