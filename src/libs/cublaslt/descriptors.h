/* What is behind cuBLASLt's opaque types. A caller may provide the storage, so each fits the smallest of any release.
 */
#pragma once

#include "cublas/lt.h"
#include "libs/cublas/views.h"

#define TYPE_NOT_SET ((cudaDataType) - 1)

typedef struct Layout {
    cudaDataType type;
    cublasLtOrder_t order;
    int64_t rows, columns, leading;
    int32_t batches;
    cublasLtBatchMode_t batch_mode;
    int64_t batch_stride, plane_offset;
} Layout;

/* The places of the scales. */
enum {
    SCALE_A,
    SCALE_B,
    SCALE_C,
    SCALE_D,
    SCALE_AUXILIARY,
    SCALE_OUT,
    SCALES
};

typedef struct Description {
    cublasComputeType_t compute;
    cudaDataType factor_type, bias_type, auxiliary_type;
    cublasLtPointerMode_t pointer_mode;
    cublasOperation_t operations[3];
    cublasFillMode_t fill;
    uint32_t epilogue; /* the bits of a cublasLtEpilogue_t */
    int32_t multiprocessor_target;
    int8_t sums_fast;
    const void *bias;
    void *auxiliary;
    int64_t bias_stride, auxiliary_leading, auxiliary_stride, alpha_stride;
    const float *scales[SCALES];
    int32_t scale_modes[SCALES];
    float *largest, *auxiliary_largest;
} Description;

typedef struct Transformation {
    cudaDataType factor_type;
    cublasLtPointerMode_t pointer_mode;
    cublasOperation_t operations[2];
} Transformation;

/* There is one algorithm, which has no settings. These are only kept. */
typedef struct Algorithm {
    uint32_t id, tile, splits, reduction, swizzling, option, stages;
    uint16_t inner_shape, cluster_shape;
} Algorithm;

/* Whether its sizes make sense, and whether we have its order. */
cublasStatus_t layout_check(const Layout *layout);
Matrix layout_view(const Layout *layout, const void *data, cublasOperation_t operation);
/* Whether it has this shape after the operation. */
bool layout_has_shape(const Layout *layout, cublasOperation_t operation, int64_t rows, int64_t columns);
