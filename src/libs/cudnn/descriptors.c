/* The descriptors of tensors and filters. */
#include "libs/common/kernels.h"
#include "libs/cudnn/tensor.h"

DESCRIPTOR_LIFETIME(Tensor, .rank = 0)
DESCRIPTOR_LIFETIME(Filter, .format = CUDNN_TENSOR_NCHW)

/* 0 for the vector types and those that are not whole bytes. */
static size_t element_bytes(cudnnDataType_t type)
{
    static const uint8_t bytes[] = {
        [CUDNN_DATA_FLOAT] = 4,   [CUDNN_DATA_DOUBLE] = 8,   [CUDNN_DATA_HALF] = 2,     [CUDNN_DATA_INT8] = 1,
        [CUDNN_DATA_INT32] = 4,   [CUDNN_DATA_UINT8] = 1,    [CUDNN_DATA_BFLOAT16] = 2, [CUDNN_DATA_INT64] = 8,
        [CUDNN_DATA_BOOLEAN] = 1, [CUDNN_DATA_FP8_E4M3] = 1, [CUDNN_DATA_FP8_E5M2] = 1,
    };
    return type < COUNT_OF(bytes) ? bytes[type] : 0;
}

static cudnnStatus_t describe_shape(cudnnDataType_t type, int rank, const int *sizes, TensorDescription *description)
{
    DNN_REQUIRE(rank > 0 && sizes && (int)type >= 0);
    DNN_SUPPORT(rank <= CUDNN_DIM_MAX && element_bytes(type));
    *description = (TensorDescription){.type = type, .rank = rank};
    for (int i = 0; i < rank; i++) {
        DNN_REQUIRE(sizes[i] > 0);
        description->sizes[i] = sizes[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type, int rank,
                                                        const int sizes[], const int strides[])
{
    TensorDescription description;
    DNN_REQUIRE(tensor && strides);
    DNN_TRY(describe_shape(type, rank, sizes, &description));
    for (int i = 0; i < rank; i++) {
        DNN_REQUIRE(strides[i] > 0);
        description.strides[i] = strides[i];
    }
    *tensor = description;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetTensorNdDescriptorEx(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                                          cudnnDataType_t type, int rank, const int sizes[])
{
    TensorDescription description;
    DNN_REQUIRE(tensor && format <= CUDNN_TENSOR_NCHW_VECT_C);
    DNN_TRY(describe_shape(type, rank, sizes, &description));
    DNN_SUPPORT(format != CUDNN_TENSOR_NCHW_VECT_C);
    bool channels_last = format == CUDNN_TENSOR_NHWC && rank > 1;
    int64_t stride = channels_last ? sizes[1] : 1;
    for (int i = rank - 1; i >= 0; i--) {
        bool is_innermost = channels_last && i == 1;
        description.strides[i] = is_innermost ? 1 : stride;
        stride = volume(stride, is_innermost ? 1 : sizes[i], 1);
    }
    DNN_SUPPORT(description.strides[0] <= INT32_MAX);
    *tensor = description;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                                        cudnnDataType_t type, int n, int c, int h, int w)
{
    return cudnnSetTensorNdDescriptorEx(tensor, format, type, 4, (int[]){n, c, h, w});
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetTensor4dDescriptorEx(cudnnTensorDescriptor_t tensor, cudnnDataType_t type, int n,
                                                          int c, int h, int w, int n_stride, int c_stride, int h_stride,
                                                          int w_stride)
{
    return cudnnSetTensorNdDescriptor(tensor, type, 4, (int[]){n, c, h, w},
                                      (int[]){n_stride, c_stride, h_stride, w_stride});
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, int requested,
                                                        cudnnDataType_t *type, int *rank, int sizes[], int strides[])
{
    DNN_REQUIRE(tensor && requested >= 0);
    GIVE(type, tensor->type);
    GIVE(rank, tensor->rank);
    for (int i = 0; i < MIN(requested, tensor->rank); i++) {
        if (sizes)
            sizes[i] = tensor->sizes[i];
        if (strides)
            strides[i] = tensor->strides[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t *type, int *n,
                                                        int *c, int *h, int *w, int *n_stride, int *c_stride,
                                                        int *h_stride, int *w_stride)
{
    DNN_REQUIRE(tensor);
    GIVE(type, tensor->type);
    GIVE_EACH(tensor->sizes, n, c, h, w);
    GIVE_EACH(tensor->strides, n_stride, c_stride, h_stride, w_stride);
    return CUDNN_STATUS_SUCCESS;
}

size_t description_bytes(const TensorDescription *tensor)
{
    size_t span = tensor->rank > 0;
    for (int i = 0; i < tensor->rank; i++)
        span += (tensor->sizes[i] - 1) * tensor->strides[i];
    return span * element_bytes(tensor->type);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetTensorSizeInBytes(cudnnTensorDescriptor_t tensor, size_t *bytes)
{
    DNN_REQUIRE(tensor && bytes);
    *bytes = description_bytes(tensor);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                                        cudnnTensorFormat_t format, int rank, const int sizes[])
{
    DNN_REQUIRE(filter);
    DNN_TRY(cudnnSetTensorNdDescriptorEx(&filter->description, format, type, rank, sizes));
    filter->format = format;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                                        cudnnTensorFormat_t format, int k, int c, int h, int w)
{
    return cudnnSetFilterNdDescriptor(filter, type, format, 4, (int[]){k, c, h, w});
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t filter, int requested,
                                                        cudnnDataType_t *type, cudnnTensorFormat_t *format, int *rank,
                                                        int sizes[])
{
    DNN_REQUIRE(filter);
    GIVE(format, filter->format);
    return cudnnGetTensorNdDescriptor(&filter->description, requested, type, rank, sizes, NULL);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t *type,
                                                        cudnnTensorFormat_t *format, int *k, int *c, int *h, int *w)
{
    DNN_REQUIRE(filter);
    GIVE_EACH(filter->description.sizes, k, c, h, w);
    return cudnnGetFilterNdDescriptor(filter, 0, type, format, NULL, NULL);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetFilterSizeInBytes(cudnnFilterDescriptor_t filter, size_t *bytes)
{
    DNN_REQUIRE(filter);
    return cudnnGetTensorSizeInBytes(&filter->description, bytes);
}
