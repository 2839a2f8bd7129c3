/* Calls rocBLAS through cuprite_enqueue, so that a captured call runs at every launch of its graph. */
#include "libs/cublas/rocblas.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/locked.h"
#include "base/log.h"
#include "cuprite.h"
#include "libs/cublas/rocblas_library.h"
#include "libs/cublas/views.h"

/* A rocBLAS handle has one workspace, which two streams must not share, and a graph may outlive the cuBLAS handle that
 * it was captured from. So there is one rocBLAS handle for each of HIP's streams, and it stays. */
typedef struct Lane {
    struct Lane *next;
    void *stream;
    CUdevice device;
    pthread_mutex_t mutex;
    rocblas_handle handle;
    rocblas_pointer_mode pointer_mode;
} Lane;

static _Atomic(Lane *) lanes;

static CUresult check(rocblas_status status)
{
    if (status == rocblas_status_success || status == rocblas_status_perf_degraded)
        return CUDA_SUCCESS;
    return log_failure(status == rocblas_status_memory_error      ? CUDA_ERROR_OUT_OF_MEMORY
                       : status == rocblas_status_not_implemented ? CUDA_ERROR_NOT_SUPPORTED
                                                                  : CUDA_ERROR_UNKNOWN,
                       "rocBLAS failed with status %d; set CUPRITE_BLAS=own to do without it", status);
}

/* Results repeat exactly, as cuBLAS's do by default. */
static CUresult configure(Lane *lane)
{
    TRY(check(rocblas.create_handle(&lane->handle)));
    TRY(check(rocblas.set_atomics_mode(lane->handle, rocblas_atomics_not_allowed)));
    return check(rocblas.set_stream(lane->handle, lane->stream));
}

/* Two threads may add a lane for the same stream. Only the later one is then found. */
static __attribute__((noinline)) CUresult add_lane(void *stream, CUdevice device, Lane **added)
{
    Lane *lane = malloc(sizeof *lane);
    if (!lane)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *lane = (Lane){.next = lanes, .stream = stream, .device = device, .mutex = PTHREAD_MUTEX_INITIALIZER};
    CUresult result = configure(lane);
    if (result != CUDA_SUCCESS) {
        if (lane->handle)
            rocblas.destroy_handle(lane->handle);
        free(lane);
        return result;
    }
    while (!atomic_compare_exchange_weak(&lanes, &lane->next, lane))
        ;
    *added = lane;
    return CUDA_SUCCESS;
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

#define OPERATION(operation) (rocblas_operation)(rocblas_operation_none + (operation))
#define PLAIN(operand) (void *)(operand).data, (operand).step
#define TYPED(operand) (void *)(operand).data, datatype((operand).type), (operand).step
#define STRIDED(operand) TYPED(operand), (operand).stride

static rocblas_status gemm(rocblas_handle handle, const Call *call, const void *alpha, const void *beta)
{
#define HEAD handle, OPERATION(call->operation), OPERATION(call->b_operation), call->m, call->n, call->k, alpha
#define OPERANDS(FORM) FORM(call->a), FORM(call->b), beta, FORM(call->c), FORM(call->c)
#define TAIL datatype(call->alpha.type), rocblas_gemm_algo_standard, 0, 0
    if (call->a.indirect)
        return rocblas.gemm_batched_ex(HEAD, OPERANDS(TYPED), call->batches, TAIL);
    if (call->batches > 1)
        return rocblas.gemm_strided_batched_ex(HEAD, OPERANDS(STRIDED), call->batches, TAIL);
    return rocblas.gemm_ex(HEAD, OPERANDS(TYPED), TAIL);
}

static __attribute__((noinline)) rocblas_status typed_routine(rocblas_handle handle, const Call *call,
                                                              const void *alpha, const void *beta)
{
#define CHOSEN(stem) rocblas.stem[call->mirror == MIRROR_HERMITIAN][type_place(call->a.type)]
#define PRODUCT(m, n) m, n, alpha, PLAIN(call->a), PLAIN(call->b), beta, PLAIN(call->c)
#define TRIANGLE handle, side, fill, operation, diagonal, call->m, call->n, alpha, PLAIN(call->a), PLAIN(call->b)
    rocblas_operation operation = OPERATION(call->operation);
    rocblas_side side = call->side == CUBLAS_SIDE_LEFT ? rocblas_side_left : rocblas_side_right;
    rocblas_fill fill = call->fill == CUBLAS_FILL_MODE_UPPER ? rocblas_fill_upper : rocblas_fill_lower;
    rocblas_diagonal diagonal = call->diagonal == CUBLAS_DIAG_UNIT ? rocblas_diagonal_unit : rocblas_diagonal_non_unit;
    switch (call->forwarded.routine) {
    case ROCBLAS_GEMV:
        return CHOSEN(gemv)(handle, operation, PRODUCT(call->m, call->n));
    case ROCBLAS_SYMM:
        return CHOSEN(symm)(handle, side, fill, PRODUCT(call->m, call->n));
    case ROCBLAS_SYRKX:
        return CHOSEN(syrkx)(handle, fill, operation, PRODUCT(call->n, call->k));
    case ROCBLAS_SYR2K:
        return CHOSEN(syr2k)(handle, fill, operation, PRODUCT(call->n, call->k));
    case ROCBLAS_TRMM:
        return CHOSEN(trmm)(TRIANGLE, PLAIN(call->c));
    default:
        return call->a.indirect ? CHOSEN(trsm_batched)(TRIANGLE, call->batches) : CHOSEN(trsm)(TRIANGLE);
    }
}

static CUresult run(void *stream, const void *arguments)
{
    const Call *call = arguments;
    const Forwarded *forwarded = &call->forwarded;
    Lane *lane = lanes;
    while (lane && (lane->stream != stream || lane->device != forwarded->device))
        lane = lane->next;
    if (!lane)
        TRY(add_lane(stream, forwarded->device, &lane));
    LOCKED(&lane->mutex);
    rocblas_pointer_mode mode = forwarded->on_device ? rocblas_pointer_mode_device : rocblas_pointer_mode_host;
    if (lane->pointer_mode != mode) {
        TRY(check(rocblas.set_pointer_mode(lane->handle, mode)));
        lane->pointer_mode = mode;
    }
    const void *alpha = forwarded->on_device ? call->alpha.data : forwarded->alpha;
    const void *beta = forwarded->on_device ? call->beta.data : forwarded->beta;
    return check(forwarded->routine == ROCBLAS_GEMM ? gemm(lane->handle, call, alpha, beta)
                                                    : typed_routine(lane->handle, call, alpha, beta));
}

/* A copy of known size is a single instruction. */
static inline void keep_factor(double kept[2], Factor factor)
{
    if (factor.type == CUDA_R_32F)
        memcpy(kept, factor.data, sizeof(float));
    else
        memcpy(kept, factor.data, type_bytes(factor.type));
}

cublasStatus_t rocblas_forward(cublasHandle_t handle, Call *call, RocblasRoutine routine)
{
    Forwarded *forwarded = &call->forwarded;
    bool has_beta = routine < ROCBLAS_TRMM;
    BLAS_REQUIRE(call->alpha.data && call->c.data && (call->beta.data || !has_beta));
    forwarded->routine = routine;
    forwarded->device = handle->gpu.device;
    forwarded->on_device = handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
    if (!forwarded->on_device)
        keep_factor(forwarded->alpha, call->alpha);
    if (!forwarded->on_device && has_beta)
        keep_factor(forwarded->beta, call->beta);
    CUresult result = cuprite_enqueue(handle->stream, run, call, sizeof *call);
    return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : blas_status(result);
}
