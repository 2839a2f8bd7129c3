/* Local response normalisation (Krizhevsky and others, 2012), across channels. */
#pragma once

#include "access.h"

/* Sums `term` over the channels from `before` the point's to `after` it. */
template <typename T, typename Term>
DEVICE T sum_nearby(const Response &job, Point point, int before, int after, Term term)
{
    int middle = point.at[AXIS_CHANNEL], last = middle + least(after, job.x.sizes[AXIS_CHANNEL] - 1 - middle);
    T sum = 0;
    for (int channel = most(middle - before, 0); channel <= last; channel++) {
        point.at[AXIS_CHANNEL] = channel;
        sum += term(point);
    }
    return sum;
}

/* What x is divided by a power of. */
template <typename T> DEVICE T response_base(const Response &job, const Point &point)
{
    auto square = [&](const Point &near) INLINED { return near.read<T>(job.x) * near.read<T>(job.x); };
    return as<T>(job.bias) + as<T>(job.weight) * sum_nearby<T>(job, point, job.before, job.after, square);
}

template <typename T> DEVICE void normalize_response(const Response &job)
{
    if (thread_number() >= job.walk.count)
        return;
    Point point(job.walk, thread_number());
    T x = point.read<T>(job.x), exponent = as<T>(job.exponent);
    T factor = exponential(-exponent * logarithm(response_base<T>(job, point)));
    if (!job.dy.data)
        return point.write(job.output, factor * x);
    auto share = [&](const Point &near)
                     INLINED { return near.read<T>(job.dy) * near.read<T>(job.y) / response_base<T>(job, near); };
    T shares = sum_nearby<T>(job, point, job.after, job.before, share);
    point.write(job.output, factor * point.read<T>(job.dy) - 2 * exponent * as<T>(job.weight) * x * shares);
}
