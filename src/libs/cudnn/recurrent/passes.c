/* Runs a recurrent network. Sequences are first copied to a dense layout, step by step and with zeros beyond their
 * lengths. A sweep then multiplies all its inputs at once, and its state at each step. */
#include "libs/cudnn/convolution/convolution.h"
#include "libs/cudnn/recurrent/network.h"

/* What a sweep keeps for the backward passes, with a row for each step and sample. The states and the memories have a
 * step more, which holds the initial ones. */
typedef struct Sweep {
    int number;
    bool is_reversed;
    Weights weights;
    Tensor inputs, gates, states, memories, unprojected;
    Tensor doutputs, dgates, drecurrent;
} Sweep;

typedef struct Run {
    Work *work;
    const Recurrence *call;
    const Network *network;
    int steps, samples;
    const int32_t *lengths, *first_samples;
    uintptr_t reserve; /* which starts with the key for dropout */
} Run;

static Tensor take_rows(Work *from, cudaDataType type, int64_t rows, int columns)
{
    Tensor matrix = tensor_dense(NULL, type, work_count(from, rows), columns, 1);
    matrix.data = work_take(from, tensor_count(&matrix), type_bytes(type));
    return matrix;
}

static Tensor take_steps(const Run *run, Work *from, int steps, int columns)
{
    return take_rows(from, run->network->type, (int64_t)steps * run->samples, columns);
}

static Tensor take_memories(const Run *run, Work *from, int steps)
{
    const Network *network = run->network;
    int columns = network->kind == CELL_LSTM || network->kind == CELL_GRU ? network->units : 0;
    return take_rows(from, type_computed(network->type), (int64_t)steps * run->samples, columns);
}

/* Takes the sweep's share of the reserve. */
static void keep(const Run *run, Work *reserve, Sweep *sweep)
{
    const Network *network = run->network;
    int gate_columns = network_gate_count(network) * network->units,
        training_steps = run->call->is_training ? run->steps : 0;
    sweep->gates = take_steps(run, reserve, run->steps, gate_columns);
    sweep->states = take_steps(run, reserve, run->steps + 1, network->state_size);
    sweep->memories = take_memories(run, reserve, run->steps + 1);
    sweep->unprojected =
        take_steps(run, reserve, run->steps, network->state_size < network->units ? network->units : 0);
    sweep->doutputs = take_steps(run, reserve, training_steps, network->state_size);
    sweep->dgates = take_steps(run, reserve, training_steps, gate_columns);
    sweep->drecurrent =
        network->kind == CELL_GRU ? take_steps(run, reserve, training_steps, gate_columns) : sweep->dgates;
}

/* Lays out the reserve up to this sweep. */
static Sweep find_sweep(const Run *run, int number, Work *reserve)
{
    const Network *network = run->network;
    Sweep sweep = {.number = number, .is_reversed = number % network->directions == 1};
    *reserve = (Work){.scratch = run->reserve};
    work_take(reserve, 1, sizeof(uint64_t));
    for (int i = 0; i <= number; i++) {
        if (i % network->directions == 0)
            sweep.inputs = take_steps(run, reserve, run->steps, network_input_size(network, i / network->directions));
        keep(run, reserve, &sweep);
    }
    sweep.weights = network_weights(network, run->call->weights, number);
    return sweep;
}

static Sweep sweep_of(const Run *run, int layer, int direction)
{
    Work reserve;
    Sweep sweep = find_sweep(run, layer * run->network->directions + direction, &reserve);
    work_fail(run->work, reserve.status);
    return sweep;
}

static Run run_of(const Recurrence *call)
{
    return (Run){.call = call,
                 .network = call->network,
                 .steps = call->x_shape->steps,
                 .samples = call->x_shape->samples,
                 .reserve = (uintptr_t)call->reserve};
}

size_t recurrence_reserve_bytes(const Recurrence *call)
{
    Run run = run_of(call);
    Work reserve;
    find_sweep(&run, call->network->layers * call->network->directions - 1, &reserve);
    return reserve.most;
}

static Run start(Work *work, const Recurrence *call)
{
    Run run = run_of(call);
    run.work = work;
    if (!call->is_training)
        run.reserve = (uintptr_t)work_take(work, recurrence_reserve_bytes(call), 1);
    if (call->x_shape->lengths) {
        run.lengths = work_upload(work, call->x_shape->lengths, run.samples);
        run.first_samples = work_upload(work, call->x_shape->first_samples, run.steps);
    }
    return run;
}

static Tensor steps_of(const Run *run, Tensor matrix, int first, int count)
{
    tensor_slice(&matrix, AXIS_BATCH, first * run->samples, 1, count * run->samples);
    return matrix;
}

static Tensor step_of(const Run *run, Tensor matrix, int step)
{
    return steps_of(run, matrix, step, 1);
}

/* Of the states or the memories: those before each step, and after it. */
static Tensor before(const Run *run, const Sweep *sweep, Tensor matrix)
{
    return steps_of(run, matrix, sweep->is_reversed, run->steps);
}

static Tensor after(const Run *run, const Sweep *sweep, Tensor matrix)
{
    return steps_of(run, matrix, !sweep->is_reversed, run->steps);
}

/* The step that comes after `done` others. */
static int step_number(const Run *run, const Sweep *sweep, int done)
{
    return sweep->is_reversed ? run->steps - 1 - done : done;
}

/* y = x w', or the gradient of x or of w. */
static void multiply(const Run *run, Pass pass, Tensor x, Tensor w, Tensor y, bool adds)
{
    Convolution product = {
        pass, {.groups = 1, .mode = CUDNN_CROSS_CORRELATION}, x, w, y, epilogue_plain(output_plain(y))};
    product.epilogue.output.beta = factor_of(adds);
    size_t used = run->work->used;
    convolve_with_own_kernels(run->work, &product);
    run->work->used = used;
}

static Sequences dense_sequences(const Run *run, Tensor matrix)
{
    int64_t width = matrix.sizes[AXIS_CHANNEL];
    return (Sequences){matrix.data, width * run->samples, width, NULL};
}

static Sequences callers_sequences(const Run *run, const Batch *batch, void *data)
{
    int64_t width = batch->width;
    if (batch->layout == CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED)
        return (Sequences){data, width, width * run->steps, NULL};
    bool is_packed = batch->layout == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED;
    return (Sequences){data, width * run->samples, width, is_packed ? run->first_samples : NULL};
}

/* The elements of a layer's output that are this sweep's. */
static Sequences share_of(const Run *run, const Sweep *sweep, Sequences sequences)
{
    size_t offset = (size_t)sweep->is_reversed * run->network->state_size * type_bytes(run->network->type);
    sequences.data = sequences.data ? (char *)sequences.data + offset : NULL;
    return sequences;
}

static SequenceCopy copy_between(const Run *run, Sequences from, Sequences to, int width)
{
    Tensor shape = tensor_dense(NULL, run->network->type, run->steps, run->samples, width);
    return (SequenceCopy){.walk = walk_in_order(run->work, &shape),
                          .from = from,
                          .to = to,
                          .type = shape.type,
                          .lengths = run->lengths,
                          .fills = true};
}

static SequenceCopy for_caller(const Batch *batch, SequenceCopy copy)
{
    copy.fills = batch->fills && batch->layout != CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED;
    copy.filling = batch->filling;
    return copy;
}

static bool drops_out(const Run *run)
{
    return run->call->is_training && run->network->dropout.probability > 0;
}

static SequenceCopy between_layers(const Run *run, const Sweep *sweep, SequenceCopy copy)
{
    copy.key = drops_out(run) ? (const uint64_t *)run->reserve : NULL;
    copy.stream = sweep->number;
    copy.dropout = run->network->dropout.probability;
    return copy;
}

static void launch_sequence_copy(const Run *run, SequenceCopy copy)
{
    work_launch_threads(run->work, KERNEL_copy_sequences, copy.type, copy.walk.count, &copy);
}

/* The sweep's part of one of the caller's arrays of states or memories, with the shape of `ours`. */
static Tensor callers_part(const Run *run, const Sweep *sweep, void *all, Tensor ours)
{
    ours.type = run->network->type;
    ours.data = all ? (char *)all + sweep->number * tensor_count(&ours) * type_bytes(ours.type) : NULL;
    return ours;
}

static void take_in(const Run *run, const Sweep *sweep, void *states, void *memories, Tensor state, Tensor memory)
{
    launch_copy(run->work, callers_part(run, sweep, states, state), output_plain(state));
    if (run->network->kind == CELL_LSTM)
        launch_copy(run->work, callers_part(run, sweep, memories, memory), output_plain(memory));
}

static void give_out(const Run *run, const Sweep *sweep, void *states, void *memories, Tensor state, Tensor memory)
{
    if (states)
        launch_copy(run->work, state, output_plain(callers_part(run, sweep, states, state)));
    if (memories && run->network->kind == CELL_LSTM)
        launch_copy(run->work, memory, output_plain(callers_part(run, sweep, memories, memory)));
}

static Cell cell_at(const Run *run, const Sweep *sweep, int step)
{
    const Network *network = run->network;
    return (Cell){
        .kind = network->kind,
        .type = network->type,
        .samples = run->samples,
        .units = network->units,
        .state_size = network->state_size,
        .gate_count = network_gate_count(network),
        .step = step,
        .lengths = run->lengths,
        .gates = step_of(run, sweep->gates, step).data,
        .input_bias = network->has_input_bias ? sweep->weights.input_bias.data : NULL,
        .recurrent_bias = network->has_recurrent_bias ? sweep->weights.recurrent_bias.data : NULL,
        .state = step_of(run, before(run, sweep, sweep->states), step).data,
        .next_state = step_of(run, after(run, sweep, sweep->states), step).data,
        .unprojected = step_of(run, sweep->unprojected, step).data,
        .memory = step_of(run, before(run, sweep, sweep->memories), step).data,
        .next_memory = step_of(run, after(run, sweep, sweep->memories), step).data,
    };
}

static void launch_cell(const Run *run, DnnKernel kernel, const Cell *cell)
{
    work_launch_threads(run->work, kernel, cell->type, work_count(run->work, (int64_t)cell->samples * cell->units),
                        cell);
}

static void sweep_forward(const Run *run, const Sweep *sweep, Tensor recurrent)
{
    const Recurrence *call = run->call;
    int first = sweep->is_reversed ? run->steps : 0, last = run->steps - first;
    take_in(run, sweep, call->initial_state, call->initial_memory, step_of(run, sweep->states, first),
            step_of(run, sweep->memories, first));
    multiply(run, PASS_FORWARD, sweep->inputs, sweep->weights.input, sweep->gates, false);
    for (int done = 0; done < run->steps; done++) {
        int step = step_number(run, sweep, done);
        Cell cell = cell_at(run, sweep, step);
        cell.recurrent = recurrent.data;
        multiply(run, PASS_FORWARD, step_of(run, before(run, sweep, sweep->states), step), sweep->weights.recurrent,
                 recurrent, false);
        launch_cell(run, KERNEL_cell_forward, &cell);
        if (cell.state_size < cell.units)
            multiply(run, PASS_FORWARD, step_of(run, sweep->unprojected, step), sweep->weights.projection,
                     step_of(run, after(run, sweep, sweep->states), step), true);
    }
    give_out(run, sweep, call->final_state, call->final_memory, step_of(run, sweep->states, last),
             step_of(run, sweep->memories, last));
}

static void pass_on(const Run *run, const Sweep *sweep, int layer)
{
    const Recurrence *call = run->call;
    bool is_last = layer == run->network->layers - 1;
    Sequences to = is_last ? callers_sequences(run, call->y_shape, call->y)
                           : dense_sequences(run, sweep_of(run, layer + 1, 0).inputs);
    SequenceCopy copy = copy_between(run, dense_sequences(run, after(run, sweep, sweep->states)),
                                     share_of(run, sweep, to), run->network->state_size);
    launch_sequence_copy(run, is_last ? for_caller(call->y_shape, copy) : between_layers(run, sweep, copy));
}

void recur_forward(Work *work, const void *problem)
{
    const Recurrence *call = problem;
    const Network *network = call->network;
    Run run = start(work, call);
    Tensor recurrent = take_steps(&run, work, 1, network_gate_count(network) * network->units);
    if (drops_out(&run))
        work_launch(work, KERNEL_draw_key, 1, &(KeyDraw){network->dropout.state, (uint64_t *)run.reserve});
    launch_sequence_copy(&run, copy_between(&run, callers_sequences(&run, call->x_shape, call->x),
                                            dense_sequences(&run, sweep_of(&run, 0, 0).inputs), network->input_size));
    for (int layer = 0; layer < network->layers && work->status == CUDNN_STATUS_SUCCESS; layer++)
        for (int direction = 0; direction < network->directions; direction++) {
            Sweep sweep = sweep_of(&run, layer, direction);
            sweep_forward(&run, &sweep, recurrent);
            pass_on(&run, &sweep, layer);
        }
}

/* The gradients that go from step to step, and from layer to layer. */
typedef struct Carried {
    Tensor dstate, dmemory, dunprojected, dinputs;
} Carried;

static void step_backward(const Run *run, const Sweep *sweep, const Carried *carried, int step)
{
    Tensor doutput = step_of(run, sweep->doutputs, step), drecurrent = step_of(run, sweep->drecurrent, step);
    Cell cell = cell_at(run, sweep, step);
    if (cell.state_size < cell.units) {
        launch_copy(run->work, carried->dstate, (Output){doutput, factor_of(1), factor_of(1)});
        multiply(run, PASS_BACKWARD_DATA, carried->dunprojected, sweep->weights.projection, doutput, false);
        doutput = carried->dunprojected;
    }
    cell.doutput = doutput.data;
    cell.dstate = carried->dstate.data;
    cell.dmemory = carried->dmemory.data;
    cell.dgates = step_of(run, sweep->dgates, step).data;
    cell.drecurrent = drecurrent.data;
    launch_cell(run, KERNEL_cell_backward, &cell);
    multiply(run, PASS_BACKWARD_DATA, carried->dstate, sweep->weights.recurrent, drecurrent, true);
}

static void sweep_backward(const Run *run, const Sweep *sweep, const Carried *carried, int layer)
{
    const Recurrence *call = run->call;
    bool is_last = layer == run->network->layers - 1;
    Sequences from = is_last ? callers_sequences(run, call->y_shape, call->y) : dense_sequences(run, carried->dinputs);
    SequenceCopy copy =
        copy_between(run, share_of(run, sweep, from), dense_sequences(run, sweep->doutputs), run->network->state_size);
    launch_sequence_copy(run, is_last ? copy : between_layers(run, sweep, copy));
    take_in(run, sweep, call->final_state, call->final_memory, carried->dstate, carried->dmemory);
    for (int done = run->steps - 1; done >= 0; done--)
        step_backward(run, sweep, carried, step_number(run, sweep, done));
    give_out(run, sweep, call->initial_state, call->initial_memory, carried->dstate, carried->dmemory);
}

void recur_backward(Work *work, const void *problem)
{
    const Recurrence *call = problem;
    const Network *network = call->network;
    Run run = start(work, call);
    Carried carried = {.dstate = take_steps(&run, work, 1, network->state_size)};
    carried.dmemory = take_memories(&run, work, 1);
    carried.dunprojected = take_steps(&run, work, 1, network->units);
    for (int layer = network->layers - 1; layer >= 0 && work->status == CUDNN_STATUS_SUCCESS; layer--) {
        Tensor dinputs = take_steps(&run, work, run.steps, network_input_size(network, layer));
        for (int direction = 0; direction < network->directions; direction++) {
            Sweep sweep = sweep_of(&run, layer, direction);
            sweep_backward(&run, &sweep, &carried, layer);
            multiply(&run, PASS_BACKWARD_DATA, dinputs, sweep.weights.input, sweep.dgates, sweep.is_reversed);
        }
        carried.dinputs = dinputs;
    }
    SequenceCopy copy = copy_between(&run, dense_sequences(&run, carried.dinputs),
                                     callers_sequences(&run, call->x_shape, call->x), network->input_size);
    launch_sequence_copy(&run, for_caller(call->x_shape, copy));
}

static void bias_gradient(const Run *run, Tensor dgates, Tensor bias)
{
    if (tensor_count(&bias) == 0)
        return;
    tensor_swap(&bias, AXIS_BATCH, AXIS_CHANNEL);
    launch_sum(run->work, (Sum){.x = dgates, .sum = {bias, factor_of(1), factor_of(run->call->adds)}});
}

void recur_to_weights(Work *work, const void *problem)
{
    const Recurrence *call = problem;
    const Network *network = call->network;
    Run run = run_of(call);
    run.work = work;
    for (int number = 0; number < network->layers * network->directions; number++) {
        Sweep sweep = sweep_of(&run, number / network->directions, number % network->directions);
        const Weights *gradients = &sweep.weights;
        Tensor states = before(&run, &sweep, sweep.states);
        multiply(&run, PASS_BACKWARD_FILTER, sweep.inputs, gradients->input, sweep.dgates, call->adds);
        multiply(&run, PASS_BACKWARD_FILTER, states, gradients->recurrent, sweep.drecurrent, call->adds);
        if (network->state_size < network->units)
            multiply(&run, PASS_BACKWARD_FILTER, sweep.unprojected, gradients->projection, sweep.doutputs, call->adds);
        bias_gradient(&run, sweep.dgates, gradients->input_bias);
        bias_gradient(&run, sweep.drecurrent, gradients->recurrent_bias);
    }
}
