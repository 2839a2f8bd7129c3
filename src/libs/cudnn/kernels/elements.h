/* Activations and epilogues, and the kernels that apply them element by element. */
#pragma once

#include "access.h"

template <typename T> DEVICE T rectified(const Activation &activation, T x)
{
    T lower = as<T>(activation.lower), slope = as<T>(activation.coefficient);
    if (x != x)
        return activation.propagates_nan ? x : lower;
    if (x <= lower)
        return slope == 0 ? lower : lower + slope * (x - lower);
    return least(x, as<T>(activation.upper));
}

template <typename T> DEVICE T activated(const Activation &activation, T x)
{
    T coefficient = as<T>(activation.coefficient);
    switch (activation.kind) {
    case ACTIVATION_IDENTITY:
        return x;
    case ACTIVATION_RELU:
        return rectified(activation, x);
    case ACTIVATION_SIGMOID:
        return logistic(x);
    case ACTIVATION_TANH:
        return hyperbolic_tangent(x);
    case ACTIVATION_ELU:
        return x > 0 ? x : coefficient * exponential_minus_one(x);
    default:
        return x * logistic(coefficient * x);
    }
}

/* `y` is the activation of `x`. */
template <typename T> DEVICE T activation_gradient(const Activation &activation, T x, T y, T dy)
{
    T coefficient = as<T>(activation.coefficient);
    switch (activation.kind) {
    case ACTIVATION_IDENTITY:
        return dy;
    case ACTIVATION_RELU:
        return x > as<T>(activation.lower) && x <= as<T>(activation.upper) ? dy : 0;
    case ACTIVATION_SIGMOID:
        return dy * y * (1 - y);
    case ACTIVATION_TANH:
        return dy * (1 - y * y);
    case ACTIVATION_ELU:
        return x >= 0 ? dy : dy * (y + coefficient);
    default:
        T gate = logistic(coefficient * x);
        return dy * gate * (1 + coefficient * x * (1 - gate));
    }
}

/* Whether the epilogue only multiplies by its bare_factor. */
template <typename T> DEVICE bool is_bare(const Epilogue &epilogue)
{
    return as<T>(epilogue.addends[0].factor) == 0 && as<T>(epilogue.addends[1].factor) == 0 &&
           epilogue.activation.kind == ACTIVATION_IDENTITY && as<T>(epilogue.output.beta) == 0;
}

template <typename T> DEVICE T bare_factor(const Epilogue &epilogue)
{
    return as<T>(epilogue.scale) * as<T>(epilogue.output.alpha);
}

/* What the epilogue writes at this point. */
template <typename T> DEVICE T finished(const Epilogue &epilogue, const Point &point, T value)
{
    value *= as<T>(epilogue.scale);
    UNROLLED for (const Addend &addend : epilogue.addends)
    {
        if (as<T>(addend.factor) != 0)
            value += as<T>(addend.factor) * point.read<T>(addend.tensor);
    }
    return point.blended(epilogue.output, activated(epilogue.activation, value));
}

template <typename T> DEVICE void finish(const Epilogue &epilogue, const Point &point, T value)
{
    point.write(epilogue.output.tensor, finished(epilogue, point, value));
}

template <typename T> DEVICE void combine(const Combination &job)
{
    if (thread_number() >= job.walk.count)
        return;
    Point point(job.walk, thread_number());
    int64_t offset = point.offset(job.first);
    T sum = as<T>(job.constant);
    _Pragma("unroll 4") for (uint32_t i = 0; i < job.count; i++) sum +=
        load<T>(job.first.data, job.first.type, offset + i * job.spacing);
    finish(job.epilogue, point, sum);
}

template <typename T> DEVICE void activation_backward(const ActivationGradient &job)
{
    if (thread_number() >= job.walk.count)
        return;
    Point point(job.walk, thread_number());
    T x = point.read<T>(job.x), y = point.read<T>(job.y);
    point.write(job.dx, activation_gradient(job.activation, x, y, point.read<T>(job.dy)));
}

DEVICE void write_integers(const Integers &job)
{
    if (THREAD < job.count)
        global<int32_t>(job.to)[THREAD] = job.values[THREAD];
}
