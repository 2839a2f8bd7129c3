/* The module of cuDNN's kernels. */
#include "alignment.h"
#include "correlation.h"
#include "normalization.h"
#include "patch_product.h"
#include "pooling.h"
#include "recurrent.h"
#include "response.h"
#include "sampling.h"

#define KERNEL(name, blocks, Arguments, ...)                                                                        \
    extern "C" __attribute__((global, launch_bounds(BLOCK_THREADS, blocks))) void cudnn_##name(Arguments arguments) \
    {                                                                                                               \
        __VA_ARGS__(arguments);                                                                                     \
    }
#define TILED(name, rows, columns, blocks, ...) KERNEL(name, blocks, PatchProduct, __VA_ARGS__)
#include "kernels.def"
