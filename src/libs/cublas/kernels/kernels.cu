/* The module of cuBLAS's kernels. clang turns it into PTX without the CUDA toolkit. */
#include "convert.h"
#include "copying_product.h"
#include "elements.h"
#include "factor.h"
#include "product.h"
#include "reduce.h"
#include "rotation.h"
#include "triangle.h"

#define KERNEL(name, threads, blocks, Arguments, ...)                                                          \
    extern "C" __attribute__((global, launch_bounds(threads, blocks))) void cublas_##name(Arguments arguments) \
    {                                                                                                          \
        __VA_ARGS__(arguments);                                                                                \
    }
#define TILED(name, rows, columns, threads, blocks, shared, ...) KERNEL(name, threads, blocks, Product, __VA_ARGS__)
#include "kernels.def"
