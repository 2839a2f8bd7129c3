/* Handles and their settings, and the names of the statuses. */
#include "libs/cublas/handle.h"

#include <stdlib.h>

#include "libs/cublas/rocblas.h"

enum {
    WORKSPACE_ALIGNMENT = 256,
    ALL_SPECIAL_VALUES = 0xffff
};

cublasStatus_t blas_status(CUresult result)
{
    switch (result) {
    case CUDA_SUCCESS:
        return CUBLAS_STATUS_SUCCESS;
    case CUDA_ERROR_OUT_OF_MEMORY:
        return CUBLAS_STATUS_ALLOC_FAILED;
    case CUDA_ERROR_NOT_SUPPORTED:
        return CUBLAS_STATUS_NOT_SUPPORTED;
    default:
        return CUBLAS_STATUS_EXECUTION_FAILED;
    }
}

cublasStatus_t handle_enter(cublasHandle_t handle)
{
    return handle && gpu_enter(&handle->gpu) == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t handle_with_scratch(cublasHandle_t handle, size_t bytes, ScratchUser *use, void *data)
{
    BLAS_TRY(handle_enter(handle));
    if (bytes <= handle->workspace_bytes)
        return use(handle, handle->workspace, data);
    CUdeviceptr scratch;
    BLAS_TRY(blas_status(cuMemAllocFromPoolAsync(&scratch, bytes, handle->gpu.pool, handle->stream)));
    cublasStatus_t status = use(handle, (void *)scratch, data);
    CUresult freed = cuMemFreeAsync(scratch, handle->stream);
    return status != CUBLAS_STATUS_SUCCESS ? status : blas_status(freed);
}

cublasStatus_t handle_copy(cublasHandle_t handle, void *to, const void *from, size_t bytes)
{
    return blas_status(cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, handle->stream));
}

cublasStatus_t handle_wait(cublasHandle_t handle)
{
    return blas_status(cuStreamSynchronize(handle->stream));
}

LIBRARY_EXPORT cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    gpu_close(&handle->gpu);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t handle_create(cublasHandle_t *created, const Counterpart *counterpart)
{
    BLAS_REQUIRE(created);
    cublasHandle_t handle = calloc(1, sizeof *handle);
    if (!handle)
        return CUBLAS_STATUS_ALLOC_FAILED;
    if (gpu_open(&handle->gpu) != CUDA_SUCCESS ||
        (counterpart && gpu_choose_path(&handle->gpu, counterpart, &handle->forwards) != CUDA_SUCCESS)) {
        cublasDestroy_v2(handle);
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    handle->emulation.special_values = ALL_SPECIAL_VALUES;
    *created = handle;
    return CUBLAS_STATUS_SUCCESS;
}

LIBRARY_EXPORT cublasStatus_t cublasCreate_v2(cublasHandle_t *created)
{
    return handle_create(created, &(Counterpart){"cuBLAS", "rocBLAS", "CUPRITE_BLAS", rocblas_find});
}

/* One that is not aligned is left unused. */
LIBRARY_EXPORT cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes)
{
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    handle->workspace = workspace;
    handle->workspace_bytes = workspace && (uintptr_t)workspace % WORKSPACE_ALIGNMENT == 0 ? bytes : 0;
    return CUBLAS_STATUS_SUCCESS;
}

/* A workspace belongs to the stream that it was set for. */
LIBRARY_EXPORT cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream stream)
{
    BLAS_TRY(cublasSetWorkspace_v2(handle, NULL, 0));
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

#define GETTER(name, Type, field)                                                     \
    LIBRARY_EXPORT cublasStatus_t cublasGet##name(cublasHandle_t handle, Type *value) \
    {                                                                                 \
        if (!handle)                                                                  \
            return CUBLAS_STATUS_NOT_INITIALIZED;                                     \
        BLAS_REQUIRE(value);                                                          \
        *value = handle->field;                                                       \
        return CUBLAS_STATUS_SUCCESS;                                                 \
    }

#define SETTING(name, Type, field, is_valid)                                         \
    GETTER(name, Type, field)                                                        \
    LIBRARY_EXPORT cublasStatus_t cublasSet##name(cublasHandle_t handle, Type value) \
    {                                                                                \
        if (!handle)                                                                 \
            return CUBLAS_STATUS_NOT_INITIALIZED;                                    \
        BLAS_REQUIRE(is_valid);                                                      \
        handle->field = value;                                                       \
        return CUBLAS_STATUS_SUCCESS;                                                \
    }

/* Every math mode allows the full precision that we compute in. */
static bool is_math_mode(unsigned mode)
{
    mode &= ~(unsigned)(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION | CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH);
    return mode <= CUBLAS_FP32_EMULATED_BF16X9_MATH;
}

GETTER(Stream_v2, CUstream, stream)
SETTING(PointerMode_v2, cublasPointerMode_t, pointer_mode, value <= CUBLAS_POINTER_MODE_DEVICE)
SETTING(AtomicsMode, cublasAtomicsMode_t, atomics_mode, value <= CUBLAS_ATOMICS_ALLOWED)
SETTING(MathMode, cublasMath_t, math_mode, is_math_mode(value))
SETTING(SmCountTarget, int, multiprocessor_target, value >= 0)
/* These tune an emulation that is allowed, never required. NVIDIA's cuSOLVER 12.4 saves and restores them. */
SETTING(EmulationStrategy, unsigned, emulation.strategy, value <= 2)
SETTING(EmulationSpecialValuesSupport, unsigned, emulation.special_values, value <= ALL_SPECIAL_VALUES)
SETTING(FixedPointEmulationMantissaControl, unsigned, emulation.mantissa_control, value <= 1)
SETTING(FixedPointEmulationMaxMantissaBitCount, int, emulation.most_mantissa_bits, value >= 0)
SETTING(FixedPointEmulationMantissaBitOffset, int, emulation.mantissa_offset, true)

/* Undocumented. NVIDIA's cuSOLVER calls it on the handles that it makes, and does not start if it fails. */
LIBRARY_EXPORT cublasStatus_t cublasSetEnvironmentMode(cublasHandle_t handle, int mode)
{
    (void)mode;
    return handle_check(handle);
}

typedef struct StatusText {
    const char *name;
    const char *meaning;
} StatusText;

static StatusText describe(cublasStatus_t status)
{
#define STATUS(name, meaning) [CUBLAS_STATUS_##name] = { "CUBLAS_STATUS_" #name, meaning }
    static const StatusText texts[] = {
        STATUS(SUCCESS, "success"),
        STATUS(NOT_INITIALIZED, "there is no handle, or no usable GPU"),
        STATUS(ALLOC_FAILED, "out of memory"),
        STATUS(INVALID_VALUE, "an argument is not valid"),
        STATUS(ARCH_MISMATCH, "the GPU lacks a feature that the call needs"),
        STATUS(MAPPING_ERROR, "a copy to or from the GPU failed"),
        STATUS(EXECUTION_FAILED, "the work could not run on the GPU"),
        STATUS(INTERNAL_ERROR, "an internal error"),
        STATUS(NOT_SUPPORTED, "the call is not supported"),
        STATUS(LICENSE_ERROR, "a licence is missing"),
    };
    bool is_known = status < COUNT_OF(texts) && texts[status].name;
    return is_known ? texts[status] : (StatusText){"<unknown>", "an unknown status"};
}

LIBRARY_EXPORT const char *cublasGetStatusName(cublasStatus_t status)
{
    return describe(status).name;
}

LIBRARY_EXPORT const char *cublasGetStatusString(cublasStatus_t status)
{
    return describe(status).meaning;
}
