/* Cuprite's own driver and libraries, loaded from this installation as an application would load them. For jobs. */
#pragma once

#include "base/diagnostic.h"
#include "base/os.h"
#include "cuda/driver.h"
#include "cuprite.h"

#define PRODUCT_DRIVER OS_CHOOSE("libcuda.so.1", "nvcuda.dll")

// clang-format off
#define PRODUCT_FUNCTIONS(F) \
    F(cuInit) F(cuGetErrorName) F(cuLogsRegisterCallback) F(cuDeviceGetCount) F(cuDeviceGetName) \
    F(cuDeviceTotalMem_v2) F(cuDeviceGetAttribute) F(cuDeviceGetPCIBusId) F(cuDevicePrimaryCtxRetain) \
    F(cuCtxSetCurrent) F(cuCtxGetDevice) F(cuMemAlloc_v2) F(cuMemcpyHtoD_v2) F(cuMemcpyDtoH_v2) \
    F(cuprite_device_target)
// clang-format on

typedef struct ProductDriver {
    void *library;
#define MEMBER(name) __typeof__(name) *name;
    PRODUCT_FUNCTIONS(MEMBER)
#undef MEMBER
} ProductDriver;

extern ProductDriver product;

/* Loads the driver and starts it. */
CUresult product_start(Diagnostic *diagnostic);
/* The same, and makes the device's primary context current. */
CUresult product_enter(int device, Diagnostic *diagnostic);
/* Gives the result. For a failure, the diagnostic gets what the driver first said of one. */
CUresult product_explain(CUresult result, Diagnostic *diagnostic);

typedef struct ProductLibrary {
    const char *name;
    const char *file;
    const char *create; /* the function that makes a handle, which is when the library chooses its kernels */
} ProductLibrary;

typedef enum ProductLibraryNumber {
    PRODUCT_CUBLAS,
    PRODUCT_CUBLASLT,
    PRODUCT_CUDNN,
    PRODUCT_CUFFT,
    PRODUCT_LIBRARY_COUNT
} ProductLibraryNumber;

extern const ProductLibrary product_libraries[PRODUCT_LIBRARY_COUNT];

/* Loads the library, fills in the imports, and makes a handle in the current context. */
CUresult product_open_library(ProductLibraryNumber number, const OsImport *imports, size_t import_count, void **handle,
                              Diagnostic *diagnostic);
/* Whether the library that was opened uses AMD's counterpart, and why not. Empty if it has made no such choice. */
const char *product_library_choice(void);

/* Answers a question of NVML in another process, and gives the exit status. */
int product_serve_nvml(void);
