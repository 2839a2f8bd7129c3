/* The legacy descriptor of a convolution. Math and reorder types are kept, and change nothing. */
#include "libs/cudnn/convolution/convolution.h"

DESCRIPTOR_LIFETIME(Convolution, .groups = 1)

LIBRARY_EXPORT cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t geometry, int rank,
                                                             const int paddings[], const int strides[],
                                                             const int dilations[], cudnnConvolutionMode_t mode,
                                                             cudnnDataType_t compute_type)
{
    DNN_REQUIRE(geometry && paddings && strides && dilations);
    DNN_SUPPORT(rank <= SPATIAL_AXES);
    Geometry described = *geometry;
    described.rank = rank;
    described.mode = mode;
    described.compute_type = compute_type;
    for (int i = 0; i < rank; i++) {
        described.paddings[i] = described.end_paddings[i] = paddings[i];
        described.strides[i] = strides[i];
        described.dilations[i] = dilations[i];
    }
    DNN_TRY(geometry_check(&described));
    *geometry = described;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t geometry, int h_padding,
                                                             int w_padding, int h_stride, int w_stride, int h_dilation,
                                                             int w_dilation, cudnnConvolutionMode_t mode,
                                                             cudnnDataType_t compute_type)
{
    return cudnnSetConvolutionNdDescriptor(geometry, 2, (int[]){h_padding, w_padding}, (int[]){h_stride, w_stride},
                                           (int[]){h_dilation, w_dilation}, mode, compute_type);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t geometry, int requested,
                                                             int *rank, int paddings[], int strides[], int dilations[],
                                                             cudnnConvolutionMode_t *mode,
                                                             cudnnDataType_t *compute_type)
{
    DNN_REQUIRE(geometry && paddings && strides && dilations);
    GIVE(rank, geometry->rank);
    GIVE(mode, geometry->mode);
    GIVE(compute_type, geometry->compute_type);
    for (int i = 0; i < MIN(requested, geometry->rank); i++) {
        paddings[i] = geometry->paddings[i];
        strides[i] = geometry->strides[i];
        dilations[i] = geometry->dilations[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetConvolution2dDescriptor(cudnnConvolutionDescriptor_t geometry, int *h_padding,
                                                             int *w_padding, int *h_stride, int *w_stride,
                                                             int *h_dilation, int *w_dilation,
                                                             cudnnConvolutionMode_t *mode,
                                                             cudnnDataType_t *compute_type)
{
    int values[6] = {0};
    DNN_TRY(cudnnGetConvolutionNdDescriptor(geometry, 2, NULL, values, values + 2, values + 4, mode, compute_type));
    GIVE_EACH(values, h_padding, w_padding, h_stride, w_stride, h_dilation, w_dilation);
    return CUDNN_STATUS_SUCCESS;
}

#define SETTING(Name, Type, field, is_valid)                                                                   \
    LIBRARY_EXPORT cudnnStatus_t cudnnSetConvolution##Name(cudnnConvolutionDescriptor_t geometry, Type value)  \
    {                                                                                                          \
        DNN_REQUIRE(geometry && (is_valid));                                                                   \
        geometry->field = value;                                                                               \
        return CUDNN_STATUS_SUCCESS;                                                                           \
    }                                                                                                          \
    LIBRARY_EXPORT cudnnStatus_t cudnnGetConvolution##Name(cudnnConvolutionDescriptor_t geometry, Type *value) \
    {                                                                                                          \
        DNN_REQUIRE(geometry && value);                                                                        \
        *value = geometry->field;                                                                              \
        return CUDNN_STATUS_SUCCESS;                                                                           \
    }

SETTING(GroupCount, int, groups, value > 0)
SETTING(MathType, cudnnMathType_t, math, value <= CUDNN_FMA_MATH)
SETTING(ReorderType, cudnnReorderType_t, reorder, value <= CUDNN_NO_REORDER)

LIBRARY_EXPORT cudnnStatus_t cudnnGetConvolutionNdForwardOutputDim(cudnnConvolutionDescriptor_t geometry,
                                                                   cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
                                                                   int rank, int sizes[])
{
    int64_t found[CUDNN_DIM_MAX];
    DNN_REQUIRE(x && w && sizes && rank == x->rank);
    DNN_TRY(convolution_output_sizes(geometry, x, &w->description, found));
    for (int i = 0; i < rank; i++)
        sizes[i] = found[i];
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetConvolution2dForwardOutputDim(cudnnConvolutionDescriptor_t geometry,
                                                                   cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
                                                                   int *n, int *c, int *h, int *width)
{
    int sizes[4];
    DNN_TRY(cudnnGetConvolutionNdForwardOutputDim(geometry, x, w, 4, sizes));
    GIVE_EACH(sizes, n, c, h, width);
    return CUDNN_STATUS_SUCCESS;
}
