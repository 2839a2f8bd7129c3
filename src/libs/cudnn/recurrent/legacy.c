/* The functions for recurrent networks that cuDNN 9 dropped and TensorFlow calls. They describe each step as a tensor,
 * and all the steps must here have the same samples. */
#include "libs/cudnn/recurrent/entries.h"

#if LIBRARY_MAJOR == 8

static cudnnStatus_t describe_steps(int steps, const cudnnTensorDescriptor_t *shapes, Batch *batch)
{
    DNN_REQUIRE(steps > 0 && shapes && shapes[0] && shapes[0]->rank >= 2);
    *batch = (Batch){.steps = steps, .samples = shapes[0]->sizes[0], .width = shapes[0]->sizes[1]};
    DNN_TRY(element_type(shapes[0]->type, &batch->type));
    DNN_SUPPORT((steps + INT64_C(1)) * batch->samples <= INT32_MAX);
    for (int step = 0; step < steps; step++)
        DNN_SUPPORT(shapes[step] &&
                    description_bytes(shapes[step]) == (size_t)batch->samples * batch->width * type_bytes(batch->type));
    return CUDNN_STATUS_SUCCESS;
}

typedef struct Shapes {
    Batch x, y;
    size_t weight_bytes;
} Shapes;

static cudnnStatus_t describe(int steps, const cudnnTensorDescriptor_t *x, const cudnnTensorDescriptor_t *y,
                              cudnnFilterDescriptor_t weights, Shapes *shapes)
{
    DNN_REQUIRE(weights);
    shapes->weight_bytes = description_bytes(&weights->description);
    DNN_TRY(describe_steps(steps, x, &shapes->x));
    return describe_steps(steps, y, &shapes->y);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNDescriptor_v6(cudnnHandle_t handle, cudnnRNNDescriptor_t network, int *units,
                                                      int *layers, cudnnDropoutDescriptor_t *dropout,
                                                      cudnnRNNInputMode_t *input, cudnnDirectionMode_t *direction,
                                                      cudnnRNNMode_t *mode, cudnnRNNAlgo_t *algorithm,
                                                      cudnnDataType_t *precision)
{
    DNN_REQUIRE(handle && network);
    GIVE(units, network->units);
    GIVE(layers, network->layers);
    GIVE(dropout, network->given.dropout);
    GIVE(input, CUDNN_LINEAR_INPUT);
    GIVE(direction, network->directions == 2 ? CUDNN_BIDIRECTIONAL : CUDNN_UNIDIRECTIONAL);
    GIVE(mode, network->given.mode);
    GIVE(algorithm, network->given.algorithm);
    GIVE(precision, network->given.precision);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNProjectionLayers(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                         int *state_size, int *output_size)
{
    DNN_REQUIRE(handle && network);
    GIVE(state_size, network->state_size);
    GIVE(output_size, 0);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNParamsSize(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                   cudnnTensorDescriptor_t x, size_t *bytes, cudnnDataType_t type)
{
    DNN_REQUIRE(network && x && x->sizes[1] == network->input_size && type == network->given.type);
    return cudnnGetRNNWeightSpaceSize(handle, network, bytes);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNLinLayerMatrixParams(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                             int sweep, UNUSED cudnnTensorDescriptor_t x,
                                                             UNUSED cudnnFilterDescriptor_t weight_shape,
                                                             const void *weights, int part,
                                                             cudnnFilterDescriptor_t shape, void **matrix)
{
    DNN_REQUIRE(shape);
    return cudnnGetRNNWeightParams(handle, network, sweep, SIZE_MAX, weights, part, &shape->description, matrix, NULL,
                                   NULL);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNLinLayerBiasParams(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                           int sweep, UNUSED cudnnTensorDescriptor_t x,
                                                           UNUSED cudnnFilterDescriptor_t weight_shape,
                                                           const void *weights, int part, cudnnFilterDescriptor_t shape,
                                                           void **bias)
{
    DNN_REQUIRE(shape);
    return cudnnGetRNNWeightParams(handle, network, sweep, SIZE_MAX, weights, part, NULL, NULL, &shape->description,
                                   bias);
}

/* The caller does not say whether it will train. */
LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNWorkspaceSize(cudnnHandle_t handle, cudnnRNNDescriptor_t network, int steps,
                                                      const cudnnTensorDescriptor_t *shapes, size_t *bytes)
{
    Batch x;
    size_t inference, training;
    DNN_REQUIRE(bytes);
    DNN_TRY(describe_steps(steps, shapes, &x));
    DNN_TRY(cudnnGetRNNTempSpaceSizes(handle, network, CUDNN_FWD_MODE_INFERENCE, &x, &inference, NULL));
    DNN_TRY(cudnnGetRNNTempSpaceSizes(handle, network, CUDNN_FWD_MODE_TRAINING, &x, &training, NULL));
    *bytes = MAX(inference, training);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNTrainingReserveSize(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                            int steps, const cudnnTensorDescriptor_t *shapes,
                                                            size_t *bytes)
{
    Batch x;
    DNN_TRY(describe_steps(steps, shapes, &x));
    return cudnnGetRNNTempSpaceSizes(handle, network, CUDNN_FWD_MODE_TRAINING, &x, NULL, bytes);
}

#define FORWARD_PARAMETERS                                                                                       \
    cudnnHandle_t handle, cudnnRNNDescriptor_t network, int steps, const cudnnTensorDescriptor_t *x_shapes,      \
        const void *x, cudnnTensorDescriptor_t states, const void *hx, cudnnTensorDescriptor_t memories,         \
        const void *cx, cudnnFilterDescriptor_t weight_shape, const void *weights,                               \
        const cudnnTensorDescriptor_t *y_shapes, void *y, UNUSED cudnnTensorDescriptor_t final_states, void *hy, \
        UNUSED cudnnTensorDescriptor_t final_memories, void *cy, void *workspace, size_t workspace_bytes

LIBRARY_EXPORT cudnnStatus_t cudnnRNNForwardTraining(FORWARD_PARAMETERS, void *reserve, size_t reserve_bytes)
{
    Shapes shapes;
    DNN_TRY(describe(steps, x_shapes, y_shapes, weight_shape, &shapes));
    return cudnnRNNForward(handle, network, CUDNN_FWD_MODE_TRAINING, NULL, &shapes.x, x, &shapes.y, y, states, hx, hy,
                           memories, cx, cy, shapes.weight_bytes, weights, workspace_bytes, workspace, reserve_bytes,
                           reserve);
}

LIBRARY_EXPORT cudnnStatus_t cudnnRNNForwardInference(FORWARD_PARAMETERS)
{
    Shapes shapes;
    DNN_TRY(describe(steps, x_shapes, y_shapes, weight_shape, &shapes));
    return cudnnRNNForward(handle, network, CUDNN_FWD_MODE_INFERENCE, NULL, &shapes.x, x, &shapes.y, y, states, hx, hy,
                           memories, cx, cy, shapes.weight_bytes, weights, workspace_bytes, workspace, 0, NULL);
}

LIBRARY_EXPORT cudnnStatus_t cudnnRNNBackwardData(
    cudnnHandle_t handle, cudnnRNNDescriptor_t network, int steps, UNUSED const cudnnTensorDescriptor_t *y_shapes,
    const void *y, const cudnnTensorDescriptor_t *dy_shapes, const void *dy, UNUSED cudnnTensorDescriptor_t dhy_shape,
    const void *dhy, UNUSED cudnnTensorDescriptor_t dcy_shape, const void *dcy, cudnnFilterDescriptor_t weight_shape,
    const void *weights, cudnnTensorDescriptor_t states, const void *hx, cudnnTensorDescriptor_t memories,
    const void *cx, const cudnnTensorDescriptor_t *dx_shapes, void *dx, UNUSED cudnnTensorDescriptor_t dhx_shape,
    void *dhx, UNUSED cudnnTensorDescriptor_t dcx_shape, void *dcx, void *workspace, size_t workspace_bytes,
    void *reserve, size_t reserve_bytes)
{
    Shapes shapes;
    DNN_TRY(describe(steps, dx_shapes, dy_shapes, weight_shape, &shapes));
    return cudnnRNNBackwardData_v8(handle, network, NULL, &shapes.y, y, dy, &shapes.x, dx, states, hx, dhy, dhx,
                                   memories, cx, dcy, dcx, shapes.weight_bytes, weights, workspace_bytes, workspace,
                                   reserve_bytes, reserve);
}

LIBRARY_EXPORT cudnnStatus_t cudnnRNNBackwardWeights(cudnnHandle_t handle, cudnnRNNDescriptor_t network, int steps,
                                                     const cudnnTensorDescriptor_t *x_shapes, const void *x,
                                                     cudnnTensorDescriptor_t states, const void *hx,
                                                     const cudnnTensorDescriptor_t *y_shapes, const void *y,
                                                     const void *workspace, size_t workspace_bytes,
                                                     cudnnFilterDescriptor_t weight_shape, void *gradients,
                                                     const void *reserve, size_t reserve_bytes)
{
    Shapes shapes;
    DNN_TRY(describe(steps, x_shapes, y_shapes, weight_shape, &shapes));
    return cudnnRNNBackwardWeights_v8(handle, network, CUDNN_WGRAD_MODE_ADD, NULL, &shapes.x, x, states, hx, &shapes.y,
                                      y, shapes.weight_bytes, gradients, workspace_bytes, (void *)workspace,
                                      reserve_bytes, (void *)reserve);
}

#endif
