/* Products of f16 or bf16 on the matrix units, summed in f32. They compute the transpose of C, because then a lane's
 * pair of sums are neighbours in a column. */
#pragma once

#include "panels.h"

typedef Pack<uint32_t, 4> Fragment;

/* A panel lies in shared memory as it does in global memory, but with the chunks of each line permuted so that eight
 * lines in a row use different banks. */
template <typename Source> struct MatrixPanel : Source {
    static constexpr int CHUNKS = Source::EXTENT * Source::DEPTH / 8;
    Fragment *buffers;

    static DEVICE unsigned place(unsigned line, unsigned chunk)
    {
        return line * Source::LINE_CHUNKS + (chunk ^ (Source::LINE_CHUNKS == 4 ? line / 2 % 4 : line % 8));
    }

    DEVICE void put(int buffer, int i, typename Source::Words words)
    {
        static_assert(Source::LINE_STEP % (Source::LINE_CHUNKS == 4 ? 8 : 4) == 0);
        unsigned first = place(Source::line(i % 2), Source::position() / 8);
        ((typename Source::Words *)buffers + buffer * CHUNKS + first)[i / 2 * 2 * Source::THREAD_COUNT] = words;
    }

    /* A square of 16 by 16 at (warp + offset, depth), as four of 8 by 8 that go first across or else first along. */
    DEVICE Fragment square(int buffer, unsigned warp, int offset, int depth, bool across_first) const
    {
        unsigned row = THREAD % 8, first = THREAD / 8 % 2, second = THREAD / 16 % 2;
        unsigned across = across_first ? first : second, along = across_first ? second : first;
        unsigned chunk = Source::DEEP ? place(warp + 8 * across + row, depth / 8 + along)
                                      : place(8 * along + row, (warp + offset) / 8 + across);
        const Fragment *line =
            buffers + buffer * CHUNKS + chunk + (Source::DEEP ? offset : depth) * Source::LINE_CHUNKS;
        auto *address = (__attribute__((address_space(3))) const Fragment *)line;
        Fragment loaded;
#define LOAD_SQUARE(modifier)                                                                                 \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];"               \
                 : "=r"(loaded.items[0]), "=r"(loaded.items[1]), "=r"(loaded.items[2]), "=r"(loaded.items[3]) \
                 : "r"((uint32_t)(uintptr_t)address)                                                          \
                 : "memory")
        if constexpr (Source::DEEP)
            LOAD_SQUARE("");
        else
            LOAD_SQUARE(".trans");
        return loaded;
    }
};

template <typename Element> DEVICE void multiply_add(float (&sums)[4], const Fragment &a, const uint32_t *b)
{
#define MULTIPLY_ADD(type)                                                         \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "    \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])      \
                 : "r"(a.items[0]), "r"(a.items[1]), "r"(a.items[2]), "r"(a.items[3]), "r"(b[0]), "r"(b[1]))
    if constexpr (__is_same(Element, Half))
        MULTIPLY_ADD("f16");
    else
        MULTIPLY_ADD("bf16");
}

/* The sources give chunks of eight elements. */
template <typename Element, int WARPS_DOWN, int WARPS_ACROSS, typename Tile, typename A, typename B>
DEVICE void multiply_on_matrix_units(const Tile &tile, A a_source, B b_source)
{
    constexpr int ROWS = A::EXTENT, COLUMNS = B::EXTENT, DEPTH = A::DEPTH, STAGED = 64;
    constexpr int DOWN = ROWS / WARPS_DOWN / 16, ACROSS = COLUMNS / WARPS_ACROSS / 16;
    constexpr int BYTES = 2 * (ROWS + COLUMNS) * DEPTH * sizeof(Element), STAGED_BYTES = STAGED * (ROWS + 4) * 4;
    auto *memory = (Fragment *)tile_memory<(BYTES > STAGED_BYTES ? BYTES : STAGED_BYTES)>();
    Committing<MatrixPanel<A>> a = {{a_source, memory}};
    Committing<MatrixPanel<B>> b = {{b_source, memory + 2 * a.CHUNKS}};
    unsigned row = THREAD / 32 % WARPS_DOWN * DOWN * 16, column = THREAD / 32 / WARPS_DOWN * ACROSS * 16;

    float sums[ACROSS][2 * DOWN][4] = {};
    struct Slice {
        Fragment left[DOWN], right[ACROSS];
    };
    auto load = [&](int buffer, int number) INLINED {
        Slice slice;
        UNROLLED for (int i = 0; i < DOWN; i++) slice.left[i] = a.square(buffer, row, 16 * i, 16 * number, false);
        UNROLLED for (int j = 0; j < ACROSS; j++) slice.right[j] = b.square(buffer, column, 16 * j, 16 * number, true);
        return slice;
    };
    run_steps<DEPTH, DEPTH / 16>(tile.depth, a, b, load, [&](const Slice &slice) INLINED {
        UNROLLED for (int j = 0; j < ACROSS; j++)
        {
            UNROLLED for (int i = 0; i < 2 * DOWN; i++)
                multiply_add<Element>(sums[j][i], slice.right[j], &slice.left[i / 2].items[i % 2 * 2]);
        }
    });
    tile.template finish<STAGED>(memory, [&](int first, auto *staged) INLINED {
        unsigned place = column - first + THREAD % 32 / 4;
        if (place >= STAGED)
            return;
        UNROLLED for (int j = 0; j < 2 * ACROSS; j++)
        {
            UNROLLED for (int i = 0; i < 2 * DOWN; i++)
            {
                const float *pair = &sums[j / 2][i][j % 2 * 2];
                *(Pack<float, 2> *)&staged[place + 8 * j][row + 8 * i + THREAD % 4 * 2] = {pair[0], pair[1]};
            }
        }
    });
}
