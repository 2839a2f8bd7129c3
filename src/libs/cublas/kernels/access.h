/* Reads and writes a Matrix or a Scalar in the type T that a kernel computes in. Integers are computed as uint32_t. */
#pragma once

#include "arguments.h"
#include "libs/common/storage.h"

template <typename T> DEVICE T value_of(const Scalar &scalar)
{
    T value = number<T>(scalar.real, scalar.imaginary);
    if constexpr (__is_same(T, uint32_t))
        value = (int32_t)scalar.real;
    if (scalar.pointer) {
        bool is_real = scalar.type != CUDA_C_32F && scalar.type != CUDA_C_64F;
        T stored = is_real ? number<T>(load<Real<T>>(scalar.pointer, scalar.type, 0)) : *global<T>(scalar.pointer);
        if (!scalar.gate || is_zero(stored))
            value = stored;
    }
    return scalar.conjugate ? conjugate(value) : value;
}

/* The element of a kernel that has a thread for each. */
struct Place {
    int64_t row, column;
    uint64_t batch;

    DEVICE Place(uint64_t rows, uint64_t columns)
    {
        uint64_t position = (uint64_t)BLOCK * BLOCK_THREADS + THREAD, line = position / rows;
        batch = line / columns;
        row = position - line * rows;
        column = line - batch * columns;
    }
};

/* One matrix of a batch. */
template <typename T> struct View {
    const Matrix &matrix;
    const void *data;
    int64_t origin;

    DEVICE View(const Matrix &matrix, int64_t batch = 0)
        : matrix(matrix), data(matrix.data), origin(batch * matrix.batch_stride)
    {
        if (matrix.indirect)
            data = global<void *>(data)[batch];
    }

    /* Of an unstructured matrix. */
    DEVICE int64_t index(int64_t row, int64_t column) const
    {
        return origin + (matrix.first_row + row) * matrix.row_stride +
               (matrix.first_column + column) * matrix.column_stride;
    }

    DEVICE int64_t curved_index(int64_t row, int64_t column) const
    {
        int64_t i = matrix.first_row + row, j = matrix.first_column + column;
        int64_t straight = index(row, column);
        if (!matrix.row_curve && !matrix.column_curve)
            return straight;
        return straight + matrix.row_curve * (i * (i + 1) / 2) + matrix.column_curve * (j * (j + 1) / 2);
    }

    DEVICE int64_t diagonal(int64_t row, int64_t column) const
    {
        return matrix.first_column + column - matrix.first_row - row;
    }

    DEVICE bool stores(int64_t diagonal) const
    {
        return !matrix.structured || (diagonal >= matrix.lowest && diagonal <= matrix.highest);
    }

    /* Of an unstructured matrix. */
    DEVICE T plain(int64_t row, int64_t column) const
    {
        T value = load<T>(data, matrix.type, index(row, column));
        return matrix.conjugate ? conjugate(value) : value;
    }

    DEVICE void set_plain(int64_t row, int64_t column, T value) const
    {
        store(data, matrix.type, index(row, column), value);
    }

    DEVICE T operator()(int64_t row, int64_t column) const
    {
        if (!matrix.structured)
            return plain(row, column);
        int64_t offset = diagonal(row, column);
        if (offset == 0 && matrix.unit_diagonal)
            return number<T>(1);
        bool mirrored = !stores(offset);
        if (mirrored && (matrix.mirror == MIRROR_NONE || !stores(-offset)))
            return number<T>(0);
        int64_t shift = mirrored ? offset : 0;
        T value = global<T>(data)[curved_index(row + shift, column - shift)];
        bool is_hermitian = matrix.mirror == MIRROR_HERMITIAN;
        if (is_hermitian && offset == 0)
            return number<T>(real(value));
        return matrix.conjugate != (is_hermitian && mirrored) ? conjugate(value) : value;
    }

    DEVICE void set(int64_t row, int64_t column, T value) const
    {
        int64_t offset = diagonal(row, column);
        if (matrix.mirror == MIRROR_HERMITIAN && offset == 0)
            value = number<T>(real(value));
        if (stores(offset))
            store(data, matrix.type, curved_index(row, column), value);
    }
};
