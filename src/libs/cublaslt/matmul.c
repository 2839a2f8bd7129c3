/* Checks a product, and runs it on our own kernels. Types of 8 bits that those lack pass through scratch memory. */
#include "libs/cublaslt/matmul.h"

#include "libs/cublas/gemm.h"
#include "libs/cublas/launch.h"

enum {
    AUXILIARY = CUBLASLT_EPILOGUE_GELU_AUX ^ CUBLASLT_EPILOGUE_GELU,
    SCRATCH_ALIGNMENT = 256,
    CHUNK = 8 /* elements, to which the columns in scratch memory are padded */
};

static bool is_single_or_narrower(cudaDataType type)
{
    return type == CUDA_R_32F || type_is_narrow_float(type);
}

bool matmul_has_types(const Matmul *matmul)
{
    cudaDataType a = matmul->a.type, b = matmul->b.type, c = matmul->c.type, d = matmul->d.type;
    cudaDataType factors = matmul->description.factor_type, wanted;
    cublasComputeType_t compute = matmul->description.compute;
    if (type_is_fp8(a))
        return type_is_fp8(b) && compute == CUBLAS_COMPUTE_32F && factors == CUDA_R_32F && is_single_or_narrower(c) &&
               (d == c || (type_is_fp8(d) && c != CUDA_R_32F));
    if (a != b || c != d || compute < CUBLAS_COMPUTE_16F)
        return false;
    if (d == CUDA_R_8I)
        return gemm_find_types(compute, a, CUDA_R_32I, &wanted) && factors == CUDA_R_32F;
    return gemm_find_types(compute, a, d, &wanted) && factors == wanted;
}

/* Such types are an error, and other wrong ones merely not supported. */
static bool are_consistent(const Matmul *matmul)
{
    const Description *description = &matmul->description;
    cudaDataType precision = type_real_part(description->factor_type), wanted;
    bool is_double = gemm_find_types(description->compute, CUDA_R_64F, CUDA_R_64F, &wanted);
    return (matmul->a.type == matmul->b.type || type_is_fp8(matmul->a.type)) && is_double == (precision == CUDA_R_64F);
}

static cublasStatus_t check_shapes(const Matmul *matmul)
{
    const cublasOperation_t *operations = matmul->description.operations;
    const Layout *a = &matmul->a, *b = &matmul->b, *c = &matmul->c, *d = &matmul->d;
    int64_t depth = stored_rows(operations[0], a->columns, a->rows);
    BLAS_REQUIRE(operations[0] <= CUBLAS_OP_C && operations[1] <= CUBLAS_OP_C && operations[2] <= CUBLAS_OP_C);
    BLAS_SUPPORT(operations[2] == CUBLAS_OP_N && matmul->description.fill == CUBLAS_FILL_MODE_FULL);
    BLAS_REQUIRE(layout_has_shape(a, operations[0], d->rows, depth) &&
                 layout_has_shape(b, operations[1], depth, d->columns) &&
                 layout_has_shape(c, CUBLAS_OP_N, d->rows, d->columns));
    BLAS_REQUIRE(a->batches == d->batches && b->batches == d->batches && c->batches == d->batches);
    BLAS_REQUIRE(d->leading || !d->rows || !d->columns);
    return CUBLAS_STATUS_SUCCESS;
}

static cudaDataType usual_bias_type(const Matmul *matmul)
{
    if (matmul->d.type == CUDA_R_8I)
        return CUDA_R_32F;
    if (type_is_fp8(matmul->a.type))
        return matmul->c.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
    return matmul->d.type;
}

/* Whether a kernel that writes D can also read or write this type. */
static bool suits_output(const Matmul *matmul, cudaDataType type)
{
    return matmul->d.type == CUDA_R_64F ? type == CUDA_R_64F : is_single_or_narrower(type);
}

static cublasStatus_t check_epilogue(Matmul *matmul)
{
    Description *description = &matmul->description;
    unsigned epilogue = description->epilogue, activation = epilogue & ~CUBLASLT_EPILOGUE_BIAS;
    if (description->bias_type == TYPE_NOT_SET)
        description->bias_type = usual_bias_type(matmul);
    if (description->auxiliary_type == TYPE_NOT_SET)
        description->auxiliary_type = matmul->c.type;
    if (epilogue == CUBLASLT_EPILOGUE_DEFAULT)
        return CUBLAS_STATUS_SUCCESS;
    BLAS_SUPPORT(epilogue == CUBLASLT_EPILOGUE_BIAS || activation == CUBLASLT_EPILOGUE_RELU ||
                 activation == CUBLASLT_EPILOGUE_GELU || activation == CUBLASLT_EPILOGUE_GELU_AUX);
    BLAS_SUPPORT(!type_is_complex(matmul->d.type) && matmul->d.type != CUDA_R_32I);
    BLAS_SUPPORT(!(epilogue & CUBLASLT_EPILOGUE_BIAS) || suits_output(matmul, description->bias_type));
    BLAS_SUPPORT(!(epilogue & AUXILIARY) || suits_output(matmul, description->auxiliary_type));
    return CUBLAS_STATUS_SUCCESS;
}

/* A scale is one number, for an operand of FP8. */
static cublasStatus_t check_scales(const Matmul *matmul)
{
    const Description *description = &matmul->description;
    const float *const *scales = description->scales;
    for (size_t i = 0; i < SCALES; i++)
        BLAS_SUPPORT(description->scale_modes[i] == 0);
    BLAS_SUPPORT(!scales[SCALE_AUXILIARY] && !scales[SCALE_OUT] && !description->auxiliary_largest);
    BLAS_REQUIRE(type_is_fp8(matmul->a.type) || !(scales[SCALE_A] || scales[SCALE_B] || scales[SCALE_C]));
    BLAS_REQUIRE(type_is_fp8(matmul->d.type) || !(scales[SCALE_D] || description->largest));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t matmul_describe(Matmul *matmul, cublasLtMatmulDesc_t description, cublasLtMatrixLayout_t a,
                               cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d)
{
    const Layout *layouts[] = {(Layout *)a, (Layout *)b, (Layout *)c, (Layout *)d};
    BLAS_REQUIRE(description);
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        BLAS_TRY(layout_check(layouts[i]));
    *matmul = (Matmul){*(Description *)description, *layouts[0], *layouts[1], *layouts[2], *layouts[3]};
    BLAS_REQUIRE(matmul->description.pointer_mode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    BLAS_REQUIRE(matmul->description.multiprocessor_target >= 0);
    BLAS_TRY(check_shapes(matmul));
    BLAS_REQUIRE(are_consistent(matmul));
    BLAS_SUPPORT(matmul->description.pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE && matmul_has_types(matmul));
    BLAS_TRY(check_epilogue(matmul));
    return check_scales(matmul);
}

static Epilogue view_epilogue(const Description *description)
{
    unsigned kind = description->epilogue;
    Epilogue epilogue = {
        .scales = {description->scales[SCALE_A], description->scales[SCALE_B], description->scales[SCALE_C]},
        .activation = kind & CUBLASLT_EPILOGUE_RELU   ? ACTIVATION_RELU
                      : kind & CUBLASLT_EPILOGUE_GELU ? ACTIVATION_GELU
                                                      : ACTIVATION_NONE};
    Operand bias = {description->bias, 0, description->bias_stride, description->bias_type, false};
    Operand auxiliary = {description->auxiliary, description->auxiliary_leading, description->auxiliary_stride,
                         description->auxiliary_type, false};
    if (kind & CUBLASLT_EPILOGUE_BIAS)
        epilogue.bias = view_matrix(&bias, CUBLAS_OP_N);
    if (kind & AUXILIARY)
        epilogue.unactivated = view_matrix(&auxiliary, CUBLAS_OP_N);
    return epilogue;
}

/* The conversions around a product. One that is not needed has no batches. */
typedef struct Staged {
    Product product;
    int64_t batches;
    Conversion a, b, d;
} Staged;

/* Lays a matrix out in scratch memory. Its `data` is an offset until the memory is there. */
static Matrix reserve(const Conversion *conversion, cudaDataType type, size_t *bytes)
{
    int64_t leading = align_up(conversion->rows, CHUNK), size = volume(leading, conversion->columns, 1);
    Operand operand = {(void *)*bytes, leading, conversion->batches > 1 ? size : 0, type, false};
    *bytes += align_up(MIN(volume(size, conversion->batches, type_bytes(type)), INT64_MAX / 4), SCRATCH_ALIGNMENT);
    return view_matrix(&operand, CUBLAS_OP_N);
}

/* f16 holds every FP8 number. */
static Conversion widening(const Staged *staged, Matrix input, int64_t rows, size_t *bytes)
{
    Conversion conversion = {.from = view_apply(input, CUBLAS_OP_T),
                             .rows = staged->product.depth,
                             .columns = rows,
                             .batches = input.indirect || input.batch_stride ? staged->batches : 1};
    conversion.to = reserve(&conversion, CUDA_R_16F, bytes);
    return conversion;
}

static cublasStatus_t widen(cublasHandle_t handle, char *scratch, Conversion *conversion, Matrix *input)
{
    if (!conversion->batches)
        return CUBLAS_STATUS_SUCCESS;
    conversion->to.data = scratch + (size_t)conversion->to.data;
    *input = view_apply(conversion->to, CUBLAS_OP_T);
    return launch_conversion(handle, conversion);
}

static cublasStatus_t run_staged(cublasHandle_t handle, void *scratch, void *data)
{
    Staged *staged = data;
    BLAS_TRY(widen(handle, scratch, &staged->a, &staged->product.a));
    BLAS_TRY(widen(handle, scratch, &staged->b, &staged->product.b));
    if (staged->d.batches) {
        staged->d.from.data = (char *)scratch + (size_t)staged->d.from.data;
        staged->product.c = staged->d.from;
    }
    BLAS_TRY(launch_product(handle, &staged->product, staged->batches));
    if (staged->d.largest)
        BLAS_TRY(blas_status(cuMemsetD32Async((CUdeviceptr)staged->d.largest, 0, 1, handle->stream)));
    return launch_conversion(handle, &staged->d);
}

static cublasStatus_t run(cublasHandle_t handle, const Matmul *matmul, Product product)
{
    const Description *description = &matmul->description;
    Staged staged = {.product = product, .batches = matmul->d.batches};
    size_t bytes = 0;
    if (type_is_fp8(product.a.type)) {
        staged.a = widening(&staged, product.a, product.rows, &bytes);
        staged.b = widening(&staged, product.b, product.columns, &bytes);
    }
    if (type_is_fp8(product.c.type) || product.c.type == CUDA_R_8I) {
        staged.d = (Conversion){.to = product.c,
                                .rows = product.rows,
                                .columns = product.columns,
                                .batches = staged.batches,
                                .scale = description->scales[SCALE_D],
                                .largest = description->largest};
        staged.d.from = reserve(&staged.d, CUDA_R_32F, &bytes);
    }
    return handle_with_scratch(handle, bytes, run_staged, &staged);
}

static cublasStatus_t multiply(cublasHandle_t handle, const Matmul *matmul, const MatmulData *data)
{
    const Description *description = &matmul->description;
    Product product = {
        .a = layout_view(&matmul->a, data->a, description->operations[0]),
        .b = view_apply(layout_view(&matmul->b, data->b, description->operations[1]), CUBLAS_OP_T),
        .c = layout_view(&matmul->d, data->d, CUBLAS_OP_N),
        .addend = layout_view(&matmul->c, data->c, CUBLAS_OP_N),
        .rows = matmul->d.rows,
        .columns = matmul->d.columns,
        .depth = stored_rows(description->operations[0], matmul->a.columns, matmul->a.rows),
        .epilogue = view_epilogue(description),
    };
    BLAS_TRY(view_scalar(handle, (Factor){data->alpha, description->factor_type}, &product.alpha));
    BLAS_TRY(view_scalar(handle, (Factor){data->beta, description->factor_type}, &product.beta));
    if (!product.rows || !product.columns || !matmul->d.batches)
        return CUBLAS_STATUS_SUCCESS;
    BLAS_REQUIRE(data->d && ((data->a && data->b) || !product.depth));
    BLAS_REQUIRE(data->c || product.beta.pointer || scalar_is(&product.beta, 0));
    BLAS_REQUIRE(description->bias || !(description->epilogue & CUBLASLT_EPILOGUE_BIAS));
    BLAS_REQUIRE(!(description->epilogue & AUXILIARY) ||
                 (description->auxiliary && description->auxiliary_leading >= product.rows));
    bool is_done = false;
    BLAS_TRY(hipblaslt_forward(handle, matmul, data, &is_done));
    return is_done ? CUBLAS_STATUS_SUCCESS : run(handle, matmul, product);
}

/* Which kernel runs follows from the operands, so the algorithm says nothing. */
LIBRARY_EXPORT cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description,
                                             const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                                             const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                                             const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                                             cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t *algorithm,
                                             void *workspace, size_t workspace_bytes, CUstream stream)
{
    (void)algorithm;
    Matmul matmul;
    BLAS_TRY(handle_enter((cublasHandle_t)handle));
    BLAS_TRY(matmul_describe(&matmul, description, a_layout, b_layout, c_layout, d_layout));
    BLAS_REQUIRE(workspace || !workspace_bytes);
    struct cublasContext own = handle_for_call(handle, matmul.description.pointer_mode, stream);
    own.multiprocessor_target = matmul.description.multiprocessor_target;
    BLAS_TRY(cublasSetWorkspace_v2(&own, workspace, workspace_bytes));
    return multiply(&own, &matmul, &(MatmulData){alpha, a, b, beta, c, d});
}
