/* The only part that differs between the sonames. */
#include "libs/cufft/plan.h"

LIBRARY_EXPORT cufftResult cufftGetVersion(int *version)
{
    FFT_REQUIRE(version, CUFFT_INVALID_VALUE);
    *version = LIBRARY_MAJOR * 1000 + LIBRARY_MINOR * 100;
    return CUFFT_SUCCESS;
}

LIBRARY_EXPORT cufftResult cufftGetProperty(libraryPropertyType property, int *value)
{
    FFT_REQUIRE(value, CUFFT_INVALID_VALUE);
    return library_property(property, LIBRARY_MAJOR, LIBRARY_MINOR, value) ? CUFFT_SUCCESS : CUFFT_INVALID_TYPE;
}
