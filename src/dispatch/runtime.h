/* What the kernels of one context share: the fault word, the printf buffer, the heap and their limits.
 * Every function may be called from any thread. */
#pragma once

#include "dispatch/backend.h"

typedef struct Runtime Runtime;

CUresult runtime_create(int device, Runtime **created);
/* Its instances and launch spaces must be gone, and none of its work pending. Prints what output is left. */
void runtime_destroy(Runtime *runtime);

/* The error with which a kernel has trapped or failed an assertion, or CUDA_SUCCESS. Without a fault it is a load from
 * host memory; with one it also prints the output that is left, such as the assertion's message. */
CUresult runtime_fault(Runtime *runtime);
/* A word that is 0 for as long as runtime_fault would succeed. */
const _Atomic uint32_t *runtime_fault_word(const Runtime *runtime);
/* Prints what kernels have printed so far, and gives runtime_fault. Call it after every wait or query that finds work
 * finished, and before a host function runs. It never calls the back end, and is two loads if no kernel prints. */
CUresult runtime_drain(Runtime *runtime);

/* Writes device memory without waiting for the application's streams. It has finished when it returns. */
CUresult runtime_write(Runtime *runtime, uint64_t address, const void *bytes, size_t size);

typedef enum RuntimeLimit {
    RUNTIME_LIMIT_STACK,
    RUNTIME_LIMIT_OUTPUT,
    RUNTIME_LIMIT_HEAP,
    RUNTIME_LIMIT_COUNT
} RuntimeLimit;

/* In bytes. The buffer and the heap are allocated when a kernel that needs them is first launched; changing their
 * limit after that is CUDA_ERROR_INVALID_VALUE, as in CUDA. */
size_t runtime_limit(Runtime *runtime, RuntimeLimit limit);
CUresult runtime_set_limit(Runtime *runtime, RuntimeLimit limit, size_t bytes);
