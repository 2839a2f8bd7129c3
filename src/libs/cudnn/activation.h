/* The descriptor of an activation. */
#pragma once

#include "libs/cudnn/tensor.h"

struct cudnnActivationStruct {
    cudnnActivationMode_t mode;
    cudnnNanPropagation_t nan;
    double coefficient, swish_beta;
};

cudnnStatus_t activation_open(cudnnActivationDescriptor_t descriptor, Activation *activation);
