/* gemm, which is called so often that its way to rocBLAS is inline in each entry point. */
#pragma once

#include "libs/cublas/rocblas.h"

cublasStatus_t gemm_ourselves(cublasHandle_t handle, const Call *call);

static inline int64_t stored_rows(cublasOperation_t operation, int64_t rows, int64_t columns)
{
    return operation == CUBLAS_OP_N ? rows : columns;
}

/* Whether there is such a product, and the type of its alpha and beta. `compute` is a cublasComputeType_t, or that type
 * itself, as programs older than CUDA 11 give it. */
static inline bool gemm_find_types(unsigned compute, cudaDataType input, cudaDataType output, cudaDataType *factors)
{
    /* clang-format off */
#define GIVES(input, output, factors) [CUDA_##input][CUDA_##output] = (CUDA_##factors + 1)
#define SINGLES GIVES(R_32F, R_32F, R_32F), GIVES(R_16F, R_16F, R_32F), GIVES(R_16F, R_32F, R_32F), \
                GIVES(R_16BF, R_16BF, R_32F), GIVES(R_16BF, R_32F, R_32F), GIVES(R_8I, R_32F, R_32F)
#define ONLY(type) GIVES(type, type, type)
    static const uint8_t types[][16][16] = {
        [CUDA_R_16F] = {ONLY(R_16F)},
        [CUDA_R_32F] = {SINGLES},
        [CUDA_R_64F] = {ONLY(R_64F)},
        [CUDA_C_32F] = {ONLY(C_32F)},
        [CUDA_C_64F] = {ONLY(C_64F)},
        [CUDA_R_32I] = {GIVES(R_8I, R_32I, R_32I)},
        [CUBLAS_COMPUTE_16F ... CUBLAS_COMPUTE_16F_PEDANTIC] = {ONLY(R_16F)},
        [CUBLAS_COMPUTE_32F ... CUBLAS_COMPUTE_32F_PEDANTIC] = {SINGLES, ONLY(C_32F)},
        [CUBLAS_COMPUTE_32F_FAST_16F ... CUBLAS_COMPUTE_32F_FAST_16BF] = {SINGLES, ONLY(C_32F)},
        [CUBLAS_COMPUTE_32F_FAST_TF32 ... CUBLAS_COMPUTE_32F_EMULATED_16BFX9] = {SINGLES, ONLY(C_32F)},
        [CUBLAS_COMPUTE_64F ... CUBLAS_COMPUTE_64F_PEDANTIC] = {ONLY(R_64F), ONLY(C_64F)},
        [CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT] = {ONLY(R_64F), ONLY(C_64F)},
        [CUBLAS_COMPUTE_32I ... CUBLAS_COMPUTE_32I_PEDANTIC] = {GIVES(R_8I, R_32I, R_32I)},
    };
    /* clang-format on */
    if (compute >= COUNT_OF(types) || (input | output) >= COUNT_OF(types[0]) || !types[compute][input][output])
        return false;
    *factors = types[compute][input][output] - 1;
    return true;
}

static ALWAYS_INLINE cublasStatus_t gemm_computed(cublasHandle_t handle, Call *call, unsigned compute)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(operand_holds(&call->a, stored_rows(call->operation, call->m, call->k)));
    BLAS_REQUIRE(operand_holds(&call->b, stored_rows(call->b_operation, call->k, call->n)));
    BLAS_REQUIRE(operand_holds(&call->c, call->m));
    BLAS_SUPPORT(call->a.type == call->b.type &&
                 gemm_find_types(compute, call->a.type, call->c.type, &call->alpha.type));
    call->beta.type = call->alpha.type;
    if (call->a.type != CUDA_R_8I || call->c.type == CUDA_R_32I)
        FORWARD_IF_TAKEN(handle, call, ROCBLAS_GEMM);
    return gemm_ourselves(handle, call);
}

static ALWAYS_INLINE cublasStatus_t blas_gemm(cublasHandle_t handle, Call *call)
{
    return gemm_computed(handle, call, call->alpha.type);
}

/* The algorithm is only a hint. */
static ALWAYS_INLINE cublasStatus_t blas_gemm_ex(cublasHandle_t handle, Call *call, cublasComputeType_t compute,
                                                 cublasGemmAlgo_t algorithm)
{
    BLAS_TRY(handle_check(handle));
    BLAS_REQUIRE((algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP) ||
                 (algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
                 algorithm == CUBLAS_GEMM_AUTOTUNE);
    return gemm_computed(handle, call, compute);
}
