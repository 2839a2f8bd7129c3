/* The steps of recurrent layers between their products, and the copies of their sequences. */
#pragma once

#include "access.h"

/* SplitMix64, of Steele, Lea and Flood. */
constexpr uint64_t GOLDEN_GAMMA = 0x9e3779b97f4a7c15;

DEVICE uint64_t mixed(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

DEVICE void draw_key(const KeyDraw &job)
{
    if (THREAD == 0)
        *global<uint64_t>(job.key) = mixed(*global<uint64_t>(job.state) += GOLDEN_GAMMA);
}

DEVICE bool is_within(const int32_t *lengths, uint32_t sample, int step)
{
    return !lengths || step < global<int32_t>(lengths)[sample];
}

DEVICE int64_t place_in(const Sequences &sequences, const Point &point)
{
    uint32_t step = point.at[AXIS_BATCH];
    int64_t start = sequences.first_samples ? global<int32_t>(sequences.first_samples)[step] * sequences.sample_stride
                                            : step * sequences.step_stride;
    return start + point.at[AXIS_CHANNEL] * sequences.sample_stride + point.at[AXIS_WIDTH];
}

template <typename T> DEVICE T after_dropout(const SequenceCopy &job, T value)
{
    uint64_t random = mixed(*global<uint64_t>(job.key) + ((uint64_t)job.stream << 32 | thread_number()) * GOLDEN_GAMMA);
    return (float)(uint32_t)(random >> 40) * 0x1p-24F < job.dropout ? 0 : value / (1 - (T)job.dropout);
}

template <typename T> DEVICE void copy_sequences(const SequenceCopy &job)
{
    if (thread_number() >= job.walk.count)
        return;
    Point point(job.walk, thread_number());
    if (is_within(job.lengths, point.at[AXIS_CHANNEL], point.at[AXIS_BATCH])) {
        T value = job.from.data ? load<T>(job.from.data, job.type, place_in(job.from, point)) : 0;
        store(job.to.data, job.type, place_in(job.to, point), job.key ? after_dropout(job, value) : value);
    } else if (job.fills) {
        store(job.to.data, job.type, place_in(job.to, point), as<T>(job.filling));
    }
}

/* The gates of an LSTM and of a GRU, in cuDNN's order. */
enum {
    GATE_INPUT,
    GATE_FORGET,
    GATE_NEW,
    GATE_OUTPUT,
    GATE_RESET = GATE_INPUT,
    GATE_UPDATE = GATE_FORGET
};

/* One unit of one sample. */
template <typename T> struct Unit {
    const Cell &job;
    uint32_t sample, unit;

    DEVICE Unit(const Cell &job) : job(job), sample(thread_number() / job.units), unit(thread_number() % job.units)
    {
    }

    DEVICE bool is_projected() const
    {
        return job.state_size < job.units;
    }

    DEVICE T state(const void *states) const
    {
        return unit < job.state_size ? load<T>(states, job.type, sample * job.state_size + unit) : 0;
    }

    DEVICE void set_state(void *states, T value) const
    {
        if (unit < job.state_size)
            store(states, job.type, sample * job.state_size + unit, value);
    }

    DEVICE T &memory(void *memories) const
    {
        return global<T>(memories)[thread_number()];
    }

    DEVICE int64_t place(int gate) const
    {
        return ((int64_t)sample * job.gate_count + gate) * job.units + unit;
    }

    DEVICE T gate(int gate) const
    {
        return load<T>(job.gates, job.type, place(gate));
    }

    DEVICE T biased(const void *shares, const void *bias, int gate) const
    {
        return load<T>(shares, job.type, place(gate)) + (bias ? load<T>(bias, job.type, gate * job.units + unit) : 0);
    }

    DEVICE T both_shares(int gate) const
    {
        return biased(job.gates, job.input_bias, gate) + biased(job.recurrent, job.recurrent_bias, gate);
    }

    DEVICE T kept(int gate, T value) const
    {
        store(job.gates, job.type, place(gate), value);
        return value;
    }

    DEVICE T lstm() const
    {
        T forget = kept(GATE_FORGET, logistic(both_shares(GATE_FORGET)));
        T input = kept(GATE_INPUT, logistic(both_shares(GATE_INPUT)));
        T next = forget * memory(job.memory) + input * kept(GATE_NEW, hyperbolic_tangent(both_shares(GATE_NEW)));
        memory(job.next_memory) = next;
        return kept(GATE_OUTPUT, logistic(both_shares(GATE_OUTPUT))) * hyperbolic_tangent(next);
    }

    DEVICE T gru() const
    {
        T reset = kept(GATE_RESET, logistic(both_shares(GATE_RESET)));
        T update = kept(GATE_UPDATE, logistic(both_shares(GATE_UPDATE)));
        T recurrent = memory(job.next_memory) = biased(job.recurrent, job.recurrent_bias, GATE_NEW);
        T fresh = kept(GATE_NEW, hyperbolic_tangent(biased(job.gates, job.input_bias, GATE_NEW) + reset * recurrent));
        return (1 - update) * fresh + update * state(job.state);
    }

    DEVICE T output() const
    {
        if (job.kind == CELL_LSTM || job.kind == CELL_GRU)
            return job.kind == CELL_LSTM ? lstm() : gru();
        T sum = both_shares(0);
        return kept(0, job.kind == CELL_TANH ? hyperbolic_tangent(sum) : most<T>(sum, 0));
    }

    DEVICE void set_gradient(int gate, T gradient) const
    {
        store(job.dgates, job.type, place(gate), gradient);
        store(job.drecurrent, job.type, place(gate), gradient);
    }

    DEVICE void lstm_backward(T doutput) const
    {
        T input = gate(GATE_INPUT), forget = gate(GATE_FORGET), fresh = gate(GATE_NEW), output = gate(GATE_OUTPUT);
        T squashed = hyperbolic_tangent(memory(job.next_memory));
        T dmemory = memory(job.dmemory) + doutput * output * (1 - squashed * squashed);
        set_gradient(GATE_INPUT, dmemory * fresh * input * (1 - input));
        set_gradient(GATE_FORGET, dmemory * memory(job.memory) * forget * (1 - forget));
        set_gradient(GATE_NEW, dmemory * input * (1 - fresh * fresh));
        set_gradient(GATE_OUTPUT, doutput * squashed * output * (1 - output));
        memory(job.dmemory) = dmemory * forget;
    }

    DEVICE void gru_backward(T doutput) const
    {
        T reset = gate(GATE_RESET), update = gate(GATE_UPDATE), fresh = gate(GATE_NEW);
        T dfresh = doutput * (1 - update) * (1 - fresh * fresh);
        set_gradient(GATE_RESET, dfresh * memory(job.next_memory) * reset * (1 - reset));
        set_gradient(GATE_UPDATE, doutput * (state(job.state) - fresh) * update * (1 - update));
        store(job.dgates, job.type, place(GATE_NEW), dfresh);
        store(job.drecurrent, job.type, place(GATE_NEW), dfresh * reset);
    }
};

template <typename T> DEVICE void cell_forward(const Cell &job)
{
    Unit<T> unit(job);
    if (unit.sample >= job.samples)
        return;
    bool is_active = is_within(job.lengths, unit.sample, job.step);
    T output = is_active ? unit.output() : 0;
    if (!is_active && job.kind == CELL_LSTM)
        unit.memory(job.next_memory) = unit.memory(job.memory);
    if (unit.is_projected())
        store(job.unprojected, job.type, thread_number(), output);
    unit.set_state(job.next_state, !is_active ? unit.state(job.state) : unit.is_projected() ? 0 : output);
}

/* With a projection, `doutput` is the whole gradient of what was projected. */
template <typename T> DEVICE void cell_backward(const Cell &job)
{
    Unit<T> unit(job);
    if (unit.sample >= job.samples)
        return;
    if (!is_within(job.lengths, unit.sample, job.step)) {
        for (uint32_t gate = 0; gate < job.gate_count; gate++)
            unit.set_gradient(gate, 0);
        return;
    }
    T doutput = load<T>(job.doutput, job.type, thread_number()) + (unit.is_projected() ? 0 : unit.state(job.dstate));
    if (job.kind == CELL_LSTM)
        unit.lstm_backward(doutput);
    else if (job.kind == CELL_GRU)
        unit.gru_backward(doutput);
    else
        unit.set_gradient(0, doutput * (job.kind == CELL_TANH ? 1 - unit.gate(0) * unit.gate(0) : unit.gate(0) > 0));
    unit.set_state(job.dstate, job.kind == CELL_GRU ? doutput * unit.gate(GATE_UPDATE) : 0);
}
