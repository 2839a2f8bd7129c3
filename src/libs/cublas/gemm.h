/* gemm, which is called so often that its way to rocBLAS is inline in each entry point. */
#pragma once

#include "libs/cublas/rocblas.h"

cublasStatus_t gemm_ourselves(cublasHandle_t handle, const Call *call);

static inline int64_t stored_rows(cublasOperation_t operation, int64_t rows, int64_t columns)
{
    return operation == CUBLAS_OP_N ? rows : columns;
}

static inline bool gemm_has_types(cudaDataType input, cudaDataType output, cudaDataType computed)
{
    if (type_is_narrow_float(input) && computed == CUDA_R_32F)
        return output == input || output == CUDA_R_32F;
    if (input == CUDA_R_8I)
        return output == computed && (output == CUDA_R_32I || output == CUDA_R_32F);
    return input == output && input == computed && input != CUDA_R_32I;
}

/* `alpha` has the type to compute in. */
static ALWAYS_INLINE cublasStatus_t blas_gemm(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(operand_holds(&call->a, stored_rows(call->operation, call->m, call->k)) &&
                 operand_holds(&call->b, stored_rows(call->b_operation, call->k, call->n)) &&
                 operand_holds(&call->c, call->m));
    BLAS_SUPPORT(call->a.type == call->b.type && gemm_has_types(call->a.type, call->c.type, call->alpha.type));
    if (call->a.type != CUDA_R_8I || call->c.type == CUDA_R_32I)
        FORWARD_IF_TAKEN(handle, call, ROCBLAS_GEMM);
    return gemm_ourselves(handle, call);
}

/* Programs older than CUDA 11 name a cudaDataType instead. */
static inline bool gemm_computed_type(unsigned compute, bool is_complex, cudaDataType *type)
{
    switch (compute) {
    case CUBLAS_COMPUTE_16F ... CUBLAS_COMPUTE_16F_PEDANTIC:
        *type = CUDA_R_16F;
        return true;
    case CUBLAS_COMPUTE_32F ... CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F ... CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32 ... CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
        *type = is_complex ? CUDA_C_32F : CUDA_R_32F;
        return true;
    case CUBLAS_COMPUTE_64F ... CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT:
        *type = is_complex ? CUDA_C_64F : CUDA_R_64F;
        return true;
    case CUBLAS_COMPUTE_32I ... CUBLAS_COMPUTE_32I_PEDANTIC:
        *type = CUDA_R_32I;
        return true;
    default:
        *type = compute;
        return type_bytes(*type) && *type != CUDA_R_16BF;
    }
}

/* The algorithm is only a hint. */
static ALWAYS_INLINE cublasStatus_t blas_gemm_ex(cublasHandle_t handle, Call *call, cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
{
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    BLAS_REQUIRE((algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
                 algorithm == CUBLAS_GEMM_AUTOTUNE ||
                 (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP));
    BLAS_SUPPORT(gemm_computed_type(compute, type_is_complex(call->c.type), &call->alpha.type));
    call->beta.type = call->alpha.type;
    return blas_gemm(handle, call);
}

