/* Local response normalisation, which TensorFlow has no other way to do on a GPU. */
#include "libs/cudnn/walk.h"

struct cudnnLRNStruct {
    unsigned width;
    double weight, exponent, bias;
};

DESCRIPTOR_LIFETIME(LRN, .width = 5, .weight = 1e-4, .exponent = 0.75, .bias = 2)

LIBRARY_EXPORT cudnnStatus_t cudnnSetLRNDescriptor(cudnnLRNDescriptor_t how, unsigned width, double weight,
                                                   double exponent, double bias)
{
    DNN_REQUIRE(how && width >= 1 && width <= 16 && exponent >= 0.01 && bias >= 1e-5);
    *how = (struct cudnnLRNStruct){width, weight, exponent, bias};
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetLRNDescriptor(cudnnLRNDescriptor_t how, unsigned *width, double *weight,
                                                   double *exponent, double *bias)
{
    DNN_REQUIRE(how);
    GIVE(width, how->width);
    GIVE(weight, how->weight);
    GIVE(exponent, how->exponent);
    GIVE(bias, how->bias);
    return CUDNN_STATUS_SUCCESS;
}

static void normalize(Work *work, const void *problem)
{
    Response job = *(const Response *)problem;
    job.walk = walk_over(work, &job.output.tensor);
    work_launch_threads(work, KERNEL_normalize_response, job.x.type, job.walk.count, &job);
}

static cudnnStatus_t run(cudnnHandle_t handle, cudnnLRNDescriptor_t how, cudnnLRNMode_t mode, Response *job)
{
    DNN_REQUIRE(how && mode == CUDNN_LRN_CROSS_CHANNEL_DIM1);
    job->before = (how->width - 1) / 2;
    job->after = how->width / 2;
    job->weight = factor_of(how->weight / how->width);
    job->exponent = factor_of(how->exponent);
    job->bias = factor_of(how->bias);
    return task_run(handle, normalize, job, (Workspace){0});
}

LIBRARY_EXPORT cudnnStatus_t cudnnLRNCrossChannelForward(cudnnHandle_t handle, cudnnLRNDescriptor_t how,
                                                         cudnnLRNMode_t mode, const void *alpha,
                                                         cudnnTensorDescriptor_t x_shape, const void *x_data,
                                                         const void *beta, cudnnTensorDescriptor_t y_shape,
                                                         void *y_data)
{
    Response job = {0};
    DNN_TRY(tensor_open(x_shape, x_data, &job.x));
    DNN_TRY(tensor_open_like(&job.x, y_shape, y_data, &job.y));
    DNN_TRY(output_open(job.y, alpha, beta, &job.output));
    return run(handle, how, mode, &job);
}

LIBRARY_EXPORT cudnnStatus_t cudnnLRNCrossChannelBackward(cudnnHandle_t handle, cudnnLRNDescriptor_t how,
                                                          cudnnLRNMode_t mode, const void *alpha,
                                                          cudnnTensorDescriptor_t y_shape, const void *y_data,
                                                          cudnnTensorDescriptor_t dy_shape, const void *dy_data,
                                                          cudnnTensorDescriptor_t x_shape, const void *x_data,
                                                          const void *beta, cudnnTensorDescriptor_t dx_shape,
                                                          void *dx_data)
{
    Response job = {0};
    Tensor dx;
    DNN_TRY(tensor_open(x_shape, x_data, &job.x));
    DNN_TRY(tensor_open_like(&job.x, y_shape, y_data, &job.y));
    DNN_TRY(tensor_open_like(&job.x, dy_shape, dy_data, &job.dy));
    DNN_TRY(tensor_open_like(&job.x, dx_shape, dx_data, &dx));
    DNN_TRY(output_open(dx, alpha, beta, &job.output));
    return run(handle, how, mode, &job);
}
