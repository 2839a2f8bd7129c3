/* MIOpen's convolutions. */
#pragma once

#include "libs/cudnn/convolution/convolution.h"
#include "libs/cudnn/convolution/miopen_abi.h"

enum {
    MIOPEN_OPERANDS = 3 /* two inputs in MIOpen's order for the pass, and the output */
};

/* All that the choice of a solution depends on. It has no padding, and is compared as bytes. */
typedef struct MiopenProblem {
    CUdevice device;
    Pass pass;
    miopenDataType_t type;
    int spatial_rank, groups;
    int paddings[SPATIAL_AXES], strides[SPATIAL_AXES], dilations[SPATIAL_AXES];
    struct {
        int sizes[2 + SPATIAL_AXES], strides[2 + SPATIAL_AXES], bytes;
    } tensors[MIOPEN_OPERANDS];
} MiopenProblem;

/* A graph keeps a copy. */
typedef struct MiopenCall {
    MiopenProblem problem;
    miopenConvSolution_t solution;
    void *operands[MIOPEN_OPERANDS], *workspace;
} MiopenCall;

/* Fills in the call's solution, whose id is 0 if MIOpen has none that is worth using. The first time for a problem,
 * MIOpen compiles and times its kernels. */
CUresult miopen_choose(MiopenCall *call);
/* A CupriteWork, of a MiopenCall. */
CUresult miopen_run(void *stream, const void *arguments);
