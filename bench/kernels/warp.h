// Sums and maxima over a warp and over a block.
#pragma once

#include <cuda_runtime.h>

#include <cuda_fp16.h>

constexpr int WARP = 32;

__device__ inline float warp_sum(float value)
{
#pragma unroll
    for (int pattern = WARP / 2; pattern > 0; pattern /= 2)
        value += __shfl_xor_sync(~0u, value, pattern);
    return value;
}

__device__ inline float warp_max(float value)
{
#pragma unroll
    for (int pattern = WARP / 2; pattern > 0; pattern /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0u, value, pattern));
    return value;
}

template <float Reduce(float)> __device__ inline float over_block(float value, float neutral)
{
    __shared__ float of_warp[WARP];
    value = Reduce(value);
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    return Reduce(threadIdx.x % WARP < blockDim.x / WARP ? of_warp[threadIdx.x % WARP] : neutral);
}
