/* A block's tile of a Product, and the panels that it reads. */
#pragma once

#include "libs/common/panels.h"
#include "output.h"

/* Divides the number, which is below 2^31. */
DEVICE unsigned take_remainder(unsigned &number, const Divisor &divisor)
{
    unsigned whole = number;
    number = (uint64_t)whole * divisor.multiplier >> divisor.shift;
    return whole - number * divisor.value;
}

/* NARROW says that C is likely to be f16 or bf16. */
template <typename T, int ROWS, int COLUMNS, int THREAD_COUNT = BLOCK_THREADS, bool NARROW = false> struct Tile {
    static constexpr int COLUMN_STEP = THREAD_COUNT / (ROWS / 4);

    const Product &job;
    unsigned batch;
    int64_t row, column, depth;

    DEVICE Tile(const Product &job) : job(job), batch(BLOCK), depth(job.depth)
    {
        unsigned in_band = take_remainder(batch, job.tiles.band);
        column = (uint64_t)take_remainder(batch, job.tiles.across) * COLUMNS;
        row = (uint64_t)(take_remainder(batch, job.tiles.bands) * job.tiles.band.value + in_band) * ROWS;
        if (__builtin_expect(job.alpha.pointer != nullptr, false) && is_zero(value_of<T>(job.alpha)))
            depth = 0;
    }

    /* The sums pass through shared memory, WIDTH columns at a time, so that one rolled loop writes C in order.
     * `stage(first, columns)` puts there those of the thread's sums that are in the columns from `first`. */
    template <int WIDTH, typename Stage> DEVICE void finish(void *memory, Stage stage) const
    {
        auto *columns = (T(*)[ROWS + 4]) memory;
        int i = THREAD % (ROWS / 4) * 4, j = THREAD / (ROWS / 4), width = least<int64_t>(COLUMNS, job.columns - column);
        for (int first = 0; first < width; first += WIDTH) {
            stage(first, columns);
            __syncthreads();
            int count = (least(WIDTH, width - first) - j + COLUMN_STEP - 1) / COLUMN_STEP;
            /* The clamps change nothing, but keep the compiler from holding an address for each operand in registers
             * from pass to pass, beside the sums. */
            int64_t top = row + least<unsigned>(i, ROWS + first), left = column + least(first + j, width);
            Output<T> output(job, least<unsigned>(batch, (unsigned)INT32_MAX + first), depth);
            output.template write<NARROW, COLUMN_STEP, COLUMN_STEP *(ROWS + 4)>(top, left, &columns[j][i], count);
            __syncthreads();
        }
    }
};

/* The panel of a matrix with no structure that starts at row `first` of `size`. */
template <typename Panel> DEVICE Panel panel_of(const Matrix &matrix, unsigned batch, int64_t first, int64_t size)
{
    View<typename Panel::Element> view(matrix, batch);
    return Panel(global<typename Panel::Element>(view.data) + view.index(first, 0),
                 Panel::DEEP ? matrix.row_stride : matrix.column_stride, size - first);
}
