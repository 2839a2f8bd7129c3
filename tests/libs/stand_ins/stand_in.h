/* What the stand-ins for AMD's libraries share. Each is compiled against the library's real header, and computes the
 * plain definition of what it is asked for on the host, with the simulator's memory. */
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The test reads the counts and sets the behaviour. */
struct Controls {
    int plans, runs;
    int refuses; /* to plan */
    int fails;   /* to run */
} stand_in;

/* For what the real library would refuse, or get wrong. */
#define DEMAND(condition)                                                                      \
    do {                                                                                       \
        if (!(condition)) {                                                                    \
            fprintf(stderr, "%s:%d: the stand-in needs %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                           \
        }                                                                                      \
    } while (0)

static inline void copy(void *to, const void *from, size_t bytes, hipStream_t stream)
{
    DEMAND(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream) == hipSuccess);
    DEMAND(hipStreamSynchronize(stream) == hipSuccess);
}

static inline size_t element_bytes(hipDataType type)
{
    if (type == HIP_R_8I || type == HIP_R_8F_E4M3 || type == HIP_R_8F_E5M2)
        return 1;
    return type == HIP_R_64F ? 8 : type == HIP_R_16F || type == HIP_R_16BF ? 2 : 4;
}

/* A copy of an array in device memory. */
typedef struct Array {
    hipDataType type;
    size_t bytes;
    void *elements;
} Array;

static inline Array array_fetch(const void *address, hipDataType type, size_t count, hipStream_t stream)
{
    Array array = {type, count * element_bytes(type), malloc(count * element_bytes(type))};
    copy(array.elements, address, array.bytes, stream);
    return array;
}

static inline void array_return(Array array, void *address, hipStream_t stream)
{
    copy(address, array.elements, array.bytes, stream);
    free(array.elements);
}

/* Leaves NaN in memory that the library is free to use. */
static inline void spoil(void *address, size_t bytes, hipStream_t stream)
{
    if (bytes)
        DEMAND(hipMemsetD8Async(address, 255, bytes, stream) == hipSuccess);
}

typedef union Half {
    uint16_t bits;
    _Float16 value;
} Half;

typedef union Single {
    uint32_t bits;
    float value;
} Single;

static inline double array_get(Array array, size_t i)
{
    const uint8_t *codes = (const uint8_t *)array.elements;
    switch (array.type) {
    case HIP_R_8I:
        return (int8_t)codes[i];
    case HIP_R_8F_E4M3:
        return 256.0 * (Half){(uint16_t)(codes[i] >> 7 << 15 | codes[i] % 128 << 7)}.value;
    case HIP_R_8F_E5M2:
        return (Half){(uint16_t)(codes[i] << 8)}.value;
    case HIP_R_16F:
        return ((Half *)array.elements)[i].value;
    case HIP_R_16BF:
        return (Single){(uint32_t)((uint16_t *)array.elements)[i] << 16}.value;
    case HIP_R_32I:
        return ((int32_t *)array.elements)[i];
    case HIP_R_32F:
        return ((float *)array.elements)[i];
    default:
        DEMAND(array.type == HIP_R_64F);
        return ((double *)array.elements)[i];
    }
}

static inline void array_set(Array array, size_t i, double value)
{
    Single single = {.value = (float)value};
    switch (array.type) {
    case HIP_R_16F:
        ((Half *)array.elements)[i].value = (_Float16)single.value;
        break;
    case HIP_R_16BF:
        ((uint16_t *)array.elements)[i] = (single.bits + 0x7fff + (single.bits >> 16 & 1)) >> 16;
        break;
    case HIP_R_32I:
        ((int32_t *)array.elements)[i] = (int32_t)value;
        break;
    case HIP_R_32F:
        ((float *)array.elements)[i] = single.value;
        break;
    default:
        DEMAND(array.type == HIP_R_64F);
        ((double *)array.elements)[i] = value;
    }
}
