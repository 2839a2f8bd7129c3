/* Handles, which are cuBLAS's, and the names of the statuses. */
#include "libs/cublaslt/matmul.h"

LIBRARY_EXPORT cublasStatus_t cublasLtCreate(cublasLtHandle_t *created)
{
    return handle_create((cublasHandle_t *)created, NULL);
}

LIBRARY_EXPORT cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle)
{
    return cublasDestroy_v2((cublasHandle_t)handle);
}

struct cublasContext handle_for_call(cublasLtHandle_t handle, cublasLtPointerMode_t pointer_mode, CUstream stream)
{
    return (struct cublasContext){
        .gpu = ((cublasHandle_t)handle)->gpu, .stream = stream, .pointer_mode = (cublasPointerMode_t)pointer_mode};
}

LIBRARY_EXPORT const char *cublasLtGetStatusName(cublasStatus_t status)
{
    return cublasGetStatusName(status);
}

LIBRARY_EXPORT const char *cublasLtGetStatusString(cublasStatus_t status)
{
    return cublasGetStatusString(status);
}
