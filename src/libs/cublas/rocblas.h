/* Hands calls on to rocBLAS. What is inline here folds away in an entry point, which knows its types. */
#pragma once

#include <string.h>

#include "cuprite.h"
#include "libs/cublas/views.h"

/* clang-format off */
typedef enum RocblasRoutine {
    /* With alpha and beta */
    ROCBLAS_GEMM, ROCBLAS_SYMM, ROCBLAS_SYRKX, ROCBLAS_SYR2K, ROCBLAS_GEAM, ROCBLAS_GEMV, ROCBLAS_SYMV, ROCBLAS_ROT,
    /* With alpha */
    ROCBLAS_TRMM, ROCBLAS_TRSM, ROCBLAS_GER, ROCBLAS_SYR, ROCBLAS_SYR2, ROCBLAS_AXPY, ROCBLAS_SCAL, ROCBLAS_ROTM,
    /* With neither */
    ROCBLAS_DGMM, ROCBLAS_TRMV, ROCBLAS_TRSV, ROCBLAS_COPY, ROCBLAS_SWAP,
    /* With a result in device memory, in the order of ReductionKind */
    ROCBLAS_DOT, ROCBLAS_ASUM, ROCBLAS_NRM2, ROCBLAS_AMAX, ROCBLAS_AMIN,
    ROCBLAS_ROUTINES
} RocblasRoutine;
/* clang-format on */

/* What tells a routine's functions apart, other than the element type. */
typedef enum RocblasVariant {
    BANDED = STORAGE_BANDED,
    PACKED = STORAGE_PACKED,
    POINTERS = 1 << 2,
    STRIDED = 1 << 3,
    NARROW = 1 << 4, /* f16 or bf16 */
    /* Only of complex elements */
    HERMITIAN = 1 << 5,
    REAL_ALPHA = 1 << 6,
    REAL_BETA = 1 << 7,
    ROCBLAS_VARIANTS = 1 << 8
} RocblasVariant;

/* NULL where rocBLAS has no such function. */
extern const CupriteWork rocblas_work[ROCBLAS_ROUTINES][ROCBLAS_VARIANTS];

/* Succeeds if rocBLAS loads and has kernels for the GPU, and otherwise says why not. */
CUresult rocblas_find(const char *target, Diagnostic *reason);

enum {
    ROCBLAS_SAFE_SIZE = 1 << 14 /* with all its numbers below this, a product need not be asked about */
};

__attribute__((pure, cold)) bool rocblas_gemm_reaches(cublasHandle_t handle, const Call *call);

cublasStatus_t rocblas_recover(cublasHandle_t handle, const Call *call, CupriteWork work, CUresult failure);

static ALWAYS_INLINE unsigned rocblas_variant(const Call *call, RocblasRoutine routine)
{
    unsigned variant = call->a.indirect ? POINTERS : call->batches != 1 ? STRIDED : call->storage;
    if (routine == ROCBLAS_GEMM)
        return variant;
    if (!type_is_complex(call->a.type))
        return type_is_narrow_float(call->a.type) ? variant | NARROW : variant;
    return variant | (call->mirror == MIRROR_HERMITIAN ? HERMITIAN : 0) |
           (routine < ROCBLAS_DGMM && call->alpha.type != call->a.type ? REAL_ALPHA : 0) |
           (routine < ROCBLAS_TRMM && call->beta.type != call->a.type ? REAL_BETA : 0);
}

/* The work for a checked call, if it has its factors, its numbers fit 32 bits, and rocBLAS has its form. */
static ALWAYS_INLINE CupriteWork rocblas_find_work(cublasHandle_t handle, const Call *call, RocblasRoutine routine)
{
    uint64_t sizes = call->m | call->n | call->k | call->below | call->batches;
    if (!handle->forwards || sizes > INT32_MAX)
        return NULL;
    if (routine == ROCBLAS_GEMM) {
        if ((sizes | call->a.step | call->b.step | call->c.step) >= ROCBLAS_SAFE_SIZE &&
            !rocblas_gemm_reaches(handle, call))
            return NULL;
    } else if ((int32_t)call->a.step != call->a.step || (int32_t)call->b.step != call->b.step ||
               (int32_t)call->c.step != call->c.step) {
        return NULL;
    }
    if ((routine < ROCBLAS_DGMM && !call->alpha.data) || (routine < ROCBLAS_TRMM && !call->beta.data))
        return NULL;
    return rocblas_work[routine][rocblas_variant(call, routine)];
}

/* A copy of known size is a single instruction. */
static ALWAYS_INLINE void rocblas_keep(double *kept, Factor factor, size_t count)
{
    if (factor.type == CUDA_R_32F)
        memcpy(kept, factor.data, count * sizeof(float));
    else if (type_bytes(factor.type) == sizeof(double))
        memcpy(kept, factor.data, count * sizeof(double));
    else
        memcpy(kept, factor.data, type_bytes(factor.type));
}

/* Goes through cuprite_enqueue, so that a captured call runs at every launch of its graph. */
static ALWAYS_INLINE cublasStatus_t rocblas_forward(cublasHandle_t handle, Call *call, RocblasRoutine routine,
                                                    CupriteWork work)
{
    Forwarded *forwarded = &call->forwarded;
    forwarded->device = handle->gpu.device;
    if (routine >= ROCBLAS_DOT || handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
        forwarded->on_device = true;
    } else if (routine < ROCBLAS_DGMM) {
        rocblas_keep(forwarded->factors, call->alpha, routine == ROCBLAS_ROTM ? ROTM_PARAMETERS : 1);
        if (routine < ROCBLAS_TRMM)
            rocblas_keep(forwarded->factors + KEPT_BETA, call->beta, 1);
    }
    CUresult result = cuprite_enqueue(handle->stream, work, call, sizeof *call);
    return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : rocblas_recover(handle, call, work, result);
}

/* Returns from the calling routine if rocBLAS takes the call. */
#define FORWARD_IF_TAKEN(handle, call, routine)                      \
    do {                                                             \
        CupriteWork work = rocblas_find_work(handle, call, routine); \
        if (work)                                                    \
            return rocblas_forward(handle, call, routine, work);     \
    } while (0)
