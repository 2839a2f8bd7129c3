/* What the kernels are told, shared between them and the host. A few kernels serve all of BLAS because a Matrix says
 * how its elements are stored. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cublas/data_type.h"

typedef enum Mirror {
    MIRROR_NONE,
    MIRROR_SYMMETRIC,
    MIRROR_HERMITIAN
} Mirror;

/* A view of a matrix, or of a vector as one column. Element (i, j) of the whole matrix is at index
 *     i row_stride + j column_stride + row_curve i (i + 1) / 2 + column_curve j (j + 1) / 2,
 * which covers full, banded and packed storage. */
typedef struct Matrix {
    const void *data;
    int64_t row_stride, column_stride, batch_stride;
    int64_t first_row, first_column; /* where the view starts in the whole matrix */
    cudaDataType type;
    bool indirect; /* `data` is an array with a pointer for each batch */
    bool conjugate;
    /* The rest matters only with `structured`. Elements with j - i from `lowest` to `highest` are stored. The others
     * are zero or mirrored, and are never written. */
    bool structured;
    bool unit_diagonal;
    int64_t lowest, highest;
    int32_t row_curve, column_curve;
    Mirror mirror;
} Matrix;

/* A factor: in device memory if there is a pointer, and otherwise the value given here. */
typedef struct Scalar {
    const void *pointer;
    double real, imaginary;
    cudaDataType type;
    bool conjugate;
    bool gate; /* the value given here, unless the one in memory is zero: then zero */
} Scalar;

typedef enum Activation {
    ACTIVATION_NONE,
    ACTIVATION_RELU,
    ACTIVATION_GELU
} Activation;

/* What cuBLASLt adds to a product. A part without data is left out. */
typedef struct Epilogue {
    const float *scales[3]; /* of A, B and the addend */
    Matrix bias;            /* one column for all */
    Matrix unactivated;     /* gets the result as it is before the activation */
    Activation activation;
} Epilogue;

/* n / value is n multiplier >> shift. */
typedef struct Divisor {
    uint32_t value, multiplier, shift;
} Divisor;

/* Blocks go through the tiles of C in bands of rows, so that those which run together share panels in the cache. */
typedef struct Tiles {
    Divisor band, across, bands;
} Tiles;

/* C = alpha A B' + beta addend, where A is rows by depth and B is columns by depth. What a zero multiplies is not read.
 */
typedef struct Product {
    /* launch_product fills in these three. */
    Tiles tiles;
    bool writes_columns; /* C, the addend and the bias are whole columns of one type */
    bool is_bare;        /* C is aligned fours of the type of A, and gets only alpha, from the host, times the sums */

    int64_t rows, columns, depth;
    Scalar alpha, beta;
    Matrix a, b, c;
    Matrix addend; /* C, if it has no data */
    Epilogue epilogue;
} Product;

enum {
    TRIANGLE_SIZE = 32, /* also the columns of B for each block */
    THIN_ROWS = 8,      /* rows of a matrix-vector product for each block */
    BLOCK_THREADS = 256,
    LONGEST_COPIED_STRIDE = 1 << 22 /* within a panel, offsets then have 32 bits */
};

/* B = A B, or B = A \ B, for a triangle of up to TRIANGLE_SIZE. Nothing happens if `gate` is zero. */
typedef struct Triangle {
    Matrix a, b;
    Scalar gate;
    int64_t size, columns;
    bool solves;
} Triangle;

typedef enum ElementOperation {
    ELEMENTS_COMBINE,  /* C = factors[0] A + factors[1] B; what a zero multiplies is not read */
    ELEMENTS_SCALE,    /* C = factors[0] A */
    ELEMENTS_MULTIPLY, /* C = A B, element by element */
    ELEMENTS_SWAP,     /* A and B */
    ELEMENTS_ROTATE,   /* A and B, by the cosine and sine in `factors` */
    ELEMENTS_ROTATE_MODIFIED,
} ElementOperation;

typedef struct Elements {
    Matrix a, b, c;
    Scalar factors[5];
    int64_t rows, columns, batches;
    ElementOperation operation;
} Elements;

/* to = scale from, between the types that compute in f32 and those of 8 bits, where the result saturates. */
typedef struct Conversion {
    Matrix from, to;
    int64_t rows, columns, batches;
    const float *scale; /* NULL for 1 */
    float *largest;     /* unless NULL, is raised to the largest magnitude in `from` */
} Conversion;

typedef enum ReductionKind {
    REDUCE_DOT,
    REDUCE_ABSOLUTE_SUM,
    REDUCE_NORM,
    REDUCE_LARGEST,
    REDUCE_SMALLEST
} ReductionKind;

enum {
    PARTIAL_BYTES = 32
};

/* A launch of several blocks writes a partial result for each. A launch of one writes the result: from `partial_count`
 * partial ones, or from the vectors if that is 0. */
typedef struct Reduction {
    Matrix x, y;
    int64_t length;
    void *partials;
    void *result;
    uint32_t partial_count;
    ReductionKind kind;
    cudaDataType result_type; /* for a position, CUDA_R_32I or else 64 bits */
} Reduction;

/* The operands of rotg (a, b, c, s) or of rotmg (d1, d2, x1, y1, param). */
typedef struct Rotation {
    void *operands[5];
    bool modified;
} Rotation;

typedef enum FactorStep {
    FACTOR_LU,
    FACTOR_QR,      /* also applies Q' to the `sides` columns of B */
    FACTOR_PERMUTE, /* the rows of B, by the pivots */
    FACTOR_PERMUTE_BACK,
} FactorStep;

/* One block for each matrix. `pivots`, `info` and `tau.data` may be NULL. */
typedef struct Factoring {
    Matrix a, b, tau;
    int32_t *pivots;
    int32_t *info; /* gets the position of the first zero on A's diagonal afterwards, from 1, or 0 */
    int32_t rows, columns, sides;
    FactorStep step;
} Factoring;
