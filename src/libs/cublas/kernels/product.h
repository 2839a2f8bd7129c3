/* The kernels for a Product. */
#pragma once

#include "libs/common/matrix_tile.h"
#include "libs/common/plain_tile.h"
#include "tiling.h"

/* A panel of any matrix, element by element. */
template <typename T, int EXTENT, int DEPTH> struct AnyPanel {
    static constexpr int COUNT = EXTENT * DEPTH / BLOCK_THREADS;

    Buffers<T, EXTENT, DEPTH> &buffers;
    View<T> view;
    int64_t first, size, start = 0;
    T values[COUNT];

    DEVICE AnyPanel(Buffers<T, EXTENT, DEPTH> &buffers, const Matrix &matrix, unsigned batch, int64_t first,
                    int64_t size)
        : buffers(buffers), view(matrix, batch), first(first), size(size)
    {
    }

    DEVICE int across(int i) const
    {
        return view.matrix.column_stride == 1 ? (THREAD + i * BLOCK_THREADS) / DEPTH : THREAD % EXTENT;
    }

    DEVICE int along(int i) const
    {
        return view.matrix.column_stride == 1 ? THREAD % DEPTH : (THREAD + i * BLOCK_THREADS) / EXTENT;
    }

    DEVICE void fetch(int depth)
    {
        UNROLLED for (int i = 0; i < COUNT; i++) values[i] =
            first + across(i) < size && along(i) < depth ? view(first + across(i), start + along(i)) : number<T>(0);
        start += DEPTH;
    }

    DEVICE void commit(int buffer)
    {
        UNROLLED for (int i = 0; i < COUNT; i++) buffers[buffer][along(i)][across(i)] = values[i];
    }

    DEVICE bool is_ragged(int) const
    {
        return false;
    }

    DEVICE void mend(int, int)
    {
    }
};

template <typename T> DEVICE void any_product(const Product &job)
{
    auto &memory = plain_memory<T, 64, 64, 8>();
    Tile<T, 64, 64> tile(job);
    AnyPanel<T, 64, 8> a(memory.a, job.a, tile.batch, tile.row, job.rows);
    AnyPanel<T, 64, 8> b(memory.b, job.b, tile.batch, tile.column, job.columns);
    multiply_tile(tile, memory, a, b);
}

template <int ROWS, int COLUMNS, bool A_DEEP, bool B_DEEP, typename Element, int DEPTH>
DEVICE void plain_product(const Product &job)
{
    typedef PlainPanel<Element, ROWS, DEPTH, A_DEEP, 4, BLOCK_THREADS> A;
    typedef PlainPanel<Element, COLUMNS, DEPTH, B_DEEP, 4, BLOCK_THREADS> B;
    Tile<float, ROWS, COLUMNS, BLOCK_THREADS, sizeof(Element) == 2> tile(job);
    multiply_widened(tile, panel_of<A>(job.a, tile.batch, tile.row, job.rows),
                     panel_of<B>(job.b, tile.batch, tile.column, job.columns));
}

template <int ROWS, int COLUMNS, bool A_DEEP, bool B_DEEP, typename Element, int DEPTH, int WARPS_DOWN,
          int WARPS_ACROSS>
DEVICE void matrix_product(const Product &job)
{
    constexpr int THREAD_COUNT = 32 * WARPS_DOWN * WARPS_ACROSS;
    constexpr int WIDTH = sizeof(Fragment) / sizeof(Element);
    typedef __type_pack_element<sizeof(Element) == 1, uint16_t, uint8_t> Bits;
    typedef PlainPanel<Bits, ROWS, DEPTH, A_DEEP, WIDTH, THREAD_COUNT> A;
    typedef PlainPanel<Bits, COLUMNS, DEPTH, B_DEEP, WIDTH, THREAD_COUNT> B;
    Tile<MatrixSum<Element>, ROWS, COLUMNS, THREAD_COUNT, true> tile(job);
    multiply_on_matrix_units<Element, WARPS_DOWN, WARPS_ACROSS>(
        tile, panel_of<A>(job.a, tile.batch, tile.row, job.rows),
        panel_of<B>(job.b, tile.batch, tile.column, job.columns));
}

/* A product of one column. Several threads share each row, arranged so that neighbours read neighbours. */
template <typename T> DEVICE void thin_product(const Product &job)
{
    constexpr int SHARES = BLOCK_THREADS / THIN_ROWS;
    static SHARED T sums[SHARES][THIN_ROWS];
    Tile<T, THIN_ROWS, 1> tile(job);
    View<T> a(job.a, tile.batch), b(job.b, tile.batch);
    bool is_deep = job.a.column_stride == 1;
    unsigned i = is_deep ? THREAD / SHARES : THREAD % THIN_ROWS, share = is_deep ? THREAD % SHARES : THREAD / THIN_ROWS;
    int64_t row = tile.row + i, begin = 0, end = row < job.rows ? tile.depth : 0;
    if (job.a.structured) {
        int64_t diagonal = -a.diagonal(row, 0), reach = most(-job.a.lowest, job.a.highest);
        begin = most<int64_t>(0, diagonal - reach);
        end = least(end, diagonal + reach + 1);
    }
    T sum = number<T>(0);
    for (int64_t k = begin + share; k < end; k += SHARES)
        sum = sum + a(row, k) * b(0, k);
    sums[share][i] = sum;
    __syncthreads();
    if (share != 0 || row >= job.rows)
        return;
    for (int other = 1; other < SHARES; other++)
        sum = sum + sums[other][i];
    Output<T>(job, tile.batch, tile.depth).write(row, 0, sum);
}
