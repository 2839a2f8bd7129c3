/* Convolution without tiles, for f64 and for groups of very few channels, and the packing that the tiles need. */
#pragma once

#include "elements.h"
#include "libs/common/panels.h"

/* Where a tap of the window at this position lies, along a spatial axis. */
DEVICE uint32_t under_tap(const Window &window, int axis, const Point &position, const Point &tap)
{
    int i = axis - AXIS_DEPTH;
    return position.at[axis] * window.strides[i] + tap.at[axis] * window.dilations[i] - window.paddings[i];
}

/* Adds one row of the filter to the sums of the strip that starts at `top`. */
template <typename Element, typename T>
DEVICE void add_row(const Correlation &job, const Point &top, uint32_t row, T (&sums)[STRIP_HEIGHT])
{
    const Tensor &image = job.image;
    Point tap(job.filter_rows, row), under = top;
    tap.at[AXIS_BATCH] = top.at[AXIS_CHANNEL];
    tap.at[AXIS_GROUP] = top.at[AXIS_GROUP];
    under.at[AXIS_CHANNEL] = tap.at[AXIS_CHANNEL];
    under.at[AXIS_DEPTH] = under_tap(job.window, AXIS_DEPTH, top, tap);
    under.at[AXIS_HEIGHT] = under.at[AXIS_WIDTH] = 0;
    if (under.at[AXIS_DEPTH] >= (uint32_t)image.sizes[AXIS_DEPTH])
        return;
    int x = under_tap(job.window, AXIS_WIDTH, top, tap), y = under_tap(job.window, AXIS_HEIGHT, top, tap);
    int x_step = job.window.dilations[AXIS_WIDTH - AXIS_DEPTH], y_step = job.window.strides[AXIS_HEIGHT - AXIS_DEPTH];
    const Element *weight = global<Element>(job.filter.data) + tap.offset(job.filter);
    const Element *pixel = global<Element>(image.data) + under.offset(image) + y * image.strides[AXIS_HEIGHT] +
                           x * image.strides[AXIS_WIDTH];
    for (int left = job.filter.sizes[AXIS_WIDTH]; left > 0; left--, x += x_step) {
        T factor = *weight, values[STRIP_HEIGHT];
        UNROLLED for (int i = 0; i < STRIP_HEIGHT; i++)
        {
            bool is_inside = ((uint32_t)x < (uint32_t)image.sizes[AXIS_WIDTH]) &
                             ((uint32_t)y + i * y_step < (uint32_t)image.sizes[AXIS_HEIGHT]);
            values[i] =
                *global<Element>(is_inside ? pixel + i * (y_step * image.strides[AXIS_HEIGHT]) : (void *)&zero_chunk);
        }
        UNROLLED for (int i = 0; i < STRIP_HEIGHT; i++) sums[i] += factor * values[i];
        pixel += x_step * image.strides[AXIS_WIDTH];
        weight += job.filter.strides[AXIS_WIDTH];
    }
}

template <typename Element, typename T> DEVICE void correlate(const Correlation &job)
{
    const Partials &partials = job.partials;
    const Tensor &output = job.epilogue.output.tensor;
    uint32_t split = partials.count > 1 ? thread_number() / job.walk.count : 0;
    uint32_t number = thread_number() - split * job.walk.count;
    if (split >= partials.count || number >= job.walk.count)
        return;
    Point point(job.walk, number);
    point.at[AXIS_HEIGHT] *= STRIP_HEIGHT;
    T sums[STRIP_HEIGHT];
    UNROLLED for (T &sum : sums) sum = 0;
    uint32_t end = least((split + 1) * partials.depth, job.filter_rows.count);
    for (uint32_t row = split * partials.depth; row < end; row++)
        add_row<Element>(job, point, row, sums);
    UNROLLED for (T sum : sums)
    {
        if (point.at[AXIS_HEIGHT] >= (uint32_t)output.sizes[AXIS_HEIGHT])
            return;
        if (partials.first.data)
            global<T>(partials.first.data)[split * partials.spacing + point.offset(partials.first)] = sum;
        else
            global<Element>(output.data)[point.offset(output)] =
                (Element)(is_bare<T>(job.epilogue) ? bare_factor<T>(job.epilogue) * sum
                                                   : finished(job.epilogue, point, sum));
        point.at[AXIS_HEIGHT] += 1;
    }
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
