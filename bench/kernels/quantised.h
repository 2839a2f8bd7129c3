// Kernels on blocks of 32 quantised values that share a scale.
#pragma once

#include "warp.h"

constexpr int BLOCK_VALUES = 32;

struct Weights4 {
    half scale;
    unsigned short nibbles[BLOCK_VALUES / 4]; // value i is the low half of byte i, and value 16 + i its high half
};

struct Weights8 {
    half scale;
    unsigned short bytes[BLOCK_VALUES / 2];
};

struct Activations {
    half2 scale_and_sum;
    int words[BLOCK_VALUES / 4];
};

// Weights are aligned only to two bytes.
__device__ inline int word_at(const unsigned short *pairs, int index)
{
    return pairs[2 * index] | pairs[2 * index + 1] << 16;
}

extern "C" __global__ void quantise(const float *__restrict__ in, Activations *__restrict__ out, long long width)
{
    long long column = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (column >= width)
        return;
    long long i = blockIdx.y * width + column;
    float value = in[i];
    float largest = warp_max(fabsf(value));
    float sum = warp_sum(value);
    float scale = largest / 127;
    Activations &block = out[i / BLOCK_VALUES];
    ((signed char *)block.words)[i % BLOCK_VALUES] = largest == 0 ? 0 : (signed char)roundf(value / scale);
    if (i % BLOCK_VALUES == 0)
        block.scale_and_sum = __floats2half2_rn(scale, sum);
}

extern "C" __global__ void dequantise(const Weights4 *__restrict__ table, const int *__restrict__ rows,
                                      float *__restrict__ out, long long width, long long row_blocks)
{
    long long pair = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (2 * pair >= width)
        return;
    const Weights4 &block = table[rows[blockIdx.y] * row_blocks + pair / 16];
    int byte = ((const unsigned char *)block.nibbles)[pair % 16];
    float scale = __half2float(block.scale);
    float *to = out + blockIdx.y * width + pair / 16 * BLOCK_VALUES + pair % 16;
    to[0] = ((byte & 15) - 8) * scale;
    to[16] = ((byte >> 4) - 8) * scale;
}

// A block of four warps makes one row. Two threads share a block of weights.
extern "C" __global__ void __launch_bounds__(128)
    matvec_q4(const Weights4 *__restrict__ weights, const Activations *__restrict__ vector, float *__restrict__ out,
              int row_blocks)
{
    __shared__ float of_warp[3][WARP];
    int thread = threadIdx.y * WARP + threadIdx.x;
    float sum = 0;
    for (int b = thread / 2; b < row_blocks; b += 64) {
        const Weights4 &block = weights[blockIdx.x * row_blocks + b];
        int dot = 0;
#pragma unroll
        for (int i = 0; i < 2; i++) {
            int place = thread % 2 * 2 + i;
            int word = word_at(block.nibbles, place);
            dot = __dp4a(word & 0x0F0F0F0F, vector[b].words[place], dot);
            dot = __dp4a(word >> 4 & 0x0F0F0F0F, vector[b].words[place + 4], dot);
        }
        float2 other = __half22float2(vector[b].scale_and_sum);
        sum += __half2float(block.scale) * (dot * other.x - 4 * other.y);
    }
    if (threadIdx.y > 0)
        of_warp[threadIdx.y - 1][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y > 0)
        return;
    sum = warp_sum(sum + of_warp[0][threadIdx.x] + of_warp[1][threadIdx.x] + of_warp[2][threadIdx.x]);
    if (threadIdx.x == 0)
        out[blockIdx.x] = sum;
}

constexpr int TILE_ROWS = 64, TILE_COLUMNS = 32, TILE_BLOCKS = 4, TILE_WARPS = 4;

// A tile of weights and one of activations go through shared memory, and each thread makes 2 by 8 results.
extern "C" __global__ void __launch_bounds__(TILE_WARPS *WARP)
    matmul_q8(const Weights8 *__restrict__ weights, const Activations *__restrict__ columns, float *__restrict__ out,
              int row_blocks, int rows)
{
    __shared__ int left[TILE_ROWS][WARP + 1], right[TILE_COLUMNS][WARP];
    __shared__ float left_scales[TILE_ROWS][TILE_BLOCKS + 1], right_scales[TILE_COLUMNS][TILE_BLOCKS];
    int lane = threadIdx.x, warp = threadIdx.y;
    weights += blockIdx.x * TILE_ROWS * row_blocks;
    columns += blockIdx.y * TILE_COLUMNS * row_blocks;
    float sums[TILE_COLUMNS / TILE_WARPS][TILE_ROWS / WARP] = {};
    for (int first = 0; first < row_blocks; first += TILE_BLOCKS) {
#pragma unroll
        for (int i = 0; i < TILE_ROWS; i += TILE_WARPS)
            left[i + warp][lane] = word_at(weights[(i + warp) * row_blocks + first + lane / 8].bytes, lane % 8);
#pragma unroll
        for (int i = 0; i < TILE_COLUMNS; i += TILE_WARPS)
            right[i + warp][lane] = columns[(i + warp) * row_blocks + first + lane / 8].words[lane % 8];
        int line = warp * 8 + lane / TILE_BLOCKS, b = lane % TILE_BLOCKS;
#pragma unroll
        for (int i = 0; i < TILE_ROWS; i += 32)
            left_scales[i + line][b] = __half2float(weights[(i + line) * row_blocks + first + b].scale);
        right_scales[line][b] = __low2float(columns[line * row_blocks + first + b].scale_and_sum);
        __syncthreads();
#pragma unroll 1
        for (int k = 0; k < TILE_BLOCKS; k++) {
#pragma unroll
            for (int j = 0; j < TILE_COLUMNS / TILE_WARPS; j++) {
#pragma unroll
                for (int i = 0; i < TILE_ROWS / WARP; i++) {
                    int row = i * WARP + lane, column = j * TILE_WARPS + warp, dot = 0;
#pragma unroll
                    for (int w = 0; w < 8; w++)
                        dot = __dp4a(left[row][8 * k + w], right[column][8 * k + w], dot);
                    sums[j][i] += left_scales[row][k] * right_scales[column][k] * dot;
                }
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int j = 0; j < TILE_COLUMNS / TILE_WARPS; j++)
#pragma unroll
        for (int i = 0; i < TILE_ROWS / WARP; i++)
            out[(blockIdx.y * TILE_COLUMNS + j * TILE_WARPS + warp) * rows + blockIdx.x * TILE_ROWS + i * WARP + lane] =
                sums[j][i];
}
