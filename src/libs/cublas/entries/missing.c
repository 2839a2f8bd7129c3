/* The functions that are not implemented. */
#include "libs/cublas/blas.h"

#define MISSING(name) LIBRARY_MISSING(cublas##name, CUBLAS_STATUS_NOT_SUPPORTED)
#define MISSING_BOTH_WIDTHS(name) MISSING(name) MISSING(name##_64)
#define MISSING_SETTING(name) MISSING(Get##name) MISSING(Set##name)

MISSING_SETTING(FixedPointEmulationMantissaBitCountPointer)
MISSING_SETTING(LoggerCallback)
MISSING(LoggerConfigure)
MISSING(RotgEx)
MISSING(RotmgEx)
MISSING(Uint8gemmBias)
MISSING_BOTH_WIDTHS(RotmEx)
MISSING_BOTH_WIDTHS(CsyrkEx)
MISSING_BOTH_WIDTHS(Csyrk3mEx)
MISSING_BOTH_WIDTHS(CherkEx)
MISSING_BOTH_WIDTHS(Cherk3mEx)
MISSING_BOTH_WIDTHS(SgemmGroupedBatched)
MISSING_BOTH_WIDTHS(DgemmGroupedBatched)
MISSING_BOTH_WIDTHS(GemmGroupedBatchedEx)
