/* Runs our own kernels on the handle's stream. Work of no size launches nothing. */
#pragma once

#include "libs/common/kernels.h"
#include "libs/cublas/views.h"

typedef enum BlasKernel {
#define KERNEL(name, ...) KERNEL_##name,
#define TILED KERNEL
#include "libs/cublas/kernels/kernels.def"
} BlasKernel;

/* `first` is a kernel for f32, and the one that runs is its sibling that computes in the right way for `type`. */
cublasStatus_t launch_for_type(cublasHandle_t handle, BlasKernel first, cudaDataType type, int64_t blocks,
                               void *arguments);

cublasStatus_t launch_elements(cublasHandle_t handle, Elements *elements);
cublasStatus_t launch_conversion(cublasHandle_t handle, Conversion *conversion);
/* to = factor from */
cublasStatus_t launch_copy(cublasHandle_t handle, Matrix to, Scalar factor, Matrix from, const Call *extent);
cublasStatus_t launch_product(cublasHandle_t handle, Product *product, int64_t batches);
/* The same, with the call's alpha, beta and batches. */
cublasStatus_t launch_call_product(cublasHandle_t handle, const Call *call, Product *product);
/* For a triangle of any size. */
cublasStatus_t launch_triangle(cublasHandle_t handle, Triangle triangle, int64_t batches);
