/* The descriptor of an activation. */
#include "libs/cudnn/activation.h"

#include <math.h>

DESCRIPTOR_LIFETIME(Activation, .swish_beta = 1)

LIBRARY_EXPORT cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t activation,
                                                          cudnnActivationMode_t mode, cudnnNanPropagation_t nan,
                                                          double coefficient)
{
    DNN_REQUIRE(activation && mode <= CUDNN_ACTIVATION_SWISH && nan <= CUDNN_PROPAGATE_NAN);
    *activation = (struct cudnnActivationStruct){mode, nan, coefficient, activation->swish_beta};
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetActivationDescriptor(cudnnActivationDescriptor_t activation,
                                                          cudnnActivationMode_t *mode, cudnnNanPropagation_t *nan,
                                                          double *coefficient)
{
    DNN_REQUIRE(activation);
    GIVE(mode, activation->mode);
    GIVE(nan, activation->nan);
    GIVE(coefficient, activation->coefficient);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetActivationDescriptorSwishBeta(cudnnActivationDescriptor_t activation, double beta)
{
    DNN_REQUIRE(activation);
    activation->swish_beta = beta;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetActivationDescriptorSwishBeta(cudnnActivationDescriptor_t activation, double *beta)
{
    DNN_REQUIRE(activation && beta);
    *beta = activation->swish_beta;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t activation_open(cudnnActivationDescriptor_t descriptor, Activation *activation)
{
    static const ActivationKind kinds[] = {
        [CUDNN_ACTIVATION_SIGMOID] = ACTIVATION_SIGMOID, [CUDNN_ACTIVATION_RELU] = ACTIVATION_RELU,
        [CUDNN_ACTIVATION_TANH] = ACTIVATION_TANH,       [CUDNN_ACTIVATION_CLIPPED_RELU] = ACTIVATION_RELU,
        [CUDNN_ACTIVATION_ELU] = ACTIVATION_ELU,         [CUDNN_ACTIVATION_IDENTITY] = ACTIVATION_IDENTITY,
        [CUDNN_ACTIVATION_SWISH] = ACTIVATION_SWISH,
    };
    DNN_REQUIRE(descriptor);
    cudnnActivationMode_t mode = descriptor->mode;
    *activation = (Activation){
        .kind = kinds[mode],
        .propagates_nan = descriptor->nan == CUDNN_PROPAGATE_NAN,
        .upper = factor_of(mode == CUDNN_ACTIVATION_CLIPPED_RELU ? descriptor->coefficient : INFINITY),
    };
    if (mode == CUDNN_ACTIVATION_ELU || mode == CUDNN_ACTIVATION_SWISH)
        activation->coefficient =
            factor_of(mode == CUDNN_ACTIVATION_ELU ? descriptor->coefficient : descriptor->swish_beta);
    return CUDNN_STATUS_SUCCESS;
}
