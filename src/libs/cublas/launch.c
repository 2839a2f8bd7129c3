/* Chooses among our own kernels. */
#include "libs/cublas/launch.h"

KERNEL_MODULE(blas);

enum {
    LAYOUTS = 4,
    SHALLOWEST_STEP = 8,
    LOWEST_BAND = 4,
    HIGHEST_BAND = 16
};

typedef struct KernelRow {
    Kernel kernel;
    int rows, columns; /* of a block's tile */
    unsigned shared_bytes;
} KernelRow;

static KernelRow kernel_rows[] = {
#define KERNEL(name, threads, ...) TILED(name, THIN_ROWS, 1, threads, 1, 0)
#define TILED(name, rows, columns, threads, blocks, shared, ...) \
    {{&blas, "cublas_" #name, threads, NULL}, rows, columns, (shared) << 10},
#include "libs/cublas/kernels/kernels.def"
};

static cublasStatus_t launch(cublasHandle_t handle, BlasKernel kernel, int64_t blocks, void *arguments)
{
    KernelRow *row = &kernel_rows[kernel];
    BLAS_TRY(handle_enter(handle));
    return blas_status(kernel_launch_sharing(&row->kernel, blocks, row->shared_bytes, handle->stream, arguments));
}

cublasStatus_t launch_for_type(cublasHandle_t handle, BlasKernel first, cudaDataType type, int64_t blocks,
                               void *arguments)
{
    return launch(handle, first + type_place(type), blocks, arguments);
}

cublasStatus_t launch_elements(cublasHandle_t handle, Elements *elements)
{
    int64_t count = volume(elements->rows, elements->columns, elements->batches);
    const Matrix *output = elements->operation >= ELEMENTS_SWAP ? &elements->b : &elements->c;
    BLAS_REQUIRE(output->data || !count);
    return launch_for_type(handle, KERNEL_elements_s, output->type, divide_up(count, BLOCK_THREADS), elements);
}

cublasStatus_t launch_conversion(cublasHandle_t handle, Conversion *conversion)
{
    int64_t count = volume(conversion->rows, conversion->columns, conversion->batches);
    return launch(handle, KERNEL_convert, divide_up(count, BLOCK_THREADS), conversion);
}

cublasStatus_t launch_copy(cublasHandle_t handle, Matrix to, Scalar factor, Matrix from, const Call *extent)
{
    return launch_elements(handle, &(Elements){.a = from,
                                               .c = to,
                                               .factors = {factor},
                                               .rows = extent->m,
                                               .columns = extent->n,
                                               .batches = extent->batches});
}

static int64_t tile_count(BlasKernel kernel, const Product *product, int64_t batches)
{
    const KernelRow *row = &kernel_rows[kernel];
    return volume(divide_up(product->rows, row->rows), divide_up(product->columns, row->columns), batches);
}

static bool is_plain(const Matrix *matrix)
{
    return !matrix->structured && (matrix->row_stride == 1 || matrix->column_stride == 1);
}

/* Whether every run of neighbours that the kernel takes is whole chunks of `width` elements, aligned as a chunk. */
static bool is_in_chunks(const Matrix *matrix, int64_t rows, int64_t columns, int64_t width)
{
    bool is_deep = matrix->row_stride != 1;
    int64_t stride = is_deep ? matrix->row_stride : matrix->column_stride;
    return !matrix->indirect && !matrix->first_row && !matrix->first_column &&
           (uint64_t)stride <= LONGEST_COPIED_STRIDE &&
           (stride | matrix->batch_stride | (is_deep ? columns : rows)) % width == 0 &&
           (uintptr_t)matrix->data % (width * type_bytes(matrix->type)) == 0;
}

/* Large tiles are faster if there are enough of them to occupy most of the GPU. */
static BlasKernel choose_size(cublasHandle_t handle, const Product *product, int64_t batches, BlasKernel large)
{
    int multiprocessors = handle->multiprocessor_target ? handle->multiprocessor_target : handle->gpu.multiprocessors;
    bool fills = product->columns > kernel_rows[large].columns / 2 &&
                 tile_count(large, product, batches) > multiprocessors - multiprocessors / 4;
    return fills ? large : large + LAYOUTS;
}

/* The first of the layouts. AMD's GPUs have no asynchronous copies, and do better to fetch into registers. */
static BlasKernel choose_float_kernel(cublasHandle_t handle, const Product *product, int64_t batches)
{
    bool is_half = product->a.type == CUDA_R_16F;
    if (product->a.type == CUDA_R_32F)
        return choose_size(handle, product, batches, KERNEL_plain_f32_large_aa);
    if (!handle->gpu.has_matrix_units)
        return is_half ? KERNEL_plain_f16_aa : KERNEL_plain_bf16_aa;
    if (!handle->gpu.is_amd && product->depth <= INT32_MAX &&
        is_in_chunks(&product->a, product->rows, product->depth, 8) &&
        is_in_chunks(&product->b, product->columns, product->depth, 8))
        return choose_size(handle, product, batches,
                           is_half ? KERNEL_copying_f16_large_aa : KERNEL_copying_bf16_large_aa);
    return choose_size(handle, product, batches, is_half ? KERNEL_matrix_f16_large_aa : KERNEL_matrix_bf16_large_aa);
}

static BlasKernel choose_product_kernel(cublasHandle_t handle, const Product *product, int64_t batches)
{
    cudaDataType type = product->a.type;
    bool are_plain = is_plain(&product->a) && is_plain(&product->b), is_integer = product->c.type == CUDA_R_32I;
    unsigned layout = (product->a.row_stride != 1) + 2 * (product->b.row_stride != 1);
    if (product->columns == 1 && !is_integer)
        return KERNEL_thin_product_s + type_place(product->c.type);
    if (are_plain && (type == CUDA_R_32F || type_is_narrow_float(type)))
        return choose_float_kernel(handle, product, batches) + layout;
    if (are_plain && is_integer && handle->gpu.has_matrix_units && layout == LAYOUTS - 1)
        return KERNEL_matrix_int8_dd;
    return KERNEL_any_product_s + type_place(product->c.type);
}

static Divisor divisor_of(uint32_t value)
{
    uint32_t shift = value > 1 ? 63 - __builtin_clz(value - 1) : 31;
    return (Divisor){value, divide_up(INT64_C(1) << shift, value), shift};
}

/* Bands are all of one height. */
static Tiles arrange_tiles(BlasKernel kernel, const Product *product)
{
    uint32_t down = divide_up(product->rows, kernel_rows[kernel].rows), band = HIGHEST_BAND;
    while (down % band)
        band--;
    band = band < LOWEST_BAND ? down : band;
    return (Tiles){divisor_of(band), divisor_of(divide_up(product->columns, kernel_rows[kernel].columns)),
                   divisor_of(down / band)};
}

static void find_short_cuts(Product *product)
{
    const Matrix *c = &product->c, *addend = &product->addend;
    const Epilogue *epilogue = &product->epilogue;
    product->writes_columns = !c->structured && c->row_stride == 1 && addend->row_stride == 1 &&
                              addend->type == c->type && (!epilogue->bias.data || epilogue->bias.type == c->type) &&
                              !epilogue->unactivated.data;
    product->is_bare = product->writes_columns && c->type == product->a.type && product->depth &&
                       is_in_chunks(c, product->rows, product->columns, 4) && !product->alpha.pointer &&
                       scalar_is(&product->beta, 0) && !epilogue->bias.data && !epilogue->activation &&
                       !epilogue->scales[0] && !epilogue->scales[1];
}

cublasStatus_t launch_product(cublasHandle_t handle, Product *product, int64_t batches)
{
    bool adds = product->depth && !scalar_is(&product->alpha, 0), is_in_place = !product->addend.data;
    if (!product->rows || !product->columns || !batches || (!adds && is_in_place && scalar_is(&product->beta, 1)))
        return CUBLAS_STATUS_SUCCESS;
    BLAS_REQUIRE(product->c.data && (!adds || product->alpha.pointer || (product->a.data && product->b.data)));
    /* An array of pointers that the caller need not give is not to be read. */
    product->a.indirect &= adds && product->a.data;
    product->b.indirect &= adds && product->b.data;
    product->depth *= adds;
    if (is_in_place)
        product->addend = product->c;
    BlasKernel kernel = choose_product_kernel(handle, product, batches);
    int64_t blocks = tile_count(kernel, product, batches);
    BLAS_SUPPORT(blocks <= INT32_MAX && product->depth / SHALLOWEST_STEP <= INT32_MAX);
    product->tiles = arrange_tiles(kernel, product);
    find_short_cuts(product);
    return launch(handle, kernel, blocks, product);
}

cublasStatus_t launch_call_product(cublasHandle_t handle, const Call *call, Product *product)
{
    if (!product->rows || !product->columns || !call->batches)
        return CUBLAS_STATUS_SUCCESS;
    BLAS_TRY(view_scalar(handle, call->alpha, &product->alpha));
    BLAS_TRY(view_scalar(handle, call->beta, &product->beta));
    return launch_product(handle, product, call->batches);
}

static Triangle triangle_part(Triangle triangle, int64_t first, int64_t size)
{
    triangle.a = view_from(triangle.a, first, first);
    triangle.b = view_from(triangle.b, first, 0);
    triangle.size = size;
    return triangle;
}

/* What the rows of B on one side of `split` add to those on the other. Of a band, only a corner is not zero. */
static Product triangle_coupling(const Triangle *triangle, int64_t split)
{
    bool is_upper = triangle->a.highest > 0;
    int64_t reach = MAX(triangle->a.highest, -triangle->a.lowest);
    int64_t before = MIN(split, reach), after = MIN(triangle->size - split, reach);
    int64_t row = is_upper ? split - before : split, column = is_upper ? split : split - before;
    Product product = {
        .a = view_from(triangle->a, row, column),
        .b = view_apply(view_from(triangle->b, column, 0), CUBLAS_OP_T),
        .c = view_from(triangle->b, row, 0),
        .alpha = triangle->gate,
        .beta = SCALAR_OF(1),
        .rows = is_upper ? before : after,
        .columns = triangle->columns,
        .depth = is_upper ? after : before,
    };
    product.a.structured = reach < triangle->size || product.a.row_curve || product.a.column_curve;
    product.alpha.gate = true;
    product.alpha.real = triangle->solves ? -1 : 1;
    product.alpha.imaginary = 0;
    return product;
}

/* Halving the triangle leaves nearly all the work to products. */
cublasStatus_t launch_triangle(cublasHandle_t handle, Triangle triangle, int64_t batches)
{
    if (!triangle.size || !triangle.columns || !batches || scalar_is(&triangle.gate, 0))
        return CUBLAS_STATUS_SUCCESS;
    BLAS_REQUIRE(triangle.a.data && triangle.b.data);
    if (triangle.size <= TRIANGLE_SIZE)
        return launch_for_type(handle, KERNEL_triangle_s, triangle.b.type,
                               volume(divide_up(triangle.columns, TRIANGLE_SIZE), 1, batches), &triangle);
    int64_t split = align_up(triangle.size / 2, TRIANGLE_SIZE);
    Triangle parts[] = {triangle_part(triangle, 0, split), triangle_part(triangle, split, triangle.size - split)};
    Product coupling = triangle_coupling(&triangle, split);
    bool backwards = (triangle.a.highest > 0) == triangle.solves;
    BLAS_TRY(launch_triangle(handle, parts[backwards], batches));
    BLAS_TRY(launch_product(handle, &coupling, batches));
    return launch_triangle(handle, parts[!backwards], batches);
}
