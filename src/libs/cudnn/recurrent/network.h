/* A recurrent network, its weights, and one call on a batch of sequences. Each direction of a layer is a "sweep". */
#pragma once

#include "libs/cudnn/walk.h"

typedef struct cudnnDropoutStruct {
    float probability;
    uint64_t *state;
    uint64_t seed;
} Dropout;

typedef struct cudnnRNNStruct {
    CellKind kind;
    cudaDataType type;
    bool has_input_bias, has_recurrent_bias;
    int input_size, units, state_size, layers, directions;
    Dropout dropout;
    struct {
        cudnnRNNAlgo_t algorithm;
        cudnnRNNMode_t mode;
        cudnnDataType_t type, precision;
        cudnnDropoutDescriptor_t dropout;
    } given;
} Network;

typedef struct cudnnRNNDataStruct {
    cudaDataType type;
    cudnnRNNDataLayout_t layout;
    int steps, samples, width;
    int32_t *lengths;       /* NULL if all are `steps` */
    int32_t *first_samples; /* with lengths: how many vectors come before each step when they are packed */
    bool fills;
    Factor filling;
} Batch;

/* A sweep's matrices have a row for each gate and unit. One that the network does not have is of size 0. */
typedef struct Weights {
    Tensor input, recurrent, projection, input_bias, recurrent_bias;
} Weights;

int network_gate_count(const Network *network);
int network_input_size(const Network *network, int layer);
/* `space` may be NULL, and the data are then offsets. */
Weights network_weights(const Network *network, const void *space, int sweep);
size_t network_weight_bytes(const Network *network);

/* Backwards, x and the initial state and memory get their gradients, and y and the final ones give theirs. Any state or
 * memory may be NULL. */
typedef struct Recurrence {
    const Network *network;
    const Batch *x_shape, *y_shape;
    void *x, *y;
    void *initial_state, *final_state, *initial_memory, *final_memory;
    void *weights;
    bool is_training;
    void *reserve;
    bool adds; /* to the weights' gradients */
} Recurrence;

size_t recurrence_reserve_bytes(const Recurrence *call);
/* These are tasks. The last takes only the shapes, the reserve, and the gradients as its `weights`. */
void recur_forward(Work *work, const void *problem);
void recur_backward(Work *work, const void *problem);
void recur_to_weights(Work *work, const void *problem);
