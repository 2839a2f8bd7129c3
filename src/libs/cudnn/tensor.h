/* Tensors as the kernels see them, and other views of their elements. */
#pragma once

#include "libs/cudnn/dnn.h"
#include "libs/cudnn/kernels/arguments.h"

/* A tensor as cuDNN's callers describe it: the batch, the channels and then the spatial axes. */
typedef struct cudnnTensorStruct {
    cudnnDataType_t type;
    int rank;
    int64_t sizes[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
} TensorDescription;

struct cudnnFilterStruct {
    TensorDescription description;
    cudnnTensorFormat_t format;
};

size_t description_bytes(const TensorDescription *tensor);

/* Fails for what the kernels cannot work on. `data` may be NULL. */
cudnnStatus_t tensor_describe(const TensorDescription *description, const void *data, Tensor *tensor);
/* The same, for a tensor that must have data. */
cudnnStatus_t tensor_open(const TensorDescription *description, const void *data, Tensor *tensor);
/* Opens another tensor, which must have the shape and type of `model`. */
cudnnStatus_t tensor_open_like(const Tensor *model, const TensorDescription *description, const void *data,
                               Tensor *tensor);
/* `alpha` and `beta` are as the caller gives them. */
cudnnStatus_t output_open(Tensor tensor, const void *alpha, const void *beta, Output *output);

cudnnStatus_t element_type(cudnnDataType_t type, cudaDataType *element);
size_t type_bytes(cudaDataType type);
/* The type that the kernels compute in. */
cudaDataType type_computed(cudaDataType type);
Factor factor_of(double value);
/* The caller's alpha or beta for a tensor of this type. */
Factor factor_read(const void *value, cudaDataType type);
/* One element of this type, on the host. */
Factor factor_of_element(const void *value, cudaDataType type);
/* It overwrites the tensor. */
Output output_plain(Tensor tensor);
/* It gives the output the value as it is. */
Epilogue epilogue_plain(Output output);

/* INT64_MAX if there are too many to count. */
int64_t tensor_count(const Tensor *tensor);
bool tensor_same_shape(const Tensor *a, const Tensor *b);
/* Whether the tensor repeats to the shape of `whole`, and is computed in the same precision. */
bool tensor_spreads_to(const Tensor *tensor, const Tensor *whole);

void tensor_swap(Tensor *tensor, Axis a, Axis b);
/* Moves the outer part of an axis to AXIS_GROUP. */
void tensor_split(Tensor *tensor, Axis axis, int groups);
/* Keeps `count` elements along an axis, `step` apart. An axis along which the tensor repeats needs no more than that.
 */
void tensor_slice(Tensor *tensor, Axis axis, int first, int step, int count);

/* Gives the tensor dense strides, the fastest axis first, and returns its count. */
int64_t tensor_lay_out(Tensor *tensor, const Axis order[AXES]);
extern const Axis natural_order[AXES], channels_last_order[AXES];
/* Whether it is dense in this order, and starts at a multiple of PACKED_BYTES. */
bool tensor_is_aligned_and_dense(const Tensor *tensor, const Axis order[AXES]);
Tensor tensor_dense(const void *data, cudaDataType type, int batch, int channels, int width);
