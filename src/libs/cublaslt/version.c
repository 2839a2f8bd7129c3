/* The only part that differs between the sonames. */
#include "libs/cublaslt/descriptors.h"

LIBRARY_EXPORT size_t cublasLtGetVersion(void)
{
    return LIBRARY_MAJOR * 10000 + LIBRARY_MINOR * 100;
}

LIBRARY_EXPORT size_t cublasLtGetCudartVersion(void)
{
    return LIBRARY_MAJOR * 1000;
}

LIBRARY_EXPORT cublasStatus_t cublasLtGetProperty(libraryPropertyType property, int *value)
{
    BLAS_REQUIRE(library_property(property, LIBRARY_MAJOR, LIBRARY_MINOR, value));
    return CUBLAS_STATUS_SUCCESS;
}
