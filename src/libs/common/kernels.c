/* Loads and launches a library's own kernels. */
#include "libs/common/kernels.h"

#include "base/locked.h"

enum {
    DEFAULT_SHARED_BYTES = 48 << 10 /* a kernel must ask for more */
};

static CUresult find(Kernel *kernel)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCKED(&mutex);
    KernelModule *module = kernel->module;
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    CUkernel found;
    if (!module->library)
        TRY(cuLibraryLoadData(&module->library, module->ptx, NULL, NULL, 0, &option, (void *[]){(void *)1}, 1));
    TRY(cuLibraryGetKernel(&found, module->library, kernel->name));
    kernel->found = found;
    return CUDA_SUCCESS;
}

static CUresult allow_shared(CUkernel kernel, unsigned bytes)
{
    CUdevice device;
    TRY(cuCtxGetDevice(&device));
    return cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes, kernel, device);
}

CUresult kernel_launch(Kernel *kernel, int64_t blocks, CUstream stream, const void *parameter)
{
    return kernel_launch_sharing(kernel, blocks, 0, stream, parameter);
}

CUresult kernel_launch_sharing(Kernel *kernel, int64_t blocks, unsigned shared_bytes, CUstream stream,
                               const void *parameter)
{
    if (blocks == 0)
        return CUDA_SUCCESS;
    if (blocks > INT32_MAX)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!kernel->found)
        TRY(find(kernel));
    CUkernel found = kernel->found;
    if (shared_bytes > DEFAULT_SHARED_BYTES)
        TRY(allow_shared(found, shared_bytes));
    return cuLaunchKernel((CUfunction)found, blocks, 1, 1, kernel->threads, 1, 1, shared_bytes, stream,
                          (void **)&parameter, NULL);
}
