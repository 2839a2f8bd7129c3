/* What the tiled products share. A block has a tile of C = A B'. Step by step along the depth, a panel of A and one of
 * B go from global memory to registers and on to shared memory, two steps ahead of the arithmetic.
 *
 * The Tile that a product is given has its `depth`, and takes the sums: `finish<WIDTH>(memory, stage)` calls
 * `stage(first, columns)` to have the WIDTH columns from `first` put in shared memory, as T[WIDTH][ROWS + 4]. */
#pragma once

#include "numbers.h"

/* What a fetch reads in place of a chunk that is not there. */
__attribute__((device)) Pack<uint32_t, 4> zero_chunk;

/* Every tiled kernel lays its own types over this much shared memory. */
template <int BYTES> DEVICE void *tile_memory()
{
    static SHARED Pack<char, BYTES> memory;
    return &memory;
}

/* A step is SLICES slices. `load(buffer, slice)` reads a slice from shared memory while `multiply` still works on the
 * one before, if there are several. The loop has no branch but the rare one to `mend`, which follows the barrier so
 * that no compiler can sink a fetch past it; fetching past the end gives zeros. */
template <int DEPTH, int SLICES, typename A, typename B, typename Load, typename Multiply>
DEVICE void run_steps(int64_t depth, A &a, B &b, Load load, Multiply multiply)
{
    /* `left` counts the whole steps that are still to come. */
    int steps = (uint64_t)depth / DEPTH, rest = (uint64_t)depth % DEPTH;
    auto within = [&](int left) INLINED { return left > 0 ? DEPTH : left == 0 ? rest : 0; };
    auto advance = [&](int buffer, int left) INLINED {
        a.commit(buffer);
        b.commit(buffer);
        a.fetch(within(left - 1));
        b.fetch(within(left - 1));
    };
    auto publish = [&](int buffer, int left) INLINED {
        __syncthreads();
        if (__builtin_expect(a.is_ragged(within(left)) || b.is_ragged(within(left)), false)) {
            a.mend(buffer, within(left));
            b.mend(buffer, within(left));
            __syncthreads();
        }
    };
    a.fetch(within(steps));
    b.fetch(within(steps));
    advance(0, steps);
    publish(0, steps);
    int buffer = 0;
    if constexpr (SLICES == 1) {
        for (int left = steps - 1; left >= -(rest > 0); left--) {
            advance(buffer ^ 1, left);
            multiply(load(buffer, 0));
            publish(buffer ^= 1, left);
        }
    } else {
        auto current = load(0, 0);
        for (int left = steps - 1; left >= -(rest > 0); left--) {
            UNROLLED for (int slice = 1; slice <= SLICES; slice++)
            {
                if (slice == SLICES)
                    publish(buffer ^= 1, left);
                auto next = load(buffer, slice % SLICES);
                if (slice == 1)
                    advance(buffer ^ 1, left);
                multiply(current);
                current = next;
            }
        }
        __syncthreads();
    }
}

/* A thread's share of a panel, in chunks of WIDTH neighbours. In memory the panel is lines that run along the depth
 * (DEEP) or across it. A source of panels adds `fetch`, `is_ragged` and `mend`. */
template <typename E, int PANEL_EXTENT, int PANEL_DEPTH, bool IS_DEEP, int CHUNK_WIDTH, int THREADS_SHARING>
struct PanelShare {
    typedef E Element;
    static constexpr int EXTENT = PANEL_EXTENT, DEPTH = PANEL_DEPTH, WIDTH = CHUNK_WIDTH;
    static constexpr int THREAD_COUNT = THREADS_SHARING;
    static constexpr bool DEEP = IS_DEEP;
    static constexpr int LENGTH = DEEP ? DEPTH : EXTENT, LINE_CHUNKS = LENGTH / WIDTH;
    static constexpr int LINE_STEP = THREAD_COUNT / LINE_CHUNKS, COUNT = EXTENT * DEPTH / WIDTH / THREAD_COUNT;
    typedef Element Chunk __attribute__((ext_vector_type(WIDTH)));
    typedef uint32_t Words __attribute__((ext_vector_type(sizeof(Chunk) / 4)));

    Words chunks[COUNT];

    static DEVICE unsigned line(int chunk)
    {
        return THREAD / LINE_CHUNKS + chunk * LINE_STEP;
    }

    static DEVICE unsigned position()
    {
        return THREAD % LINE_CHUNKS * WIDTH;
    }
};

/* The source for a matrix whose lines are `stride` apart. */
template <typename Element, int EXTENT, int DEPTH, bool DEEP, int WIDTH, int THREAD_COUNT>
struct PlainPanel : PanelShare<Element, EXTENT, DEPTH, DEEP, WIDTH, THREAD_COUNT> {
    typedef typename PlainPanel::PanelShare Share;
    using Share::chunks, Share::COUNT, Share::line, Share::LINE_STEP, Share::position;
    using typename Share::Chunk, typename Share::Words;

    const Element *next;
    int64_t stride;
    int extent;
    bool is_aligned;

    /* The matrix has `rows_left` rows from `corner` on. */
    DEVICE PlainPanel(const Element *corner, int64_t stride, int64_t rows_left)
        : next(corner + line(0) * stride + position()), stride(stride), extent(least<int64_t>(rows_left, EXTENT)),
          is_aligned(((uintptr_t)corner | stride * sizeof(Element)) % sizeof(Chunk) == 0)
    {
    }

    /* Takes the chunks that are whole and aligned, and zeros for the others. */
    DEVICE void fetch(int depth)
    {
        int lines = DEEP ? extent : depth, length = DEEP ? depth : extent;
        bool is_whole = is_aligned && (int)position() + WIDTH <= length;
        UNROLLED for (int i = 0; i < COUNT; i++)
        {
            const void *chunk = next + i * LINE_STEP * stride;
            chunks[i] = *global<Words>(is_whole && (int)line(i) < lines ? chunk : &zero_chunk);
        }
        next += step();
    }

    DEVICE bool is_ragged(int depth) const
    {
        return !is_aligned || (DEEP ? depth : extent) % WIDTH;
    }

    /* Calls `put(chunk's number, words)` for the chunks that the fetch before last had to leave out. */
    template <typename Put> DEVICE void mend(int depth, Put put) const
    {
        int lines = DEEP ? extent : depth, length = DEEP ? depth : extent;
        for (int i = 0; i < COUNT && (int)line(i) < lines && is_ragged(depth); i++) {
            Chunk chunk = {};
            UNROLLED for (int e = 0; e < WIDTH; e++) if ((int)position() + e < length) chunk[e] =
                next[i * LINE_STEP * stride - 2 * step() + e];
            put(i, __builtin_bit_cast(Words, chunk));
        }
    }

    DEVICE int64_t step() const
    {
        return DEEP ? DEPTH : DEPTH * stride;
    }
};

/* Gives a source its way into shared memory, from the `put(buffer, chunk's number, words)` of Layout. */
template <typename Layout> struct Committing : Layout {
    DEVICE void commit(int buffer)
    {
        UNROLLED for (int i = 0; i < Layout::COUNT; i++) this->put(buffer, i, this->chunks[i]);
    }

    DEVICE void mend(int buffer, int depth)
    {
        Layout::mend(depth, [&](int i, typename Layout::Words words) INLINED { this->put(buffer, i, words); });
    }
};
