/* Lays threads over the points of tensors. */
#include "libs/cudnn/walk.h"

enum {
    COALESCED_LANES = 32,
    BLOCKS_FOR_EACH_MULTIPROCESSOR = 8,
    LEAST_POINTS_FOR_A_THREAD = 8
};

static int ceiling_logarithm(uint32_t value)
{
    return value <= 1 ? 0 : 32 - __builtin_clz(value - 1);
}

/* Granlund and Montgomery, "Division by invariant integers using multiplication". */
Divisor divisor_of(uint32_t value)
{
    value = MAX(value, 1);
    int shift = ceiling_logarithm(value);
    return (Divisor){value, (((UINT64_C(1) << shift) - value) << 32) / value + 1, shift};
}

Walk walk_in_order(Work *work, const Tensor *tensor)
{
    Walk walk = {.count = work_count(work, tensor_count(tensor))};
    for (Axis axis = 0; axis < AXES; axis++)
        walk.sizes[axis] = divisor_of(tensor->sizes[axis]);
    return walk;
}

bool has_channels_last(const Tensor *tensor)
{
    return tensor->strides[AXIS_CHANNEL] == 1 || tensor->strides[AXIS_GROUP] == 1;
}

Walk walk_over(Work *work, const Tensor *tensor)
{
    Walk walk = walk_in_order(work, tensor);
    walk.channels_last = has_channels_last(tensor);
    return walk;
}

static bool is_reduced(const Tensor *result, Axis axis)
{
    return result->sizes[axis] == 1;
}

static bool is_faster(const Tensor *lead, const Tensor *result, Axis a, Axis b)
{
    if (is_reduced(result, a) != is_reduced(result, b))
        return is_reduced(result, a);
    return llabs(lead->strides[a]) < llabs(lead->strides[b]);
}

/* The axes that are longer than 1, the fastest first. Gives their number. */
static int sort_axes(const Tensor *lead, const Tensor *result, Axis order[AXES])
{
    int count = 0;
    for (Axis axis = 0; axis < AXES; axis++) {
        if (lead->sizes[axis] == 1)
            continue;
        int place = count++;
        for (; place > 0 && is_faster(lead, result, axis, order[place - 1]); place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    return count;
}

static bool continues(Tensor *const tensors[], Axis fast, Axis slow)
{
    for (Tensor *const *tensor = tensors; *tensor; tensor++)
        if ((*tensor)->strides[slow] != (*tensor)->strides[fast] * tensors[0]->sizes[fast])
            return false;
    return true;
}

static Walk merge(Work *work, const Tensor *result, Tensor *const tensors[])
{
    Axis order[AXES], leaders[AXES];
    Tensor shape = {.sizes = {1, 1, 1, 1, 1, 1}};
    int count = sort_axes(tensors[0], result, order), merged = 0;
    for (int i = 0; i < count; i++) {
        if (i == 0 || !continues(tensors, order[i - 1], order[i]))
            leaders[merged++] = order[i];
        int32_t *size = &shape.sizes[AXES - merged];
        *size = work_count(work, (int64_t)*size * tensors[0]->sizes[order[i]]);
    }
    for (; *tensors; tensors++) {
        Tensor before = **tensors;
        for (int i = 0; i < AXES; i++)
            (*tensors)->strides[AXES - 1 - i] = i < merged ? before.strides[leaders[i]] : 0;
    }
    Walk walk = walk_in_order(work, &shape);
    walk.is_short = merged <= SPATIAL_AXES;
    return walk;
}

Walk walk_merging(Work *work, Tensor *const tensors[])
{
    return merge(work, tensors[0], tensors);
}

Reduction walk_reducing(Work *work, Tensor result, Tensor *const tensors[])
{
    Axis order[AXES];
    bool results_are_neighbours = sort_axes(tensors[0], tensors[0], order) && !is_reduced(&result, order[0]);
    Reduction reduction = {.walk = merge(work, &result, tensors), .splits = 1};
    reduction.results = work_count(work, tensor_count(&result));
    reduction.length = reduction.walk.count / reduction.results;
    uint32_t wanted = results_are_neighbours ? 1U << ceiling_logarithm(MIN(reduction.results, COALESCED_LANES)) : 1;
    reduction.lanes = MAX(wanted, (uint32_t)BLOCK_THREADS >> ceiling_logarithm(reduction.length));
    return reduction;
}

static void reduction_launch(Work *work, DnnKernel kernel, cudaDataType type, Reduction *reduction)
{
    int64_t blocks = divide_up(reduction->results, reduction->lanes) * (reduction->gathers ? 1 : reduction->splits);
    work_launch_threads(work, kernel, type, blocks * BLOCK_THREADS, reduction);
}

void reduction_launch_split(Work *work, DnnKernel kernel, cudaDataType type, Reduction *reduction)
{
    int64_t blocks = divide_up(reduction->results, reduction->lanes);
    int64_t wanted = (int64_t)work->handle->gpu.multiprocessors * BLOCKS_FOR_EACH_MULTIPROCESSOR / blocks;
    int64_t possible = reduction->length / (BLOCK_THREADS / reduction->lanes * LEAST_POINTS_FOR_A_THREAD);
    reduction->splits = MAX(MIN(wanted, possible), 1);
    if (reduction->splits > 1) {
        reduction->summaries = work_take(work, (int64_t)reduction->results * reduction->splits, SUMMARY_BYTES);
        reduction_launch(work, kernel, type, reduction);
        reduction->gathers = true;
    }
    reduction_launch(work, kernel, type, reduction);
}

/* Threads follow whichever is accessed more: the terms or the output. */
void launch_combination(Work *work, Combination job)
{
    if (job.count > 1)
        job.walk = walk_merging(work, TENSORS(&job.first, EPILOGUE_TENSORS(job.epilogue)));
    else
        job.walk = walk_merging(work, TENSORS(EPILOGUE_TENSORS(job.epilogue), &job.first));
    work_launch_threads(work, KERNEL_combine, job.epilogue.output.tensor.type, job.walk.count, &job);
}

void launch_copy(Work *work, Tensor from, Output to)
{
    launch_combination(work, (Combination){.first = from, .count = from.data != NULL, .epilogue = epilogue_plain(to)});
}

void launch_sum(Work *work, Sum job)
{
    job.reduction = walk_reducing(work, job.sum.tensor, TENSORS(&job.x, &job.sum.tensor));
    reduction_launch_split(work, KERNEL_sum, job.x.type, &job.reduction);
}

void launch_softmax(Work *work, Softmax job, Axis last)
{
    Tensor totals = job.output.tensor;
    for (Axis axis = AXIS_CHANNEL; axis <= last; axis++)
        totals.sizes[axis] = 1;
    job.reduction = walk_reducing(work, totals, TENSORS(&job.output.tensor, &job.x, &job.y, &job.dy));
    reduction_launch(work, job.dy.data ? KERNEL_softmax_backward : KERNEL_softmax_forward, totals.type, &job.reduction);
}
