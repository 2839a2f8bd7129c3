// A wave's share of tiled_product.cu, as HIP: 64 by 32 on RDNA, and 64 by 64 on CDNA.
#pragma once

template <class T, int Count> using Vector = T __attribute__((ext_vector_type(Count)));
using Chunk = Vector<unsigned, 4>;

#if defined(__GFX11__)
constexpr int WAVE = 32, STEP = 16, LANE_DEPTH = 16;
#elif defined(__GFX12__)
constexpr int WAVE = 32, STEP = 16, LANE_DEPTH = 8;
#else
constexpr int WAVE = 64, STEP = 32, LANE_DEPTH = 8;
#endif

struct WarpTile {
    static constexpr int ACROSS = WAVE / 16, RESULTS = 256 / WAVE;
    using Operand = Vector<_Float16, LANE_DEPTH>;
    using Sums = Vector<float, RESULTS>;
    Sums sums[4][ACROSS];

    __device__ static Operand load(const Stage &lines, int first, int k)
    {
        Operand operand;
        int lane = threadIdx.x % WAVE;
        const half *from = &lines[first + lane % 16][k + lane / 16 * LANE_DEPTH % STEP];
        __builtin_memcpy(&operand, __builtin_assume_aligned(from, 16), sizeof operand);
        return operand;
    }

    __device__ static Sums add(Operand a, Operand b, Sums c)
    {
#if defined(__GFX11__)
        return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
#elif defined(__GFX12__)
        return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c);
#else
        c = __builtin_amdgcn_mfma_f32_16x16x16f16(a.lo, b.lo, c, 0, 0, 0);
        return __builtin_amdgcn_mfma_f32_16x16x16f16(a.hi, b.hi, c, 0, 0, 0);
#endif
    }

    __device__ void multiply(const Stage &rows, const Stage &columns)
    {
        int wave = threadIdx.x / WAVE, top = wave % 2 * 64, left = wave / 2 * WAVE;
#pragma unroll
        for (int k = 0; k < DEPTH; k += STEP)
#pragma unroll
            for (int i = 0; i < 4; i++)
#pragma unroll
                for (int j = 0; j < ACROSS; j++)
                    sums[i][j] = add(load(rows, top + 16 * i, k), load(columns, left + 16 * j, k), sums[i][j]);
    }

    __device__ void store(float *c, int side) const
    {
        int lane = threadIdx.x % WAVE, wave = threadIdx.x / WAVE, top = wave % 2 * 64, left = wave / 2 * WAVE;
#pragma unroll
        for (int n = 0; n < 64; n++) {
            int i = n / 16, j = n % 16 / RESULTS, result = n % RESULTS;
            int row = LANE_DEPTH == 16 ? 2 * result + lane / 16 : lane / 16 * RESULTS + result;
            c[(top + 16 * i + row) * side + left + 16 * j + lane % 16] = sums[i][j][result];
        }
    }
};
