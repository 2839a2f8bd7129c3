/* Loads rocBLAS, and makes each row of rocblas_functions.def into work for cuprite_enqueue. */
#include "libs/cublas/rocblas.h"

#include "libs/common/lanes.h"
#include "libs/common/rocm.h"
#include "libs/cublas/rocblas_abi.h"
#include "libs/cublas/rocblas_terms.h"

/* Every element type is passed alike. */
typedef void T;
typedef void R;

/* A row's functions are found by type_place. */
static struct {
#define ROCBLAS_FUNCTION(name, ...) rocblas_status (*name)(__VA_ARGS__);
#define ROCBLAS_ROW(routine, variant, PREFIXES, stem, ...) void (*PREFIXES##_##stem[4])(void);
#include "libs/cublas/rocblas_functions.def"
} rocblas;

/* rocBLAS aborts the process when it has no kernels for a GPU, so we look for their files before we ever call it. */
CUresult rocblas_find(const char *target, Diagnostic *reason)
{
    static const OsImport imports[] = {
#define IMPORT(place, name, T, R, row) {"rocblas_" #name, &rocblas.row[place]},
#define ROCBLAS_FUNCTION(name, ...) {"rocblas_" #name, &rocblas.name},
#define ROCBLAS_ROW(routine, variant, PREFIXES, stem, ...) PREFIXES(IMPORT, stem, PREFIXES##_##stem)
#include "libs/cublas/rocblas_functions.def"
    };
    return rocm_find_rocblas(imports, COUNT_OF(imports), target, reason);
}

static bool reaches(const char *target, const Operand *operand, cublasOperation_t operation, int64_t rows,
                    int64_t columns)
{
    bool is_plain = operation == CUBLAS_OP_N;
    return rocm_gemm_reaches(target, operand->step, is_plain ? rows : columns, is_plain ? columns : rows,
                             type_bytes(operand->type));
}

bool rocblas_gemm_reaches(cublasHandle_t handle, const Call *call)
{
    const char *target = handle->gpu.target;
    return reaches(target, &call->a, call->operation, call->m, call->k) &&
           reaches(target, &call->b, call->b_operation, call->k, call->n) &&
           reaches(target, &call->c, CUBLAS_OP_N, call->m, call->n);
}

static __attribute__((cold)) CUresult explain(rocblas_status status)
{
    switch (status) {
    case rocblas_status_perf_degraded:
        return CUDA_SUCCESS;
    case rocblas_status_invalid_pointer:
        return CUDA_ERROR_INVALID_VALUE;
    default:
        return log_failure(status == rocblas_status_memory_error      ? CUDA_ERROR_OUT_OF_MEMORY
                           : status == rocblas_status_not_implemented ? CUDA_ERROR_NOT_SUPPORTED
                                                                      : CUDA_ERROR_UNKNOWN,
                           "rocBLAS failed with status %d; set CUPRITE_BLAS=own to do without it", status);
    }
}

static CUresult check(rocblas_status status)
{
    return status == rocblas_status_success ? CUDA_SUCCESS : explain(status);
}

/* Results repeat exactly, as cuBLAS's do by default. */
static CUresult create_handle(Lane *lane)
{
    rocblas_handle handle;
    TRY(check(rocblas.create_handle(&handle)));
    CUresult result = check(rocblas.set_atomics_mode(handle, rocblas_atomics_not_allowed));
    if (result == CUDA_SUCCESS)
        result = check(rocblas.set_stream(handle, lane->stream));
    if (result != CUDA_SUCCESS)
        rocblas.destroy_handle(handle);
    lane->handle = handle;
    return result;
}

static Lanes lanes = {create_handle, NULL};

static __attribute__((cold)) rocblas_status change_pointer_mode(Lane *lane)
{
    rocblas_pointer_mode mode = lane->mode ? rocblas_pointer_mode_host : rocblas_pointer_mode_device;
    rocblas_status status = rocblas.set_pointer_mode(lane->handle, mode);
    if (status == rocblas_status_success)
        lane->mode = mode;
    return status;
}

typedef rocblas_status Caller(rocblas_handle handle, const Call *call, const void *alpha, const void *beta);

static ALWAYS_INLINE CUresult run(void *stream, const Call *call, Caller *caller)
{
    const Forwarded *forwarded = &call->forwarded;
    Lane *lane;
    TRY(lanes_take(&lanes, stream, forwarded->device, &lane));
    rocblas_status status = lane->mode == forwarded->on_device ? rocblas_status_success : change_pointer_mode(lane);
    if (status == rocblas_status_success)
        status = caller(lane->handle, call, forwarded->on_device ? call->alpha.data : forwarded->factors,
                        forwarded->on_device ? call->beta.data : forwarded->factors + KEPT_BETA);
    lane_release(lane);
    return check(status);
}

static rocblas_datatype datatype(cudaDataType type)
{
    static const uint8_t types[] = {
        [CUDA_R_16F] = rocblas_datatype_f16_r, [CUDA_R_16BF] = rocblas_datatype_bf16_r,
        [CUDA_R_32F] = rocblas_datatype_f32_r, [CUDA_R_64F] = rocblas_datatype_f64_r,
        [CUDA_C_32F] = rocblas_datatype_f32_c, [CUDA_C_64F] = rocblas_datatype_f64_c,
        [CUDA_R_8I] = rocblas_datatype_i8_r,   [CUDA_R_32I] = rocblas_datatype_i32_r,
    };
    return types[type];
}

#define ROCBLAS_FUNCTION(...)
#define ROCBLAS_ROW(routine, variant, PREFIXES, stem, ...)                                        \
    static rocblas_status call_##PREFIXES##_##stem(rocblas_handle handle, const Call *call,       \
                                                   __attribute__((unused)) const void *alpha,     \
                                                   __attribute__((unused)) const void *beta)      \
    {                                                                                             \
        unsigned place = ROCBLAS_##routine == ROCBLAS_GEMM ? 0 : type_place(call->a.type);        \
        return ((SIGNATURE(__VA_ARGS__) *)rocblas.PREFIXES##_##stem[place])(handle, __VA_ARGS__); \
    }                                                                                             \
    static CUresult run_##PREFIXES##_##stem(void *stream, const void *call)                       \
    {                                                                                             \
        return run(stream, call, call_##PREFIXES##_##stem);                                       \
    }
#include "libs/cublas/rocblas_functions.def"

const CupriteWork rocblas_work[ROCBLAS_ROUTINES][ROCBLAS_VARIANTS] = {
#define ROCBLAS_FUNCTION(...)
#define ROCBLAS_ROW(routine, variant, PREFIXES, stem, ...) [ROCBLAS_##routine][variant] = run_##PREFIXES##_##stem,
#include "libs/cublas/rocblas_functions.def"
};

/* Looking for a context only after the driver has missed one saves every other call the question. */
cublasStatus_t rocblas_recover(cublasHandle_t handle, const Call *call, CupriteWork work, CUresult failure)
{
    if (failure != CUDA_ERROR_INVALID_CONTEXT)
        return failure == CUDA_ERROR_INVALID_VALUE ? CUBLAS_STATUS_INVALID_VALUE : blas_status(failure);
    BLAS_TRY(handle_enter(handle));
    return blas_status(cuprite_enqueue(handle->stream, work, call, sizeof *call));
}
