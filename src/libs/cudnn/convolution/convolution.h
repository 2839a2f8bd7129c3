/* A convolution, however the caller described it, and the engines that can run it. */
#pragma once

#include "libs/cudnn/task.h"

typedef enum Pass {
    PASS_FORWARD,
    PASS_BACKWARD_DATA,
    PASS_BACKWARD_FILTER,
    PASSES
} Pass;

/* The geometry, with an entry for each of the caller's spatial axes. */
typedef struct cudnnConvolutionStruct {
    int rank;
    int64_t paddings[SPATIAL_AXES], end_paddings[SPATIAL_AXES], strides[SPATIAL_AXES], dilations[SPATIAL_AXES];
    int groups;
    cudnnConvolutionMode_t mode;
    cudnnDataType_t compute_type;
    cudnnMathType_t math;
    cudnnReorderType_t reorder;
} Geometry;

/* The pass writes y, x or w, through the epilogue. Only the forward pass has more in that than its output's factors. */
typedef struct Convolution {
    Pass pass;
    Geometry geometry;
    Tensor x, w, y;
    Epilogue epilogue;
} Convolution;

cudnnStatus_t geometry_check(const Geometry *geometry);
cudnnStatus_t convolution_output_sizes(const Geometry *geometry, const TensorDescription *x, const TensorDescription *w,
                                       int64_t sizes[CUDNN_DIM_MAX]);
/* Gives a convolution without data, that overwrites its output. */
cudnnStatus_t convolution_describe(Pass pass, const Geometry *geometry, const TensorDescription *x,
                                   const TensorDescription *w, const TensorDescription *y, Convolution *convolution);
cudnnStatus_t convolution_bind(Convolution *convolution, const void *x, const void *w, const void *y);

/* The task's problem is a Convolution. */
typedef struct Engine {
    Task *task;
    unsigned notes; /* a bit for each cudnnBackendNumericalNote_t */
    size_t workspace_bytes;
} Engine;

/* The preferred one is first, and our own kernels are last. */
typedef struct Engines {
    Engine items[2];
    int count;
} Engines;

cudnnStatus_t convolution_engines(cudnnHandle_t handle, const Convolution *convolution, Engines *engines);
cudnnStatus_t convolution_own_engine(cudnnHandle_t handle, const Convolution *convolution, Engine *engine);

/* Gives an engine without a task if MIOpen does not serve the convolution, and does not measure the workspace. */
cudnnStatus_t miopen_engine(cudnnHandle_t handle, const Convolution *convolution, Engine *engine);
void convolve_with_own_kernels(Work *work, const void *problem);
