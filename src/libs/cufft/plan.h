/* A plan of cuFFT, and the two ways to carry it out. */
#pragma once

#include "cufft/types.h"
#include "libs/common/export.h"
#include "libs/common/gpu.h"
#include "libs/cufft/kernels/arguments.h"

/* Returns from the calling function unless `call` succeeds. */
#define FFT_TRY(call)                    \
    do {                                 \
        cufftResult try_status = (call); \
        if (try_status != CUFFT_SUCCESS) \
            return try_status;           \
    } while (0)
#define FFT_REQUIRE(condition, status) FFT_TRY((condition) ? CUFFT_SUCCESS : (status))

enum {
    MOST_RANK = 3,
    BATCH_AXIS = MOST_RANK,
    AXES,
    WORK_ALIGNMENT = 256,
    KEPT_WORK_BYTES = 64 << 20
};

/* An array as the caller describes it, with its last index first. Without embedding it has the basic layout. */
typedef struct Side {
    cudaDataType type;
    bool is_embedded;
    int64_t embedding[MOST_RANK], stride, distance;
} Side;

/* Axis 0 is the one whose neighbours are closest, and which a real transform halves. Sizes past the rank are 1. */
typedef struct Shape {
    int rank;
    int64_t sizes[AXES];
    Side input, output;
} Shape;

typedef struct Array {
    void *data;
    cudaDataType type; /* of a real part */
    Form form;
    int64_t strides[AXES];
} Array;

/* One execution. */
typedef struct Transform {
    const Shape *shape;
    Array input, output;
    int sign;
    CUstream stream;
} Transform;

typedef struct Plan {
    bool is_made;
    bool forwards; /* to rocFFT */
    Gpu gpu;
    Shape shape;
    CUstream stream;
    void *work;
    size_t work_bytes;
    struct Forwarding *forwardings[2][2]; /* by [whether it is inverse][whether it is in place] */
} Plan;

static inline size_t part_bytes(cudaDataType type)
{
    return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
}

/* How many elements the array has along an axis. */
static inline int64_t array_size(const Shape *shape, Form form, int axis)
{
    return axis == 0 && form == FORM_HERMITIAN ? shape->sizes[0] / 2 + 1 : shape->sizes[axis];
}

/* shape.c */
cufftResult shape_check(const Shape *shape);
/* Gives the types of an input and an output. */
cufftResult shape_set_types(Shape *shape, cufftType type);
Transform shape_transform(const Shape *shape, void *input, void *output, int sign);
/* The work area that a transform needs when it is not in place. */
size_t shape_work_bytes(const Shape *shape);

/* plan.c. A plan stays where it is until it is destroyed. */
cufftResult plan_find(cufftHandle handle, Plan **plan);
cufftResult plan_make(cufftHandle handle, const Shape *shape, size_t *work_bytes);
LIBRARY_EXPORT cufftResult cufftCreate(cufftHandle *handle);
LIBRARY_EXPORT cufftResult cufftDestroy(cufftHandle handle);

/* passes.c: our own kernels. */
size_t passes_work_bytes(const Transform *transform);
CUresult passes_run(const Transform *transform, void *work);

/* rocfft.c */
CUresult rocfft_find(const char *target, Diagnostic *reason);
/* Leaves `*found` NULL for a transform that is left to our own kernels. */
CUresult rocfft_prepare(Plan *plan, const Transform *transform, struct Forwarding **found, size_t *work_bytes);
CUresult rocfft_run(const struct Forwarding *forwarding, const Transform *transform, void *work);
void rocfft_forget(Plan *plan);
