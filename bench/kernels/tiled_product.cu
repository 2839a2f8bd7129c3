// C = A * B', in f16 with f32 sums, through two stages of shared memory. As CUDA its warps use ldmatrix and mma. As HIP
// its waves use the GPU's own WMMA or MFMA, with fragments loaded 16 bytes at a time. Size: depth.
// benchmark size: 16384
#include "common.h"

#include <cuda_fp16.h>

constexpr int TILE = 128, DEPTH = 32, PITCH = DEPTH + 8, THREADS = 256;
using Stage = half[TILE][PITCH];

#ifdef __HIP__
#include "native_warp_tile.h"
#else
#include "warp_tile.h"
#endif

struct Staging {
    Chunk a[2], b[2];

    __device__ void fetch(const half *from_a, const half *from_b, int depth)
    {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            a[i] = *(const Chunk *)(from_a + i * TILE / 2 * depth);
            b[i] = *(const Chunk *)(from_b + i * TILE / 2 * depth);
        }
    }

    __device__ void store(Stage &to_a, Stage &to_b, int row, int column) const
    {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            *(Chunk *)&to_a[row + i * TILE / 2][column] = a[i];
            *(Chunk *)&to_b[row + i * TILE / 2][column] = b[i];
        }
    }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    product(const half *__restrict__ a, const half *__restrict__ b, float *c, int side, int depth)
{
    __shared__ __align__(16) Stage rows[2], columns[2];
    int row = threadIdx.x / 4, column = threadIdx.x % 4 * 8;
    a += (size_t)(blockIdx.y * TILE + row) * depth + column;
    b += (size_t)(blockIdx.x * TILE + row) * depth + column;
    WarpTile tile = {};
    Staging next;
    next.fetch(a, b, depth);
#pragma unroll 1
    for (int k = DEPTH, stage = 0; k <= depth; k += DEPTH, stage ^= 1) {
        next.store(rows[stage], columns[stage], row, column);
        __syncthreads();
        int ahead = k < depth ? k : 0;
        next.fetch(a + ahead, b + ahead, depth);
        tile.multiply(rows[stage], columns[stage]);
    }
    tile.store(c + (size_t)blockIdx.y * TILE * side + blockIdx.x * TILE, side);
}

int main(int argc, char **argv)
{
    int depth = size_argument(argc, argv, 256, DEPTH), side = blocks_for(depth, 4096) * (depth > 4096 ? 1024 : TILE);
    // Small whole numbers make every sum exact.
    std::vector<unsigned> a = random_words((size_t)side * depth, 7), b = random_words(a.size(), 7);
    std::vector<half> halves;
    for (const std::vector<unsigned> *matrix : {&a, &b})
        for (unsigned value : *matrix)
            halves.push_back(__float2half((float)value));

    DeviceArray<half> in(halves);
    DeviceArray<float> out((size_t)side * side);
    timed([&] {
        product<<<dim3(side / TILE, side / TILE), THREADS>>>(in.data, in.data + a.size(), out.data, side, depth);
    });

    std::vector<float> all = out.download(), got, want;
    for (size_t i = 0; i < all.size(); i += side == TILE ? 1 : 1021) {
        unsigned sum = 0;
        for (int k = 0; k < depth; k++)
            sum += a[i / side * depth + k] * b[i % side * depth + k];
        got.push_back(all[i]);
        want.push_back((float)sum);
    }
    return verdict(matches("c", got, want));
}
