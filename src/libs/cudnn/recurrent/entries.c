/* The functions that run recurrent networks, and the descriptor of their sequences. */
#include <string.h>

#include "libs/cudnn/recurrent/entries.h"

LIBRARY_EXPORT cudnnStatus_t cudnnCreateRNNDataDescriptor(cudnnRNNDataDescriptor_t *batch)
{
    DNN_REQUIRE(batch);
    *batch = calloc(1, sizeof **batch);
    return *batch ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_ALLOC_FAILED;
}

LIBRARY_EXPORT cudnnStatus_t cudnnDestroyRNNDataDescriptor(cudnnRNNDataDescriptor_t batch)
{
    if (batch)
        free(batch->lengths);
    free(batch);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t keep_lengths(const int *lengths, Batch *batch)
{
    batch->lengths = calloc((size_t)batch->samples + batch->steps + 1, sizeof *batch->lengths);
    DNN_REQUIRE_OR(batch->lengths, CUDNN_STATUS_ALLOC_FAILED);
    batch->first_samples = batch->lengths + batch->samples;
    memcpy(batch->lengths, lengths, batch->samples * sizeof *lengths);
    for (int sample = 0; sample < batch->samples; sample++)
        for (int step = 0; step < lengths[sample]; step++)
            batch->first_samples[step + 1]++;
    for (int step = 0; step < batch->steps; step++)
        batch->first_samples[step + 1] += batch->first_samples[step];
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetRNNDataDescriptor(cudnnRNNDataDescriptor_t batch, cudnnDataType_t type,
                                                       cudnnRNNDataLayout_t layout, int steps, int samples, int width,
                                                       const int lengths[], void *filling)
{
    Batch described = {.layout = layout, .steps = steps, .samples = samples, .width = width, .fills = filling != NULL};
    DNN_REQUIRE(batch && layout <= CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED && lengths);
    DNN_REQUIRE(steps > 0 && samples > 0 && width > 0);
    DNN_SUPPORT((steps + INT64_C(1)) * samples <= INT32_MAX);
    DNN_TRY(element_type(type, &described.type));
    bool is_ragged = false;
    for (int i = 0; i < samples; i++) {
        DNN_REQUIRE(lengths[i] >= 0 && lengths[i] <= steps);
        DNN_REQUIRE(layout != CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED || i == 0 || lengths[i] <= lengths[i - 1]);
        is_ragged |= lengths[i] < steps;
    }
    if (is_ragged)
        DNN_TRY(keep_lengths(lengths, &described));
    if (filling)
        described.filling = factor_of_element(filling, described.type);
    free(batch->lengths);
    *batch = described;
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t check_shapes(const Recurrence *call)
{
    const Network *network = call->network;
    const Batch *x = call->x_shape, *y = call->y_shape;
    DNN_REQUIRE(network && network->layers && x && y && x->type == network->type && y->type == network->type);
    DNN_REQUIRE(x->width == network->input_size && y->width == network->state_size * network->directions);
    DNN_REQUIRE(x->steps == y->steps && x->samples == y->samples && !x->lengths == !y->lengths);
    DNN_REQUIRE(!x->lengths || memcmp(x->lengths, y->lengths, x->samples * sizeof *x->lengths) == 0);
    return CUDNN_STATUS_SUCCESS;
}

/* States and memories are dense, by sweep, sample and element. */
static cudnnStatus_t check_states(const Recurrence *call, cudnnTensorDescriptor_t states,
                                  cudnnTensorDescriptor_t memories)
{
    DNN_TRY(check_shapes(call));
    const Network *network = call->network;
    size_t column = (size_t)network->layers * network->directions * call->x_shape->samples * type_bytes(network->type);
    if (call->initial_state || call->final_state)
        DNN_REQUIRE(states && description_bytes(states) == column * network->state_size);
    if (network->kind == CELL_LSTM && (call->initial_memory || call->final_memory))
        DNN_REQUIRE(memories && description_bytes(memories) == column * network->units);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t check_spaces(const Recurrence *call, size_t weight_bytes, size_t reserve_bytes)
{
    DNN_REQUIRE(call->weights && weight_bytes >= network_weight_bytes(call->network));
    if (!call->is_training)
        return CUDNN_STATUS_SUCCESS;
    DNN_REQUIRE(call->reserve && (uintptr_t)call->reserve % sizeof(uint64_t) == 0);
    DNN_REQUIRE(reserve_bytes >= recurrence_reserve_bytes(call));
    DNN_REQUIRE(call->network->dropout.state || call->network->dropout.probability == 0);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                       cudnnForwardMode_t mode, cudnnRNNDataDescriptor_t x,
                                                       size_t *workspace_bytes, size_t *reserve_bytes)
{
    static Task *const tasks[] = {recur_forward, recur_backward, recur_to_weights};
    DNN_REQUIRE(network && x && mode <= CUDNN_FWD_MODE_TRAINING);
    Batch y = *x;
    y.width = network->state_size * network->directions;
    Recurrence call = {.network = network, .x_shape = x, .y_shape = &y, .is_training = mode == CUDNN_FWD_MODE_TRAINING};
    DNN_TRY(check_shapes(&call));
    size_t most = 0, bytes;
    for (size_t i = 0; i < (call.is_training ? COUNT_OF(tasks) : 1); i++) {
        DNN_TRY(task_measure(handle, tasks[i], &call, &bytes));
        most = MAX(most, bytes);
    }
    GIVE(workspace_bytes, most);
    GIVE(reserve_bytes, call.is_training ? recurrence_reserve_bytes(&call) : 0);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                             cudnnForwardMode_t mode, UNUSED const int32_t lengths[],
                                             cudnnRNNDataDescriptor_t x_shape, const void *x,
                                             cudnnRNNDataDescriptor_t y_shape, void *y, cudnnTensorDescriptor_t states,
                                             const void *hx, void *hy, cudnnTensorDescriptor_t memories, const void *cx,
                                             void *cy, size_t weight_bytes, const void *weights, size_t workspace_bytes,
                                             void *workspace, size_t reserve_bytes, void *reserve)
{
    Recurrence call = {network,
                       x_shape,
                       y_shape,
                       (void *)x,
                       y,
                       (void *)hx,
                       hy,
                       (void *)cx,
                       cy,
                       (void *)weights,
                       .is_training = mode == CUDNN_FWD_MODE_TRAINING,
                       .reserve = reserve};
    DNN_REQUIRE(x && y && mode <= CUDNN_FWD_MODE_TRAINING);
    DNN_TRY(check_states(&call, states, memories));
    DNN_TRY(check_spaces(&call, weight_bytes, reserve_bytes));
    return task_run(handle, recur_forward, &call, (Workspace){workspace, workspace_bytes});
}

/* The reserve has all that the forward pass was given and made. */
LIBRARY_EXPORT cudnnStatus_t cudnnRNNBackwardData_v8(
    cudnnHandle_t handle, cudnnRNNDescriptor_t network, UNUSED const int32_t lengths[],
    cudnnRNNDataDescriptor_t y_shape, UNUSED const void *y, const void *dy, cudnnRNNDataDescriptor_t x_shape, void *dx,
    cudnnTensorDescriptor_t states, UNUSED const void *hx, const void *dhy, void *dhx, cudnnTensorDescriptor_t memories,
    UNUSED const void *cx, const void *dcy, void *dcx, size_t weight_bytes, const void *weights, size_t workspace_bytes,
    void *workspace, size_t reserve_bytes, void *reserve)
{
    Recurrence call = {network,
                       x_shape,
                       y_shape,
                       dx,
                       (void *)dy,
                       dhx,
                       (void *)dhy,
                       dcx,
                       (void *)dcy,
                       (void *)weights,
                       .is_training = true,
                       .reserve = reserve};
    DNN_REQUIRE(dx && dy);
    DNN_TRY(check_states(&call, states, memories));
    DNN_TRY(check_spaces(&call, weight_bytes, reserve_bytes));
    return task_run(handle, recur_backward, &call, (Workspace){workspace, workspace_bytes});
}

LIBRARY_EXPORT cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                        cudnnWgradMode_t mode, UNUSED const int32_t lengths[],
                                                        cudnnRNNDataDescriptor_t x_shape, UNUSED const void *x,
                                                        UNUSED cudnnTensorDescriptor_t states, UNUSED const void *hx,
                                                        cudnnRNNDataDescriptor_t y_shape, UNUSED const void *y,
                                                        size_t weight_bytes, void *gradients, size_t workspace_bytes,
                                                        void *workspace, size_t reserve_bytes, void *reserve)
{
    Recurrence call = {network,
                       x_shape,
                       y_shape,
                       .weights = gradients,
                       .is_training = true,
                       .reserve = reserve,
                       .adds = mode == CUDNN_WGRAD_MODE_ADD};
    DNN_REQUIRE(mode <= CUDNN_WGRAD_MODE_SET);
    DNN_TRY(check_shapes(&call));
    DNN_TRY(check_spaces(&call, weight_bytes, reserve_bytes));
    return task_run(handle, recur_to_weights, &call, (Workspace){workspace, workspace_bytes});
}
