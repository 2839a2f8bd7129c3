/* Counts the instructions of cuBLAS calls that are forwarded to rocBLAS. */
#include <stdio.h>

#include "cublas/types.h"
#include "session.h"
#include "steps.h"

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream stream);
cublasStatus_t cublasSgemm_v2(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const float *,
                              const float *, int, const float *, int, const float *, float *, int);
cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void *,
                            const void *, cudaDataType, int, const void *, cudaDataType, int, const void *, void *,
                            cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                          const void *, const void *, cudaDataType, int, long long, const void *,
                                          cudaDataType, int, long long, const void *, void *, cudaDataType, int,
                                          long long, int, cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasSgemv_v2(cublasHandle_t, cublasOperation_t, int, int, const float *, const float *, int,
                              const float *, int, const float *, float *, int);
cublasStatus_t cublasSaxpy_v2(cublasHandle_t, int, const float *, const float *, int, float *, int);

static cublasHandle_t handle;
static size_t number; /* of the call that is being counted */

static const char *const names[] = {"Sgemm", "GemmEx", "GemmStridedBatchedEx", "Sgemv", "Saxpy"};

static cublasStatus_t forward(void)
{
#define SHAPE handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 1, &one
#define HALVES &one, CUDA_R_16F, 1
#define CHOICES CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT_TENSOR_OP
    float one = 1;
    switch (number) {
    case 0:
        return cublasSgemm_v2(SHAPE, &one, 1, &one, 1, &one, &one, 1);
    case 1:
        return cublasGemmEx(SHAPE, HALVES, HALVES, &one, HALVES, CHOICES);
    case 2:
        return cublasGemmStridedBatchedEx(SHAPE, HALVES, 1, HALVES, 1, &one, HALVES, 1, 2, CHOICES);
    case 3:
        return cublasSgemv_v2(handle, CUBLAS_OP_N, 1, 1, &one, &one, 1, &one, 1, &one, &one, 1);
    default:
        return cublasSaxpy_v2(handle, 1, &one, &one, 1, &one, 1);
    }
}

static void call(void)
{
    MUST(forward() == CUBLAS_STATUS_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN);
}

int main(void)
{
    CUstream stream = session_start();
    if (cublasCreate_v2(&handle) || cublasSetStream_v2(handle, stream))
        return 1;
    printf("| call | instructions | in cuBLAS | in the driver |\n|---|--:|--:|--:|\n");
    for (number = 0; number < sizeof names / sizeof *names; number++) {
        call();
        Steps steps = steps_count(call, "libcublas");
        printf("| %s | %u | %u | %u |\n", names[number], steps.total, steps.in_named, steps.total - steps.in_named);
    }
    return 0;
}
