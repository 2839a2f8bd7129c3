/* Level 3: operations on matrices. */
#include "libs/cublas/gemm.h"
#include "libs/cublas/launch.h"

cublasStatus_t gemm_ourselves(cublasHandle_t handle, const Call *call)
{
    Product product = {.a = view_matrix(&call->a, call->operation),
                       .b = view_apply(view_matrix(&call->b, call->b_operation), CUBLAS_OP_T),
                       .c = view_matrix(&call->c, CUBLAS_OP_N),
                       .rows = call->m,
                       .columns = call->n,
                       .depth = call->k};
    return launch_call_product(handle, call, &product);
}

/* The size of the square matrix that stands on the call's side of one of m by n. */
static int64_t side_size(const Call *call)
{
    return call->side == CUBLAS_SIDE_LEFT ? call->m : call->n;
}

static cublasStatus_t enter_sided(cublasHandle_t handle, const Call *call)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(operand_holds(&call->a, side_size(call)) && operand_holds(&call->b, call->m) &&
                 operand_holds(&call->c, call->m));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t blas_symm(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(enter_sided(handle, call));
    FORWARD_IF_TAKEN(handle, call, ROCBLAS_SYMM);
    Matrix a = view_triangle(call, &call->a, side_size(call)), b = view_matrix(&call->b, CUBLAS_OP_N);
    bool is_left = call->side == CUBLAS_SIDE_LEFT;
    Product product = {.a = is_left ? a : b,
                       .b = view_apply(is_left ? b : a, CUBLAS_OP_T),
                       .c = view_matrix(&call->c, CUBLAS_OP_N),
                       .rows = call->m,
                       .columns = call->n,
                       .depth = side_size(call)};
    return launch_call_product(handle, call, &product);
}

/* Either kind of transposition means the one that suits C. */
static cublasStatus_t enter_rank_update(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(call_enter(handle, call));
    int64_t rows = stored_rows(call->operation, call->n, call->k);
    BLAS_REQUIRE(operand_holds(&call->a, rows) && operand_holds(&call->b, rows) && operand_holds(&call->c, call->n));
    if (call->operation != CUBLAS_OP_N)
        call->operation = call->mirror == MIRROR_HERMITIAN ? CUBLAS_OP_C : CUBLAS_OP_T;
    return CUBLAS_STATUS_SUCCESS;
}

static Product rank_update(const Call *call, const Operand *left, const Operand *right)
{
    return (Product){.a = view_matrix(left, call->operation),
                     .b = view_conjugate(view_matrix(right, call->operation), call->mirror == MIRROR_HERMITIAN),
                     .c = view_triangle(call, &call->c, call->n),
                     .rows = call->n,
                     .columns = call->n,
                     .depth = call->k};
}

/* Also syrk, for which B is given as A again. */
cublasStatus_t blas_syrkx(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(enter_rank_update(handle, call));
    FORWARD_IF_TAKEN(handle, call, ROCBLAS_SYRKX);
    Product product = rank_update(call, &call->a, &call->b);
    return launch_call_product(handle, call, &product);
}

cublasStatus_t blas_syr2k(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(enter_rank_update(handle, call));
    FORWARD_IF_TAKEN(handle, call, ROCBLAS_SYR2K);
    Product first = rank_update(call, &call->a, &call->b), second = rank_update(call, &call->b, &call->a);
    BLAS_TRY(launch_call_product(handle, call, &first));
    second.alpha = first.alpha;
    second.alpha.conjugate = call->mirror == MIRROR_HERMITIAN;
    second.beta = SCALAR_OF(1);
    return launch_product(handle, &second, 1);
}

/* C = alpha B, and then the triangle acts on C in place. On the right it acts on the transposes. */
static cublasStatus_t apply_triangle(cublasHandle_t handle, Call *call, bool solves)
{
    BLAS_TRY(enter_sided(handle, call));
    FORWARD_IF_TAKEN(handle, call, solves ? ROCBLAS_TRSM : ROCBLAS_TRMM);
    if (!call->m || !call->n || !call->batches)
        return CUBLAS_STATUS_SUCCESS;
    cublasOperation_t turn = call->side == CUBLAS_SIDE_LEFT ? CUBLAS_OP_N : CUBLAS_OP_T;
    Triangle triangle = {
        .a = view_apply(view_apply(view_triangle(call, &call->a, side_size(call)), call->operation), turn),
        .b = view_matrix(&call->c, turn),
        .size = side_size(call),
        .columns = stored_rows(turn, call->n, call->m),
        .solves = solves};
    BLAS_TRY(view_scalar(handle, call->alpha, &triangle.gate));
    if (call->b.data != call->c.data || !scalar_is(&triangle.gate, 1))
        BLAS_TRY(launch_copy(handle, view_matrix(&call->c, CUBLAS_OP_N), triangle.gate,
                             view_matrix(&call->b, CUBLAS_OP_N), call));
    return launch_triangle(handle, triangle, call->batches);
}

cublasStatus_t blas_trmm(cublasHandle_t handle, Call *call)
{
    return apply_triangle(handle, call, false);
}

cublasStatus_t blas_trsm(cublasHandle_t handle, Call *call)
{
    call->c = call->b;
    return apply_triangle(handle, call, true);
}

/* An operand of geam may be C itself, but only element for element. */
static bool can_combine(const Call *call, const Operand *operand, cublasOperation_t operation)
{
    return operand_holds(operand, stored_rows(operation, call->m, call->n)) &&
           (!operand->data || operand->data != call->c.data ||
            (operation == CUBLAS_OP_N && operand->step == call->c.step));
}

cublasStatus_t blas_geam(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(can_combine(call, &call->a, call->operation) && can_combine(call, &call->b, call->b_operation) &&
                 operand_holds(&call->c, call->m));
    FORWARD_IF_TAKEN(handle, call, ROCBLAS_GEAM);
    Elements job = {.a = view_matrix(&call->a, call->operation),
                    .b = view_matrix(&call->b, call->b_operation),
                    .c = view_matrix(&call->c, CUBLAS_OP_N),
                    .rows = call->m,
                    .columns = call->n,
                    .batches = 1};
    BLAS_TRY(view_scalar(handle, call->alpha, &job.factors[0]));
    BLAS_TRY(view_scalar(handle, call->beta, &job.factors[1]));
    return launch_elements(handle, &job);
}

cublasStatus_t blas_dgmm(cublasHandle_t handle, Call *call)
{
    BLAS_TRY(call_enter(handle, call));
    BLAS_REQUIRE(operand_holds(&call->a, call->m) && operand_holds(&call->c, call->m));
    FORWARD_IF_TAKEN(handle, call, ROCBLAS_DGMM);
    Matrix diagonal = view_vector(&call->b, side_size(call));
    Elements job = {.a = view_matrix(&call->a, CUBLAS_OP_N),
                    .b = view_apply(diagonal, call->side == CUBLAS_SIDE_LEFT ? CUBLAS_OP_N : CUBLAS_OP_T),
                    .c = view_matrix(&call->c, CUBLAS_OP_N),
                    .rows = call->m,
                    .columns = call->n,
                    .batches = 1,
                    .operation = ELEMENTS_MULTIPLY};
    return launch_elements(handle, &job);
}
