/* The few definitions that every file wants. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cuda/result.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))
/* For the path of a launch, where every instruction counts, and for what that path seldom calls. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define HIDDEN __attribute__((visibility("hidden"))) /* a variable that needs no table to be found */
#define SELDOM_CALLED __attribute__((cold, noinline))

/* Marks an exported function that only refuses. `cuprite scan` knows it by its section. */
#define MISSING_SECTION ".missing"
#define MISSING_FUNCTION __attribute__((section(MISSING_SECTION)))

/* Returns from the calling function unless `call` succeeds. */
#define TRY(call)                       \
    do {                                \
        CUresult try_result = (call);   \
        if (try_result != CUDA_SUCCESS) \
            return try_result;          \
    } while (0)

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}
