/* Level 2: a matrix and vectors, as products of one column or of depth one. */
#include "libs/cublas/launch.h"
#include "libs/cublas/rocblas.h"

/* y = alpha A x + beta y */
static cublasStatus_t multiply_vector(cublasHandle_t handle, const Call *call, Matrix a, int64_t rows, int64_t depth)
{
    Product product = {.a = a,
                       .b = view_apply(view_vector(&call->b, depth), CUBLAS_OP_T),
                       .c = view_vector(&call->c, rows),
                       .rows = rows,
                       .columns = depth > 0,
                       .depth = depth};
    return launch_call_product(handle, call, &product);
}

cublasStatus_t blas_gemv(cublasHandle_t handle, Call *call)
{
    bool is_band = call->storage == STORAGE_BANDED, is_straight = call->operation == CUBLAS_OP_N;
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(operand_holds(&call->a, is_band ? call->below + call->k + 1 : call->m) && call->b.step &&
                 call->c.step);
    FORWARD_IF_TAKEN(handle, call, ROCBLAS_GEMV);
    Matrix a = view_apply(is_band ? view_band(call) : view_matrix(&call->a, CUBLAS_OP_N), call->operation);
    return multiply_vector(handle, call, a, is_straight ? call->m : call->n, is_straight ? call->n : call->m);
}

cublasStatus_t blas_symv(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(call_holds_square(call, call->n) && call->b.step && call->c.step);
    FORWARD_IF_TAKEN(handle, call, ROCBLAS_SYMV);
    return multiply_vector(handle, call, view_triangle(call, &call->a, call->n), call->n, call->n);
}

static cublasStatus_t apply_triangle(cublasHandle_t handle, Call *call, bool solves)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(call_holds_square(call, call->n) && call->b.step);
    FORWARD_IF_TAKEN(handle, call, solves ? ROCBLAS_TRSV : ROCBLAS_TRMV);
    Triangle triangle = {.a = view_apply(view_triangle(call, &call->a, call->n), call->operation),
                         .b = view_vector(&call->b, call->n),
                         .gate = SCALAR_OF(1),
                         .size = call->n,
                         .columns = 1,
                         .solves = solves};
    return launch_triangle(handle, triangle, 1);
}

cublasStatus_t blas_trmv(cublasHandle_t handle, Call *call)
{
    return apply_triangle(handle, call, false);
}

cublasStatus_t blas_trsv(cublasHandle_t handle, Call *call)
{
    return apply_triangle(handle, call, true);
}

/* A += alpha x y', where the second half of a rank-two update has the conjugate of alpha if A is Hermitian. */
static cublasStatus_t add_outer_product(cublasHandle_t handle, const Call *call, Matrix a, int64_t rows,
                                        bool is_second_half)
{
    bool conjugates = call->mirror == MIRROR_HERMITIAN;
    Product product = {
        .a = view_vector(is_second_half ? &call->c : &call->b, rows),
        .b = view_conjugate(view_vector(is_second_half ? &call->b : &call->c, call->n), conjugates),
        .c = a,
        .beta = SCALAR_OF(1),
        .rows = rows,
        .columns = call->n,
        .depth = 1,
    };
    if (!rows || !call->n)
        return CUBLAS_STATUS_SUCCESS;
    BLAS_TRY(view_scalar(handle, call->alpha, &product.alpha));
    product.alpha.conjugate = conjugates && is_second_half;
    return launch_product(handle, &product, 1);
}

cublasStatus_t blas_ger(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(operand_holds(&call->a, call->m) && call->b.step && call->c.step);
    FORWARD_IF_TAKEN(handle, call, ROCBLAS_GER);
    return add_outer_product(handle, call, view_matrix(&call->a, CUBLAS_OP_N), call->m, false);
}

static cublasStatus_t update_triangle(cublasHandle_t handle, Call *call, bool is_rank_two)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(call_holds_square(call, call->n) && call->b.step && call->c.step);
    FORWARD_IF_TAKEN(handle, call, is_rank_two ? ROCBLAS_SYR2 : ROCBLAS_SYR);
    Matrix a = view_triangle(call, &call->a, call->n);
    BLAS_TRY(add_outer_product(handle, call, a, call->n, false));
    return is_rank_two ? add_outer_product(handle, call, a, call->n, true) : CUBLAS_STATUS_SUCCESS;
}

/* y is given as x again. */
cublasStatus_t blas_syr(cublasHandle_t handle, Call *call)
{
    return update_triangle(handle, call, false);
}

cublasStatus_t blas_syr2(cublasHandle_t handle, Call *call)
{
    return update_triangle(handle, call, true);
}

/* Between the triangle of A and its packed form in `b`. */
static cublasStatus_t repack(cublasHandle_t handle, Call *call, bool packs)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(operand_holds(&call->a, call->n));
    Matrix full = view_triangle(call, &call->a, call->n);
    call->storage = STORAGE_PACKED;
    call->m = call->n;
    Matrix packed = view_triangle(call, &call->b, call->n);
    return launch_copy(handle, packs ? packed : full, SCALAR_OF(1), packs ? full : packed, call);
}

cublasStatus_t blas_pack(cublasHandle_t handle, Call *call)
{
    return repack(handle, call, true);
}

cublasStatus_t blas_unpack(cublasHandle_t handle, Call *call)
{
    return repack(handle, call, false);
}
