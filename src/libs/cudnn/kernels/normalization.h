/* Batch normalisation. */
#pragma once

#include "elements.h"
#include "reduce.h"

/* Summing squares about the mean, as Chan, Golub and LeVeque do, keeps a small variance beside a large mean. */
template <typename T> struct Moments {
    T count, mean, squares;

    DEVICE Moments operator+(const Moments &other) const
    {
        T both = count + other.count, gap = other.mean - mean, weight = other.count / most<T>(both, 1);
        return {both, mean + gap * weight, squares + other.squares + gap * weight * count * gap};
    }
};

template <typename T> DEVICE T inverse_deviation(const Normalization &job, T variance)
{
    return 1 / __builtin_elementwise_sqrt(variance + as<T>(job.epsilon));
}

template <typename T> DEVICE void moments(const Normalization &job)
{
    auto summarise = [&](const Point &point) INLINED { return Moments<T>{1, point.read<T>(job.x), 0}; };
    reduce(job.reduction, summarise, [&](const Point &point, Moments<T> total) INLINED {
        point.write(job.mean, total.mean);
        point.write(job.spread, inverse_deviation(job, total.squares / total.count));
        if (!job.running_mean.tensor.data)
            return;
        point.write(job.running_mean, total.mean);
        point.write(job.running_variance, total.squares / most<T>(total.count - 1, 1));
    });
}

template <typename T> DEVICE T standardised(const Normalization &job, const Point &point)
{
    T spread = point.read<T>(job.spread);
    return (point.read<T>(job.x) - point.read<T>(job.mean)) *
           (job.has_variance ? inverse_deviation(job, spread) : spread);
}

template <typename T> DEVICE void normalize(const Normalization &job)
{
    if (thread_number() >= job.reduction.walk.count)
        return;
    Point point(job.reduction.walk, thread_number());
    finish(job.epilogue, point, standardised<T>(job, point) * point.read<T>(job.scale));
}

template <typename T> DEVICE T incoming_gradient(const Normalization &job, const Point &point)
{
    T dy = point.read<T>(job.dy);
    return !job.rectified.data || point.read<T>(job.rectified) > 0 ? dy : 0;
}

template <typename T> DEVICE void normalization_sums(const Normalization &job)
{
    auto summarise = [&](const Point &point) INLINED {
        T dy = incoming_gradient<T>(job, point);
        return Sums<T>{dy, dy * standardised<T>(job, point)};
    };
    reduce(job.reduction, summarise, [&](const Point &point, Sums<T> total) INLINED {
        point.write(job.dy_sum, total.first);
        point.write(job.product_sum, total.second);
        point.write(job.dbias, total.first);
        point.write(job.dscale, total.second);
    });
}

template <typename T> DEVICE void normalization_backward(const Normalization &job)
{
    if (thread_number() >= job.reduction.walk.count)
        return;
    Point point(job.reduction.walk, thread_number());
    T dy = incoming_gradient<T>(job, point);
    T common = point.read<T>(job.dy_sum) + standardised<T>(job, point) * point.read<T>(job.product_sum);
    T gain = point.read<T>(job.scale) * point.read<T>(job.spread);
    point.write(job.epilogue.output, gain * (dy - common / as<T>(job.population)));
    if (job.dz.data)
        point.write(job.dz, dy);
}
