/* C = alpha A + beta B, between orders and between the types that compute alike. */
#include "libs/cublas/launch.h"
#include "libs/cublaslt/matmul.h"

/* What a zero multiplies need not be given. */
static cublasStatus_t view_term(const Layout *layout, const void *data, cublasOperation_t operation,
                                const Layout *output, const Scalar *factor, Matrix *term)
{
    if (scalar_is(factor, 0) || (factor->pointer && !data && !layout))
        return CUBLAS_STATUS_SUCCESS;
    BLAS_TRY(layout_check(layout));
    BLAS_REQUIRE(data && operation <= CUBLAS_OP_C && layout->batches == output->batches &&
                 layout_has_shape(layout, operation, output->rows, output->columns));
    BLAS_SUPPORT(type_bytes(layout->type) && type_place(layout->type) == type_place(output->type));
    *term = layout_view(layout, data, operation);
    return CUBLAS_STATUS_SUCCESS;
}

LIBRARY_EXPORT cublasStatus_t cublasLtMatrixTransform(cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t descriptor,
                                                      const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                                                      const void *beta, const void *b, cublasLtMatrixLayout_t b_layout,
                                                      void *c, cublasLtMatrixLayout_t c_layout, CUstream stream)
{
    const Transformation *how = (Transformation *)descriptor;
    const Layout *output = (Layout *)c_layout;
    BLAS_TRY(handle_check((cublasHandle_t)handle));
    BLAS_REQUIRE(how);
    BLAS_TRY(layout_check(output));
    BLAS_SUPPORT(how->pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE && type_bytes(output->type) > 1 &&
                 output->type != CUDA_R_32I && type_computes_in(output->type, how->factor_type));
    struct cublasContext own = handle_for_call(handle, how->pointer_mode, stream);
    Elements job = {.c = layout_view(output, c, CUBLAS_OP_N),
                    .rows = output->rows,
                    .columns = output->columns,
                    .batches = output->batches};
    BLAS_TRY(view_scalar(&own, (Factor){alpha, how->factor_type}, &job.factors[0]));
    if (beta)
        BLAS_TRY(view_scalar(&own, (Factor){beta, how->factor_type}, &job.factors[1]));
    BLAS_TRY(view_term((Layout *)a_layout, a, how->operations[0], output, &job.factors[0], &job.a));
    BLAS_TRY(view_term((Layout *)b_layout, b, how->operations[1], output, &job.factors[1], &job.b));
    return launch_elements(&own, &job);
}
