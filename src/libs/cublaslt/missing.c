/* The functions that are not implemented. */
#include "libs/cublas/blas.h"

#define MISSING(name) LIBRARY_MISSING(cublasLt##name, CUBLAS_STATUS_NOT_SUPPORTED)

MISSING(DisableCpuInstructionsSetMask)
MISSING(EmulationDescCreate)
MISSING(EmulationDescDestroy)
MISSING(EmulationDescGetAttribute)
MISSING(EmulationDescInit_internal)
MISSING(EmulationDescSetAttribute)
MISSING(HeuristicsCacheGetCapacity)
MISSING(HeuristicsCacheSetCapacity)
MISSING(LoggerForceDisable)
MISSING(LoggerOpenFile)
MISSING(LoggerSetCallback)
MISSING(LoggerSetFile)
MISSING(LoggerSetLevel)
MISSING(LoggerSetMask)
MISSING(MatmulAlgoCapGetAttribute)
