/* What the kernel is told, shared between it and the host. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cublas/data_type.h"

enum {
    FFT_THREADS = 256,
    OUTER_AXES = 3,
    BLOCK_BYTES = 16 << 10, /* of the complex numbers that a block works on */
    LARGEST_GROUP = 128
};

typedef enum Form {
    FORM_COMPLEX,
    FORM_REAL,
    FORM_HERMITIAN, /* only the first length / 2 + 1 are there */
    FORM_CHIRP      /* none are: Bluestein's filter, which is computed */
} Form;

/* Lines of `length` elements, which go on with zeros when read and end there when written. Strides count elements. */
typedef struct Lines {
    void *data;
    int64_t stride, outer_strides[OUTER_AXES];
    uint32_t length;
    cudaDataType type; /* of a real part */
    Form form;
    int32_t chirp; /* 1 or -1: element k is multiplied by exp(chirp i pi k k / length) on its way */
} Lines;

/* One pass of Stockham's algorithm over every line. It joins transforms of size `done` into ones of `done` times
 * `radix`, by small transforms of size `radix`, of which a block does 2^group_bits in shared memory. */
typedef struct Pass {
    Lines from, to;
    const void *filter; /* unless NULL, a factor for each element that is read */
    double scale;
    uint64_t transforms;
    uint32_t outer_sizes[OUTER_AXES];
    uint32_t size, done, radix, group_bits;
    int32_t sign;
    /* Whether neighbours in memory belong to one small transform, rather than to the next. */
    bool reads_along, writes_along;
} Pass;
