/* Our own kernels. */
#pragma once

#include "libs/common/kernels.h"

typedef enum DnnKernel {
#define KERNEL(name, ...) KERNEL_##name,
#define TILED KERNEL
#include "libs/cudnn/kernels/kernels.def"
} DnnKernel;

typedef struct DnnKernelRow {
    Kernel kernel;
    int rows, columns; /* of a block's tile */
    int blocks;        /* that should fit on a multiprocessor */
} DnnKernelRow;

extern DnnKernelRow dnn_kernels[];
