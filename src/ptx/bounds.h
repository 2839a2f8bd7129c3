/* What the front end refuses to go beyond. Below these limits, its time and memory are linear in the text. */
#pragma once

#include <stdint.h>

enum {
    PTX_NEWEST_VERSION =
        90, /* a function of a later version that fails to parse costs only the kernels that reach it */
    PTX_MAX_TEXT_BYTES = 1 << 30,
    PTX_MAX_SLICE_BYTES = 64 << 20, /* compiling NCCL's kernels, of twice this, takes over 11 GB */
    PTX_MAX_NESTING = 256,          /* of blocks, and of brackets and operators */
    PTX_MAX_REGISTERS = 1 << 24,    /* that one function declares */
    PTX_MAX_DIMENSIONS = 16,
    PTX_MAX_OPERANDS = 16,
    PTX_MAX_ALIGNMENT = 1 << 24,
    PTX_MAX_REACH = 1 << 28, /* references followed from all kernels together */
    PTX_MAX_LOCAL_BYTES = 1 << 30,
    /* These are NVIDIA's. */
    PTX_MAX_CONSTANT_BYTES = 64 << 10,
    PTX_MAX_PARAMETER_BYTES = 32764,
    PTX_MAX_STATIC_SHARED_BYTES = 48 << 10,
    PTX_MAX_SPECIFIC_SHARED_BYTES = 228 << 10, /* for a target such as sm_90a */
};

#define PTX_MAX_STORAGE_BYTES (UINT64_C(1) << 40)
