/* The types of cuFFT's ABI. tests/abi compares them, and the functions in src/libs/cufft, with NVIDIA's headers. */
#pragma once

#include "../cublas/types.h"

typedef int cufftHandle;

#define CUFFT_FORWARD (-1)
#define CUFFT_INVERSE 1

typedef enum cufftResult {
    CUFFT_SUCCESS = 0,
    CUFFT_INVALID_PLAN = 1,
    CUFFT_ALLOC_FAILED = 2,
    CUFFT_INVALID_TYPE = 3,
    CUFFT_INVALID_VALUE = 4,
    CUFFT_EXEC_FAILED = 6,
    CUFFT_SETUP_FAILED = 7,
    CUFFT_INVALID_SIZE = 8,
    CUFFT_NOT_SUPPORTED = 16,
} cufftResult;

typedef enum cufftType {
    CUFFT_C2C = 0x29,
    CUFFT_R2C = 0x2A,
    CUFFT_C2R = 0x2C,
    CUFFT_Z2Z = 0x69,
    CUFFT_D2Z = 0x6A,
    CUFFT_Z2D = 0x6C,
} cufftType;
