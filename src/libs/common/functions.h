/* Elementary functions in f32 and f64, for kernels that have no mathematical library. */
#pragma once

#include "numbers.h"

constexpr double LOGARITHM_OF_TWO = 0.6931471805599453;

/* exp(x) - 1, for x of up to half LOGARITHM_OF_TWO in size. */
template <typename T> DEVICE T exponential_series(T x)
{
    T series = 1;
    UNROLLED for (int term = sizeof(T) == 4 ? 8 : 14; term > 1; term--) series = 1 + series * x * (T(1) / term);
    return series * x;
}

DEVICE float exponential(float x)
{
    return __nvvm_ex2_approx_f(x * float(1 / LOGARITHM_OF_TWO));
}

/* The power of two comes in two halves, so that the result can overflow and underflow. */
DEVICE double exponential(double x)
{
    constexpr double REST_OF_LOGARITHM = 2.3190468138462996e-17;
    x = least(most(x, -800.0), 800.0);
    double whole = __builtin_rint(x / LOGARITHM_OF_TWO);
    double rest = __builtin_fma(-whole, LOGARITHM_OF_TWO, x) - whole * REST_OF_LOGARITHM;
    auto power = [](int exponent) INLINED { return __builtin_bit_cast(double, (uint64_t)(exponent + 1023) << 52); };
    int exponent = x == x ? (int)whole : 0;
    return (1 + exponential_series(rest)) * power(exponent / 2) * power(exponent - exponent / 2);
}

template <typename T> DEVICE T exponential_minus_one(T x)
{
    return magnitude(x) < T(LOGARITHM_OF_TWO / 2) ? exponential_series(x) : exponential(x) - 1;
}

DEVICE float logarithm(float x)
{
    return __nvvm_lg2_approx_f(x) * float(LOGARITHM_OF_TWO);
}

/* The series is that of 2 artanh((m - 1) / (m + 1)), for a mantissa m near 1. */
DEVICE double logarithm(double x)
{
    constexpr int64_t ROOT_OF_A_HALF = 0x3fe6a09e667f3bcd;
    if (!(x > 0 && x < __builtin_inf()))
        return logarithm(x < 0 ? -1.0F : (float)x);
    bool is_tiny = x < 0x1p-1000;
    int64_t bits = __builtin_bit_cast(int64_t, is_tiny ? x * 0x1p64 : x), exponent = (bits - ROOT_OF_A_HALF) >> 52;
    double mantissa = __builtin_bit_cast(double, bits - (exponent << 52));
    double ratio = (mantissa - 1) / (mantissa + 1), series = 0;
    UNROLLED for (int term = 21; term > 0; term -= 2) series = series * ratio * ratio + 2.0 / term;
    return (exponent - (is_tiny ? 64 : 0)) * LOGARITHM_OF_TWO + series * ratio;
}

template <typename T> DEVICE T logistic(T x)
{
    return 1 / (1 + exponential(-x));
}

template <typename T> DEVICE T hyperbolic_tangent(T x)
{
    T below_one = exponential_minus_one(-2 * magnitude(x));
    return __builtin_elementwise_copysign(below_one / (2 + below_one), x);
}
