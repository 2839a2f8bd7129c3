/* Products on the matrix units: of f16 or bf16 summed in f32, and of int8 summed in int32. They compute the transpose
 * of C, because then a lane's pair of sums are neighbours in a column. */
#pragma once

#include "panels.h"

typedef Pack<uint32_t, 4> Fragment;

template <typename Element> using MatrixSum = __type_pack_element<sizeof(Element) == 1, float, uint32_t>;

DEVICE uint32_t shared_address(const void *pointer)
{
    return (uintptr_t)(__attribute__((address_space(3))) const void *)pointer;
}

/* A panel lies in shared memory as it does in global memory, but with the chunks of each line permuted so that eight
 * lines in a row use different banks. */
template <typename Source> struct MatrixPanel : Source {
    static constexpr int CHUNKS = Source::EXTENT * Source::DEPTH / Source::WIDTH;
    static_assert(Source::DEEP || Source::WIDTH == 8, "ldmatrix transposes only elements of 16 bits");
    static_assert(Source::LINE_STEP % (Source::LINE_CHUNKS == 4 ? 8 : 4) == 0);
    Fragment *buffers;

    static DEVICE unsigned place(unsigned line, unsigned chunk)
    {
        return line * Source::LINE_CHUNKS + (chunk ^ (Source::LINE_CHUNKS == 4 ? line / 2 % 4 : line % 8));
    }

    /* Where the thread's chunk number i goes. */
    DEVICE Fragment *home(int buffer, int i) const
    {
        constexpr int PERIOD = Source::LINE_STEP % 8 ? 2 : 1;
        unsigned first = place(Source::line(i % PERIOD), Source::position() / Source::WIDTH);
        return buffers + first + buffer * CHUNKS + (i - i % PERIOD) * Source::THREAD_COUNT;
    }

    DEVICE void put(int buffer, int i, typename Source::Words words)
    {
        *(typename Source::Words *)home(buffer, i) = words;
    }

    /* 16 lines from warp + offset, by the two chunks of a slice: four squares that go first across or first along. */
    DEVICE Fragment square(int buffer, unsigned warp, int offset, int slice, bool across_first) const
    {
        unsigned row = THREAD % 8, first = THREAD / 8 % 2, second = THREAD / 16 % 2;
        unsigned across = across_first ? first : second, along = across_first ? second : first;
        unsigned chunk = Source::DEEP ? place(warp + 8 * across + row, 2 * slice + along)
                                      : place(8 * along + row, (warp + offset) / 8 + across);
        const Fragment *line =
            buffers + buffer * CHUNKS + chunk + (Source::DEEP ? offset : 16 * slice) * Source::LINE_CHUNKS;
        Fragment loaded;
#define LOAD_SQUARE(modifier)                                                                                 \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];"               \
                 : "=r"(loaded.items[0]), "=r"(loaded.items[1]), "=r"(loaded.items[2]), "=r"(loaded.items[3]) \
                 : "r"(shared_address(line))                                                                  \
                 : "memory")
        if constexpr (Source::DEEP)
            LOAD_SQUARE("");
        else
            LOAD_SQUARE(".trans");
        return loaded;
    }
};

template <typename Element, typename Sum> DEVICE void multiply_add(Sum (&sums)[4], const Fragment &a, const uint32_t *b)
{
#define MULTIPLY_ADD(form, sum)                                                                              \
    asm volatile("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                 : sum(sums[0]), sum(sums[1]), sum(sums[2]), sum(sums[3])                                    \
                 : "r"(a.items[0]), "r"(a.items[1]), "r"(a.items[2]), "r"(a.items[3]), "r"(b[0]), "r"(b[1]))
    if constexpr (__is_same(Element, Half))
        MULTIPLY_ADD("m16n8k16.row.col.f32.f16.f16.f32", "+f");
    else if constexpr (__is_same(Element, Brain))
        MULTIPLY_ADD("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
    else
        MULTIPLY_ADD("m16n8k32.row.col.s32.s8.s8.s32", "+r");
}

/* A warp's share of the sums of a tile of A by B. A slice is two chunks of the depth. */
template <typename Element, int WARPS_DOWN, int WARPS_ACROSS, typename A, typename B> struct WarpSums {
    typedef MatrixSum<Element> Sum;
    static constexpr int DOWN = A::EXTENT / WARPS_DOWN / 16, ACROSS = B::EXTENT / WARPS_ACROSS / 16;
    static constexpr int SLICES = A::DEPTH / A::WIDTH / 2;
    static constexpr int STEP_BYTES = (A::EXTENT + B::EXTENT) * A::DEPTH * sizeof(Element);
    static constexpr int COLUMN_BYTES = (A::EXTENT + 4) * sizeof(Sum);

    template <int COUNT> struct Slices {
        Fragment left[DOWN][COUNT], right[ACROSS][COUNT];
    };

    Sum sums[ACROSS][2 * DOWN][4];
    unsigned row = THREAD / 32 % WARPS_DOWN * DOWN * 16, column = THREAD / 32 / WARPS_DOWN * ACROSS * 16;

    DEVICE WarpSums()
    {
        UNROLLED for (int i = 0; i < ACROSS * DOWN * 8; i++) sums[i / 8 / DOWN][i / 4 % (2 * DOWN)][i % 4] = 0;
    }

    template <int COUNT>
    DEVICE Slices<COUNT> load(const MatrixPanel<A> &a, const MatrixPanel<B> &b, int buffer, int first) const
    {
        Slices<COUNT> slices;
        UNROLLED for (int k = 0; k < COUNT; k++)
        {
            UNROLLED for (int i = 0; i < DOWN; i++) slices.left[i][k] = a.square(buffer, row, 16 * i, first + k, false);
            UNROLLED for (int j = 0; j < ACROSS; j++) slices.right[j][k] =
                b.square(buffer, column, 16 * j, first + k, true);
        }
        return slices;
    }

    /* A square of sums takes all its slices in a row, and so stays in the layout of AMD's matrix units meanwhile. */
    template <int COUNT> DEVICE void multiply(const Slices<COUNT> &slices)
    {
        UNROLLED for (int square = 0; square < ACROSS * DOWN; square++)
        {
            int j = square / DOWN, i = square % DOWN;
            UNROLLED for (int k = 0; k < COUNT; k++)
            {
                multiply_add<Element>(sums[j][2 * i], slices.right[j][k], &slices.left[i][k].items[0]);
                multiply_add<Element>(sums[j][2 * i + 1], slices.right[j][k], &slices.left[i][k].items[2]);
            }
        }
    }

    /* Hands the sums to the tile, STAGED columns at a time. */
    template <int STAGED, typename Tile> DEVICE void finish(const Tile &tile, void *memory) const
    {
        static_assert(STAGED % (16 * ACROSS) == 0);
        tile.template finish<STAGED>(memory, [&](int first, auto *staged) INLINED {
            unsigned place = column - first + THREAD % 32 / 4;
            if (place >= STAGED)
                return;
            UNROLLED for (int j = 0; j < 2 * ACROSS; j++)
            {
                UNROLLED for (int i = 0; i < 2 * DOWN; i++)
                {
                    const Sum *pair = &sums[j / 2][i][j % 2 * 2];
                    *(Pack<Sum, 2> *)&staged[place + 8 * j][row + 8 * i + THREAD % 4 * 2] = {pair[0], pair[1]};
                }
            }
        });
    }
};

/* The sources give chunks of 16 bytes. A step is read whole, since fragments go straight from shared memory to the
 * lanes where AMD's matrix units want them only if no barrier comes between ldmatrix and mma. */
template <typename Element, int WARPS_DOWN, int WARPS_ACROSS, typename Tile, typename A, typename B>
DEVICE void multiply_on_matrix_units(const Tile &tile, A a_source, B b_source)
{
    typedef WarpSums<Element, WARPS_DOWN, WARPS_ACROSS, A, B> Sums;
    constexpr int STAGED = 64, BYTES = 2 * Sums::STEP_BYTES, STAGED_BYTES = STAGED * Sums::COLUMN_BYTES;
    auto *memory = (Fragment *)tile_memory<(BYTES > STAGED_BYTES ? BYTES : STAGED_BYTES)>();
    Committing<MatrixPanel<A>> a = {{a_source, memory}};
    Committing<MatrixPanel<B>> b = {{b_source, memory + 2 * a.CHUNKS}};
    Sums sums;
    auto load = [&](int buffer, int) INLINED { return sums.template load<Sums::SLICES>(a, b, buffer, 0); };
    run_steps<A::DEPTH, 1>(tile.depth, a, b, load, [&](const auto &slices) INLINED { sums.multiply(slices); });
    sums.template finish<STAGED>(tile, memory);
}
