/* The kernels' view of the machine, and real and complex arithmetic under one set of names. */
#pragma once

#include <stdint.h>

#define DEVICE __attribute__((device, always_inline)) inline
#define INLINED __attribute__((always_inline))
#define SHARED __attribute__((shared))
#define UNROLLED _Pragma("unroll")

#define THREAD ((unsigned)__nvvm_read_ptx_sreg_tid_x())
#define THREADS ((unsigned)__nvvm_read_ptx_sreg_ntid_x())
#define BLOCK ((unsigned)__nvvm_read_ptx_sreg_ctaid_x())
#define BLOCKS ((unsigned)__nvvm_read_ptx_sreg_nctaid_x())

typedef _Float16 Half;
typedef __bf16 Brain;

template <typename T, int COUNT> struct alignas(sizeof(T) * COUNT < 16 ? sizeof(T) * COUNT : 16) Pack {
    T items[COUNT];
};

/* Tells the compiler that the address is in global memory. */
template <typename T> DEVICE T *global(const void *pointer)
{
    return (T *)(__attribute__((address_space(1))) T *)(uintptr_t)pointer;
}

template <typename T> DEVICE T least(T a, T b)
{
    return b < a ? b : a;
}

template <typename T> DEVICE T most(T a, T b)
{
    return b > a ? b : a;
}

template <typename R> struct alignas(2 * sizeof(R)) Complex {
    R real, imaginary;
};

template <typename T> struct Number {
    typedef T Real;
    static constexpr bool is_complex = false;
};

template <typename R> struct Number<Complex<R>> {
    typedef R Real;
    static constexpr bool is_complex = true;
};

template <typename T> using Real = typename Number<T>::Real;
template <typename T> constexpr bool is_complex = Number<T>::is_complex;

/* A real type drops the imaginary part. */
template <typename T> DEVICE T number(Real<T> real, Real<T> imaginary = 0)
{
    if constexpr (is_complex<T>)
        return {real, imaginary};
    else
        return real;
}

template <typename T> DEVICE Real<T> real(T value)
{
    if constexpr (is_complex<T>)
        return value.real;
    else
        return value;
}

template <typename T> DEVICE Real<T> imaginary(T value)
{
    if constexpr (is_complex<T>)
        return value.imaginary;
    else
        return 0;
}

template <typename R> DEVICE Complex<R> operator+(Complex<R> a, Complex<R> b)
{
    return {a.real + b.real, a.imaginary + b.imaginary};
}

template <typename R> DEVICE Complex<R> operator-(Complex<R> a, Complex<R> b)
{
    return {a.real - b.real, a.imaginary - b.imaginary};
}

template <typename R> DEVICE Complex<R> operator*(Complex<R> a, Complex<R> b)
{
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

template <typename R> DEVICE Complex<R> operator*(R a, Complex<R> b)
{
    return {a * b.real, a * b.imaginary};
}

template <typename R> DEVICE Complex<R> operator/(Complex<R> a, R b)
{
    return {a.real / b, a.imaginary / b};
}

template <typename T> DEVICE T conjugate(T value)
{
    return number<T>(real(value), -imaginary(value));
}

template <typename T> DEVICE bool is_zero(T value)
{
    return real(value) == 0 && imaginary(value) == 0;
}

/* BLAS's measure of size, |real| + |imaginary|. */
template <typename T> DEVICE Real<T> magnitude(T value)
{
    return __builtin_elementwise_abs(real(value)) + __builtin_elementwise_abs(imaginary(value));
}

/* Scaled, so that no square overflows. */
template <typename R> DEVICE Complex<R> operator/(Complex<R> a, Complex<R> b)
{
    R scale = magnitude(b);
    b = b / scale;
    return a / scale * conjugate(b) / (b.real * b.real + b.imaginary * b.imaginary);
}

template <typename R> DEVICE R hypotenuse(R a, R b)
{
    R scale = magnitude(a) + magnitude(b);
    return scale == 0 ? 0 : scale * __builtin_elementwise_sqrt(a / scale * (a / scale) + b / scale * (b / scale));
}

template <typename T> DEVICE Real<T> modulus(T value)
{
    return is_complex<T> ? hypotenuse(real(value), imaginary(value)) : magnitude(value);
}

/* A real factor leaves the parts of a complex number apart, so that an infinite one does not spoil the other. */
template <typename T> DEVICE T scaled(T factor, T value)
{
    return imaginary(factor) == 0 ? real(factor) * value : factor * value;
}
