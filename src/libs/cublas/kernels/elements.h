/* The operations that treat each element on its own. */
#pragma once

#include "access.h"

/* The matrix of a plane rotation, by rows. rotm's flag says which of its entries are given. */
template <typename T> DEVICE Pack<T, 4> rotation_matrix(const Elements &job)
{
    T first = value_of<T>(job.factors[0]), second = value_of<T>(job.factors[1]), one = number<T>(1);
    if (job.operation == ELEMENTS_ROTATE)
        return {first, second, number<T>(0) - conjugate(second), first};
    Real<T> flag = real(first);
    return {flag == 0 ? one : second, flag > 0 ? one : value_of<T>(job.factors[3]),
            flag > 0 ? number<T>(-1) : value_of<T>(job.factors[2]), flag == 0 ? one : value_of<T>(job.factors[4])};
}

template <typename T> DEVICE void exchange(const Elements &job, int64_t row)
{
    View<T> a(job.a), b(job.b);
    T x = a.plain(row, 0), y = b.plain(row, 0);
    if (job.operation == ELEMENTS_SWAP) {
        a.set_plain(row, 0, y);
        b.set_plain(row, 0, x);
    } else if (job.operation == ELEMENTS_ROTATE || real(value_of<T>(job.factors[0])) != -2) {
        Pack<T, 4> matrix = rotation_matrix<T>(job);
        a.set_plain(row, 0, matrix.items[0] * x + matrix.items[1] * y);
        b.set_plain(row, 0, matrix.items[2] * x + matrix.items[3] * y);
    }
}

template <typename T> DEVICE T combine(const Elements &job, int64_t batch, int64_t row, int64_t column)
{
    T alpha = value_of<T>(job.factors[0]), beta = value_of<T>(job.factors[1]);
    bool has_a = job.operation != ELEMENTS_COMBINE || !is_zero(alpha);
    bool has_b = job.operation == ELEMENTS_MULTIPLY || !is_zero(beta);
    T a = has_a ? View<T>(job.a, batch)(row, column) : number<T>(0);
    T b = has_b ? View<T>(job.b, batch)(row, column) : number<T>(0);
    if (job.operation == ELEMENTS_MULTIPLY)
        return a * b;
    return has_b ? scaled(alpha, a) + scaled(beta, b) : scaled(alpha, a);
}

template <typename T> DEVICE void elements(const Elements &job)
{
    Place place(job.rows, job.columns);
    if (place.batch >= (uint64_t)job.batches)
        return;
    if (job.operation >= ELEMENTS_SWAP)
        exchange<T>(job, place.row);
    else
        View<T>(job.c, place.batch).set(place.row, place.column, combine<T>(job, place.batch, place.row, place.column));
}
