/* A kernel of an instance. It is what a CUfunction is. It is compiled when a launch or a query needs that, once for
 * each variant. Every function may be called from any thread, and a failure to compile has been logged. */
#pragma once

#include "dispatch/instance.h"

/* The limits of compute capability 8.6. Shared memory that the device lacks is spilled. */
enum {
    KERNEL_MAX_BLOCK_DEPTH = 64,
    KERNEL_MAX_GRID_HEIGHT = 65535,
    KERNEL_MULTIPROCESSOR_BLOCKS = 16,
    KERNEL_DEFAULT_SHARED_BYTES = 48 << 10,
    KERNEL_OPT_IN_SHARED_BYTES = 99 << 10,
    KERNEL_MULTIPROCESSOR_SHARED_BYTES = 100 << 10
};

const ProgramKernel *kernel_description(const Kernel *kernel);
/* The PTX of the kernel and of what it reaches, in the arena; NULL if it cannot be had. */
const char *kernel_source(const Kernel *kernel, Arena *arena);

/* CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES. It must leave the kernel within the opt-in size. */
uint32_t kernel_dynamic_shared_limit(const Kernel *kernel);
void kernel_set_dynamic_shared_limit(Kernel *kernel, uint32_t bytes);

/* Whether any variant has been compiled and loaded. */
bool kernel_is_loaded(const Kernel *kernel);
/* The resources of a loaded variant. If there is none, it loads the likeliest. */
CUresult kernel_resources(Kernel *kernel, KernelResources *resources);
/* How many such blocks a multiprocessor runs at once: 0 if they could not be launched. It loads the variant for that
 * block size, and sizes up to 256, 512 and 1024 have different ones. */
CUresult kernel_occupancy(Kernel *kernel, uint32_t block_threads, size_t dynamic_shared_bytes, int *blocks);
/* For a kernel that has been looked up: starts compiling what launches of small blocks will need. Where loading code
 * waits for every queue, it loads that now, so that a stalled stream does not hold them up. A failure is left for the
 * launch to report. */
void kernel_anticipate(Kernel *kernel);
/* Starts compiling for a launch that is certain to come. */
void kernel_expect(Kernel *kernel, const uint32_t block[3], uint32_t dynamic_shared_bytes);
