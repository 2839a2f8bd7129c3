/* D = activation(alpha A B + beta C + bias), as its descriptors have it. */
#pragma once

#include "libs/cublaslt/descriptors.h"

typedef struct Matmul {
    Description description; /* with the types that it left open filled in */
    Layout a, b, c, d;
} Matmul;

typedef struct MatmulData {
    const void *alpha, *a, *b, *beta, *c;
    void *d;
} MatmulData;

static inline bool type_is_fp8(cudaDataType type)
{
    return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2;
}

/* Succeeds if our kernels can do it. */
cublasStatus_t matmul_describe(Matmul *matmul, cublasLtMatmulDesc_t description, cublasLtMatrixLayout_t a,
                               cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d);
bool matmul_has_types(const Matmul *matmul);

/* A cuBLAS handle is also one of cuBLASLt, and threads may share it, so a call works with a copy. */
struct cublasContext handle_for_call(cublasLtHandle_t handle, cublasLtPointerMode_t pointer_mode, CUstream stream);

/* Sets `*is_done` unless the product is left to our own kernels. */
cublasStatus_t hipblaslt_forward(cublasHandle_t handle, const Matmul *matmul, const MatmulData *data, bool *is_done);
