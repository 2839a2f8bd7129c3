/* Loads and launches a library's own kernels. */
#include "libs/common/kernels.h"

#include "base/locked.h"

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

CUresult kernel_launch(Kernel *kernel, int64_t blocks, CUstream stream, const void *parameter)
{
    if (blocks == 0)
        return CUDA_SUCCESS;
    if (blocks > INT32_MAX)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!kernel->found)
        TRY(find(kernel));
    CUkernel found = kernel->found;
    return cuLaunchKernel((CUfunction)found, blocks, 1, 1, kernel->threads, 1, 1, 0, stream, (void **)&parameter, NULL);
}
