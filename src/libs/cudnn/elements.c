/* The functions that work element by element, and the gradient of a bias. */
#include "libs/cudnn/activation.h"
#include "libs/cudnn/walk.h"

static void combine(Work *work, const void *problem)
{
    launch_combination(work, *(const Combination *)problem);
}

/* y = alpha activation(x) + beta y, where x may repeat. */
static cudnnStatus_t blend(cudnnHandle_t handle, const void *alpha, Tensor x, Activation activation, const void *beta,
                           Tensor y)
{
    Combination job = {.first = x, .count = 1, .epilogue = {.scale = factor_of(1), .activation = activation}};
    DNN_REQUIRE(tensor_spreads_to(&x, &y));
    DNN_TRY(output_open(y, alpha, beta, &job.epilogue.output));
    return task_run(handle, combine, &job, (Workspace){0});
}

LIBRARY_EXPORT cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t x_shape,
                                            const void *x_data, const void *beta, cudnnTensorDescriptor_t y_shape,
                                            void *y_data)
{
    Tensor x, y;
    DNN_TRY(tensor_open(x_shape, x_data, &x));
    DNN_TRY(tensor_open(y_shape, y_data, &y));
    DNN_REQUIRE(x_shape->rank == y_shape->rank);
    return blend(handle, alpha, x, (Activation){0}, beta, y);
}

LIBRARY_EXPORT cudnnStatus_t cudnnTransformTensor(cudnnHandle_t handle, const void *alpha,
                                                  cudnnTensorDescriptor_t x_shape, const void *x_data, const void *beta,
                                                  cudnnTensorDescriptor_t y_shape, void *y_data)
{
    Tensor x, y;
    DNN_TRY(tensor_open(x_shape, x_data, &x));
    DNN_TRY(tensor_open(y_shape, y_data, &y));
    DNN_REQUIRE(tensor_same_shape(&x, &y));
    DNN_SUPPORT(type_computed(x.type) == type_computed(y.type));
    return blend(handle, alpha, x, (Activation){0}, beta, y);
}

LIBRARY_EXPORT cudnnStatus_t cudnnScaleTensor(cudnnHandle_t handle, cudnnTensorDescriptor_t y_shape, void *y_data,
                                              const void *alpha)
{
    Tensor y;
    DNN_TRY(tensor_open(y_shape, y_data, &y));
    return blend(handle, alpha, y, (Activation){0}, y.type == CUDA_R_64F ? (void *)&(double){0} : &(float){0}, y);
}

/* NVIDIA's takes the value as it takes an alpha, although its documentation says that it has the tensor's type. */
LIBRARY_EXPORT cudnnStatus_t cudnnSetTensor(cudnnHandle_t handle, cudnnTensorDescriptor_t y_shape, void *y_data,
                                            const void *value)
{
    Tensor y;
    DNN_REQUIRE(value);
    DNN_TRY(tensor_open(y_shape, y_data, &y));
    Combination job = {.constant = factor_read(value, y.type), .epilogue = epilogue_plain(output_plain(y))};
    return task_run(handle, combine, &job, (Workspace){0});
}

LIBRARY_EXPORT cudnnStatus_t cudnnActivationForward(cudnnHandle_t handle, cudnnActivationDescriptor_t descriptor,
                                                    const void *alpha, cudnnTensorDescriptor_t x_shape,
                                                    const void *x_data, const void *beta,
                                                    cudnnTensorDescriptor_t y_shape, void *y_data)
{
    Tensor x, y;
    Activation activation;
    DNN_TRY(activation_open(descriptor, &activation));
    DNN_TRY(tensor_open(x_shape, x_data, &x));
    DNN_TRY(tensor_open_like(&x, y_shape, y_data, &y));
    return blend(handle, alpha, x, activation, beta, y);
}

static void activation_backward(Work *work, const void *problem)
{
    ActivationGradient job = *(const ActivationGradient *)problem;
    job.walk = walk_merging(work, TENSORS(&job.dx.tensor, &job.x, &job.y, &job.dy));
    work_launch_threads(work, KERNEL_activation_backward, job.x.type, job.walk.count, &job);
}

LIBRARY_EXPORT cudnnStatus_t cudnnActivationBackward(cudnnHandle_t handle, cudnnActivationDescriptor_t descriptor,
                                                     const void *alpha, cudnnTensorDescriptor_t y_shape,
                                                     const void *y_data, cudnnTensorDescriptor_t dy_shape,
                                                     const void *dy_data, cudnnTensorDescriptor_t x_shape,
                                                     const void *x_data, const void *beta,
                                                     cudnnTensorDescriptor_t dx_shape, void *dx_data)
{
    ActivationGradient job = {0};
    Tensor dx;
    DNN_TRY(activation_open(descriptor, &job.activation));
    DNN_TRY(tensor_open(x_shape, x_data, &job.x));
    DNN_TRY(tensor_open_like(&job.x, y_shape, y_data, &job.y));
    DNN_TRY(tensor_open_like(&job.x, dy_shape, dy_data, &job.dy));
    DNN_TRY(tensor_open_like(&job.x, dx_shape, dx_data, &dx));
    DNN_TRY(output_open(dx, alpha, beta, &job.dx));
    return task_run(handle, activation_backward, &job, (Workspace){0});
}

static void sum(Work *work, const void *problem)
{
    launch_sum(work, *(const Sum *)problem);
}

LIBRARY_EXPORT cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void *alpha,
                                                          cudnnTensorDescriptor_t dy_shape, const void *dy_data,
                                                          const void *beta, cudnnTensorDescriptor_t bias_shape,
                                                          void *bias_data)
{
    Sum job = {0};
    Tensor bias;
    DNN_TRY(tensor_open(dy_shape, dy_data, &job.x));
    DNN_TRY(tensor_open(bias_shape, bias_data, &bias));
    DNN_REQUIRE(tensor_spreads_to(&bias, &job.x) && bias.sizes[AXIS_CHANNEL] == job.x.sizes[AXIS_CHANNEL] &&
                tensor_count(&bias) == bias.sizes[AXIS_CHANNEL]);
    DNN_TRY(output_open(bias, alpha, beta, &job.sum));
    return task_run(handle, sum, &job, (Workspace){0});
}
