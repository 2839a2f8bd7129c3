/* Reductions, in a fixed order: sums and softmax. A summary is empty when zeroed, and `+` puts two together. */
#pragma once

#include "access.h"

template <typename T> struct Sums {
    T first, second;

    DEVICE Sums operator+(const Sums &other) const
    {
        return {first + other.first, second + other.second};
    }
};

/* A thread's part in a Reduction. */
struct Share {
    const Reduction &reduction;
    uint32_t result, split, share, shares;

    DEVICE Share(const Reduction &reduction) : reduction(reduction)
    {
        uint32_t splits = reduction.gathers ? 1 : reduction.splits;
        result = BLOCK / splits * reduction.lanes + THREAD % reduction.lanes;
        split = BLOCK % splits;
        share = THREAD / reduction.lanes;
        shares = BLOCK_THREADS / reduction.lanes;
    }

    DEVICE bool exists() const
    {
        return result < reduction.results;
    }

    DEVICE Point point(uint32_t position) const
    {
        return Point(reduction.walk, result * reduction.length + position);
    }

    template <typename Visit> DEVICE void each(Visit visit) const
    {
        uint32_t end = exists() ? reduction.length : 0;
        for (uint32_t position = split * shares + share; position < end; position += reduction.splits * shares)
            visit(point(position));
    }

    /* Every thread of a lane gets the total of their summaries. */
    template <typename Summary> DEVICE Summary total(Summary summary) const
    {
        static SHARED Summary summaries[BLOCK_THREADS];
        summaries[THREAD] = summary;
        __syncthreads();
        for (uint32_t half = BLOCK_THREADS / 2; half >= reduction.lanes; half /= 2) {
            if (THREAD < half)
                summaries[THREAD] = summaries[THREAD] + summaries[THREAD + half];
            __syncthreads();
        }
        return summaries[THREAD % reduction.lanes];
    }

    template <typename Summarise> DEVICE auto summary(Summarise summarise) const
    {
        decltype(summarise(point(0))) sum = {};
        each([&](const Point &point) INLINED { sum = sum + summarise(point); });
        return sum;
    }
};

/* `summarise(point)` gives a point's summary, and `conclude(first point, summary)` takes that of a result. */
template <typename Summarise, typename Conclude>
DEVICE void reduce(const Reduction &reduction, Summarise summarise, Conclude conclude)
{
    Share share(reduction);
    typedef decltype(share.summary(summarise)) Summary;
    static_assert(sizeof(Summary) <= SUMMARY_BYTES);
    Summary *parts = global<Summary>(reduction.summaries) + share.result, sum = {};
    if (!reduction.gathers)
        sum = share.summary(summarise);
    for (uint32_t i = share.share; reduction.gathers && share.exists() && i < reduction.splits; i += share.shares)
        sum = sum + parts[i * reduction.results];
    sum = share.total(sum);
    if (share.share != 0 || !share.exists())
        return;
    if (reduction.splits > 1 && !reduction.gathers)
        parts[share.split * reduction.results] = sum;
    else
        conclude(share.point(0), sum);
}

template <typename T> DEVICE void sum(const Sum &job)
{
    reduce(
        job.reduction, [&](const Point &point) INLINED { return point.read<T>(job.x); },
        [&](const Point &point, T total) INLINED { point.write(job.sum, total); });
}

/* The sum of exponentials is `sum` times the exponential of `peak`. */
template <typename T> struct Exponentials {
    T peak, sum;

    DEVICE Exponentials operator+(const Exponentials &other) const
    {
        if (sum == 0 || other.sum == 0)
            return sum == 0 ? other : *this;
        T both = most(peak, other.peak);
        return {both, sum * exponential(peak - both) + other.sum * exponential(other.peak - both)};
    }

    static DEVICE Exponentials of(T x)
    {
        return {x, T(x != -__builtin_inf())};
    }
};

template <typename T> DEVICE void softmax_forward(const Softmax &job)
{
    Share share(job.reduction);
    auto total = share.total(
        share.summary([&](const Point &point) INLINED { return Exponentials<T>::of(point.read<T>(job.x)); }));
    T logarithm_of_sum = logarithm(total.sum);
    share.each([&](const Point &point) INLINED {
        T x = point.read<T>(job.x) - total.peak;
        point.write(job.output, job.is_logarithmic ? x - logarithm_of_sum : exponential(x) / total.sum);
    });
}

template <typename T> DEVICE void softmax_backward(const Softmax &job)
{
    Share share(job.reduction);
    T total = share.total(share.summary([&](const Point &point) INLINED {
        return point.read<T>(job.dy) * (job.is_logarithmic ? 1 : point.read<T>(job.y));
    }));
    share.each([&](const Point &point) INLINED {
        T y = point.read<T>(job.y), dy = point.read<T>(job.dy);
        point.write(job.output, job.is_logarithmic ? dy - exponential(y) * total : y * (dy - total));
    });
}
