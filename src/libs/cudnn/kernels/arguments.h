/* What the kernels are told, shared between them and the host. They compute in f64 for tensors of f64, and otherwise
 * in f32. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cublas/data_type.h"

/* A filter has its output channels along AXIS_BATCH. An axis that a tensor does not have is of size 1. */
typedef enum Axis {
    AXIS_BATCH,
    AXIS_GROUP,
    AXIS_CHANNEL,
    AXIS_DEPTH,
    AXIS_HEIGHT,
    AXIS_WIDTH,
    AXES
} Axis;

enum {
    SPATIAL_AXES = AXES - AXIS_DEPTH,
    BLOCK_THREADS = 256
};

/* The stride along an axis of size 1 is 0, so that the tensor repeats along it. */
typedef struct Tensor {
    void *data;
    int64_t strides[AXES];
    int32_t sizes[AXES];
    cudaDataType type;
} Tensor;

/* For n below 2^31, n / value is (n multiplier / 2^32 + n) >> shift. */
typedef struct Divisor {
    uint32_t value, multiplier, shift;
} Divisor;

/* A number in both precisions, because many GPUs convert from f64 slowly. */
typedef struct Factor {
    double wide;
    float narrow;
} Factor;

/* Numbers the `count` points of a shape. The last axis changes fastest, or else the channel and then the group. */
typedef struct Walk {
    Divisor sizes[AXES];
    uint32_t count;
    bool channels_last;
    bool is_short; /* the axes before AXIS_DEPTH are of size 1 */
} Walk;

/* An element becomes alpha result + beta element. What a zero multiplies is not read, here and in an Addend. */
typedef struct Output {
    Tensor tensor;
    Factor alpha, beta;
} Output;

typedef struct Addend {
    Tensor tensor;
    Factor factor;
} Addend;

typedef enum ActivationKind {
    ACTIVATION_IDENTITY,
    ACTIVATION_RELU, /* clipped to `lower` and `upper`, with the coefficient as its slope below `lower` */
    ACTIVATION_SIGMOID,
    ACTIVATION_TANH,
    ACTIVATION_ELU,
    ACTIVATION_SWISH,
} ActivationKind;

typedef struct Activation {
    ActivationKind kind;
    bool propagates_nan;
    Factor lower, upper, coefficient;
} Activation;

/* The output's result is activation(scale value + addends). */
typedef struct Epilogue {
    Factor scale;
    Addend addends[2];
    Activation activation;
    Output output;
} Epilogue;

/* Gives the epilogue `constant` plus the sum of `count` tensors that lie `spacing` elements apart. */
typedef struct Combination {
    Walk walk;
    Tensor first;
    int64_t spacing;
    uint32_t count;
    Factor constant;
    Epilogue epilogue;
} Combination;

typedef struct ActivationGradient {
    Walk walk;
    Tensor x, y, dy;
    Activation activation;
    Output dx;
} ActivationGradient;

/* At position p, tap t of a window lies on element p stride + t dilation - padding. */
typedef struct Window {
    int32_t strides[SPATIAL_AXES], dilations[SPATIAL_AXES], paddings[SPATIAL_AXES];
} Window;

/* Writes the tensor with its channels last, in chunks of 16 bytes that zeros fill up, and its groups first. */
typedef struct Packing {
    Tensor from;
    void *to;
    Walk pixels; /* with the group and the batch exchanged */
    Divisor chunks;
} Packing;

enum {
    PACKED_BYTES = 16,
    PACKING_RUN = 16, /* pixels that neighbouring threads read */
    PATCH_UNIT = 4    /* elements */
};

/* A packed image seen as a matrix, of the window's positions by its taps and channels. */
typedef struct Patches {
    Divisor positions[SPATIAL_AXES];
    Divisor taps[SPATIAL_AXES]; /* along the height, the width and the channels */
    Window window;
    uint32_t sizes[SPATIAL_AXES];
    uint32_t strides[SPATIAL_AXES], batch_stride; /* in PATCH_UNIT */
} Patches;

/* Where the sums of a split depth go in place of the epilogue: a tensor for each `depth` of it. */
typedef struct Partials {
    Tensor first;
    int64_t spacing;
    uint32_t count, depth;
} Partials;

/* For each group, a plain matrix times the patches. Its rows are the channels of the output. Forwards, it is the
 * filter and the columns are the positions. For the filter's gradient, it is dy and the columns are the taps. */
typedef struct PatchProduct {
    const void *matrix, *image;
    int64_t line_stride, matrix_group_stride, image_group_stride;
    Patches patches;
    uint32_t rows, columns, depth, groups;
    Walk column_walk; /* over the output, with its channels padded as in the patches */
    Partials partials;
    Epilogue epilogue;
} PatchProduct;

enum {
    STRIP_HEIGHT = 4
};

/* The same sums, with a thread for each strip of the output's height. The depth counts the filter's rows. */
typedef struct Correlation {
    Walk walk, filter_rows;
    Tensor image, filter;
    Window window;
    Partials partials;
    Epilogue epilogue;
} Correlation;

typedef enum PoolingKind {
    POOLING_MAXIMUM,
    POOLING_MEAN_WITH_PADDING,
    POOLING_MEAN
} PoolingKind;

/* The output is y, or backwards dx. */
typedef struct Pooling {
    Walk walk;
    Tensor x, y, dy;
    Window window;
    int32_t sizes[SPATIAL_AXES];
    PoolingKind kind;
    bool propagates_nan;
    Output output;
} Pooling;

/* Each result sums up `length` successive points of the walk. A block works on `lanes` results, and on one of `splits`
 * parts of their points. If there are several parts, a second launch that `gathers` puts their summaries together. */
typedef struct Reduction {
    Walk walk;
    uint32_t results, length, lanes, splits;
    void *summaries;
    bool gathers;
} Reduction;

enum {
    SUMMARY_BYTES = 3 * sizeof(double)
};

typedef struct Sum {
    Reduction reduction;
    Tensor x;
    Output sum;
} Sum;

/* The output is y, or backwards dx. */
typedef struct Softmax {
    Reduction reduction;
    Tensor x, y, dy;
    bool is_logarithmic;
    Output output;
} Softmax;

/* Every step of batch normalisation. A tensor without data is left out. The epilogue's output is y, or dx. */
typedef struct Normalization {
    Reduction reduction;
    Tensor x, scale;
    Tensor mean, spread; /* 1 / sqrt(variance + epsilon), or else the variance */
    bool has_variance;
    Factor epsilon, population;
    Output running_mean, running_variance;
    Tensor dy, rectified; /* dy counts where this is positive */
    Tensor dy_sum, product_sum, dz;
    Output dscale, dbias;
    Epilogue epilogue;
} Normalization;

/* y = x / (bias + weight sum) ^ exponent, where the sum is of the squares of x from `before` a channel to `after` it.
 * The output is y, or dx if there is a dy. */
typedef struct Response {
    Walk walk;
    Tensor x, y, dy;
    int32_t before, after;
    Factor bias, weight, exponent;
    Output output;
} Response;

typedef struct Integers {
    int32_t *to;
    uint32_t count;
    int32_t values[BLOCK_THREADS];
} Integers;

/* Bilinear sampling of x. The grid's two channels are where, from -1 to 1 along the width and the height. The output is
 * y, or backwards the grid's gradient, and then dx is added to `dx_sums`. */
typedef struct Sampling {
    Walk walk;
    Tensor x, grid, dy, dx_sums;
    Output output;
} Sampling;

/* The loss of connectionist temporal classification, with a block for each sample. The tensors have the steps as their
 * batch, the classes as their channels, and the samples along their width. Class 0 is the blank. */
typedef struct Alignment {
    Tensor logarithms, gradients;
    const int32_t *labels, *label_counts, *step_counts;
    void *costs;
    void *forwards, *backwards; /* for each sample and step, `most_states` logarithms */
    int32_t most_states;
    bool skips_misfits; /* the gradients of labels that cannot fit their steps are left as they are, and not zeroed */
} Alignment;

/* A batch of sequences of vectors. A step of a packed batch has only the samples that are that long. */
typedef struct Sequences {
    void *data;
    int64_t step_stride, sample_stride;
    const int32_t *first_samples; /* if it is packed: how many come before each step */
} Sequences;

/* Copies the vectors within the samples' lengths, with dropout if there is a key, and may fill those beyond. */
typedef struct SequenceCopy {
    Walk walk; /* over the steps, the samples and the elements, as the batch, the channels and the width */
    Sequences from, to;
    cudaDataType type;
    const int32_t *lengths;
    bool fills;
    Factor filling;
    const uint64_t *key;
    uint32_t stream; /* of the key's random numbers */
    float dropout;
} SequenceCopy;

typedef struct KeyDraw {
    uint64_t *state, *key;
} KeyDraw;

typedef enum CellKind {
    CELL_RELU,
    CELL_TANH,
    CELL_LSTM,
    CELL_GRU
} CellKind;

/* One step of a recurrent layer, with a thread for each sample and unit. Arrays are dense, with a row for each sample.
 * A sample beyond its length keeps its state. If `state_size` is less than `units`, a product with the projection is
 * added to the state afterwards. */
typedef struct Cell {
    CellKind kind;
    cudaDataType type; /* of all but the memories, which have the type that is computed in */
    uint32_t samples, units, state_size, gate_count;
    int32_t step;
    const int32_t *lengths;
    void *gates; /* the input's share of them, which becomes their values */
    const void *recurrent, *input_bias, *recurrent_bias;
    void *state, *next_state, *unprojected;
    void *memory, *next_memory; /* a GRU keeps the recurrent share of its last gate in `next_memory` */
    /* Backwards. `dstate` and `dmemory` go from after the step to before it, but for the share of `drecurrent`. */
    const void *doutput;
    void *dstate, *dmemory, *dgates, *drecurrent;
} Cell;
