/* The sampler of spatial transformers, which PyTorch's grid_sample calls without another way to fall back on. */
#include "libs/cudnn/walk.h"

/* The tensors say all that the sampler needs. */
struct cudnnSpatialTransformerStruct {
    int rank;
};

DESCRIPTOR_LIFETIME(SpatialTransformer, .rank = 0)

LIBRARY_EXPORT cudnnStatus_t cudnnSetSpatialTransformerNdDescriptor(cudnnSpatialTransformerDescriptor_t transformer,
                                                                    cudnnSamplerType_t sampler,
                                                                    UNUSED cudnnDataType_t type, int rank,
                                                                    const int sizes[])
{
    DNN_REQUIRE(transformer && sampler == CUDNN_SAMPLER_BILINEAR && sizes);
    DNN_SUPPORT(rank == 4);
    transformer->rank = rank;
    return CUDNN_STATUS_SUCCESS;
}

/* The grid is dense, with its two channels last. */
static cudnnStatus_t open_grid(cudnnSpatialTransformerDescriptor_t transformer, const Tensor *x, const Tensor *y,
                               const void *data, Tensor *grid)
{
    DNN_REQUIRE(transformer && transformer->rank && data && x->type == y->type);
    DNN_REQUIRE(x->sizes[AXIS_BATCH] == y->sizes[AXIS_BATCH] && x->sizes[AXIS_CHANNEL] == y->sizes[AXIS_CHANNEL]);
    DNN_SUPPORT(x->sizes[AXIS_DEPTH] == 1 && y->sizes[AXIS_DEPTH] == 1);
    *grid = *y;
    grid->data = (void *)data;
    grid->sizes[AXIS_CHANNEL] = 2;
    tensor_lay_out(grid, channels_last_order);
    return CUDNN_STATUS_SUCCESS;
}

static void sample(Work *work, const void *problem)
{
    Sampling job = *(const Sampling *)problem;
    job.walk = walk_over(work, &job.output.tensor);
    work_launch_threads(work, KERNEL_sample_forward, job.x.type, job.walk.count, &job);
}

LIBRARY_EXPORT cudnnStatus_t cudnnSpatialTfSamplerForward(cudnnHandle_t handle,
                                                          cudnnSpatialTransformerDescriptor_t transformer,
                                                          const void *alpha, cudnnTensorDescriptor_t x_shape,
                                                          const void *x_data, const void *grid, const void *beta,
                                                          cudnnTensorDescriptor_t y_shape, void *y_data)
{
    Sampling job = {0};
    Tensor y;
    DNN_TRY(tensor_open(x_shape, x_data, &job.x));
    DNN_TRY(tensor_open(y_shape, y_data, &y));
    DNN_TRY(open_grid(transformer, &job.x, &y, grid, &job.grid));
    DNN_TRY(output_open(y, alpha, beta, &job.output));
    return task_run(handle, sample, &job, (Workspace){0});
}

typedef struct SamplingGradient {
    Sampling job;
    Output dx;
} SamplingGradient;

static void differentiate(Work *work, const void *problem)
{
    const SamplingGradient *gradient = problem;
    Sampling job = gradient->job;
    Tensor places = job.grid;
    places.sizes[AXIS_CHANNEL] = 1;
    job.walk = walk_in_order(work, &places);
    job.dx_sums = work_take_like(work, job.x);
    launch_copy(work, (Tensor){0}, output_plain(job.dx_sums));
    work_launch_threads(work, KERNEL_sample_backward, job.x.type, job.walk.count, &job);
    launch_copy(work, job.dx_sums, gradient->dx);
}

LIBRARY_EXPORT cudnnStatus_t cudnnSpatialTfSamplerBackward(
    cudnnHandle_t handle, cudnnSpatialTransformerDescriptor_t transformer, const void *alpha,
    cudnnTensorDescriptor_t x_shape, const void *x_data, const void *beta, cudnnTensorDescriptor_t dx_shape,
    void *dx_data, const void *grid_alpha, cudnnTensorDescriptor_t dy_shape, const void *dy_data, const void *grid,
    const void *grid_beta, void *dgrid_data)
{
    SamplingGradient gradient = {0};
    Sampling *job = &gradient.job;
    Tensor dx, dgrid;
    DNN_TRY(tensor_open(x_shape, x_data, &job->x));
    DNN_TRY(tensor_open(dy_shape, dy_data, &job->dy));
    DNN_TRY(tensor_open_like(&job->x, dx_shape, dx_data, &dx));
    DNN_TRY(open_grid(transformer, &job->x, &job->dy, grid, &job->grid));
    DNN_TRY(open_grid(transformer, &job->x, &job->dy, dgrid_data, &dgrid));
    DNN_TRY(output_open(dx, alpha, beta, &gradient.dx));
    DNN_TRY(output_open(dgrid, grid_alpha, grid_beta, &job->output));
    return task_run(handle, differentiate, &gradient, (Workspace){0});
}
