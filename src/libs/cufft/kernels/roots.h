/* Roots of unity, to the last place whatever their order. */
#pragma once

#include "libs/common/numbers.h"

/* exp(sign 2 pi i k / n), for k below n. Whole quarter turns come off in integers, and Taylor's series does the rest.
 */
template <typename R> DEVICE Complex<R> root(uint32_t k, uint32_t n, int sign)
{
    constexpr int TERMS = sizeof(R) == 4 ? 5 : 9;
    R step = 1 / (R)n;
    uint32_t quarters = 4 * (R)k * step + (R)0.5;
    R angle = (int32_t)(4 * k - quarters * n) * step * (R)1.5707963267948966, square = angle * angle;
    R cosine = 1, sine = 1;
    UNROLLED for (int term = TERMS; term > 0; term--)
    {
        cosine = 1 - cosine * square * (R)(1.0 / (2 * term * (2 * term - 1)));
        sine = 1 - sine * square * (R)(1.0 / (2 * term * (2 * term + 1)));
    }
    sine *= angle;
    R real = quarters & 1 ? -sine : cosine, imaginary = quarters & 1 ? cosine : sine, half_turn = quarters & 2 ? -1 : 1;
    return {half_turn * real, half_turn * sign * imaginary};
}

/* exp(sign pi i k k / n) */
template <typename R> DEVICE Complex<R> chirp(uint32_t k, uint32_t n, int sign)
{
    return root<R>((uint64_t)k * k % (2 * n), 2 * n, sign);
}
