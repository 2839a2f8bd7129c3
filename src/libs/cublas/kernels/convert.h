/* Conversions to and from the types of 8 bits. */
#pragma once

#include "access.h"

/* E5M2 is the upper half of an f16. E4M3 has no infinity, and fits there with its exponent 8 too small. */
DEVICE float decode_fp8(uint8_t code, cudaDataType type)
{
    if (type == CUDA_R_8F_E5M2)
        return __builtin_bit_cast(Half, (uint16_t)(code << 8));
    float value = __builtin_bit_cast(Half, (uint16_t)((code & 0x80) << 8 | (code & 0x7F) << 7));
    return (code & 0x7F) == 0x7F ? __builtin_nanf("") : 256 * value;
}

/* To the nearest even, and no further than the largest number. */
template <int FRACTION_BITS, int BIAS, int LARGEST> DEVICE uint8_t encode_fp8(float value)
{
    constexpr int DROPPED = 23 - FRACTION_BITS;
    if (__builtin_isnan(value))
        return 0x7F;
    float size = least<float>(magnitude(value), LARGEST);
    uint32_t bits = __builtin_bit_cast(uint32_t, size);
    uint32_t code =
        ((bits + (1 << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1)) >> DROPPED) - ((127 - BIAS) << FRACTION_BITS);
    if (size < 1.0F / (1 << (BIAS - 1)))
        code = __builtin_rintf(size * (1 << (BIAS - 1 + FRACTION_BITS)));
    return code | (__builtin_bit_cast(uint32_t, value) >> 24 & 0x80);
}

DEVICE void store_converted(const View<float> &to, int64_t index, float value)
{
    uint8_t *bytes = global<uint8_t>(to.data);
    if (to.matrix.type == CUDA_R_8F_E4M3)
        bytes[index] = encode_fp8<3, 7, 448>(value);
    else if (to.matrix.type == CUDA_R_8F_E5M2)
        bytes[index] = encode_fp8<2, 15, 57344>(value);
    else if (to.matrix.type == CUDA_R_8I)
        bytes[index] = __builtin_isnan(value) ? 0 : (int)__builtin_rintf(least(most(value, -128.0F), 127.0F));
    else
        store(to.data, to.matrix.type, index, value);
}

DEVICE void convert(const Conversion &job)
{
    Place place(job.rows, job.columns);
    float value = 0;
    if (place.batch < (uint64_t)job.batches) {
        View<float> from(job.from, place.batch), to(job.to, place.batch);
        bool is_fp8 = job.from.type == CUDA_R_8F_E4M3 || job.from.type == CUDA_R_8F_E5M2;
        value = is_fp8 ? decode_fp8(global<uint8_t>(from.data)[from.index(place.row, place.column)], job.from.type)
                       : from.plain(place.row, place.column);
        store_converted(to, to.index(place.row, place.column), job.scale ? *global<float>(job.scale) * value : value);
    }
    if (!job.largest)
        return;
    /* The bits of magnitudes are in the same order as they are. */
    int largest = __builtin_bit_cast(int, magnitude(value));
    UNROLLED for (int distance = 16; distance; distance /= 2) largest =
        most(largest, __nvvm_shfl_sync_bfly_i32(~0U, largest, distance, 31));
    if (THREAD % 32 == 0)
        __nvvm_atom_max_gen_i(global<int>(job.largest), largest);
}
