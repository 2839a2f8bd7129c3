/* What every part of cuDNN uses: the handle, and how calls fail. */
#pragma once

#include <stdlib.h>

#include "cudnn/types.h"
#include "libs/common/export.h"
#include "libs/common/gpu.h"

struct cudnnContext {
    Gpu gpu;
    CUstream stream;
    bool has_miopen;
};

/* The `find` of a Counterpart. */
CUresult miopen_find(const char *target, Diagnostic *reason);

cudnnStatus_t dnn_status(CUresult result);
/* Keeps the reason for cudnnGetLastErrorString. */
void dnn_note_refusal(cudnnStatus_t status, const char *function, const char *unmet);

static inline cudnnStatus_t dnn_refuse(cudnnStatus_t status, const char *function, const char *unmet)
{
    dnn_note_refusal(status, function, unmet);
    return status;
}

#define UNUSED __attribute__((unused))

#define DNN_TRY(call)                           \
    do {                                        \
        cudnnStatus_t try_status = (call);      \
        if (try_status != CUDNN_STATUS_SUCCESS) \
            return try_status;                  \
    } while (0)

#define DNN_REQUIRE_OR(condition, status)                    \
    do {                                                     \
        if (!(condition))                                    \
            return dnn_refuse(status, __func__, #condition); \
    } while (0)

#define DNN_REQUIRE(condition) DNN_REQUIRE_OR(condition, CUDNN_STATUS_BAD_PARAM)
#define DNN_SUPPORT(condition) DNN_REQUIRE_OR(condition, CUDNN_STATUS_NOT_SUPPORTED)

/* Writes an output that the caller may have left out. */
#define GIVE(pointer, value)      \
    do {                          \
        if (pointer)              \
            *(pointer) = (value); \
    } while (0)

/* The same for the values of an array, one to each pointer. */
#define GIVE_EACH(values, ...)                        \
    do {                                              \
        int *const places[] = {__VA_ARGS__};          \
        for (size_t i = 0; i < COUNT_OF(places); i++) \
            GIVE(places[i], (values)[i]);             \
    } while (0)

/* Defines cudnnCreateKINDDescriptor, whose descriptor starts with these fields, and cudnnDestroyKINDDescriptor. */
#define DESCRIPTOR_LIFETIME(Kind, ...)                                                                \
    LIBRARY_EXPORT cudnnStatus_t cudnnCreate##Kind##Descriptor(cudnn##Kind##Descriptor_t *descriptor) \
    {                                                                                                 \
        DNN_REQUIRE(descriptor);                                                                      \
        *descriptor = malloc(sizeof **descriptor);                                                    \
        DNN_REQUIRE_OR(*descriptor, CUDNN_STATUS_ALLOC_FAILED);                                       \
        **descriptor = (struct cudnn##Kind##Struct){__VA_ARGS__};                                     \
        return CUDNN_STATUS_SUCCESS;                                                                  \
    }                                                                                                 \
    LIBRARY_EXPORT cudnnStatus_t cudnnDestroy##Kind##Descriptor(cudnn##Kind##Descriptor_t descriptor) \
    {                                                                                                 \
        free(descriptor);                                                                             \
        return CUDNN_STATUS_SUCCESS;                                                                  \
    }
