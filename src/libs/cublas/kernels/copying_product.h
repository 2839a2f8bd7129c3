/* Products of f16 or bf16 whose panels go straight to shared memory, by asynchronous copies. The host has seen that the
 * operands are whole and aligned chunks. */
#pragma once

#include "libs/common/matrix_tile.h"
#include "tiling.h"

extern SHARED Fragment launch_memory[];

/* A chunk beyond the matrix's edge adds only to sums that are never written, so the first stands in for it. */
template <typename Share> struct CopiedPanel : Share {
    typedef typename Share::Element Element;
    uint32_t offsets[Share::COUNT]; /* in bytes from the corner */
    const Element *corner;          /* of the next panel */
    uint32_t step;

    DEVICE CopiedPanel(const Element *corner, uint32_t stride, int64_t rows_left)
        : corner(corner), step(Share::DEEP ? Share::DEPTH : Share::DEPTH * stride)
    {
        unsigned extent = least<int64_t>(rows_left, Share::EXTENT);
        UNROLLED for (int i = 0; i < Share::COUNT; i++)
        {
            bool is_there = (Share::DEEP ? Share::line(i) : Share::position()) < extent;
            offsets[i] = is_there ? (Share::line(i) * stride + Share::position()) * sizeof(Element) : 0;
        }
    }
};

/* Starts to copy one of PARTS shares of the thread's chunks. Those past the depth become zeros. */
template <int PARTS, typename Source> DEVICE void copy_part(MatrixPanel<Source> &panel, int buffer, int part, int depth)
{
    UNROLLED for (int i = Source::COUNT * part / PARTS; i < Source::COUNT * (part + 1) / PARTS; i++)
    {
        int is_absent = (int)(Source::DEEP ? Source::position() : Source::line(i)) >= depth;
        asm volatile("{.reg .pred absent; setp.ne.b32 absent, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, absent;}"
                     :
                     : "r"(shared_address(panel.home(buffer, i))), "l"((const char *)panel.corner + panel.offsets[i]),
                       "r"(is_absent)
                     : "memory");
    }
    if (part == PARTS - 1)
        panel.corner += panel.step;
}

/* The copies run STAGES - 1 steps ahead, and those of a step start in PARTS, one to a slice. */
template <int STAGES, int PARTS, typename Sums, typename A, typename B>
DEVICE void run_copying(int depth, Sums &sums, A &a, B &b)
{
    int uncopied = depth, reading = 0, writing = 0;
    auto copy = [&](int part) INLINED {
        copy_part<PARTS>(a, writing, part, uncopied);
        copy_part<PARTS>(b, writing, part, uncopied);
        if (part < PARTS - 1)
            return;
        asm volatile("cp.async.commit_group;" ::: "memory");
        uncopied -= A::DEPTH;
    };
    auto publish = [&]() INLINED {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
    };
    for (; writing < STAGES - 1; writing++) {
        UNROLLED for (int part = 0; part < PARTS; part++) copy(part);
    }
    publish();
    auto current = sums.template load<1>(a, b, 0, 0);
    copy(0);
    while (uncopied > -(STAGES - (PARTS > 1)) * A::DEPTH) {
        UNROLLED for (int slice = 1; slice <= Sums::SLICES; slice++)
        {
            if (slice == Sums::SLICES) {
                publish();
                writing = reading;
                reading = reading == STAGES - 1 ? 0 : reading + 1;
            }
            auto next = sums.template load<1>(a, b, reading, slice % Sums::SLICES);
            if (slice % Sums::SLICES < PARTS)
                copy(slice % Sums::SLICES);
            sums.multiply(current);
            current = next;
        }
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
}

/* The short way into C for a bare product. Neighbouring lanes trade pairs, so that four lanes write 32 bytes in a row.
 */
template <typename Element, int ACROSS, int HALVES>
DEVICE void write_bare(const Product &job, unsigned batch, int64_t row, int64_t column,
                       const float (&sums)[ACROSS][HALVES][4])
{
    typedef float Floats __attribute__((ext_vector_type(2)));
    typedef Element Pair __attribute__((ext_vector_type(2)));
    bool is_odd = THREAD % 2;
    row += THREAD % 2 * 8 + THREAD / 2 % 2 * 4;
    column += THREAD % 32 / 4;
    int rows = least<int64_t>(job.rows - row, 8 * HALVES), columns = least<int64_t>(job.columns - column, 16 * ACROSS);
    Element *to = global<Element>(job.c.data) + batch * job.c.batch_stride + row + column * job.c.column_stride;
    float alpha = job.alpha.real;
    UNROLLED for (int j = 0; j < 2 * ACROSS; j++, to += 8 * job.c.column_stride)
    {
        auto pair = [&](int i) INLINED {
            const float *first = &sums[j / 2][i][j % 2 * 2];
            return __builtin_bit_cast(uint32_t, __builtin_convertvector(alpha * Floats{first[0], first[1]}, Pair));
        };
        UNROLLED for (int i = 0; i < HALVES; i += 2)
        {
            uint32_t upper = pair(i), lower = pair(i + 1);
            uint32_t traded = __nvvm_shfl_sync_bfly_i32(~0U, is_odd ? upper : lower, 1, 31);
            if (8 * i < rows && 8 * j < columns)
                *(Pack<uint32_t, 2> *)(to + 8 * i) = {is_odd ? traded : upper, is_odd ? lower : traded};
        }
    }
}

/* The launch provides the STAGES buffers. */
template <int ROWS, int COLUMNS, bool A_DEEP, bool B_DEEP, typename Element, int DEPTH, int WARPS_DOWN,
          int WARPS_ACROSS, int STAGES, int PARTS>
DEVICE void copying_product(const Product &job)
{
    constexpr int THREAD_COUNT = 32 * WARPS_DOWN * WARPS_ACROSS;
    typedef CopiedPanel<PanelShare<uint16_t, ROWS, DEPTH, A_DEEP, 8, THREAD_COUNT>> A;
    typedef CopiedPanel<PanelShare<uint16_t, COLUMNS, DEPTH, B_DEEP, 8, THREAD_COUNT>> B;
    Tile<float, ROWS, COLUMNS, THREAD_COUNT, true> tile(job);
    MatrixPanel<A> a = {panel_of<A>(job.a, tile.batch, tile.row, job.rows), launch_memory};
    MatrixPanel<B> b = {panel_of<B>(job.b, tile.batch, tile.column, job.columns), launch_memory + STAGES * a.CHUNKS};
    WarpSums<Element, WARPS_DOWN, WARPS_ACROSS, A, B> sums;
    run_copying<STAGES, PARTS>(tile.depth, sums, a, b);
    if (__builtin_expect(job.is_bare, true))
        return write_bare<Element>(job, tile.batch, tile.row + sums.row, tile.column + sums.column, sums.sums);
    constexpr int STAGED = COLUMNS > 128 ? 128 : COLUMNS;
    static_assert(STAGED * sums.COLUMN_BYTES <= STAGES * sums.STEP_BYTES);
    __syncthreads();
    sums.template finish<STAGED>(tile, launch_memory);
}
