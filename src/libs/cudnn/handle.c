/* Handles, statuses and the reason for the last failure. */
#include <stdio.h>

#include "libs/cudnn/dnn.h"

static _Thread_local char last_error[256];

LIBRARY_EXPORT const char *cudnnGetErrorString(cudnnStatus_t status)
{
#define NAME(status) \
    case status:     \
        return #status
    switch (status) {
        NAME(CUDNN_STATUS_SUCCESS);
        NAME(CUDNN_STATUS_NOT_INITIALIZED);
        NAME(CUDNN_STATUS_ALLOC_FAILED);
        NAME(CUDNN_STATUS_BAD_PARAM);
        NAME(CUDNN_STATUS_EXECUTION_FAILED);
        NAME(CUDNN_STATUS_NOT_SUPPORTED);
    default:
        return "CUDNN_UNKNOWN_STATUS";
    }
}

LIBRARY_EXPORT void cudnnGetLastErrorString(char *message, size_t size)
{
    if (message)
        snprintf(message, size, "%s", last_error);
    last_error[0] = '\0';
}

void dnn_note_refusal(cudnnStatus_t status, const char *function, const char *unmet)
{
    snprintf(last_error, sizeof last_error, "%s: %s needs %s", cudnnGetErrorString(status), function, unmet);
    log_message(LOG_INFO, "%s", last_error);
}

cudnnStatus_t dnn_status(CUresult result)
{
    switch (result) {
    case CUDA_SUCCESS:
        return CUDNN_STATUS_SUCCESS;
    case CUDA_ERROR_OUT_OF_MEMORY:
        return CUDNN_STATUS_ALLOC_FAILED;
    case CUDA_ERROR_NOT_SUPPORTED:
        return CUDNN_STATUS_NOT_SUPPORTED;
    default:
        return CUDNN_STATUS_EXECUTION_FAILED;
    }
}

LIBRARY_EXPORT cudnnStatus_t cudnnDestroy(cudnnHandle_t handle)
{
    if (handle)
        gpu_close(&handle->gpu);
    free(handle);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnCreate(cudnnHandle_t *created)
{
    static const Counterpart counterpart = {"cuDNN", "MIOpen", "CUPRITE_DNN", miopen_find};
    DNN_REQUIRE(created);
    cudnnHandle_t handle = calloc(1, sizeof *handle);
    DNN_REQUIRE_OR(handle, CUDNN_STATUS_ALLOC_FAILED);
    if (gpu_open(&handle->gpu) != CUDA_SUCCESS ||
        gpu_choose_path(&handle->gpu, &counterpart, &handle->has_miopen) != CUDA_SUCCESS) {
        cudnnDestroy(handle);
        return dnn_refuse(CUDNN_STATUS_NOT_INITIALIZED, __func__, "a GPU and valid settings");
    }
    *created = handle;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, CUstream stream)
{
    DNN_REQUIRE(handle);
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, CUstream *stream)
{
    DNN_REQUIRE(handle && stream);
    *stream = handle->stream;
    return CUDNN_STATUS_SUCCESS;
}
