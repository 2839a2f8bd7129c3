/* Launching a kernel. Once its variant is loaded, an ordinary launch takes no lock and allocates nothing. */
#pragma once

#include "dispatch/kernel.h"

typedef struct Launch {
    Kernel *kernel;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t dynamic_shared_bytes;
    bool cooperative;
    /* The parameters come one of two ways: a pointer to each, or packed in a buffer. The other is NULL. */
    void *const *parameters;
    const void *buffer;
    size_t buffer_bytes;
    bool packed; /* by launch_pack: it stays valid even if the kernel's limits change */
} Launch;

/* Device memory that launches use while they run: spilled shared memory, the grid's barrier, a copy of an input.
 * Launches that may overlap need different spaces, so each queue owns one. Zeroed is empty; the fields are private. */
typedef struct LaunchSpace {
    struct LaunchBlock *spill;
    struct LaunchBlock *grid_workspace;
    struct LaunchBlock *input_copy;
} LaunchSpace;

/* Checks the launch as launch_check does, compiles the kernel if need be, and enqueues it. The parameters are copied
 * before it returns. It does not look at runtime_fault. */
CUresult launch_kernel(const Launch *launch, BackendQueue *queue, LaunchSpace *space);

/* The size of the argument block. */
size_t launch_argument_bytes(const Launch *launch);

/* Checks dimensions, shared memory and parameters as CUDA does. Only a cooperative launch compiles. */
CUresult launch_check(const Launch *launch);
/* Packs the parameters of a checked launch into the kernel's parameter_bytes at `buffer`, and makes it use them. */
void launch_pack(Launch *launch, void *buffer);
/* Compiles and loads what a checked launch will need, so that a graph fails when it is instantiated. */
CUresult launch_prepare(const Launch *launch);
/* For a checked launch that needs nothing but the back end's call: fills in the request and its argument block, which
 * is aligned and has launch_argument_bytes. False for any other. The request holds until ordinary_era changes. */
bool launch_describe(const Launch *launch, uint64_t grid_id, char *arguments, BackendLaunch *request);

/* Hands the memory back to the runtime, which frees it when it is destroyed and reuses it until then. No launch that
 * used the space may be pending. It never calls the back end. */
void launch_space_release(Runtime *runtime, LaunchSpace *space);
