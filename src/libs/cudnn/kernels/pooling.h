/* Pooling. Backwards, each element of dx gathers from the windows that cover it, so results repeat exactly. */
#pragma once

#include "access.h"

/* The points from `begin` to `end` along the spatial axes. */
struct Box {
    int begin[SPATIAL_AXES], end[SPATIAL_AXES];

    /* The elements of x under the window at a point of y. */
    static DEVICE Box window_at(const Pooling &job, const Point &point, bool with_padding = false)
    {
        Box box;
        UNROLLED for (int axis = 0; axis < SPATIAL_AXES; axis++)
        {
            int corner = point.at[AXIS_DEPTH + axis] * job.window.strides[axis] - job.window.paddings[axis];
            int margin = with_padding ? job.window.paddings[axis] : 0;
            box.begin[axis] = most(corner, -margin);
            box.end[axis] = least(corner + job.sizes[axis], job.x.sizes[AXIS_DEPTH + axis] + margin);
        }
        return box;
    }

    /* The points of y whose windows cover a point of x. */
    static DEVICE Box covering(const Pooling &job, const Point &point)
    {
        Box box;
        UNROLLED for (int axis = 0; axis < SPATIAL_AXES; axis++)
        {
            int padded = point.at[AXIS_DEPTH + axis] + job.window.paddings[axis], stride = job.window.strides[axis];
            box.begin[axis] = padded < job.sizes[axis] ? 0 : (padded - job.sizes[axis]) / stride + 1;
            box.end[axis] = least(padded / stride + 1, job.dy.sizes[AXIS_DEPTH + axis]);
        }
        return box;
    }

    template <typename Visit> DEVICE void each(Point point, Visit visit) const
    {
        for (int z = begin[0]; z < end[0]; z++)
            for (int y = begin[1]; y < end[1]; y++)
                for (int x = begin[2]; x < end[2]; x++) {
                    point.at[AXIS_DEPTH] = z;
                    point.at[AXIS_HEIGHT] = y;
                    point.at[AXIS_WIDTH] = x;
                    visit(point);
                }
    }
};

/* What a mean divides by at a point of y. The window may hang over the padding too. */
DEVICE int population(const Pooling &job, const Point &point)
{
    Box window = Box::window_at(job, point, job.kind == POOLING_MEAN_WITH_PADDING);
    int count = 1;
    UNROLLED for (int axis = 0; axis < SPATIAL_AXES; axis++) count *= most(window.end[axis] - window.begin[axis], 1);
    return count;
}

template <typename T> DEVICE void pool_forward(const Pooling &job)
{
    if (thread_number() >= job.walk.count)
        return;
    Point point(job.walk, thread_number());
    Box window = Box::window_at(job, point);
    T sum = 0, maximum = -__builtin_inf();
    window.each(point, [&](const Point &under) INLINED {
        T x = under.read<T>(job.x);
        sum += x;
        maximum = x > maximum || (x != x && job.propagates_nan) ? x : maximum;
    });
    point.write(job.output, job.kind == POOLING_MAXIMUM ? maximum : sum / population(job, point));
}

/* Whether this is the first element of the window that has its maximum. */
template <typename T> DEVICE bool is_chosen(const Pooling &job, const Point &point, const Point &position)
{
    T maximum = position.read<T>(job.y);
    auto has_it = [&](const Point &under) INLINED {
        T x = under.read<T>(job.x);
        return x == maximum || (x != x && maximum != maximum);
    };
    if (!has_it(point))
        return false;
    int64_t first = -1;
    Box::window_at(job, position).each(position, [&](const Point &under) INLINED {
        if (first < 0 && has_it(under))
            first = under.offset(job.output.tensor);
    });
    return first == point.offset(job.output.tensor);
}

template <typename T> DEVICE void pool_backward(const Pooling &job)
{
    if (thread_number() >= job.walk.count)
        return;
    Point point(job.walk, thread_number());
    T sum = 0;
    Box::covering(job, point).each(point, [&](const Point &position) INLINED {
        if (job.kind != POOLING_MAXIMUM)
            sum += position.read<T>(job.dy) / population(job, position);
        else if (is_chosen<T>(job, point, position))
            sum += position.read<T>(job.dy);
    });
    point.write(job.output, sum);
}
