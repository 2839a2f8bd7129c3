/* A cuBLAS handle, and what the routines need from the driver. */
#pragma once

#include "libs/common/gpu.h"
#include "libs/cublas/blas.h"

struct cublasContext {
    Gpu gpu;
    bool forwards; /* to rocBLAS */

    CUstream stream;
    void *workspace;
    size_t workspace_bytes;
    cublasPointerMode_t pointer_mode;
    cublasAtomicsMode_t atomics_mode;
    cublasMath_t math_mode;
    int multiprocessor_target;
    struct {
        unsigned strategy, special_values, mantissa_control;
        int most_mantissa_bits, mantissa_offset;
    } emulation;
};

cublasStatus_t blas_status(CUresult result);

/* Without a counterpart, the handle never forwards. */
cublasStatus_t handle_create(cublasHandle_t *created, const Counterpart *counterpart);

/* The exported functions that cuBLASLt also uses. */
LIBRARY_EXPORT cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
LIBRARY_EXPORT cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes);
LIBRARY_EXPORT const char *cublasGetStatusName(cublasStatus_t status);
LIBRARY_EXPORT const char *cublasGetStatusString(cublasStatus_t status);

/* Opens every routine. */
static inline cublasStatus_t handle_check(cublasHandle_t handle)
{
    return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

/* The same, and a thread without a context gets the handle's. Launches and scratch memory see to this themselves. */
cublasStatus_t handle_enter(cublasHandle_t handle);

/* Calls `use` with device memory that lasts for the work that it puts on the handle's stream. */
typedef cublasStatus_t ScratchUser(cublasHandle_t handle, void *scratch, void *data);
cublasStatus_t handle_with_scratch(cublasHandle_t handle, size_t bytes, ScratchUser *use, void *data);

/* Copies in the order of the handle's stream. */
cublasStatus_t handle_copy(cublasHandle_t handle, void *to, const void *from, size_t bytes);
cublasStatus_t handle_wait(cublasHandle_t handle);
