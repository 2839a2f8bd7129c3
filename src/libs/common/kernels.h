/* Loads and launches a library's own kernels, which the build made into PTX (cuprite_kernels in CMakeLists.txt). */
#pragma once

#include "base/os.h"
#include "cuda/driver.h"

/* A CUkernel serves every context, so each is looked up once and stays. */
typedef struct KernelModule {
    const char *ptx;
    CUlibrary library;
} KernelModule;

typedef struct Kernel {
    KernelModule *module;
    const char *name;
    unsigned threads;
    _Atomic(CUkernel) found;
} Kernel;

/* Defines the module `name` from the PTX that the build gave this file. */
#define KERNEL_MODULE(name)                                                                                   \
    __asm__(".pushsection " OS_CHOOSE(".rodata\n.hidden " #name "_ptx",                                       \
                                      ".rdata, \"dr\"") "\n" #name "_ptx: .incbin \"" KERNELS_PTX_FILE "\"\n" \
                                                        ".byte 0\n.popsection");                              \
    extern const char name##_ptx[] __attribute__((visibility("hidden")));                                     \
    static KernelModule name = {name##_ptx, NULL}

/* A kernel has one parameter, and a grid and blocks of one dimension. No blocks launch nothing, and more than a grid
 * holds give CUDA_ERROR_NOT_SUPPORTED. */
CUresult kernel_launch(Kernel *kernel, int64_t blocks, CUstream stream, const void *parameter);
/* The same, with dynamic shared memory. */
CUresult kernel_launch_sharing(Kernel *kernel, int64_t blocks, unsigned shared_bytes, CUstream stream,
                               const void *parameter);

static inline int64_t divide_up(int64_t count, int64_t size)
{
    return count / size + (count % size != 0);
}

/* A product too large to count is too large to launch. */
static inline int64_t volume(int64_t a, int64_t b, int64_t c)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) || __builtin_mul_overflow(product, c, &product) ? INT64_MAX : product;
}
