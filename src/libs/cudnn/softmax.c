/* Softmax. The fast algorithm is the accurate one. */
#include "libs/cudnn/walk.h"

typedef struct SoftmaxCall {
    Softmax job;
    cudnnSoftmaxMode_t mode;
} SoftmaxCall;

static void softmax(Work *work, const void *problem)
{
    const SoftmaxCall *call = problem;
    launch_softmax(work, call->job, call->mode == CUDNN_SOFTMAX_MODE_CHANNEL ? AXIS_CHANNEL : AXIS_WIDTH);
}

static cudnnStatus_t run(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm, SoftmaxCall *call)
{
    DNN_REQUIRE(algorithm <= CUDNN_SOFTMAX_LOG && call->mode <= CUDNN_SOFTMAX_MODE_CHANNEL);
    call->job.is_logarithmic = algorithm == CUDNN_SOFTMAX_LOG;
    return task_run(handle, softmax, call, (Workspace){0});
}

LIBRARY_EXPORT cudnnStatus_t cudnnSoftmaxForward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm,
                                                 cudnnSoftmaxMode_t mode, const void *alpha,
                                                 cudnnTensorDescriptor_t x_shape, const void *x_data, const void *beta,
                                                 cudnnTensorDescriptor_t y_shape, void *y_data)
{
    SoftmaxCall call = {.mode = mode};
    Tensor y;
    DNN_TRY(tensor_open(x_shape, x_data, &call.job.x));
    DNN_TRY(tensor_open_like(&call.job.x, y_shape, y_data, &y));
    DNN_TRY(output_open(y, alpha, beta, &call.job.output));
    return run(handle, algorithm, &call);
}

LIBRARY_EXPORT cudnnStatus_t cudnnSoftmaxBackward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm,
                                                  cudnnSoftmaxMode_t mode, const void *alpha,
                                                  cudnnTensorDescriptor_t y_shape, const void *y_data,
                                                  cudnnTensorDescriptor_t dy_shape, const void *dy_data,
                                                  const void *beta, cudnnTensorDescriptor_t dx_shape, void *dx_data)
{
    SoftmaxCall call = {.mode = mode};
    Tensor dx;
    DNN_TRY(tensor_open(y_shape, y_data, &call.job.y));
    DNN_TRY(tensor_open_like(&call.job.y, dy_shape, dy_data, &call.job.dy));
    DNN_TRY(tensor_open_like(&call.job.y, dx_shape, dx_data, &dx));
    DNN_TRY(output_open(dx, alpha, beta, &call.job.output));
    return run(handle, algorithm, &call);
}
