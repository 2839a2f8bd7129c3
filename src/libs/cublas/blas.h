/* cuBLAS's routines, in one form for every element type, index width and kind of storage and batch. The entry points
 * (entries/) only fill in a Call. */
#pragma once

#include "base/common.h"
#include "cublas/types.h"
#include "libs/common/export.h"
#include "libs/cublas/kernels/arguments.h"

/* Returns from the calling function unless `call` succeeds. */
#define BLAS_TRY(call)                                                    \
    do {                                                                  \
        cublasStatus_t try_status = (call);                               \
        if (__builtin_expect(try_status != CUBLAS_STATUS_SUCCESS, false)) \
            return try_status;                                            \
    } while (0)
#define BLAS_REQUIRE(condition) BLAS_TRY((condition) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE)
#define BLAS_SUPPORT(condition) BLAS_TRY((condition) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED)

/* A matrix, a vector or a scalar, as the caller gave it. */
typedef struct Operand {
    const void *data;
    int64_t step;   /* the leading dimension, or a vector's increment */
    int64_t stride; /* between batches */
    cudaDataType type;
    bool indirect; /* `data` is an array with a pointer for each batch */
} Operand;

/* A scalar, which is where the pointer mode says. */
typedef struct Factor {
    const void *data;
    cudaDataType type;
} Factor;

typedef enum Storage {
    STORAGE_FULL,
    STORAGE_BANDED,
    STORAGE_PACKED
} Storage;

enum {
    ROTM_PARAMETERS = 5,
    KEPT_BETA = 2
};

/* What rocblas.h adds to a call, since a graph keeps it beyond the life of the handle and of the caller's scalars. */
typedef struct Forwarded {
    _Alignas(16) double factors[ROTM_PARAMETERS]; /* alpha, and beta at KEPT_BETA */
    CUdevice device;
    int on_device;
} Forwarded;

/* Names are BLAS's. At level 1, x is `a` and y is `b`. At level 2 the matrix is `a`, x is `b` and y is `c`. */
typedef struct Call {
    Operand a, b, c;
    Factor alpha, beta;
    int64_t m, n, k;
    int64_t below; /* kl of a general band, whose ku is `k` */
    int64_t batches;
    cublasOperation_t operation, b_operation;
    cublasSideMode_t side;
    cublasFillMode_t fill;
    cublasDiagType_t diagonal;
    Storage storage; /* of A */
    Mirror mirror;   /* of the symmetric operand; MIRROR_HERMITIAN also conjugates in dotc and gerc */
    Forwarded forwarded;
} Call;

typedef cublasStatus_t Routine(cublasHandle_t handle, Call *call);

/* level1.c. A result goes to `c`, and rot has its cosine and sine in `alpha` and `beta`. */
Routine blas_axpy, blas_copy, blas_scal, blas_swap, blas_rot, blas_rotm;
cublasStatus_t blas_reduce(cublasHandle_t handle, Call *call, ReductionKind kind);
cublasStatus_t blas_make_rotation(cublasHandle_t handle, cudaDataType type, Rotation rotation);

/* level2.c */
Routine blas_gemv, blas_symv, blas_trmv, blas_trsv, blas_ger, blas_syr, blas_syr2, blas_pack, blas_unpack;

/* level3.c, and gemm.h */
Routine blas_symm, blas_syrkx, blas_syr2k, blas_trmm, blas_trsm, blas_geam, blas_dgmm;

/* solvers.c. `info` is in host memory, and everything else on the device. */
cublasStatus_t blas_getrf(cublasHandle_t handle, Call *call, int *pivots, int *infos);
cublasStatus_t blas_getrs(cublasHandle_t handle, Call *call, const int *pivots, int *info);
cublasStatus_t blas_getri(cublasHandle_t handle, Call *call, const int *pivots, int *infos);
cublasStatus_t blas_matinv(cublasHandle_t handle, Call *call, int *infos);
cublasStatus_t blas_geqrf(cublasHandle_t handle, Call *call, int *info);
cublasStatus_t blas_gels(cublasHandle_t handle, Call *call, int *info, int *infos);

/* transfer.c. Copies m by n elements of k bytes from `a` to `b`, wherever they are. */
cublasStatus_t blas_transfer(const Call *call, CUstream stream, bool waits);
