/* The only part that differs between the sonames. LIBRARY_MAJOR and LIBRARY_MINOR name the release that each stands
 * for. */
#include "libs/cublas/blas.h"

LIBRARY_EXPORT cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version)
{
    (void)handle;
    BLAS_REQUIRE(version);
    *version = LIBRARY_MAJOR * 10000 + LIBRARY_MINOR * 100;
    return CUBLAS_STATUS_SUCCESS;
}

LIBRARY_EXPORT cublasStatus_t cublasGetProperty(libraryPropertyType property, int *value)
{
    BLAS_REQUIRE(library_property(property, LIBRARY_MAJOR, LIBRARY_MINOR, value));
    return CUBLAS_STATUS_SUCCESS;
}

LIBRARY_EXPORT size_t cublasGetCudartVersion(void)
{
    return LIBRARY_MAJOR * 1000;
}
