/* Tensors as the kernels see them, and other views of their elements. */
#include "libs/cudnn/tensor.h"

#include <string.h>

#include "libs/common/kernels.h"

cudnnStatus_t element_type(cudnnDataType_t type, cudaDataType *element)
{
    DNN_SUPPORT(type == CUDNN_DATA_FLOAT || type == CUDNN_DATA_DOUBLE || type == CUDNN_DATA_HALF ||
                type == CUDNN_DATA_BFLOAT16);
    static const cudaDataType types[] = {
        [CUDNN_DATA_FLOAT] = CUDA_R_32F,
        [CUDNN_DATA_DOUBLE] = CUDA_R_64F,
        [CUDNN_DATA_HALF] = CUDA_R_16F,
        [CUDNN_DATA_BFLOAT16] = CUDA_R_16BF,
    };
    *element = types[type];
    return CUDNN_STATUS_SUCCESS;
}

static void set_axis(Tensor *tensor, Axis axis, int64_t size, int64_t stride)
{
    tensor->sizes[axis] = size;
    tensor->strides[axis] = size == 1 ? 0 : stride;
}

cudnnStatus_t tensor_describe(const TensorDescription *description, const void *data, Tensor *tensor)
{
    DNN_REQUIRE(description && description->rank > 0);
    DNN_SUPPORT(description->rank <= 2 + SPATIAL_AXES);
    *tensor = (Tensor){.data = (void *)data, .sizes = {1, 1, 1, 1, 1, 1}};
    for (int i = 0; i < description->rank; i++) {
        DNN_SUPPORT(description->sizes[i] <= INT32_MAX);
        Axis axis = i == 0 ? AXIS_BATCH : i == 1 ? AXIS_CHANNEL : AXES - description->rank + i;
        set_axis(tensor, axis, description->sizes[i], description->strides[i]);
    }
    return element_type(description->type, &tensor->type);
}

cudnnStatus_t tensor_open(const TensorDescription *description, const void *data, Tensor *tensor)
{
    DNN_REQUIRE(data);
    return tensor_describe(description, data, tensor);
}

cudnnStatus_t tensor_open_like(const Tensor *model, const TensorDescription *description, const void *data,
                               Tensor *tensor)
{
    DNN_TRY(tensor_open(description, data, tensor));
    DNN_REQUIRE(tensor_same_shape(tensor, model) && tensor->type == model->type);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t output_open(Tensor tensor, const void *alpha, const void *beta, Output *output)
{
    DNN_REQUIRE(alpha && beta);
    *output = (Output){tensor, factor_read(alpha, tensor.type), factor_read(beta, tensor.type)};
    return CUDNN_STATUS_SUCCESS;
}

size_t type_bytes(cudaDataType type)
{
    return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
}

cudaDataType type_computed(cudaDataType type)
{
    return type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F;
}

Factor factor_of(double value)
{
    return (Factor){value, (float)value};
}

Factor factor_read(const void *value, cudaDataType type)
{
    return factor_of(type == CUDA_R_64F ? *(const double *)value : *(const float *)value);
}

Factor factor_of_element(const void *value, cudaDataType type)
{
    if (type == CUDA_R_16F)
        return factor_of(*(const _Float16 *)value);
    if (type != CUDA_R_16BF)
        return factor_read(value, type);
    float widened = 0;
    memcpy((char *)&widened + sizeof(uint16_t), value, sizeof(uint16_t));
    return factor_of(widened);
}

Output output_plain(Tensor tensor)
{
    return (Output){.tensor = tensor, .alpha = factor_of(1)};
}

Epilogue epilogue_plain(Output output)
{
    return (Epilogue){.scale = factor_of(1), .output = output};
}

int64_t tensor_count(const Tensor *tensor)
{
    int64_t count = 1;
    for (Axis axis = 0; axis < AXES; axis++)
        count = volume(count, tensor->sizes[axis], 1);
    return count;
}

bool tensor_same_shape(const Tensor *a, const Tensor *b)
{
    return memcmp(a->sizes, b->sizes, sizeof a->sizes) == 0;
}

bool tensor_spreads_to(const Tensor *tensor, const Tensor *whole)
{
    for (Axis axis = 0; axis < AXES; axis++)
        if (tensor->sizes[axis] != 1 && tensor->sizes[axis] != whole->sizes[axis])
            return false;
    return type_computed(tensor->type) == type_computed(whole->type);
}

void tensor_swap(Tensor *tensor, Axis a, Axis b)
{
    Tensor before = *tensor;
    set_axis(tensor, a, before.sizes[b], before.strides[b]);
    set_axis(tensor, b, before.sizes[a], before.strides[a]);
}

void tensor_split(Tensor *tensor, Axis axis, int groups)
{
    int size = tensor->sizes[axis] / groups;
    if (size == 0)
        return;
    set_axis(tensor, AXIS_GROUP, groups, size * tensor->strides[axis]);
    set_axis(tensor, axis, size, tensor->strides[axis]);
}

void tensor_slice(Tensor *tensor, Axis axis, int first, int step, int count)
{
    tensor->data = (void *)((uintptr_t)tensor->data + first * tensor->strides[axis] * type_bytes(tensor->type));
    set_axis(tensor, axis, count, step * tensor->strides[axis]);
}

const Axis natural_order[AXES] = {AXIS_WIDTH, AXIS_HEIGHT, AXIS_DEPTH, AXIS_CHANNEL, AXIS_GROUP, AXIS_BATCH};
const Axis channels_last_order[AXES] = {AXIS_CHANNEL, AXIS_GROUP, AXIS_WIDTH, AXIS_HEIGHT, AXIS_DEPTH, AXIS_BATCH};

int64_t tensor_lay_out(Tensor *tensor, const Axis order[AXES])
{
    int64_t count = 1;
    for (int i = 0; i < AXES; i++) {
        set_axis(tensor, order[i], tensor->sizes[order[i]], count);
        count = volume(count, tensor->sizes[order[i]], 1);
    }
    return count;
}

bool tensor_is_aligned_and_dense(const Tensor *tensor, const Axis order[AXES])
{
    Tensor dense = *tensor;
    tensor_lay_out(&dense, order);
    return memcmp(dense.strides, tensor->strides, sizeof dense.strides) == 0 &&
           (uintptr_t)tensor->data % PACKED_BYTES == 0;
}

Tensor tensor_dense(const void *data, cudaDataType type, int batch, int channels, int width)
{
    Tensor tensor = {.data = (void *)data, .sizes = {batch, 1, channels, 1, 1, width}, .type = type};
    tensor_lay_out(&tensor, natural_order);
    return tensor;
}
