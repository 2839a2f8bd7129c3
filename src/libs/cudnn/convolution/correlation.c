/* Packs operands, chooses tiles, and splits the depth when there is too little else to occupy the GPU. */
#include "libs/cudnn/convolution/correlation.h"

#include <math.h>

enum {
    SPLIT_ALIGNMENT = 64,      /* a multiple of every tile's step */
    LEAST_SPLIT_PRODUCTS = 64, /* for a thread without tiles */
    THREADS_FOR_EACH_MULTIPROCESSOR = 2048,
    MOST_SPLIT_WAVES = 4
};

static const Axis groups_outside[] = {AXIS_CHANNEL, AXIS_WIDTH, AXIS_HEIGHT, AXIS_DEPTH, AXIS_BATCH, AXIS_GROUP};

static int chunk_width(const Tensor *tensor)
{
    return PACKED_BYTES / type_bytes(tensor->type);
}

static int64_t spatial_count(const Tensor *tensor)
{
    return volume(tensor->sizes[AXIS_DEPTH], tensor->sizes[AXIS_HEIGHT], tensor->sizes[AXIS_WIDTH]);
}

static int64_t pixel_count(const Tensor *tensor)
{
    return volume(tensor->sizes[AXIS_BATCH], spatial_count(tensor), 1);
}

static bool lies_in_chunks(const Tensor *tensor, const Axis order[AXES])
{
    return tensor_is_aligned_and_dense(tensor, order) && tensor->sizes[AXIS_CHANNEL] % chunk_width(tensor) == 0;
}

static Packed pack(Work *work, Tensor tensor)
{
    int64_t channels = align_up(tensor.sizes[AXIS_CHANNEL], chunk_width(&tensor));
    Packed packed = {tensor.data, channels, channels, volume(channels, pixel_count(&tensor), 1)};
    if (lies_in_chunks(&tensor, groups_outside))
        return packed;
    Packing job = {.from = tensor, .chunks = divisor_of(channels / chunk_width(&tensor))};
    tensor_swap(&job.from, AXIS_BATCH, AXIS_GROUP);
    Tensor pixels = job.from;
    pixels.sizes[AXIS_CHANNEL] = 1;
    job.pixels = walk_in_order(work, &pixels);
    uint32_t threads = work_count(work, align_up(job.pixels.count, PACKING_RUN) * job.chunks.value);
    packed.data = job.to = work_take(work, threads, PACKED_BYTES);
    work_launch(work, tensor.type == CUDA_R_32F ? KERNEL_pack_32 : KERNEL_pack_16, divide_up(threads, BLOCK_THREADS),
                &job);
    return packed;
}

Packed pack_image(Work *work, Tensor image)
{
    int64_t channels = image.sizes[AXIS_CHANNEL];
    if (lies_in_chunks(&image, channels_last_order))
        return (Packed){image.data, channels, channels * image.sizes[AXIS_GROUP], channels};
    return pack(work, image);
}

/* Divides the depth among up to `wanted` splits, in multiples of `unit`. */
static Partials split_depth(uint32_t depth, int64_t wanted, int64_t unit)
{
    uint32_t each = divide_up(divide_up(depth, MAX(wanted, 1)), unit) * unit;
    return (Partials){.count = divide_up(depth, each), .depth = each};
}

static void take_partials(Work *work, const Tensor *output, bool channels_last, Partials *partials)
{
    if (partials->count == 1)
        return;
    Tensor *first = &partials->first;
    *first = *output;
    first->type = type_computed(output->type);
    partials->spacing = tensor_lay_out(first, channels_last ? channels_last_order : natural_order);
    first->data = work_take(work, volume(partials->spacing, partials->count, 1), type_bytes(first->type));
}

static void add_partials(Work *work, const Partials *partials, const Epilogue *epilogue)
{
    Combination job = {
        .first = partials->first, .spacing = partials->spacing, .count = partials->count, .epilogue = *epilogue};
    if (partials->count > 1)
        launch_combination(work, job);
}

void correlate_directly(Work *work, Correlation job)
{
    static const DnnKernel kernels[] = {
        [CUDA_R_32F] = KERNEL_correlate_f32,
        [CUDA_R_64F] = KERNEL_correlate_f64,
        [CUDA_R_16F] = KERNEL_correlate_f16,
        [CUDA_R_16BF] = KERNEL_correlate_bf16,
    };
    const Tensor *output = &job.epilogue.output.tensor;
    Tensor rows = job.filter, strips = *output;
    rows.sizes[AXIS_BATCH] = rows.sizes[AXIS_GROUP] = rows.sizes[AXIS_WIDTH] = 1;
    strips.sizes[AXIS_HEIGHT] = divide_up(strips.sizes[AXIS_HEIGHT], STRIP_HEIGHT);
    job.filter_rows = walk_in_order(work, &rows);
    job.walk = walk_in_order(work, &strips);
    job.walk.channels_last = has_channels_last(&job.image);
    int64_t wanted = (int64_t)work->handle->gpu.multiprocessors * THREADS_FOR_EACH_MULTIPROCESSOR / job.walk.count;
    job.partials =
        split_depth(job.filter_rows.count, wanted, divide_up(LEAST_SPLIT_PRODUCTS, job.filter.sizes[AXIS_WIDTH]));
    take_partials(work, output, job.walk.channels_last, &job.partials);
    work_launch(work, kernels[output->type], divide_up((int64_t)job.walk.count * job.partials.count, BLOCK_THREADS),
                &job);
    add_partials(work, &job.partials, &job.epilogue);
}

/* `positions` and `taps` have those as their spatial axes. */
static PatchProduct over_patches(Work *work, const Correlation *job, const Packed *image, const Tensor *positions,
                                 const Tensor *taps)
{
    PatchProduct product = {.image = image->data,
                            .image_group_stride = image->group_stride,
                            .patches.window = job->window,
                            .groups = job->image.sizes[AXIS_GROUP],
                            .epilogue = job->epilogue};
    Patches *patches = &product.patches;
    uint32_t stride = image->pixel_stride / PATCH_UNIT;
    work_count(work, volume(stride, pixel_count(&job->image), 1));
    for (int axis = SPATIAL_AXES - 1; axis >= 0; axis--) {
        bool is_last = axis == SPATIAL_AXES - 1;
        patches->positions[axis] = divisor_of(positions->sizes[AXIS_DEPTH + axis]);
        patches->taps[axis] = divisor_of(is_last ? image->channels : taps->sizes[AXIS_HEIGHT + axis]);
        patches->sizes[axis] = job->image.sizes[AXIS_DEPTH + axis];
        patches->strides[axis] = stride;
        stride *= patches->sizes[axis];
    }
    patches->batch_stride = stride;
    return product;
}

static int64_t tile_count(DnnKernel kernel, const PatchProduct *product)
{
    const DnnKernelRow *row = &dnn_kernels[kernel];
    return volume(divide_up(product->rows, row->rows), divide_up(product->columns, row->columns), product->groups);
}

/* The two sizes of tile for a type, and a model of their time in multiply-adds on a large tile. */
typedef struct Tiles {
    DnnKernel large, small;
    double start_depth;  /* what it costs to start and finish a tile */
    double partial_cost; /* of writing and reading a partial sum */
} Tiles;

static Tiles tiles_for(const Gpu *gpu, cudaDataType type)
{
    bool is_f16 = type == CUDA_R_16F;
    if (type != CUDA_R_32F && gpu->has_matrix_units)
        return (Tiles){is_f16 ? KERNEL_matrix_f16_large : KERNEL_matrix_bf16_large,
                       is_f16 ? KERNEL_matrix_f16_small : KERNEL_matrix_bf16_small, 256, 300};
    DnnKernel narrow = is_f16 ? KERNEL_plain_f16 : KERNEL_plain_bf16;
    bool is_f32 = type == CUDA_R_32F;
    return (Tiles){is_f32 ? KERNEL_plain_f32_large : narrow, is_f32 ? KERNEL_plain_f32_small : narrow, 48, 50};
}

/* Blocks run in waves that fill the GPU, and the last wave takes as long as a full one. */
static double estimate(const Tiles *tiles, DnnKernel kernel, int64_t wave, const PatchProduct *product,
                       Partials partials)
{
    const double small_tile_cost = 1.15;
    const DnnKernelRow *row = &dnn_kernels[kernel];
    double blocks = (double)wave * (double)divide_up(volume(tile_count(kernel, product), partials.count, 1), wave);
    double each = row->rows * row->columns * (partials.depth + tiles->start_depth);
    double sums = partials.count > 1 ? (double)product->rows * product->columns * product->groups * partials.count : 0;
    return blocks * each * (kernel == tiles->large ? 1 : small_tile_cost) + sums * tiles->partial_cost;
}

/* Gives the forward kernel, and splits the product's depth. */
static DnnKernel choose_tiles(const Gpu *gpu, cudaDataType type, PatchProduct *product)
{
    Tiles tiles = tiles_for(gpu, type);
    const DnnKernel kernels[] = {tiles.large, tiles.small};
    DnnKernel best = tiles.large;
    double least = INFINITY;
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        int64_t wave = (int64_t)gpu->multiprocessors * dnn_kernels[kernels[i]].blocks;
        for (int waves = 0; waves <= MOST_SPLIT_WAVES; waves++) {
            Partials partials =
                split_depth(product->depth, waves * wave / tile_count(kernels[i], product), SPLIT_ALIGNMENT);
            double time = estimate(&tiles, kernels[i], wave, product, partials);
            if (time < least) {
                least = time;
                best = kernels[i];
                product->partials = partials;
            }
        }
    }
    return best;
}

/* `columns` has the shape of the product's. */
static void launch_tiles(Work *work, PatchProduct *product, const Tensor *columns, bool is_gradient)
{
    const Tensor *output = &product->epilogue.output.tensor;
    product->column_walk = walk_in_order(work, columns);
    product->column_walk.channels_last = true;
    product->columns = product->column_walk.count;
    DnnKernel kernel = choose_tiles(&work->handle->gpu, output->type, product) + is_gradient;
    take_partials(work, output, is_gradient || has_channels_last(output), &product->partials);
    work_launch(work, kernel, volume(tile_count(kernel, product), product->partials.count, 1), product);
    add_partials(work, &product->partials, &product->epilogue);
}

void correlate_in_tiles(Work *work, const Correlation *job, const Packed *image)
{
    Tensor positions = job->epilogue.output.tensor;
    PatchProduct product = over_patches(work, job, image, &positions, &job->filter);
    Packed filter = pack(work, job->filter);
    product.rows = positions.sizes[AXIS_CHANNEL];
    product.depth = work_count(work, volume(filter.channels, spatial_count(&job->filter), 1));
    product.matrix = filter.data;
    product.line_stride = product.depth;
    product.matrix_group_stride = filter.group_stride;
    positions.sizes[AXIS_GROUP] = positions.sizes[AXIS_CHANNEL] = 1;
    launch_tiles(work, &product, &positions, false);
}

void filter_gradient_in_tiles(Work *work, const Correlation *job, const Packed *image)
{
    Tensor taps = job->epilogue.output.tensor;
    PatchProduct product = over_patches(work, job, image, &job->filter, &taps);
    Packed dy = pack_image(work, job->filter);
    product.rows = taps.sizes[AXIS_BATCH];
    product.depth = work_count(work, pixel_count(&job->filter));
    product.matrix = dy.data;
    product.line_stride = dy.pixel_stride;
    product.matrix_group_stride = dy.group_stride;
    taps.sizes[AXIS_GROUP] = taps.sizes[AXIS_BATCH] = 1;
    taps.sizes[AXIS_CHANNEL] = work_count(work, image->channels);
    launch_tiles(work, &product, &taps, true);
}
