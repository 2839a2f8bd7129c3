/* Checks a convolution, and finds its engines. */
#include "libs/cudnn/convolution/convolution.h"

/* Sums of coordinates, which may be negative, then fit the kernels' 32 bits. */
static const int64_t LONGEST_AXIS = INT32_MAX / 2;

cudnnStatus_t geometry_check(const Geometry *geometry)
{
    DNN_REQUIRE(geometry && geometry->rank > 0 && geometry->mode <= CUDNN_CROSS_CORRELATION);
    for (int i = 0; i < geometry->rank; i++) {
        DNN_REQUIRE(geometry->paddings[i] >= 0 && geometry->end_paddings[i] >= 0);
        DNN_REQUIRE(geometry->strides[i] > 0 && geometry->dilations[i] > 0);
        DNN_SUPPORT((geometry->paddings[i] | geometry->end_paddings[i] | geometry->strides[i] |
                     geometry->dilations[i]) <= LONGEST_AXIS);
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t convolution_output_sizes(const Geometry *geometry, const TensorDescription *x, const TensorDescription *w,
                                       int64_t sizes[CUDNN_DIM_MAX])
{
    DNN_TRY(geometry_check(geometry));
    DNN_REQUIRE(x && w && x->rank == geometry->rank + 2 && w->rank == x->rank && geometry->groups > 0);
    DNN_REQUIRE(x->sizes[1] == w->sizes[1] * geometry->groups && w->sizes[0] % geometry->groups == 0);
    sizes[0] = x->sizes[0];
    sizes[1] = w->sizes[0];
    for (int i = 0; i < geometry->rank; i++) {
        int64_t padded = x->sizes[2 + i] + geometry->paddings[i] + geometry->end_paddings[i];
        int64_t window = (w->sizes[2 + i] - 1) * geometry->dilations[i] + 1;
        DNN_REQUIRE(padded >= window);
        DNN_SUPPORT(padded <= LONGEST_AXIS);
        sizes[2 + i] = (padded - window) / geometry->strides[i] + 1;
    }
    return CUDNN_STATUS_SUCCESS;
}

static const Tensor *written(const Convolution *convolution)
{
    const Tensor *const tensors[] = {
        [PASS_FORWARD] = &convolution->y,
        [PASS_BACKWARD_DATA] = &convolution->x,
        [PASS_BACKWARD_FILTER] = &convolution->w,
    };
    return tensors[convolution->pass];
}

cudnnStatus_t convolution_describe(Pass pass, const Geometry *geometry, const TensorDescription *x,
                                   const TensorDescription *w, const TensorDescription *y, Convolution *convolution)
{
    int64_t sizes[CUDNN_DIM_MAX];
    DNN_TRY(tensor_describe(x, NULL, &convolution->x));
    DNN_TRY(tensor_describe(w, NULL, &convolution->w));
    DNN_TRY(tensor_describe(y, NULL, &convolution->y));
    DNN_TRY(convolution_output_sizes(geometry, x, w, sizes));
    DNN_REQUIRE(y->rank == x->rank);
    for (int i = 0; i < y->rank; i++)
        DNN_REQUIRE(y->sizes[i] == sizes[i]);
    DNN_SUPPORT(x->type == w->type && x->type == y->type);
    DNN_SUPPORT(geometry->compute_type != CUDNN_DATA_DOUBLE || x->type == CUDNN_DATA_DOUBLE);
    convolution->pass = pass;
    convolution->geometry = *geometry;
    convolution->epilogue = epilogue_plain(output_plain(*written(convolution)));
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t convolution_bind(Convolution *convolution, const void *x, const void *w, const void *y)
{
    DNN_REQUIRE(x && w && y);
    convolution->x.data = (void *)x;
    convolution->w.data = (void *)w;
    convolution->y.data = (void *)y;
    convolution->epilogue.output.tensor = *written(convolution);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t convolution_own_engine(cudnnHandle_t handle, const Convolution *convolution, Engine *engine)
{
    *engine = (Engine){.task = convolve_with_own_kernels};
    return task_measure(handle, engine->task, convolution, &engine->workspace_bytes);
}

cudnnStatus_t convolution_engines(cudnnHandle_t handle, const Convolution *convolution, Engines *engines)
{
    Engine *first = &engines->items[0];
    DNN_REQUIRE(handle);
    DNN_TRY(miopen_engine(handle, convolution, first));
    if (first->task)
        DNN_TRY(task_measure(handle, first->task, convolution, &first->workspace_bytes));
    engines->count = first->task ? 2 : 1;
    return convolution_own_engine(handle, convolution, &engines->items[engines->count - 1]);
}
