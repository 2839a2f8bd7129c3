/* The entry points that the legacy ones are written with. */
#pragma once

#include "libs/cudnn/recurrent/network.h"

LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                        size_t *bytes);
LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t handle, cudnnRNNDescriptor_t network, int32_t sweep,
                                                     size_t bytes, const void *space, int32_t part,
                                                     cudnnTensorDescriptor_t matrix_shape, void **matrix,
                                                     cudnnTensorDescriptor_t bias_shape, void **bias);
LIBRARY_EXPORT cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                       cudnnForwardMode_t mode, cudnnRNNDataDescriptor_t x,
                                                       size_t *workspace_bytes, size_t *reserve_bytes);
LIBRARY_EXPORT cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                             cudnnForwardMode_t mode, const int32_t lengths[],
                                             cudnnRNNDataDescriptor_t x_shape, const void *x,
                                             cudnnRNNDataDescriptor_t y_shape, void *y, cudnnTensorDescriptor_t states,
                                             const void *hx, void *hy, cudnnTensorDescriptor_t memories, const void *cx,
                                             void *cy, size_t weight_bytes, const void *weights, size_t workspace_bytes,
                                             void *workspace, size_t reserve_bytes, void *reserve);
LIBRARY_EXPORT cudnnStatus_t cudnnRNNBackwardData_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                     const int32_t lengths[], cudnnRNNDataDescriptor_t y_shape,
                                                     const void *y, const void *dy, cudnnRNNDataDescriptor_t x_shape,
                                                     void *dx, cudnnTensorDescriptor_t states, const void *hx,
                                                     const void *dhy, void *dhx, cudnnTensorDescriptor_t memories,
                                                     const void *cx, const void *dcy, void *dcx, size_t weight_bytes,
                                                     const void *weights, size_t workspace_bytes, void *workspace,
                                                     size_t reserve_bytes, void *reserve);
LIBRARY_EXPORT cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t network,
                                                        cudnnWgradMode_t mode, const int32_t lengths[],
                                                        cudnnRNNDataDescriptor_t x_shape, const void *x,
                                                        cudnnTensorDescriptor_t states, const void *hx,
                                                        cudnnRNNDataDescriptor_t y_shape, const void *y,
                                                        size_t weight_bytes, void *gradients, size_t workspace_bytes,
                                                        void *workspace, size_t reserve_bytes, void *reserve);
