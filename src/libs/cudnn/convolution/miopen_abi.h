/* The part of MIOpen's ABI that we use, as of ROCm 6 and 7. tests/libs/stand_ins holds it to MIOpen's header. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ihipStream_t *miopenAcceleratorQueue_t;
typedef struct miopenHandle *miopenHandle_t;
typedef struct miopenTensorDescriptor *miopenTensorDescriptor_t;
typedef struct miopenConvolutionDescriptor *miopenConvolutionDescriptor_t;

typedef enum miopenStatus_t {
    miopenStatusSuccess = 0,
    miopenStatusAllocFailed = 4,
} miopenStatus_t;

typedef enum miopenDataType_t {
    miopenHalf = 0,
    miopenFloat = 1,
    miopenBFloat16 = 5,
} miopenDataType_t;

/* This one does not flip the filter, despite its name. */
typedef enum miopenConvolutionMode_t {
    miopenConvolution = 0,
} miopenConvolutionMode_t;

typedef enum miopenConvAlgorithm_t {
    miopenConvolutionAlgoGEMM = 0,
    miopenConvolutionAlgoFFT = 2,
    miopenConvolutionAlgoWinograd = 3,
} miopenConvAlgorithm_t;

typedef struct miopenConvAlgoPerf_t {
    int fwd_algo;
    float time;
    size_t memory;
} miopenConvAlgoPerf_t;

typedef struct miopenConvSolution_t {
    float time;
    size_t workspace_size;
    uint64_t solution_id;
    miopenConvAlgorithm_t algorithm;
} miopenConvSolution_t;
