/* Bilinear sampling, in which -1 and 1 are the centres of the corner pixels, and what lies outside is zero. */
#pragma once

#include "access.h"

/* The two pixels about a place along one axis. */
template <typename T> struct Between {
    int first;
    T fraction, scale;

    DEVICE Between(const Sampling &job, Point point, int channel, int axis)
    {
        point.at[AXIS_CHANNEL] = channel;
        scale = T(job.x.sizes[axis] - 1) / 2;
        T place = (point.read<T>(job.grid) + 1) * scale, floor = __builtin_elementwise_floor(place);
        first = floor >= -1 && floor < job.x.sizes[axis] ? (int)floor : -2;
        fraction = place - floor;
    }

    DEVICE T weight(int side) const
    {
        return side ? fraction : 1 - fraction;
    }

    DEVICE T slope(int side) const
    {
        return side ? scale : -scale;
    }
};

template <typename T> struct Neighbours {
    Between<T> across, down;

    DEVICE Neighbours(const Sampling &job, const Point &point)
        : across(job, point, 0, AXIS_WIDTH), down(job, point, 1, AXIS_HEIGHT)
    {
    }

    /* Calls `visit(pixel, side across, side down)` for those that are inside. */
    template <typename Visit> DEVICE void each(const Tensor &x, Point pixel, Visit visit) const
    {
        UNROLLED for (int corner = 0; corner < 4; corner++)
        {
            pixel.at[AXIS_WIDTH] = across.first + corner % 2;
            pixel.at[AXIS_HEIGHT] = down.first + corner / 2;
            if (pixel.at[AXIS_WIDTH] < (uint32_t)x.sizes[AXIS_WIDTH] &&
                pixel.at[AXIS_HEIGHT] < (uint32_t)x.sizes[AXIS_HEIGHT])
                visit(pixel, corner % 2, corner / 2);
        }
    }
};

template <typename T> DEVICE void sample_forward(const Sampling &job)
{
    if (thread_number() >= job.walk.count)
        return;
    Point point(job.walk, thread_number());
    Neighbours<T> around(job, point);
    T sum = 0;
    around.each(job.x, point, [&](const Point &pixel, int i, int j) INLINED {
        sum += around.across.weight(i) * around.down.weight(j) * pixel.read<T>(job.x);
    });
    point.write(job.output, sum);
}

/* A thread has a place of the grid. */
template <typename T> DEVICE void sample_backward(const Sampling &job)
{
    if (thread_number() >= job.walk.count)
        return;
    Point point(job.walk, thread_number());
    Neighbours<T> around(job, point);
    T across = 0, down = 0;
    for (int channel = 0; channel < job.x.sizes[AXIS_CHANNEL]; channel++) {
        point.at[AXIS_CHANNEL] = channel;
        T dy = point.read<T>(job.dy);
        around.each(job.x, point, [&](const Point &pixel, int i, int j) INLINED {
            T change = dy * pixel.read<T>(job.x), share = dy * around.across.weight(i) * around.down.weight(j);
            across += change * around.across.slope(i) * around.down.weight(j);
            down += change * around.across.weight(i) * around.down.slope(j);
            __scoped_atomic_fetch_add(global<T>(job.dx_sums.data) + pixel.offset(job.dx_sums), share, __ATOMIC_RELAXED,
                                      __MEMORY_SCOPE_DEVICE);
        });
    }
    point.at[AXIS_CHANNEL] = 0;
    point.write(job.output, across);
    point.at[AXIS_CHANNEL] = 1;
    point.write(job.output, down);
}
