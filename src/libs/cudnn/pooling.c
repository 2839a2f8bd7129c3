/* Pooling, and its descriptor. */
#include "libs/cudnn/walk.h"

struct cudnnPoolingStruct {
    cudnnPoolingMode_t mode;
    cudnnNanPropagation_t nan;
    int rank;
    int sizes[SPATIAL_AXES], paddings[SPATIAL_AXES], strides[SPATIAL_AXES];
};

DESCRIPTOR_LIFETIME(Pooling, .rank = 0)

LIBRARY_EXPORT cudnnStatus_t cudnnSetPoolingNdDescriptor(cudnnPoolingDescriptor_t pooling, cudnnPoolingMode_t mode,
                                                         cudnnNanPropagation_t nan, int rank, const int sizes[],
                                                         const int paddings[], const int strides[])
{
    struct cudnnPoolingStruct described = {.mode = mode, .nan = nan, .rank = rank};
    DNN_REQUIRE(pooling && mode <= CUDNN_POOLING_MAX_DETERMINISTIC && nan <= CUDNN_PROPAGATE_NAN);
    DNN_REQUIRE(rank > 0 && sizes && paddings && strides);
    DNN_SUPPORT(rank <= SPATIAL_AXES);
    for (int i = 0; i < rank; i++) {
        DNN_REQUIRE(sizes[i] > 0 && paddings[i] >= 0 && strides[i] > 0);
        described.sizes[i] = sizes[i];
        described.paddings[i] = paddings[i];
        described.strides[i] = strides[i];
    }
    *pooling = described;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetPooling2dDescriptor(cudnnPoolingDescriptor_t pooling, cudnnPoolingMode_t mode,
                                                         cudnnNanPropagation_t nan, int height, int width,
                                                         int h_padding, int w_padding, int h_stride, int w_stride)
{
    return cudnnSetPoolingNdDescriptor(pooling, mode, nan, 2, (int[]){height, width}, (int[]){h_padding, w_padding},
                                       (int[]){h_stride, w_stride});
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetPoolingNdDescriptor(cudnnPoolingDescriptor_t pooling, int requested,
                                                         cudnnPoolingMode_t *mode, cudnnNanPropagation_t *nan,
                                                         int *rank, int sizes[], int paddings[], int strides[])
{
    DNN_REQUIRE(pooling && sizes && paddings && strides);
    GIVE(mode, pooling->mode);
    GIVE(nan, pooling->nan);
    GIVE(rank, pooling->rank);
    for (int i = 0; i < MIN(requested, pooling->rank); i++) {
        sizes[i] = pooling->sizes[i];
        paddings[i] = pooling->paddings[i];
        strides[i] = pooling->strides[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetPooling2dDescriptor(cudnnPoolingDescriptor_t pooling, cudnnPoolingMode_t *mode,
                                                         cudnnNanPropagation_t *nan, int *height, int *width,
                                                         int *h_padding, int *w_padding, int *h_stride, int *w_stride)
{
    int values[6] = {0};
    DNN_TRY(cudnnGetPoolingNdDescriptor(pooling, 2, mode, nan, NULL, values, values + 2, values + 4));
    GIVE_EACH(values, height, width, h_padding, w_padding, h_stride, w_stride);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetPoolingNdForwardOutputDim(cudnnPoolingDescriptor_t pooling,
                                                               cudnnTensorDescriptor_t x, int rank, int sizes[])
{
    DNN_REQUIRE(pooling && x && sizes && rank == x->rank && rank == pooling->rank + 2);
    sizes[0] = x->sizes[0];
    sizes[1] = x->sizes[1];
    for (int i = 0; i < pooling->rank; i++) {
        int64_t room = x->sizes[2 + i] + 2 * (int64_t)pooling->paddings[i] - pooling->sizes[i];
        DNN_REQUIRE(room >= 0 && room < INT32_MAX);
        sizes[2 + i] = room / pooling->strides[i] + 1;
    }
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetPooling2dForwardOutputDim(cudnnPoolingDescriptor_t pooling,
                                                               cudnnTensorDescriptor_t x, int *n, int *c, int *h,
                                                               int *w)
{
    int sizes[4];
    DNN_TRY(cudnnGetPoolingNdForwardOutputDim(pooling, x, 4, sizes));
    GIVE_EACH(sizes, n, c, h, w);
    return CUDNN_STATUS_SUCCESS;
}

/* y may be of any size: frameworks round it up, or pad one side only, by giving a larger one. */
static cudnnStatus_t open_pooling(cudnnPoolingDescriptor_t pooling, cudnnTensorDescriptor_t x_shape, const void *x_data,
                                  cudnnTensorDescriptor_t y_shape, const void *y_data, Pooling *job)
{
    static const PoolingKind kinds[] = {
        [CUDNN_POOLING_MAX] = POOLING_MAXIMUM,
        [CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING] = POOLING_MEAN_WITH_PADDING,
        [CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING] = POOLING_MEAN,
        [CUDNN_POOLING_MAX_DETERMINISTIC] = POOLING_MAXIMUM,
    };
    DNN_REQUIRE(pooling);
    *job = (Pooling){.window = {.strides = {1, 1, 1}},
                     .sizes = {1, 1, 1},
                     .kind = kinds[pooling->mode],
                     .propagates_nan = pooling->nan == CUDNN_PROPAGATE_NAN};
    DNN_TRY(tensor_describe(x_shape, x_data, &job->x));
    DNN_TRY(tensor_describe(y_shape, y_data, &job->y));
    DNN_REQUIRE(x_shape->rank == pooling->rank + 2 && y_shape->rank == x_shape->rank && job->x.type == job->y.type);
    DNN_REQUIRE(x_shape->sizes[0] == y_shape->sizes[0] && x_shape->sizes[1] == y_shape->sizes[1]);
    for (int i = 0; i < pooling->rank; i++) {
        int axis = SPATIAL_AXES - pooling->rank + i;
        DNN_SUPPORT(pooling->paddings[i] < pooling->sizes[i]);
        DNN_SUPPORT(MAX(y_shape->sizes[2 + i] * pooling->strides[i], x_shape->sizes[2 + i]) + pooling->sizes[i] <=
                    INT32_MAX);
        job->sizes[axis] = pooling->sizes[i];
        job->window.paddings[axis] = pooling->paddings[i];
        job->window.strides[axis] = pooling->strides[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

static void pool(Work *work, const void *problem)
{
    Pooling job = *(const Pooling *)problem;
    job.walk = walk_over(work, &job.output.tensor);
    work_launch_threads(work, job.dy.data ? KERNEL_pool_backward : KERNEL_pool_forward, job.output.tensor.type,
                        job.walk.count, &job);
}

LIBRARY_EXPORT cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling,
                                                 const void *alpha, cudnnTensorDescriptor_t x_shape, const void *x_data,
                                                 const void *beta, cudnnTensorDescriptor_t y_shape, void *y_data)
{
    Pooling job;
    DNN_REQUIRE(x_data && y_data);
    DNN_TRY(open_pooling(pooling, x_shape, x_data, y_shape, y_data, &job));
    DNN_TRY(output_open(job.y, alpha, beta, &job.output));
    return task_run(handle, pool, &job, (Workspace){0});
}

/* A mean needs neither x nor y. */
LIBRARY_EXPORT cudnnStatus_t cudnnPoolingBackward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling,
                                                  const void *alpha, cudnnTensorDescriptor_t y_shape,
                                                  const void *y_data, cudnnTensorDescriptor_t dy_shape,
                                                  const void *dy_data, cudnnTensorDescriptor_t x_shape,
                                                  const void *x_data, const void *beta,
                                                  cudnnTensorDescriptor_t dx_shape, void *dx_data)
{
    Pooling job;
    Tensor dx;
    DNN_TRY(open_pooling(pooling, x_shape ? x_shape : dx_shape, x_data, y_shape ? y_shape : dy_shape, y_data, &job));
    DNN_REQUIRE(job.kind != POOLING_MAXIMUM || (x_shape && x_data && y_shape && y_data));
    DNN_TRY(tensor_open_like(&job.y, dy_shape, dy_data, &job.dy));
    DNN_TRY(tensor_open_like(&job.x, dx_shape, dx_data, &dx));
    DNN_TRY(output_open(dx, alpha, beta, &job.output));
    return task_run(handle, pool, &job, (Workspace){0});
}
