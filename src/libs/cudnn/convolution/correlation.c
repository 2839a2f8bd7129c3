/* Packs operands, chooses tiles, and splits the depth when there is too little else to occupy the GPU. */
#include "libs/cudnn/convolution/correlation.h"

#include <string.h>

enum {
    LEAST_SPLIT_DEPTH = 256,
    SPLIT_ALIGNMENT = 64,      /* a multiple of every tile's step */
    PARTIAL_ALIGNMENT = 4,     /* of the rows of a tile's partial sums */
    LEAST_SPLIT_PRODUCTS = 64, /* for a thread without tiles */
    THREADS_FOR_EACH_MULTIPROCESSOR = 2048
};

static const Axis groups_outside[] = {AXIS_CHANNEL, AXIS_WIDTH, AXIS_HEIGHT, AXIS_DEPTH, AXIS_BATCH, AXIS_GROUP};
static const Axis groups_inside[] = {AXIS_CHANNEL, AXIS_GROUP, AXIS_WIDTH, AXIS_HEIGHT, AXIS_DEPTH, AXIS_BATCH};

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
    Tensor dense = *tensor;
    tensor_lay_out(&dense, order, 1);
    return memcmp(dense.strides, tensor->strides, sizeof dense.strides) == 0 &&
           tensor->sizes[AXIS_CHANNEL] % chunk_width(tensor) == 0 && (uintptr_t)tensor->data % PACKED_BYTES == 0;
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
    if (lies_in_chunks(&image, groups_inside))
        return (Packed){image.data, channels, channels * image.sizes[AXIS_GROUP], channels};
    return pack(work, image);
}

/* Divides the depth among about `wanted` splits, none shorter than `least`. */
static Partials split_depth(uint32_t depth, int64_t wanted, int64_t least, int alignment)
{
    uint32_t each = align_up(divide_up(depth, MAX(MIN(wanted, depth / least), 1)), alignment);
    return (Partials){.count = divide_up(depth, each), .depth = each};
}

static void take_partials(Work *work, Tensor shape, const Axis order[AXES], int alignment, Partials *partials)
{
    shape.type = type_computed(shape.type);
    partials->spacing = tensor_lay_out(&shape, order, alignment);
    shape.data = work_take(work, volume(partials->spacing, partials->count, 1), type_bytes(shape.type));
    partials->first = shape;
}

static void add_partials(Work *work, const Partials *partials, const Epilogue *epilogue)
{
    launch_combination(work, (Combination){.first = partials->first,
                                           .spacing = partials->spacing,
                                           .count = partials->count,
                                           .epilogue = *epilogue});
}

void correlate_directly(Work *work, Correlation job)
{
    const Tensor *output = &job.epilogue.output.tensor;
    Tensor rows = job.filter;
    rows.sizes[AXIS_BATCH] = rows.sizes[AXIS_GROUP] = rows.sizes[AXIS_WIDTH] = 1;
    job.filter_rows = walk_in_order(work, &rows);
    job.walk = walk_in_order(work, output);
    job.walk.channels_last = has_channels_last(&job.image);
    int64_t wanted = (int64_t)work->handle->gpu.multiprocessors * THREADS_FOR_EACH_MULTIPROCESSOR / job.walk.count;
    job.partials =
        split_depth(job.filter_rows.count, wanted, divide_up(LEAST_SPLIT_PRODUCTS, job.filter.sizes[AXIS_WIDTH]), 1);
    if (job.partials.count > 1)
        take_partials(work, *output, groups_inside, 1, &job.partials);
    work_launch_threads(work, KERNEL_correlate, output->type, (int64_t)job.walk.count * job.partials.count, &job);
    if (job.partials.count > 1)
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

static int64_t covered_area(DnnKernel kernel, const PatchProduct *product)
{
    return volume(tile_count(kernel, product), dnn_kernels[kernel].rows, dnn_kernels[kernel].columns);
}

/* Large tiles are faster unless they overhang much more, or are too few to occupy the GPU even when split. */
static DnnKernel choose_tiles(const Gpu *gpu, cudaDataType type, const PatchProduct *product)
{
    DnnKernel large = KERNEL_plain_f32_large, small = KERNEL_plain_f32_small;
    if (type != CUDA_R_32F && !gpu->has_matrix_units)
        return type == CUDA_R_16F ? KERNEL_plain_f16 : KERNEL_plain_bf16;
    if (type != CUDA_R_32F) {
        large = type == CUDA_R_16F ? KERNEL_matrix_f16_large : KERNEL_matrix_bf16_large;
        small = type == CUDA_R_16F ? KERNEL_matrix_f16_small : KERNEL_matrix_bf16_small;
    }
    int64_t blocks = volume(tile_count(large, product), divide_up(product->depth, 4 * LEAST_SPLIT_DEPTH), 1);
    bool fits = covered_area(large, product) / 5 <= covered_area(small, product) / 4;
    return fits && blocks >= gpu->multiprocessors - gpu->multiprocessors / 4 ? large : small;
}

static void split_tiles(const Gpu *gpu, DnnKernel kernel, PatchProduct *product)
{
    int64_t wanted = (int64_t)gpu->multiprocessors * dnn_kernels[kernel].blocks / tile_count(kernel, product);
    product->partials = split_depth(product->depth, wanted, LEAST_SPLIT_DEPTH, SPLIT_ALIGNMENT);
}

static void launch_tiles(Work *work, DnnKernel kernel, const PatchProduct *product)
{
    work_launch(work, kernel, volume(tile_count(kernel, product), product->partials.count, 1), product);
}

void correlate_in_tiles(Work *work, const Correlation *job, const Packed *image)
{
    const Tensor *output = &job->epilogue.output.tensor;
    PatchProduct product = over_patches(work, job, image, output, &job->filter);
    Packed filter = pack(work, job->filter);
    Tensor positions = *output;
    positions.sizes[AXIS_GROUP] = positions.sizes[AXIS_CHANNEL] = 1;
    product.positions = walk_in_order(work, &positions);
    product.rows = output->sizes[AXIS_CHANNEL];
    product.columns = product.positions.count;
    product.depth = work_count(work, volume(filter.channels, spatial_count(&job->filter), 1));
    product.matrix = filter.data;
    product.line_stride = product.depth;
    product.matrix_group_stride = filter.group_stride;
    DnnKernel kernel = choose_tiles(&work->handle->gpu, output->type, &product);
    split_tiles(&work->handle->gpu, kernel, &product);
    if (product.partials.count > 1)
        take_partials(work, *output, groups_outside, PARTIAL_ALIGNMENT, &product.partials);
    launch_tiles(work, kernel, &product);
    if (product.partials.count > 1)
        add_partials(work, &product.partials, &job->epilogue);
}

void filter_gradient_in_tiles(Work *work, const Correlation *job, const Packed *image)
{
    static const Axis order[] = {AXIS_BATCH, AXIS_CHANNEL, AXIS_WIDTH, AXIS_HEIGHT, AXIS_DEPTH, AXIS_GROUP};
    Tensor padded = job->epilogue.output.tensor;
    PatchProduct product = over_patches(work, job, image, &job->filter, &padded);
    Packed dy = pack_image(work, job->filter);
    product.rows = padded.sizes[AXIS_BATCH];
    product.columns = work_count(work, volume(image->channels, spatial_count(&padded), 1));
    product.depth = work_count(work, pixel_count(&job->filter));
    product.matrix = dy.data;
    product.line_stride = dy.pixel_stride;
    product.matrix_group_stride = dy.group_stride;
    DnnKernel kernel = choose_tiles(&work->handle->gpu, padded.type, &product) + 1;
    split_tiles(&work->handle->gpu, kernel, &product);
    padded.sizes[AXIS_CHANNEL] = work_count(work, image->channels);
    take_partials(work, padded, order, PARTIAL_ALIGNMENT, &product.partials);
    launch_tiles(work, kernel, &product);
    product.partials.first.sizes[AXIS_CHANNEL] = job->image.sizes[AXIS_CHANNEL];
    add_partials(work, &product.partials, &job->epilogue);
}
