/* The PTX of our kernels, and their names. */
#include "libs/cudnn/module.h"

#include "libs/cudnn/kernels/arguments.h"

KERNEL_MODULE(module);

DnnKernelRow dnn_kernels[] = {
#define TILED(name, rows, columns, blocks, ...) {{&module, "cudnn_" #name, BLOCK_THREADS, NULL}, rows, columns, blocks},
#define KERNEL(name, ...) TILED(name, 0, 0, __VA_ARGS__)
#include "libs/cudnn/kernels/kernels.def"
};
