/* Batch normalisation, with the sum and ReLU that may follow it. */
#include "libs/cudnn/activation.h"
#include "libs/cudnn/walk.h"

/* The sizes of the statistics of x. */
static cudnnStatus_t derive_sizes(cudnnTensorDescriptor_t x, cudnnBatchNormMode_t mode, int64_t sizes[CUDNN_DIM_MAX])
{
    DNN_REQUIRE(x && x->rank >= 2 && mode <= CUDNN_BATCHNORM_SPATIAL_PERSISTENT);
    for (int i = 0; i < x->rank; i++)
        sizes[i] = i == 1 || (i > 1 && mode == CUDNN_BATCHNORM_PER_ACTIVATION) ? x->sizes[i] : 1;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnDeriveBNTensorDescriptor(cudnnTensorDescriptor_t derived, cudnnTensorDescriptor_t x,
                                                           cudnnBatchNormMode_t mode)
{
    TensorDescription description = {0};
    DNN_REQUIRE(derived);
    DNN_TRY(derive_sizes(x, mode, description.sizes));
    description.type = x->type == CUDNN_DATA_DOUBLE ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
    description.rank = x->rank;
    for (int i = x->rank - 1; i >= 0; i--)
        description.strides[i] = i == x->rank - 1 ? 1 : description.strides[i + 1] * description.sizes[i + 1];
    *derived = description;
    return CUDNN_STATUS_SUCCESS;
}

/* Describes x and the scale, whose shape all the other statistics have. */
static cudnnStatus_t describe(cudnnBatchNormMode_t mode, cudnnTensorDescriptor_t x_shape,
                              cudnnTensorDescriptor_t statistics, double epsilon, Normalization *job)
{
    int64_t sizes[CUDNN_DIM_MAX];
    *job = (Normalization){.epsilon = factor_of(epsilon), .epilogue.scale = factor_of(1)};
    DNN_TRY(tensor_describe(x_shape, NULL, &job->x));
    DNN_TRY(tensor_describe(statistics, NULL, &job->scale));
    DNN_TRY(derive_sizes(x_shape, mode, sizes));
    DNN_REQUIRE(epsilon >= 0 && statistics->rank == x_shape->rank && job->scale.type == type_computed(job->x.type));
    for (int i = 0; i < x_shape->rank; i++)
        DNN_REQUIRE(statistics->sizes[i] == sizes[i]);
    job->population = factor_of((double)tensor_count(&job->x) / (double)tensor_count(&job->scale));
    return CUDNN_STATUS_SUCCESS;
}

static Tensor statistic(const Normalization *job, const void *data)
{
    Tensor tensor = job->scale;
    tensor.data = (void *)data;
    return tensor;
}

/* What forward and backward calls have in common. The output is y or dx. */
typedef struct Operands {
    const void *alpha, *beta;
    const void *x, *scale, *mean, *spread;
    cudnnTensorDescriptor_t output_shape;
    void *output;
} Operands;

static cudnnStatus_t bind(Operands operands, Normalization *job)
{
    Tensor output;
    DNN_REQUIRE(operands.x && operands.scale && !operands.mean == !operands.spread);
    job->x.data = (void *)operands.x;
    job->scale.data = (void *)operands.scale;
    job->mean = statistic(job, operands.mean);
    job->spread = statistic(job, operands.spread);
    DNN_TRY(tensor_open_like(&job->x, operands.output_shape, operands.output, &output));
    return output_open(output, operands.alpha, operands.beta, &job->epilogue.output);
}

static cudnnStatus_t bind_bias(const void *bias, Normalization *job)
{
    DNN_REQUIRE(bias);
    job->epilogue.addends[0] = (Addend){statistic(job, bias), factor_of(1)};
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t open_activation(cudnnBatchNormOps_t operations, cudnnActivationDescriptor_t descriptor,
                                     Activation *activation)
{
    DNN_REQUIRE(operations <= CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION);
    if (operations == CUDNN_BATCHNORM_OPS_BN)
        return CUDNN_STATUS_SUCCESS;
    DNN_TRY(activation_open(descriptor, activation));
    DNN_SUPPORT(descriptor->mode == CUDNN_ACTIVATION_RELU || descriptor->mode == CUDNN_ACTIVATION_IDENTITY);
    return CUDNN_STATUS_SUCCESS;
}

#define EVERY_TENSOR(job)                                                                                              \
    TENSORS(&(job).x, &(job).scale, &(job).mean, &(job).spread, &(job).running_mean.tensor,                            \
            &(job).running_variance.tensor, &(job).dy, &(job).rectified, &(job).dy_sum, &(job).product_sum, &(job).dz, \
            &(job).dscale.tensor, &(job).dbias.tensor, EPILOGUE_TENSORS((job).epilogue))

static void launch_on_statistics(Work *work, DnnKernel kernel, Normalization job)
{
    job.reduction = walk_reducing(work, job.scale, EVERY_TENSOR(job));
    reduction_launch_split(work, kernel, job.x.type, &job.reduction);
}

static void launch_on_elements(Work *work, DnnKernel kernel, Normalization job)
{
    job.reduction.walk = walk_merging(work, EVERY_TENSOR(job));
    work_launch_threads(work, kernel, job.x.type, job.reduction.walk.count, &job);
}

static void find_moments(Work *work, Normalization *job)
{
    if (!job->mean.data) {
        job->mean = work_take_like(work, job->scale);
        job->spread = work_take_like(work, job->scale);
    }
    launch_on_statistics(work, KERNEL_moments, *job);
}

static void infer(Work *work, const void *problem)
{
    launch_on_elements(work, KERNEL_normalize, *(const Normalization *)problem);
}

static void train(Work *work, const void *problem)
{
    Normalization job = *(const Normalization *)problem;
    find_moments(work, &job);
    infer(work, &job);
}

static void differentiate(Work *work, const void *problem)
{
    Normalization job = *(const Normalization *)problem;
    if (!job.mean.data)
        find_moments(work, &job);
    job.dy_sum = work_take_like(work, job.scale);
    job.product_sum = work_take_like(work, job.scale);
    launch_on_statistics(work, KERNEL_normalization_sums, job);
    launch_on_elements(work, KERNEL_normalization_backward, job);
}

LIBRARY_EXPORT cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    cudnnTensorDescriptor_t x_shape, const void *x, cudnnTensorDescriptor_t y_shape, void *y,
    cudnnTensorDescriptor_t statistics, const void *scale, const void *bias, const void *mean, const void *variance,
    double epsilon)
{
    Normalization job;
    DNN_REQUIRE(mean);
    DNN_TRY(describe(mode, x_shape, statistics, epsilon, &job));
    DNN_TRY(bind((Operands){alpha, beta, x, scale, mean, variance, y_shape, y}, &job));
    DNN_TRY(bind_bias(bias, &job));
    job.has_variance = true;
    return task_run(handle, infer, &job, (Workspace){0});
}

LIBRARY_EXPORT cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t operations, const void *alpha,
    const void *beta, cudnnTensorDescriptor_t x_shape, const void *x, cudnnTensorDescriptor_t z_shape, const void *z,
    cudnnTensorDescriptor_t y_shape, void *y, cudnnTensorDescriptor_t statistics, const void *scale, const void *bias,
    double momentum, void *running_mean, void *running_variance, double epsilon, void *mean, void *spread,
    cudnnActivationDescriptor_t activation, void *workspace, size_t workspace_bytes, UNUSED void *reserve,
    UNUSED size_t reserve_bytes)
{
    Normalization job;
    DNN_REQUIRE(!running_mean == !running_variance);
    DNN_TRY(describe(mode, x_shape, statistics, epsilon, &job));
    DNN_TRY(bind((Operands){alpha, beta, x, scale, mean, spread, y_shape, y}, &job));
    DNN_TRY(bind_bias(bias, &job));
    DNN_TRY(open_activation(operations, activation, &job.epilogue.activation));
    if (operations == CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION) {
        DNN_TRY(tensor_open_like(&job.x, z_shape, z, &job.epilogue.addends[1].tensor));
        job.epilogue.addends[1].factor = factor_of(1);
    }
    job.running_mean = (Output){statistic(&job, running_mean), factor_of(momentum), factor_of(1 - momentum)};
    job.running_variance = job.running_mean;
    job.running_variance.tensor.data = running_variance;
    return task_run(handle, train, &job, (Workspace){workspace, workspace_bytes});
}

LIBRARY_EXPORT cudnnStatus_t cudnnBatchNormalizationForwardTraining(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    cudnnTensorDescriptor_t x_shape, const void *x, cudnnTensorDescriptor_t y_shape, void *y,
    cudnnTensorDescriptor_t statistics, const void *scale, const void *bias, double momentum, void *running_mean,
    void *running_variance, double epsilon, void *mean, void *spread)
{
    return cudnnBatchNormalizationForwardTrainingEx(handle, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, x_shape, x, NULL,
                                                    NULL, y_shape, y, statistics, scale, bias, momentum, running_mean,
                                                    running_variance, epsilon, mean, spread, NULL, NULL, 0, NULL, 0);
}

LIBRARY_EXPORT cudnnStatus_t cudnnBatchNormalizationBackwardEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t operations, const void *alpha,
    const void *beta, const void *statistics_alpha, const void *statistics_beta, cudnnTensorDescriptor_t x_shape,
    const void *x, cudnnTensorDescriptor_t y_shape, const void *y, cudnnTensorDescriptor_t dy_shape, const void *dy,
    cudnnTensorDescriptor_t dz_shape, void *dz, cudnnTensorDescriptor_t dx_shape, void *dx,
    cudnnTensorDescriptor_t statistics, const void *scale, UNUSED const void *bias, void *dscale, void *dbias,
    double epsilon, const void *mean, const void *spread, cudnnActivationDescriptor_t descriptor, void *workspace,
    size_t workspace_bytes, UNUSED void *reserve, UNUSED size_t reserve_bytes)
{
    Normalization job;
    Activation activation = {0};
    DNN_REQUIRE(dscale && dbias);
    DNN_TRY(describe(mode, x_shape, statistics, epsilon, &job));
    DNN_TRY(bind((Operands){alpha, beta, x, scale, mean, spread, dx_shape, dx}, &job));
    DNN_TRY(tensor_open_like(&job.x, dy_shape, dy, &job.dy));
    DNN_TRY(output_open(statistic(&job, dscale), statistics_alpha, statistics_beta, &job.dscale));
    DNN_TRY(output_open(statistic(&job, dbias), statistics_alpha, statistics_beta, &job.dbias));
    DNN_TRY(open_activation(operations, descriptor, &activation));
    if (activation.kind == ACTIVATION_RELU)
        DNN_TRY(tensor_open_like(&job.x, y_shape, y, &job.rectified));
    if (operations == CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION)
        DNN_TRY(tensor_open_like(&job.x, dz_shape, dz, &job.dz));
    return task_run(handle, differentiate, &job, (Workspace){workspace, workspace_bytes});
}

LIBRARY_EXPORT cudnnStatus_t cudnnBatchNormalizationBackward(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta, const void *statistics_alpha,
    const void *statistics_beta, cudnnTensorDescriptor_t x_shape, const void *x, cudnnTensorDescriptor_t dy_shape,
    const void *dy, cudnnTensorDescriptor_t dx_shape, void *dx, cudnnTensorDescriptor_t statistics, const void *scale,
    void *dscale, void *dbias, double epsilon, const void *mean, const void *spread)
{
    return cudnnBatchNormalizationBackwardEx(handle, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, statistics_alpha,
                                             statistics_beta, x_shape, x, NULL, NULL, dy_shape, dy, NULL, NULL,
                                             dx_shape, dx, statistics, scale, NULL, dscale, dbias, epsilon, mean,
                                             spread, NULL, NULL, 0, NULL, 0);
}

static cudnnStatus_t measure(cudnnHandle_t handle, Task *task, cudnnBatchNormMode_t mode, cudnnTensorDescriptor_t x,
                             cudnnTensorDescriptor_t statistics, size_t *bytes)
{
    Normalization job;
    DNN_TRY(describe(mode, x, statistics, 0, &job));
    return task_measure(handle, task, &job, bytes);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, UNUSED cudnnBatchNormOps_t operations, cudnnTensorDescriptor_t x,
    UNUSED cudnnTensorDescriptor_t z, UNUSED cudnnTensorDescriptor_t y, cudnnTensorDescriptor_t statistics,
    UNUSED cudnnActivationDescriptor_t activation, size_t *bytes)
{
    return measure(handle, train, mode, x, statistics, bytes);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, UNUSED cudnnBatchNormOps_t operations, cudnnTensorDescriptor_t x,
    UNUSED cudnnTensorDescriptor_t y, UNUSED cudnnTensorDescriptor_t dy, UNUSED cudnnTensorDescriptor_t dz,
    UNUSED cudnnTensorDescriptor_t dx, cudnnTensorDescriptor_t statistics,
    UNUSED cudnnActivationDescriptor_t activation, size_t *bytes)
{
    return measure(handle, differentiate, mode, x, statistics, bytes);
}

/* The backward pass reads y, so nothing needs to be kept for it. */
LIBRARY_EXPORT cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t operations,
    cudnnActivationDescriptor_t activation, cudnnTensorDescriptor_t x, size_t *bytes)
{
    DNN_REQUIRE(handle && mode <= CUDNN_BATCHNORM_SPATIAL_PERSISTENT && x && bytes);
    *bytes = 0;
    return open_activation(operations, activation, &(Activation){0});
}
