/* Reads and writes the elements of Lines, as complex numbers with parts of type R. */
#pragma once

#include "arguments.h"
#include "roots.h"

template <typename R> DEVICE R load_part(const Lines &lines, int64_t index)
{
    if (sizeof(R) == 4 && lines.type == CUDA_R_16F)
        return global<Half>(lines.data)[index];
    if (sizeof(R) == 4 && lines.type == CUDA_R_16BF)
        return global<Brain>(lines.data)[index];
    return global<R>(lines.data)[index];
}

template <typename R> DEVICE void store_part(const Lines &lines, int64_t index, R value)
{
    if (sizeof(R) == 4 && lines.type == CUDA_R_16F)
        global<Half>(lines.data)[index] = value;
    else if (sizeof(R) == 4 && lines.type == CUDA_R_16BF)
        global<Brain>(lines.data)[index] = value;
    else
        global<R>(lines.data)[index] = value;
}

/* Element k of the line that starts at `origin`, in a transform of `size`. */
template <typename R> DEVICE Complex<R> load_element(const Lines &lines, int64_t origin, uint32_t k, uint32_t size)
{
    uint32_t turn = lines.form == FORM_CHIRP ? least(k, size - k) : k;
    if (turn >= lines.length)
        return {0, 0};
    Complex<R> value = {1, 0};
    bool is_mirrored = lines.form == FORM_HERMITIAN && k > lines.length / 2;
    int64_t index = origin + (is_mirrored ? lines.length - k : k) * lines.stride;
    if (lines.form == FORM_REAL)
        value.real = load_part<R>(lines, index);
    else if (lines.form != FORM_CHIRP)
        value = {load_part<R>(lines, 2 * index), (is_mirrored ? -1 : 1) * load_part<R>(lines, 2 * index + 1)};
    if (lines.form == FORM_HERMITIAN && (k == 0 || 2 * k == lines.length))
        value.imaginary = 0;
    if (lines.chirp)
        value = value * chirp<R>(turn, lines.length, lines.chirp);
    return value;
}

template <typename R> DEVICE void store_element(const Lines &lines, int64_t origin, uint32_t k, Complex<R> value)
{
    if (k >= (lines.form == FORM_HERMITIAN ? lines.length / 2 + 1 : lines.length))
        return;
    if (lines.chirp)
        value = value * chirp<R>(k, lines.length, lines.chirp);
    int64_t index = origin + k * lines.stride;
    store_part(lines, lines.form == FORM_REAL ? index : 2 * index, value.real);
    if (lines.form != FORM_REAL)
        store_part(lines, 2 * index + 1, value.imaginary);
}
