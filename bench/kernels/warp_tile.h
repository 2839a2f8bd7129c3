// A warp's 64 by 32 of tiled_product.cu, as CUDA.
#pragma once

using Chunk = uint4;

struct WarpTile {
    float sums[4][4][4];

    __device__ static void load(unsigned (&words)[4], const half *row)
    {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"((unsigned)__cvta_generic_to_shared(row)));
    }

    __device__ static void add(float (&c)[4], const unsigned (&a)[4], const unsigned *b)
    {
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                     "{%0, %1, %2, %3};"
                     : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    }

    // The products go down one column and up the next, as tuned libraries order them.
    __device__ void multiply(const Stage &rows, const Stage &columns)
    {
        int lane = threadIdx.x % 32, top = threadIdx.x / 32 % 2 * 64, left = threadIdx.x / 64 * 32;
#pragma unroll
        for (int k = 0; k < DEPTH; k += 16) {
            unsigned a[4][4], b[2][4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                load(a[i], &rows[top + 16 * i + lane % 16][k + lane / 16 * 8]);
#pragma unroll
            for (int j = 0; j < 2; j++)
                load(b[j], &columns[left + 16 * j + lane % 8 + lane / 16 * 8][k + (lane & 8)]);
#pragma unroll
            for (int step = 0; step < 16; step++) {
                int j = step / 4, i = j % 2 ? 3 - step % 4 : step % 4;
                add(sums[i][j], a[i], &b[j / 2][j % 2 * 2]);
            }
        }
    }

    __device__ void store(float *c, int side) const
    {
        int lane = threadIdx.x % 32, top = threadIdx.x / 32 % 2 * 64, left = threadIdx.x / 64 * 32;
#pragma unroll
        for (int n = 0; n < 64; n++)
            c[(top + n / 16 * 16 + lane / 4 + (n & 2) * 4) * side + left + n / 4 % 4 * 8 + lane % 4 * 2 + n % 2] =
                sums[n / 16][n / 4 % 4][n % 4];
    }
};
