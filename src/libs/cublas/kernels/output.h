/* What becomes of a product's sums: the factors, the addend and the epilogue, and the way into C. */
#pragma once

#include "access.h"

DEVICE float power_of_two(float exponent)
{
    return __nvvm_ex2_approx_f(exponent);
}

DEVICE double power_of_two(double exponent)
{
    exponent = least(most(exponent, -1000.0), 1000.0);
    double whole = __builtin_rint(exponent), rest = (exponent - whole) * 0.6931471805599453, series = 1;
    for (int term = 13; term > 0; term--)
        series = 1 + series * rest / term;
    return series * __builtin_bit_cast(double, (uint64_t)((int)whole + 1023) << 52);
}

/* GELU is its usual approximation, x (1 + tanh u) / 2, which is x / (1 + exp -2u). */
template <typename T> DEVICE T activate(Activation activation, T x)
{
    if constexpr (__is_same(T, float) || __is_same(T, double)) {
        constexpr T SLOPE = -2 * 0.7978845608028654 * 1.4426950408889634, CUBIC = 0.044715;
        if (activation == ACTIVATION_GELU)
            return x / (1 + power_of_two(SLOPE * (x + CUBIC * x * x * x)));
        if (activation == ACTIVATION_RELU)
            return x < 0 ? 0 : x;
    }
    return x;
}

template <typename T> struct Output {
    const Product &job;
    unsigned batch;
    View<T> c, addend;
    T alpha, beta;

    DEVICE Output(const Product &job, unsigned batch, bool has_sums)
        : job(job), batch(batch), c(job.c, batch), addend(job.addend, batch),
          alpha(has_sums ? value_of<T>(job.alpha) : number<T>(0)), beta(value_of<T>(job.beta))
    {
        if constexpr (__is_same(T, float)) {
            auto scale = [&](int i)
                             INLINED { return job.epilogue.scales[i] ? *global<float>(job.epilogue.scales[i]) : 1; };
            alpha *= scale(0) * scale(1);
            beta *= scale(2);
        }
    }

    DEVICE void write(int64_t row, int64_t column, T sum) const
    {
        if (!c.stores(c.diagonal(row, column)))
            return;
        T value = scaled(alpha, sum);
        if (!is_zero(beta))
            value = value + scaled(beta, addend(row, column));
        if (job.epilogue.bias.data)
            value = value + View<T>(job.epilogue.bias, batch).plain(row, column);
        if (job.epilogue.unactivated.data)
            View<T>(job.epilogue.unactivated, batch).set_plain(row, column, value);
        c.set(row, column, activate(job.epilogue.activation, value));
    }

    /* Writes four neighbours in each of `count` columns that are STEP apart, each four in one access. Their sums are
     * SUMS_STEP apart. False if the operands do not lie so. */
    template <typename Element, int STEP, int SUMS_STEP>
    DEVICE bool write_fours(int64_t row, int64_t column, const float *sums, int count) const
    {
        typedef Pack<Element, 4> Four;
        Element *to = global<Element>(c.data) + c.index(row, column);
        const Element *from = global<Element>(addend.data) + addend.index(row, column);
        int64_t to_step = job.c.column_stride, from_step = job.addend.column_stride;
        if (((uintptr_t)to | (uintptr_t)from | (to_step | from_step) * sizeof(Element)) % sizeof(Four))
            return false;
        Pack<float, 4> biases = {};
        if (job.epilogue.bias.data) {
            const Matrix &bias = job.epilogue.bias;
            const Element *first = global<Element>(bias.data) + batch * bias.batch_stride + row;
            UNROLLED for (int e = 0; e < 4; e++) biases.items[e] = first[e];
        }
        auto write_four = [&](int i, bool is_bare) INLINED {
            Pack<float, 4> values = *(const Pack<float, 4> *)(sums + i * SUMS_STEP);
            UNROLLED for (int e = 0; e < 4; e++) values.items[e] = alpha * values.items[e] + biases.items[e];
            Four four;
            if (!is_bare && beta != 0) {
                four = *(const Four *)(from + i * STEP * from_step);
                UNROLLED for (int e = 0; e < 4; e++) values.items[e] += beta * (float)four.items[e];
            }
            if (!is_bare && job.epilogue.activation != ACTIVATION_NONE) {
                UNROLLED for (float &value : values.items) value = activate(job.epilogue.activation, value);
            }
            UNROLLED for (int e = 0; e < 4; e++) four.items[e] = (Element)values.items[e];
            *(Four *)(to + i * STEP * to_step) = four;
        };
        /* Without a branch, the accesses of several columns overlap. */
        constexpr int GROUP = 4;
        int done = 0;
        for (; done + GROUP <= count && beta == 0 && job.epilogue.activation == ACTIVATION_NONE; done += GROUP) {
            UNROLLED for (int i = 0; i < GROUP; i++) write_four(done + i, true);
        }
        for (; done < count; done++)
            write_four(done, false);
        return true;
    }

    /* The same, however the operands lie. It is quick for C of f32, and with NARROW also of f16 and bf16. */
    template <bool NARROW, int STEP, int SUMS_STEP>
    DEVICE void write(int64_t row, int64_t column, const T *sums, int count) const
    {
        if constexpr (__is_same(T, float)) {
            if (job.writes_columns && row + 4 <= job.rows &&
                (job.c.type == CUDA_R_32F   ? write_fours<float, STEP, SUMS_STEP>(row, column, sums, count)
                 : !NARROW                  ? false
                 : job.c.type == CUDA_R_16F ? write_fours<Half, STEP, SUMS_STEP>(row, column, sums, count)
                                            : write_fours<Brain, STEP, SUMS_STEP>(row, column, sums, count)))
                return;
        }
        for (int i = 0; i < 4 * count; i++)
            if (row + (i & 3) < job.rows)
                write(row + (i & 3), column + (i >> 2) * STEP, sums[(i >> 2) * SUMS_STEP + (i & 3)]);
    }
};
