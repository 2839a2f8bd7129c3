/* Finds, reads and writes the elements of tensors. */
#pragma once

#include "arguments.h"
#include "libs/common/functions.h"
#include "libs/common/storage.h"

template <typename T> DEVICE T as(const Factor &factor)
{
    if constexpr (__is_same(T, double))
        return factor.wide;
    else
        return factor.narrow;
}

/* Gives the remainder, and leaves the quotient. */
DEVICE uint32_t take(uint32_t &number, const Divisor &divisor)
{
    uint32_t whole = number;
    number = ((uint32_t)((uint64_t)whole * divisor.multiplier >> 32) + whole) >> divisor.shift;
    return whole - number * divisor.value;
}

DEVICE uint32_t thread_number()
{
    return BLOCK * BLOCK_THREADS + THREAD;
}

struct Point {
    /* As an array, it would stay in local memory. */
    uint32_t __attribute__((ext_vector_type(AXES))) at = 0;
    bool is_short;

    DEVICE Point(const Walk &walk, uint32_t number) : is_short(walk.is_short)
    {
        if (walk.channels_last) {
            at[AXIS_CHANNEL] = take(number, walk.sizes[AXIS_CHANNEL]);
            at[AXIS_GROUP] = take(number, walk.sizes[AXIS_GROUP]);
        }
        UNROLLED for (int axis = AXIS_WIDTH; axis >= AXIS_DEPTH; axis--) at[axis] = take(number, walk.sizes[axis]);
        if (!walk.channels_last && !is_short) {
            at[AXIS_CHANNEL] = take(number, walk.sizes[AXIS_CHANNEL]);
            at[AXIS_GROUP] = take(number, walk.sizes[AXIS_GROUP]);
        }
        at[AXIS_BATCH] = number;
    }

    DEVICE int64_t offset(const Tensor &tensor) const
    {
        int64_t sum = 0;
        UNROLLED for (int axis = AXIS_DEPTH; axis < AXES; axis++) sum += at[axis] * tensor.strides[axis];
        if (!is_short) {
            UNROLLED for (int axis = 0; axis < AXIS_DEPTH; axis++) sum += at[axis] * tensor.strides[axis];
        }
        return sum;
    }

    template <typename T> DEVICE T read(const Tensor &tensor) const
    {
        return load<T>(tensor.data, tensor.type, offset(tensor));
    }

    template <typename T> DEVICE void write(const Tensor &tensor, T value) const
    {
        store(tensor.data, tensor.type, offset(tensor), value);
    }

    template <typename T> DEVICE T blended(const Output &output, T result) const
    {
        T beta = as<T>(output.beta), term = as<T>(output.alpha) * result;
        return beta == 0 ? term : term + beta * read<T>(output.tensor);
    }

    template <typename T> DEVICE void write(const Output &output, T result) const
    {
        write(output.tensor, blended(output, result));
    }
};
