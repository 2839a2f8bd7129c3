/* Connectionist temporal classification (Graves and others, 2006), in logarithms. The states of a sample are its labels
 * with a blank before, between and after them. */
#pragma once

#include "access.h"

template <typename T> DEVICE T logarithm_of_sum(T a, T b)
{
    T larger = most(a, b);
    return larger == -__builtin_inf() ? larger : larger + logarithm(1 + exponential(least(a, b) - larger));
}

template <typename T> struct Sample {
    static constexpr T NEVER = -__builtin_inf();

    const Alignment &job;
    const int32_t *labels;
    int states, steps;

    DEVICE Sample(const Alignment &job) : job(job), labels(global<int32_t>(job.labels))
    {
        for (unsigned before = 0; before < BLOCK; before++)
            labels += global<int32_t>(job.label_counts)[before];
        states = 2 * global<int32_t>(job.label_counts)[BLOCK] + 1;
        steps = global<int32_t>(job.step_counts)[BLOCK];
    }

    DEVICE bool is_valid() const
    {
        bool valid = states > 0 && states <= job.most_states && steps > 0 && steps <= job.logarithms.sizes[AXIS_BATCH];
        for (int state = 1; valid && state < states; state += 2)
            valid = label(state) > 0 && label(state) < job.logarithms.sizes[AXIS_CHANNEL];
        return valid;
    }

    DEVICE int label(int state) const
    {
        return state % 2 ? labels[state / 2] : 0;
    }

    static DEVICE T &element(const Tensor &tensor, int step, int label)
    {
        return global<T>(tensor.data)[step * tensor.strides[AXIS_BATCH] + label * tensor.strides[AXIS_CHANNEL] +
                                      BLOCK * tensor.strides[AXIS_WIDTH]];
    }

    DEVICE T *row(void *table, int step) const
    {
        return global<T>(table) + ((int64_t)BLOCK * job.logarithms.sizes[AXIS_BATCH] + step) * job.most_states;
    }

    /* The paths that reach a state from `before`, going in this direction. One may skip a blank between two labels
     * that differ. */
    DEVICE T arriving(const T *before, int state, int direction) const
    {
        unsigned near = state - direction, far = state - 2 * direction;
        T sum = near < (unsigned)states ? logarithm_of_sum(before[state], before[near]) : before[state];
        return far < (unsigned)states && label(far) != label(state) ? logarithm_of_sum(sum, before[far]) : sum;
    }

    /* Fills the table with the probability of the paths from one end to each step and state, both included. */
    DEVICE void sweep(void *table, int direction) const
    {
        for (int done = 0; done < steps; done++) {
            int step = direction > 0 ? done : steps - 1 - done;
            for (int state = THREAD; state < states; state += BLOCK_THREADS) {
                bool is_end = (direction > 0 ? state : states - 1 - state) < 2;
                T paths = done ? arriving(row(table, step - direction), state, direction) : is_end ? 0 : NEVER;
                row(table, step)[state] = paths + element(job.logarithms, step, label(state));
            }
            __syncthreads();
        }
    }

    /* The probability of the labels. */
    DEVICE T total() const
    {
        const T *last = row(job.forwards, steps - 1) + states - 1;
        return states > 1 ? logarithm_of_sum(last[0], last[-1]) : last[0];
    }

    /* With respect to the inputs of the softmax. */
    DEVICE void write_gradients(T total) const
    {
        int classes = job.gradients.sizes[AXIS_CHANNEL], counted = total > NEVER ? steps : 0;
        for (int i = THREAD; i < job.gradients.sizes[AXIS_BATCH] * classes; i += BLOCK_THREADS)
            element(job.gradients, i / classes, i % classes) =
                i / classes < counted ? exponential(element(job.logarithms, i / classes, i % classes)) : 0;
        __syncthreads();
        for (int step = THREAD; step < counted; step += BLOCK_THREADS)
            for (int state = 0; state < states; state++) {
                T paths = row(job.forwards, step)[state] + row(job.backwards, step)[state];
                if (paths > NEVER)
                    element(job.gradients, step, label(state)) -=
                        exponential(paths - element(job.logarithms, step, label(state)) - total);
            }
    }
};

/* As with NVIDIA's, labels that cannot fit their steps cost nothing. Those that are not valid cost NaN. */
template <typename T> DEVICE void align_labels(const Alignment &job)
{
    Sample<T> sample(job);
    T total = __builtin_nan("");
    if (sample.is_valid()) {
        sample.sweep(job.forwards, 1);
        total = sample.total();
    }
    if (THREAD == 0)
        global<T>(job.costs)[BLOCK] = total == sample.NEVER ? 0 : -total;
    if (!job.gradients.data || (total == sample.NEVER && job.skips_misfits))
        return;
    if (total > sample.NEVER)
        sample.sweep(job.backwards, -1);
    sample.write_gradients(total);
}
