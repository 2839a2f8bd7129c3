/* Convolution without tiles, for f64 and for groups of very few channels, and the packing that the tiles need. */
#pragma once

#include "elements.h"

/* Where a tap of the window at this position lies, along a spatial axis. */
DEVICE uint32_t under_tap(const Window &window, int axis, uint32_t position, uint32_t tap)
{
    return position * window.strides[axis] + tap * window.dilations[axis] - window.paddings[axis];
}

/* One row of the filter, at the output's point. */
template <typename T> DEVICE T row_sum(const Correlation &job, const Point &output, uint32_t row)
{
    Point tap(job.filter_rows, row), under = output;
    tap.at[AXIS_BATCH] = output.at[AXIS_CHANNEL];
    tap.at[AXIS_GROUP] = output.at[AXIS_GROUP];
    under.at[AXIS_CHANNEL] = tap.at[AXIS_CHANNEL];
    UNROLLED for (int axis = AXIS_DEPTH; axis < AXES; axis++) under.at[axis] =
        under_tap(job.window, axis - AXIS_DEPTH, output.at[axis], tap.at[axis]);
    if (under.at[AXIS_DEPTH] >= (uint32_t)job.image.sizes[AXIS_DEPTH] ||
        under.at[AXIS_HEIGHT] >= (uint32_t)job.image.sizes[AXIS_HEIGHT])
        return 0;
    uint32_t x = under.at[AXIS_WIDTH];
    under.at[AXIS_WIDTH] = 0;
    int64_t line = under.offset(job.image), weight = tap.offset(job.filter);
    T sum = 0;
    for (int i = 0; i < job.filter.sizes[AXIS_WIDTH]; i++) {
        if (x < (uint32_t)job.image.sizes[AXIS_WIDTH])
            sum += load<T>(job.image.data, job.image.type, line + x * job.image.strides[AXIS_WIDTH]) *
                   load<T>(job.filter.data, job.filter.type, weight);
        x += job.window.dilations[SPATIAL_AXES - 1];
        weight += job.filter.strides[AXIS_WIDTH];
    }
    return sum;
}

template <typename T> DEVICE void correlate(const Correlation &job)
{
    const Partials &partials = job.partials;
    uint32_t split = thread_number() / job.walk.count;
    if (split >= partials.count)
        return;
    Point point(job.walk, thread_number() % job.walk.count);
    uint32_t end = least((split + 1) * partials.depth, job.filter_rows.count);
    T sum = 0;
    for (uint32_t row = split * partials.depth; row < end; row++)
        sum += row_sum<T>(job, point, row);
    if (partials.first.data)
        global<T>(partials.first.data)[split * partials.spacing + point.offset(partials.first)] = sum;
    else
        finish(job.epilogue, point, sum);
}

template <typename Bits> DEVICE void pack(const Packing &job)
{
    constexpr int WIDTH = PACKED_BYTES / sizeof(Bits);
    uint32_t run = thread_number() / PACKING_RUN, chunk = take(run, job.chunks);
    uint32_t pixel = run * PACKING_RUN + THREAD % PACKING_RUN;
    if (pixel >= job.pixels.count)
        return;
    const Bits *from = global<Bits>(job.from.data) + Point(job.pixels, pixel).offset(job.from);
    Pack<Bits, WIDTH> packed;
    UNROLLED for (int e = 0; e < WIDTH; e++)
    {
        int channel = chunk * WIDTH + e;
        packed.items[e] = channel < job.from.sizes[AXIS_CHANNEL] ? from[channel * job.from.strides[AXIS_CHANNEL]] : 0;
    }
    global<Pack<Bits, WIDTH>>(job.to)[pixel * job.chunks.value + chunk] = packed;
}
