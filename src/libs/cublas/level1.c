/* Level 1: operations on vectors. A length below 1 is no error, and asks for nothing. */
#include <string.h>

#include "libs/cublas/launch.h"
#include "libs/cublas/rocblas.h"

enum {
    MOST_PARTIALS = 1024,
    ELEMENTS_FOR_A_BLOCK = 32 * BLOCK_THREADS,
    SLOT_BYTES = 64 /* holds any result, or any operand of a rotation */
};

/* The Ex functions may name any types. We know the combinations that compute in f32 or in the vectors' own type. */
static ALWAYS_INLINE cublasStatus_t enter_vectors(cublasHandle_t handle, const Call *call, bool has_y)
{
    cudaDataType type = call->a.type;
    BLAS_TRY(handle_check(handle));
    BLAS_SUPPORT(type_bytes(type) > 1 && type != CUDA_R_32I && (!has_y || call->b.type == type));
    BLAS_SUPPORT(!call->alpha.data || type_computes_in(type, call->alpha.type));
    BLAS_SUPPORT(!call->beta.data || type_computes_in(type, call->beta.type));
    return CUBLAS_STATUS_SUCCESS;
}

/* rotm's `alpha` is its array of parameters. */
static cublasStatus_t view_factors(cublasHandle_t handle, const Call *call, RocblasRoutine routine, Scalar *factors)
{
    factors[routine == ROCBLAS_AXPY] = SCALAR_OF(1);
    if (routine == ROCBLAS_COPY || routine == ROCBLAS_SWAP)
        return CUBLAS_STATUS_SUCCESS;
    Factor factor = call->alpha;
    for (size_t i = 0; i < (routine == ROCBLAS_ROTM ? ROTM_PARAMETERS : 1); i++) {
        BLAS_TRY(view_scalar(handle, factor, &factors[i]));
        factor.data = (const char *)factor.data + type_bytes(factor.type);
    }
    return routine == ROCBLAS_ROT ? view_scalar(handle, call->beta, &factors[1]) : CUBLAS_STATUS_SUCCESS;
}

/* The output is y, or x if there is no y. */
static cublasStatus_t launch_on_vectors(cublasHandle_t handle, const Call *call, RocblasRoutine routine,
                                        ElementOperation operation)
{
    Elements job = {.a = view_vector(&call->a, call->n),
                    .b = view_vector(&call->b, call->n),
                    .rows = call->n,
                    .columns = 1,
                    .batches = 1,
                    .operation = operation};
    job.c = routine == ROCBLAS_SCAL ? job.a : job.b;
    BLAS_TRY(view_factors(handle, call, routine, job.factors));
    return launch_elements(handle, &job);
}

static ALWAYS_INLINE cublasStatus_t on_vectors(cublasHandle_t handle, Call *call, RocblasRoutine routine,
                                               ElementOperation operation)
{
    bool has_y = routine != ROCBLAS_SCAL;
    BLAS_TRY(enter_vectors(handle, call, has_y));
    if (call->n <= 0 || (!has_y && call->a.step <= 0))
        return CUBLAS_STATUS_SUCCESS;
    FORWARD_IF_TAKEN(handle, call, routine);
    return launch_on_vectors(handle, call, routine, operation);
}

cublasStatus_t blas_axpy(cublasHandle_t handle, Call *call)
{
    return on_vectors(handle, call, ROCBLAS_AXPY, ELEMENTS_COMBINE);
}

cublasStatus_t blas_copy(cublasHandle_t handle, Call *call)
{
    return on_vectors(handle, call, ROCBLAS_COPY, ELEMENTS_COMBINE);
}

cublasStatus_t blas_scal(cublasHandle_t handle, Call *call)
{
    return on_vectors(handle, call, ROCBLAS_SCAL, ELEMENTS_SCALE);
}

cublasStatus_t blas_swap(cublasHandle_t handle, Call *call)
{
    return on_vectors(handle, call, ROCBLAS_SWAP, ELEMENTS_SWAP);
}

cublasStatus_t blas_rot(cublasHandle_t handle, Call *call)
{
    return on_vectors(handle, call, ROCBLAS_ROT, ELEMENTS_ROTATE);
}

cublasStatus_t blas_rotm(cublasHandle_t handle, Call *call)
{
    return on_vectors(handle, call, ROCBLAS_ROTM, ELEMENTS_ROTATE_MODIFIED);
}

typedef struct Reducing {
    Call *call;
    ReductionKind kind;
    int64_t length;
} Reducing;

/* `data` is a Reducing whose result is in device memory. */
static cublasStatus_t launch_reduction(cublasHandle_t handle, void *partials, void *data)
{
    const Reducing *reducing = data;
    const Call *call = reducing->call;
    int64_t length = reducing->length, blocks = MIN(MAX(divide_up(length, ELEMENTS_FOR_A_BLOCK), 1), MOST_PARTIALS);
    Reduction job = {
        .x = view_conjugate(view_vector(&call->a, length), call->mirror == MIRROR_HERMITIAN),
        .y = view_vector(&call->b, length),
        .length = length,
        .partials = partials,
        .result = (void *)call->c.data,
        .kind = reducing->kind,
        .result_type = call->c.type,
    };
    BLAS_TRY(launch_for_type(handle, KERNEL_reduce_s, job.x.type, blocks, &job));
    job.partial_count = blocks;
    return launch_for_type(handle, KERNEL_reduce_s, job.x.type, blocks > 1, &job);
}

/* A position of 64 bits has the type CUDA_R_64F, for its size. */
static cublasStatus_t reduce_on_device(cublasHandle_t handle, Reducing *reducing, void *partials)
{
    Call *call = reducing->call;
    if (reducing->length && (reducing->kind < REDUCE_LARGEST || call->c.type == CUDA_R_32I))
        FORWARD_IF_TAKEN(handle, call, ROCBLAS_DOT + reducing->kind);
    if (partials || reducing->length <= ELEMENTS_FOR_A_BLOCK)
        return launch_reduction(handle, partials, reducing);
    return handle_with_scratch(handle, MOST_PARTIALS * PARTIAL_BYTES, launch_reduction, reducing);
}

static cublasStatus_t reduce_to_host(cublasHandle_t handle, void *scratch, void *data)
{
    Reducing *reducing = data;
    Operand result = reducing->call->c;
    reducing->call->c.data = scratch;
    BLAS_TRY(reduce_on_device(handle, reducing, (char *)scratch + SLOT_BYTES));
    BLAS_TRY(handle_copy(handle, (void *)result.data, scratch, type_bytes(result.type)));
    return handle_wait(handle);
}

cublasStatus_t blas_reduce(cublasHandle_t handle, Call *call, ReductionKind kind)
{
    bool is_dot = kind == REDUCE_DOT;
    BLAS_TRY(enter_vectors(handle, call, is_dot));
    BLAS_SUPPORT(kind >= REDUCE_LARGEST || call->c.type == (is_dot ? call->a.type : type_real_part(call->a.type)));
    BLAS_REQUIRE(call->c.data);
    Reducing reducing = {call, kind, is_dot || call->a.step > 0 ? MAX(call->n, 0) : 0};
    if (handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
        return reduce_on_device(handle, &reducing, NULL);
    return handle_with_scratch(handle, SLOT_BYTES + MOST_PARTIALS * PARTIAL_BYTES, reduce_to_host, &reducing);
}

typedef struct HostRotation {
    Rotation rotation;
    cudaDataType type;
} HostRotation;

/* Operands on the host travel to the device and back, so that one kernel serves both pointer modes. */
static cublasStatus_t rotate_from_host(cublasHandle_t handle, void *scratch, void *data)
{
    const HostRotation *host = data;
    Rotation staged = host->rotation;
    size_t size = type_bytes(host->type), count = staged.modified ? 5 : 4;
    size_t sizes[] = {size, size, type_bytes(type_real_part(host->type)), size, 5 * size};
    char slots[COUNT_OF(sizes)][SLOT_BYTES] = {0};
    for (size_t i = 0; i < count; i++) {
        memcpy(slots[i], staged.operands[i], sizes[i]);
        staged.operands[i] = (char *)scratch + i * SLOT_BYTES;
    }
    BLAS_TRY(handle_copy(handle, scratch, slots, sizeof slots));
    BLAS_TRY(launch_for_type(handle, KERNEL_make_rotation_s, host->type, 1, &staged));
    BLAS_TRY(handle_copy(handle, slots, scratch, sizeof slots));
    BLAS_TRY(handle_wait(handle));
    /* What is only an input may be constant. */
    for (size_t i = 0; i < count; i++)
        if (memcmp(host->rotation.operands[i], slots[i], sizes[i]) != 0)
            memcpy(host->rotation.operands[i], slots[i], sizes[i]);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t blas_make_rotation(cublasHandle_t handle, cudaDataType type, Rotation rotation)
{
    BLAS_TRY(handle_enter(handle));
    for (size_t i = 0; i < COUNT_OF(rotation.operands) - !rotation.modified; i++)
        BLAS_REQUIRE(rotation.operands[i]);
    if (handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
        return launch_for_type(handle, KERNEL_make_rotation_s, type, 1, &rotation);
    return handle_with_scratch(handle, COUNT_OF(rotation.operands) * SLOT_BYTES, rotate_from_host,
                               &(HostRotation){rotation, type});
}
