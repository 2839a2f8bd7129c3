// Lets "clang -x hip" build the benchmarks' CUDA sources as native HIP programs.
#pragma once

// HIP 6's headers expect a macro that clang 22 has dropped.
#ifdef __GFX9__
#define __AMDGCN_WAVEFRONT_SIZE 64
#else
#define __AMDGCN_WAVEFRONT_SIZE 32
#endif

#include <hip/hip_runtime.h>

#include <cmath>
#include <hip/hip_fp16.h>

#define cudaDeviceSynchronize hipDeviceSynchronize
#define cudaEventCreate hipEventCreate
#define cudaEventDestroy hipEventDestroy
#define cudaEventElapsedTime hipEventElapsedTime
#define cudaEventRecord(event) hipEventRecord_spt(event, nullptr)
#define cudaEvent_t hipEvent_t
#define cudaFree hipFree
#define cudaGetLastError hipGetLastError
#define cudaMalloc hipMalloc
#define cudaMallocPitch(memory, ...) hipMallocPitch((void **)(memory), __VA_ARGS__)
#define cudaMemcpy hipMemcpy
#define cudaMemcpy2D hipMemcpy2D
#define cudaMemcpyDeviceToHost hipMemcpyDeviceToHost
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaMemset hipMemset

// The sources take a warp to be 32 threads.
#define __shfl_down_sync(mask, value, distance) __shfl_down(value, distance, 32)
#define __shfl_xor_sync(mask, value, pattern) __shfl_xor(value, pattern, 32)

__device__ inline int __dp4a(int a, int b, int c)
{
#if defined(__GFX11__) || defined(__GFX12__)
    return __builtin_amdgcn_sudot4(true, a, true, b, c, false);
#else
    return __builtin_amdgcn_sdot4(a, b, c, false);
#endif
}

// What nvcc's -use_fast_math substitutes.
#ifdef APPROXIMATE_FUNCTIONS
#define cosf __cosf
#define expf __expf
#define powf(base, exponent) __builtin_amdgcn_exp2f((exponent) * __builtin_amdgcn_logf(base))
#define sinf __sinf
#endif
