/* The descriptors of recurrent networks and of their dropout, and where the weights lie. */
#include "libs/cudnn/recurrent/entries.h"

enum {
    MOST_LAYERS = 1 << 10,
    MOST_UNITS = 1 << 20
};

DESCRIPTOR_LIFETIME(Dropout, .probability = 0)
DESCRIPTOR_LIFETIME(RNN, .layers = 0)

LIBRARY_EXPORT cudnnStatus_t cudnnDropoutGetStatesSize(cudnnHandle_t handle, size_t *bytes)
{
    DNN_REQUIRE(handle && bytes);
    *bytes = sizeof(uint64_t);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnRestoreDropoutDescriptor(cudnnDropoutDescriptor_t dropout, cudnnHandle_t handle,
                                                           float probability, void *state, size_t bytes,
                                                           unsigned long long seed)
{
    DNN_REQUIRE(dropout && handle && probability >= 0 && probability <= 1 && (!state || bytes >= sizeof(uint64_t)));
    *dropout = (Dropout){probability, state, seed};
    return CUDNN_STATUS_SUCCESS;
}

static void seed_state(Work *work, const void *problem)
{
    const Dropout *dropout = problem;
    const int32_t halves[] = {(int32_t)dropout->seed, (int32_t)(dropout->seed >> 32)};
    work_write_integers(work, (int32_t *)dropout->state, halves, COUNT_OF(halves));
}

/* Without a state, the descriptor keeps the one that it has. */
LIBRARY_EXPORT cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t dropout, cudnnHandle_t handle,
                                                       float probability, void *state, size_t bytes,
                                                       unsigned long long seed)
{
    DNN_REQUIRE(dropout);
    if (!state)
        return cudnnRestoreDropoutDescriptor(dropout, handle, probability, dropout->state, sizeof(uint64_t), seed);
    DNN_TRY(cudnnRestoreDropoutDescriptor(dropout, handle, probability, state, bytes, seed));
    return task_run(handle, seed_state, dropout, (Workspace){0});
}

/* The algorithm, the precision and the flags change nothing. */
LIBRARY_EXPORT cudnnStatus_t cudnnSetRNNDescriptor_v8(cudnnRNNDescriptor_t network, cudnnRNNAlgo_t algorithm,
                                                      cudnnRNNMode_t mode, cudnnRNNBiasMode_t bias,
                                                      cudnnDirectionMode_t direction, cudnnRNNInputMode_t input,
                                                      cudnnDataType_t type, cudnnDataType_t precision,
                                                      UNUSED cudnnMathType_t math, int32_t input_size, int32_t units,
                                                      int32_t state_size, int32_t layers,
                                                      cudnnDropoutDescriptor_t dropout, UNUSED uint32_t flags)
{
    static const CellKind kinds[] = {
        [CUDNN_RNN_RELU] = CELL_RELU, [CUDNN_RNN_TANH] = CELL_TANH, [CUDNN_LSTM] = CELL_LSTM, [CUDNN_GRU] = CELL_GRU};
    cudaDataType element;
    DNN_REQUIRE(network && algorithm <= CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H && mode <= CUDNN_GRU);
    DNN_REQUIRE(bias <= CUDNN_RNN_SINGLE_REC_BIAS && direction <= CUDNN_BIDIRECTIONAL && input <= CUDNN_SKIP_INPUT);
    DNN_REQUIRE(input_size > 0 && layers > 0 && state_size > 0 && state_size <= units);
    DNN_SUPPORT(input == CUDNN_LINEAR_INPUT && (state_size == units || mode == CUDNN_LSTM));
    DNN_SUPPORT(layers <= MOST_LAYERS && units <= MOST_UNITS);
    DNN_TRY(element_type(type, &element));
    *network = (Network){
        .kind = kinds[mode],
        .given = {algorithm, mode, type, precision, dropout},
        .type = element,
        .has_input_bias = bias == CUDNN_RNN_DOUBLE_BIAS || bias == CUDNN_RNN_SINGLE_INP_BIAS,
        .has_recurrent_bias = bias == CUDNN_RNN_DOUBLE_BIAS || bias == CUDNN_RNN_SINGLE_REC_BIAS,
        .input_size = input_size,
        .units = units,
        .state_size = state_size,
        .layers = layers,
        .directions = direction == CUDNN_BIDIRECTIONAL ? 2 : 1,
        .dropout = dropout && layers > 1 ? *dropout : (Dropout){0},
    };
    return CUDNN_STATUS_SUCCESS;
}

int network_gate_count(const Network *network)
{
    return network->kind == CELL_LSTM ? 4 : network->kind == CELL_GRU ? 3 : 1;
}

int network_input_size(const Network *network, int layer)
{
    return layer == 0 ? network->input_size : network->state_size * network->directions;
}

static Tensor next_matrix(const Network *network, uintptr_t *next, int rows, int columns)
{
    Tensor matrix = tensor_dense((void *)*next, network->type, rows, columns, 1);
    *next += (size_t)rows * columns * type_bytes(network->type);
    return matrix;
}

/* As NVIDIA's does, the space holds the matrices of every sweep and then the biases. Keras relies on that. Gives the
 * end of the space. */
static uintptr_t lay_out(const Network *network, uintptr_t next, int wanted, Weights *weights)
{
    int rows = network_gate_count(network) * network->units, sweeps = network->layers * network->directions;
    int projected = network->state_size < network->units ? network->state_size : 0;
    Weights other;
    for (int sweep = 0; sweep < sweeps; sweep++) {
        Weights *these = sweep == wanted ? weights : &other;
        these->input = next_matrix(network, &next, rows, network_input_size(network, sweep / network->directions));
        these->recurrent = next_matrix(network, &next, rows, network->state_size);
        these->projection = next_matrix(network, &next, projected, network->units);
    }
    for (int sweep = 0; sweep < sweeps; sweep++) {
        Weights *these = sweep == wanted ? weights : &other;
        these->input_bias = next_matrix(network, &next, network->has_input_bias ? rows : 0, 1);
        these->recurrent_bias = next_matrix(network, &next, network->has_recurrent_bias ? rows : 0, 1);
    }
    return next;
}

Weights network_weights(const Network *network, const void *space, int sweep)
{
    Weights weights = {0};
    lay_out(network, (uintptr_t)space, sweep, &weights);
    return weights;
}

size_t network_weight_bytes(const Network *network)
{
    return lay_out(network, 0, 0, &(Weights){0});
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                        size_t *bytes)
{
    DNN_REQUIRE(handle && network && network->layers && bytes);
    *bytes = network_weight_bytes(network);
    return CUDNN_STATUS_SUCCESS;
}

/* Gives one of the `count` runs of a matrix's rows. */
static void give_part(const Network *network, Tensor matrix, int part, int count, cudnnTensorDescriptor_t shape,
                      void **data)
{
    int64_t rows = matrix.sizes[AXIS_BATCH] / count, columns = matrix.sizes[AXIS_CHANNEL];
    TensorDescription description = {network->given.type, 3, {1, rows, columns}, {rows * columns, columns, 1}};
    GIVE(shape, rows ? description : (TensorDescription){0});
    GIVE(data, rows ? (void *)((uintptr_t)matrix.data + part * rows * columns * type_bytes(matrix.type)) : NULL);
}

/* The parts are the gates of the input, the gates of the state, and the projection. */
LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t handle, cudnnRNNDescriptor_t network, int32_t sweep,
                                                     size_t bytes, const void *space, int32_t part,
                                                     cudnnTensorDescriptor_t matrix_shape, void **matrix,
                                                     cudnnTensorDescriptor_t bias_shape, void **bias)
{
    DNN_REQUIRE(handle && network && sweep >= 0 && sweep < network->layers * network->directions);
    int gates = network_gate_count(network);
    DNN_REQUIRE(bytes >= network_weight_bytes(network) && part >= 0 && part < 2 * gates + (network->kind == CELL_LSTM));
    Weights weights = network_weights(network, space, sweep);
    const Tensor matrices[] = {weights.input, weights.recurrent, weights.projection};
    const Tensor biases[] = {weights.input_bias, weights.recurrent_bias, {0}};
    give_part(network, matrices[part / gates], part % gates, part < 2 * gates ? gates : 1, matrix_shape, matrix);
    give_part(network, biases[part / gates], part % gates, gates, bias_shape, bias);
    return CUDNN_STATUS_SUCCESS;
}
