/* From the caller's operands to the kernels' Matrix and Scalar, with BLAS's checks. */
#pragma once

#include "libs/cublas/handle.h"

#define SCALAR_OF(value) ((Scalar){.real = (value)})

static inline bool type_is_complex(cudaDataType type)
{
    return type == CUDA_C_32F || type == CUDA_C_64F;
}

static inline bool type_is_narrow_float(cudaDataType type)
{
    return type == CUDA_R_16F || type == CUDA_R_16BF;
}

/* 0 for a type that we do not know. */
static inline size_t type_bytes(cudaDataType type)
{
    static const uint8_t sizes[] = {[CUDA_R_8I] = 1,  [CUDA_R_16F] = 2, [CUDA_R_16BF] = 2, [CUDA_R_32I] = 4,
                                    [CUDA_R_32F] = 4, [CUDA_R_64F] = 8, [CUDA_C_32F] = 8,  [CUDA_C_64F] = 16};
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

/* The place, among s, d, c, z and integers, of the type that this one is computed in. */
static inline unsigned type_place(cudaDataType type)
{
    static const uint8_t places[CUDA_R_16BF + 1] = {
        [CUDA_R_64F] = 1, [CUDA_C_32F] = 2, [CUDA_C_64F] = 3, [CUDA_R_32I] = 4};
    return places[type];
}

static inline cudaDataType type_real_part(cudaDataType type)
{
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

/* Whether level 1 computes in this type, or in its real part, for vectors of that one. */
static inline bool type_computes_in(cudaDataType vectors, cudaDataType computed)
{
    return type_is_narrow_float(vectors) ? computed == CUDA_R_32F
                                         : computed == vectors || computed == type_real_part(vectors);
}

/* Whether the leading dimension has room for this many rows. */
static inline bool operand_holds(const Operand *operand, int64_t rows)
{
    return operand->step >= rows && operand->step > 0;
}

/* Opens a routine: handle_check, and the checks that hold whatever the routine is. */
static ALWAYS_INLINE cublasStatus_t call_enter(cublasHandle_t handle, const Call *call)
{
    BLAS_TRY(handle_check(handle));
    BLAS_REQUIRE((call->m | call->n | call->k | call->below | call->batches) >= 0);
    BLAS_REQUIRE(call->operation <= CUBLAS_OP_C);
    BLAS_REQUIRE(call->b_operation <= CUBLAS_OP_C);
    BLAS_REQUIRE((call->side | call->fill | call->diagonal) <= 1);
    return CUBLAS_STATUS_SUCCESS;
}

/* Whether A, which is square, has room for `size` in the call's kind of storage. */
bool call_holds_square(const Call *call, int64_t size);

Matrix view_matrix(const Operand *operand, cublasOperation_t operation);
/* A column. With a negative increment it starts at the far end. */
Matrix view_vector(const Operand *operand, int64_t length);
/* The triangle that the call's fill, diagonal, storage and mirror describe. */
Matrix view_triangle(const Call *call, const Operand *operand, int64_t size);
/* A as a general band. */
Matrix view_band(const Call *call);
Matrix view_apply(Matrix matrix, cublasOperation_t operation);
Matrix view_conjugate(Matrix matrix, bool conjugates);
Matrix view_from(Matrix matrix, int64_t row, int64_t column);

cublasStatus_t view_scalar(cublasHandle_t handle, Factor factor, Scalar *scalar);
/* Whether the scalar is known on the host to have this value. */
bool scalar_is(const Scalar *scalar, double value);
