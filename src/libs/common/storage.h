/* Reads and writes elements whose type is known only at run time, in the type T that a kernel computes in. */
#pragma once

#include "cublas/data_type.h"
#include "numbers.h"

template <typename T> DEVICE T load(const void *data, cudaDataType type, int64_t index)
{
    if constexpr (__is_same(T, float)) {
        if (type == CUDA_R_16F)
            return global<Half>(data)[index];
        if (type == CUDA_R_16BF)
            return global<Brain>(data)[index];
    }
    if constexpr (__is_same(T, float) || __is_same(T, uint32_t)) {
        if (type == CUDA_R_8I)
            return global<int8_t>(data)[index];
    }
    return global<T>(data)[index];
}

template <typename T> DEVICE void store(const void *data, cudaDataType type, int64_t index, T value)
{
    if constexpr (__is_same(T, float)) {
        if (type == CUDA_R_16F || type == CUDA_R_16BF) {
            global<uint16_t>(data)[index] = type == CUDA_R_16F ? __builtin_bit_cast(uint16_t, (Half)value)
                                                               : __builtin_bit_cast(uint16_t, (Brain)value);
            return;
        }
    }
    global<T>(data)[index] = value;
}
