/* Tiled products by ordinary multiply-adds. */
#pragma once

#include "panels.h"

/* Two buffers for a panel. The padding spreads a line along the depth over the banks. */
template <typename T, int EXTENT, int DEPTH> using Buffers = T[2][DEPTH][EXTENT + 4];

template <typename T, int ROWS, int COLUMNS, int DEPTH> struct PlainMemory {
    Buffers<T, ROWS, DEPTH> a;
    Buffers<T, COLUMNS, DEPTH> b;
};

template <typename T, int ROWS, int COLUMNS, int DEPTH> DEVICE PlainMemory<T, ROWS, COLUMNS, DEPTH> &plain_memory()
{
    typedef PlainMemory<T, ROWS, COLUMNS, DEPTH> Memory;
    constexpr unsigned STAGING_BYTES = COLUMNS / 2 * (ROWS + 4) * sizeof(T);
    return *(Memory *)tile_memory<(sizeof(Memory) > STAGING_BYTES ? sizeof(Memory) : STAGING_BYTES)>();
}

/* A panel widened to f32. */
template <typename Source> struct WidenedPanel : Source {
    Buffers<float, Source::EXTENT, Source::DEPTH> &buffers;

    DEVICE void put(int buffer, int i, typename Source::Words words)
    {
        auto chunk = __builtin_bit_cast(typename Source::Chunk, words);
        Pack<float, 4> wide = {(float)chunk[0], (float)chunk[1], (float)chunk[2], (float)chunk[3]};
        if constexpr (Source::DEEP) {
            UNROLLED for (int e = 0; e < 4; e++) buffers[buffer][Source::position() + e][Source::line(i)] =
                wide.items[e];
        } else {
            *(Pack<float, 4> *)&buffers[buffer][Source::line(i)][Source::position()] = wide;
        }
    }
};

/* The threads are 16 by 16, in warps of 8 by 4, and each has 4 by 4 sums in every square of 64 by 64. */
template <typename T, int ROWS, int COLUMNS, int DEPTH, typename Tile, typename A, typename B>
DEVICE void multiply_tile(const Tile &tile, PlainMemory<T, ROWS, COLUMNS, DEPTH> &memory, A &a, B &b)
{
    constexpr int DOWN = ROWS / 64, ACROSS = COLUMNS / 64, STAGED = COLUMNS / 2;
    typedef Pack<T, 4> Four;
    struct Slice {
        Four left[DOWN], right[ACROSS];
    };
    static_assert(ACROSS <= 2);
    unsigned row = (THREAD % 8 + THREAD / 32 % 2 * 8) * 4, column = (THREAD / 8 % 4 + THREAD / 64 * 4) * 4;

    Four sums[4 * ACROSS][DOWN] = {};
    auto load = [&](int buffer, int k) INLINED {
        Slice slice;
        UNROLLED for (int i = 0; i < DOWN; i++) slice.left[i] = *(Four *)&memory.a[buffer][k][64 * i + row];
        UNROLLED for (int j = 0; j < ACROSS; j++) slice.right[j] = *(Four *)&memory.b[buffer][k][64 * j + column];
        return slice;
    };
    run_steps<DEPTH, DEPTH>(tile.depth, a, b, load, [&](const Slice &slice) INLINED {
        UNROLLED for (int j = 0; j < 4 * ACROSS; j++)
        {
            UNROLLED for (int i = 0; i < 4 * DOWN; i++)
            {
                T &sum = sums[j][i / 4].items[i % 4];
                sum = sum + slice.left[i / 4].items[i % 4] * slice.right[j / 4].items[j % 4];
            }
        }
    });
    /* The second square takes the place of the first, whose registers are then free for writing C. */
    tile.template finish<STAGED>(&memory, [&](int first, auto *staged) INLINED {
        unsigned place = ACROSS == 1 ? column - first : column;
        if (place < STAGED) {
            UNROLLED for (int i = 0; i < 4 * DOWN; i++) * (Four *)&staged[place + i % 4][64 * (i / 4) + row] =
                sums[i % 4][i / 4];
        }
        UNROLLED for (int i = 0; i < 4 * DOWN; i++) sums[i % 4][i / 4] = sums[4 * (ACROSS - 1) + i % 4][i / 4];
    });
}

/* The sources give chunks of four elements. */
template <typename Tile, typename A, typename B> DEVICE void multiply_widened(const Tile &tile, A a_source, B b_source)
{
    auto &memory = plain_memory<float, A::EXTENT, B::EXTENT, A::DEPTH>();
    Committing<WidenedPanel<A>> a = {{a_source, memory.a}};
    Committing<WidenedPanel<B>> b = {{b_source, memory.b}};
    multiply_tile(tile, memory, a, b);
}
