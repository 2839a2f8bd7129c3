/* Multiplies or solves in place with a small triangular matrix. Each thread has a column of B. */
#pragma once

#include "access.h"

template <typename T> DEVICE void triangle(const Triangle &job)
{
    static SHARED T lower[TRIANGLE_SIZE][TRIANGLE_SIZE], x[TRIANGLE_SIZE][TRIANGLE_SIZE];
    if (is_zero(value_of<T>(job.gate)))
        return;
    unsigned groups = (job.columns + TRIANGLE_SIZE - 1) / TRIANGLE_SIZE;
    View<T> a(job.a, BLOCK / groups), b(job.b, BLOCK / groups);
    int size = job.size;
    /* An upper triangle is a lower one when both its indices run backwards. */
    auto place = [&](int index) { return job.a.highest > 0 ? size - 1 - index : index; };
    for (int j = 0; j <= (int)THREAD && (int)THREAD < size; j++)
        lower[j][THREAD] = a(place(THREAD), place(j));
    __syncthreads();
    int64_t column = (int64_t)(BLOCK % groups) * TRIANGLE_SIZE + THREAD;
    for (int i = 0; i < size && column < job.columns; i++) {
        T sum = number<T>(0), given = b.plain(place(i), column);
        for (int j = 0; j < i; j++)
            sum = sum + lower[j][i] * x[j][THREAD];
        T result = job.solves ? (given - sum) / lower[i][i] : sum + lower[i][i] * given;
        x[i][THREAD] = job.solves ? T(result) : T(given);
        b.set_plain(place(i), column, result);
    }
}
