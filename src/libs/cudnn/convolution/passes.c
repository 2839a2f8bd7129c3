/* Turns each pass of a convolution into correlations, and chooses how those run. */
#include "libs/cudnn/convolution/correlation.h"

enum {
    LEAST_TILED_CHANNELS = 8 /* the product of a group's input and output channels */
};

static Window window_of(const Geometry *geometry)
{
    Window window = {.strides = {1, 1, 1}, .dilations = {1, 1, 1}};
    for (int i = 0; i < geometry->rank; i++) {
        int axis = SPATIAL_AXES - geometry->rank + i;
        window.strides[axis] = geometry->strides[i];
        window.dilations[axis] = geometry->dilations[i];
        window.paddings[axis] = geometry->paddings[i];
    }
    return window;
}

static void split_groups(Convolution *convolution)
{
    int groups = convolution->geometry.groups;
    Tensor *const by_channel[] = {&convolution->x, &convolution->y, &convolution->epilogue.addends[0].tensor,
                                  &convolution->epilogue.addends[1].tensor};
    for (size_t i = 0; i < COUNT_OF(by_channel); i++)
        tensor_split(by_channel[i], AXIS_CHANNEL, groups);
    tensor_split(&convolution->w, AXIS_BATCH, groups);
}

static void flip(Tensor *filter)
{
    for (Axis axis = AXIS_DEPTH; axis < AXES; axis++)
        tensor_slice(filter, axis, filter->sizes[axis] - 1, -1, filter->sizes[axis]);
}

static void correlate(Work *work, const Correlation *job, const Packed *image)
{
    size_t used = work->used;
    if (image)
        correlate_in_tiles(work, job, image);
    else
        correlate_directly(work, *job);
    work->used = used;
}

static int greatest_common_divisor(int a, int b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

/* Along an axis with a stride, the elements of dx that are `phase` past its multiples get their gradients through only
 * some of the taps. They are thus a correlation with stride 1, which goes backwards through dy. */
static void select_phase(Correlation *job, int axis, int phase)
{
    Window *window = &job->window;
    int stride = window->strides[axis], dilation = window->dilations[axis], padded = phase + window->paddings[axis];
    int common = greatest_common_divisor(stride, dilation), step = stride / common;
    int taps = job->filter.sizes[AXIS_DEPTH + axis], first = 0;
    while (first < taps && (padded - first * dilation) % stride != 0)
        first++;
    tensor_slice(&job->filter, AXIS_DEPTH + axis, first, step, divide_up(taps - first, step));
    Tensor *dx = &job->epilogue.output.tensor;
    tensor_slice(dx, AXIS_DEPTH + axis, phase, stride, divide_up(dx->sizes[AXIS_DEPTH + axis] - phase, stride));
    window->strides[axis] = 1;
    window->dilations[axis] = -dilation / common;
    window->paddings[axis] = first < taps ? (first * dilation - padded) / stride : 0;
}

static void correlate_phases(Work *work, const Correlation *job, const Packed *image, int axis)
{
    if (tensor_count(&job->filter) == 0) {
        launch_combination(work, (Combination){.epilogue = job->epilogue});
        return;
    }
    if (axis == SPATIAL_AXES) {
        correlate(work, job, image);
        return;
    }
    int phases = MIN(job->window.strides[axis], job->epilogue.output.tensor.sizes[AXIS_DEPTH + axis]);
    for (int phase = 0; phase < phases; phase++) {
        Correlation part = *job;
        select_phase(&part, axis, phase);
        correlate_phases(work, &part, image, axis + 1);
    }
}

/* The gradient is the correlation of x with dy, in which batches and channels change places, as do strides and
 * dilations. */
static void filter_gradient_directly(Work *work, Correlation job)
{
    Window window = job.window;
    tensor_swap(&job.image, AXIS_BATCH, AXIS_CHANNEL);
    tensor_swap(&job.filter, AXIS_BATCH, AXIS_CHANNEL);
    tensor_swap(&job.epilogue.output.tensor, AXIS_BATCH, AXIS_CHANNEL);
    for (int axis = 0; axis < SPATIAL_AXES; axis++) {
        job.window.strides[axis] = window.dilations[axis];
        job.window.dilations[axis] = window.strides[axis];
    }
    correlate_directly(work, job);
}

static Correlation correlation_of(Convolution convolution)
{
    Correlation job = {.image = convolution.x, .filter = convolution.w, .epilogue = convolution.epilogue};
    job.window = window_of(&convolution.geometry);
    job.epilogue.output.tensor = convolution.y;
    if (convolution.pass == PASS_BACKWARD_DATA) {
        job.image = convolution.y;
        job.epilogue.output.tensor = convolution.x;
        tensor_swap(&job.filter, AXIS_BATCH, AXIS_CHANNEL);
    } else if (convolution.pass == PASS_BACKWARD_FILTER) {
        job.filter = convolution.y;
        job.epilogue.output.tensor = convolution.w;
    }
    return job;
}

void convolve_with_own_kernels(Work *work, const void *problem)
{
    Convolution convolution = *(const Convolution *)problem;
    split_groups(&convolution);
    if (convolution.geometry.mode == CUDNN_CONVOLUTION)
        flip(&convolution.w);
    const Tensor *w = &convolution.w;
    bool is_tiled =
        w->type != CUDA_R_64F && (int64_t)w->sizes[AXIS_BATCH] * w->sizes[AXIS_CHANNEL] >= LEAST_TILED_CHANNELS;
    Correlation job = correlation_of(convolution);
    Packed image = is_tiled ? pack_image(work, job.image) : (Packed){0};
    if (convolution.pass == PASS_FORWARD)
        correlate(work, &job, is_tiled ? &image : NULL);
    else if (convolution.pass == PASS_BACKWARD_DATA)
        correlate_phases(work, &job, is_tiled ? &image : NULL, 0);
    else if (is_tiled)
        filter_gradient_in_tiles(work, &job, &image);
    else
        filter_gradient_directly(work, job);
}
