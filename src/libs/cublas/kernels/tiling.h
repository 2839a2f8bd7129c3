/* A block's tile of a Product, and the panels that it reads. */
#pragma once

#include "access.h"
#include "libs/common/panels.h"

template <typename T, int ROWS, int COLUMNS, int THREAD_COUNT = BLOCK_THREADS> struct Tile {
    static constexpr int COLUMN_STEP = THREAD_COUNT / (ROWS / 4);

    const Product &job;
    unsigned batch;
    int64_t row, column, depth;

    DEVICE Tile(const Product &job) : job(job)
    {
        unsigned down = (job.rows + ROWS - 1) / ROWS, across = (job.columns + COLUMNS - 1) / COLUMNS;
        batch = BLOCK / down / across;
        row = (int64_t)(BLOCK % down) * ROWS;
        column = (int64_t)(BLOCK / down % across) * COLUMNS;
        depth = is_zero(value_of<T>(job.alpha)) ? 0 : job.depth;
    }

    /* Writes four neighbours in every few columns, each in one access. False if they do not lie so. */
    template <typename Element>
    DEVICE bool update_at_once(const View<T> &c, int64_t i, int64_t j, const T *sums, int count, T alpha, T beta) const
    {
        typedef Pack<Element, 4> Four;
        Element *address = global<Element>(c.data) + c.index(i, j);
        if (((uintptr_t)address | job.c.column_stride * sizeof(Element)) % sizeof(Four))
            return false;
        for (; count > 0; count--, address += COLUMN_STEP * job.c.column_stride, sums += COLUMN_STEP * (ROWS + 4)) {
            Pack<T, 4> terms = *(const Pack<T, 4> *)sums;
            Four values = beta == 0 ? Four{} : *(Four *)address;
            UNROLLED for (int e = 0; e < 4; e++) values.items[e] =
                (Element)(alpha * terms.items[e] + beta * (float)values.items[e]);
            *(Four *)address = values;
        }
        return true;
    }

    DEVICE void update(const View<T> &c, int64_t i, int64_t j, const T *sums, int count, T alpha, T beta) const
    {
        if constexpr (__is_same(T, float)) {
            if (!job.c.structured && job.c.row_stride == 1 && i + 4 <= job.rows &&
                (job.c.type == CUDA_R_32F   ? update_at_once<float>(c, i, j, sums, count, alpha, beta)
                 : job.c.type == CUDA_R_16F ? update_at_once<Half>(c, i, j, sums, count, alpha, beta)
                                            : update_at_once<Brain>(c, i, j, sums, count, alpha, beta)))
                return;
        }
        for (int step = 0; step < count * COLUMN_STEP; step += COLUMN_STEP)
            for (int e = 0; e < 4 && i + e < job.rows; e++)
                c.update(i + e, j + step, scaled(alpha, sums[step * (ROWS + 4) + e]), beta);
    }

    /* The sums pass through shared memory, WIDTH columns at a time, so that one rolled loop writes C in order.
     * `stage(first, columns)` puts there those of the thread's sums that are in the columns from `first`. */
    template <int WIDTH, typename Stage> DEVICE void finish(void *memory, Stage stage) const
    {
        auto *columns = (T(*)[ROWS + 4]) memory;
        View<T> c(job.c, batch);
        T alpha = depth ? value_of<T>(job.alpha) : number<T>(0), beta = value_of<T>(job.beta);
        int i = THREAD % (ROWS / 4) * 4, j = THREAD / (ROWS / 4), width = least<int64_t>(COLUMNS, job.columns - column);
        for (int first = 0; first < width; first += WIDTH) {
            stage(first, columns);
            __syncthreads();
            int count = (least(WIDTH, width - first) - j + COLUMN_STEP - 1) / COLUMN_STEP;
            update(c, row + i, column + first + j, &columns[j][i], count, alpha, beta);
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
