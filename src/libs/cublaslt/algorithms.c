/* The search for an algorithm. There is one, which does every product that we support and needs no workspace. */
#include <string.h>

#include "libs/cublaslt/matmul.h"

static void give_algorithm(cublasLtMatmulAlgo_t *algorithm)
{
    *algorithm = (cublasLtMatmulAlgo_t){0};
    memcpy(algorithm, &(Algorithm){.splits = 1}, sizeof(Algorithm));
}

static bool has_types(cublasComputeType_t compute, cudaDataType factors, cudaDataType a, cudaDataType b, cudaDataType c,
                      cudaDataType d)
{
    return matmul_has_types(
        &(Matmul){{.compute = compute, .factor_type = factors}, {.type = a}, {.type = b}, {.type = c}, {.type = d}});
}

/* Leaves the result's algorithm as it is. */
LIBRARY_EXPORT cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                                                      cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                                      cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                                      const cublasLtMatmulAlgo_t *algorithm,
                                                      cublasLtMatmulHeuristicResult_t *result)
{
    BLAS_TRY(handle_check((cublasHandle_t)handle));
    BLAS_REQUIRE(algorithm && result);
    BLAS_TRY(matmul_describe(&(Matmul){0}, description, a, b, c, d));
    *result = (cublasLtMatmulHeuristicResult_t){.algo = result->algo, .wavesCount = 1};
    return CUBLAS_STATUS_SUCCESS;
}

LIBRARY_EXPORT cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                                                             cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                                             cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                                             cublasLtMatmulPreference_t preference, int wanted,
                                                             cublasLtMatmulHeuristicResult_t results[], int *count)
{
    BLAS_REQUIRE(preference && wanted > 0 && results && count);
    *count = 0;
    for (int i = 0; i < wanted; i++)
        results[i] = (cublasLtMatmulHeuristicResult_t){.state = CUBLAS_STATUS_NOT_INITIALIZED};
    give_algorithm(&results->algo);
    BLAS_TRY(cublasLtMatmulAlgoCheck(handle, description, a, b, c, d, &results->algo, results));
    *count = 1;
    return CUBLAS_STATUS_SUCCESS;
}

LIBRARY_EXPORT cublasStatus_t cublasLtMatmulAlgoGetIds(cublasLtHandle_t handle, cublasComputeType_t compute,
                                                       cudaDataType factors, cudaDataType a, cudaDataType b,
                                                       cudaDataType c, cudaDataType d, int wanted, int ids[],
                                                       int *count)
{
    BLAS_TRY(handle_check((cublasHandle_t)handle));
    BLAS_REQUIRE(wanted > 0 && ids && count);
    *count = has_types(compute, factors, a, b, c, d);
    ids[0] = 0;
    return CUBLAS_STATUS_SUCCESS;
}

LIBRARY_EXPORT cublasStatus_t cublasLtMatmulAlgoInit(cublasLtHandle_t handle, cublasComputeType_t compute,
                                                     cudaDataType factors, cudaDataType a, cudaDataType b,
                                                     cudaDataType c, cudaDataType d, int id,
                                                     cublasLtMatmulAlgo_t *algorithm)
{
    BLAS_TRY(handle_check((cublasHandle_t)handle));
    BLAS_REQUIRE(algorithm);
    BLAS_SUPPORT(id == 0 && has_types(compute, factors, a, b, c, d));
    give_algorithm(algorithm);
    return CUBLAS_STATUS_SUCCESS;
}
