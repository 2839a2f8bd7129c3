/* Launches. Once a kernel is compiled, the driver's part of a launch takes no lock and allocates nothing. */
#include "driver/code/launch.h"

#include "dispatch/ordinary.h"
#include "driver/code/module.h"
#include "driver/stream/stream.h"

static CUresult read_extra(void **extra, Launch *launch)
{
    const size_t *size = NULL;
    for (; (uintptr_t)extra[0] != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
        if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            launch->buffer = extra[1];
        else if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            size = extra[1];
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    REQUIRE(size || !launch->buffer);
    launch->buffer_bytes = size ? *size : 0;
    return CUDA_SUCCESS;
}

CUresult kernel_work_bind(KernelWork *work, CUfunction handle, Context **context, void **parameters, void **extra)
{
    Function *function;
    TRY(function_from_handle(handle, *context, &function));
    *context = function->context;
    work->function = function->handle;
    work->launch.kernel = function->kernel;
    work->launch.parameters = parameters;
    return extra ? read_extra(extra, &work->launch) : CUDA_SUCCESS;
}

/* The attributes that are not named here allow what never happens, such as overlapping the kernel before. */
CUresult kernel_work_set_attribute(KernelWork *work, CUlaunchAttributeID id, const CUlaunchAttributeValue *value)
{
    if (hints_include(id))
        return hints_set(&work->hints, id, value);
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        work->launch.cooperative = value->cooperative;
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        REQUIRE_OR((value->clusterDim.x | value->clusterDim.y | value->clusterDim.z) <= 1,
                   unsupported("a cluster of several blocks, which needs compute capability 9.0,"));
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        REQUIRE_OR(!value->deviceUpdatableKernelNode.deviceUpdatable, unsupported("updating a graph from a kernel"));
        return CUDA_SUCCESS;
    default:
        REQUIRE(id <= CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ||
                id == CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING);
        return CUDA_SUCCESS;
    }
}

static CUresult submit(Work *work, CUfunction function, CUstream handle, void **parameters, void **extra)
{
    Stream *stream;
    TRY(stream_from_handle(handle, &stream));
    Context *context = stream->context;
    TRY(kernel_work_bind(&work->kernel, function, &context, parameters, extra));
    REQUIRE_OR(context == stream->context, CUDA_ERROR_INVALID_HANDLE);
    return stream_submit(stream, work);
}

#define KERNEL_WORK(...) ((Work){.kind = WORK_KERNEL, .kernel.launch = {__VA_ARGS__}})

static SELDOM_CALLED CUresult launch_in_full(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                             unsigned block_x, unsigned block_y, unsigned block_z,
                                             unsigned shared_bytes, CUstream stream, void **parameters, void **extra)
{
    Work work = KERNEL_WORK(.grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z},
                            .dynamic_shared_bytes = shared_bytes);
    return submit(&work, function, stream, parameters, extra);
}

CUresult api_cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                            unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream_handle,
                            void **parameters, void **extra)
{
    Stream *stream;
    TRY(stream_from_handle(stream_handle, &stream));
    const Context *context = stream->context;
    const Function *function = function_if_known(handle, context);
    if (function && function->context == context && !extra && !process_launches_block && stream_is_clear(stream)) {
        const Launch launch = {function->kernel,
                               {grid_x, grid_y, grid_z},
                               {block_x, block_y, block_z},
                               shared_bytes,
                               .parameters = parameters};
        const OrdinaryCode *code = ordinary_code(&launch);
        if (code)
            return stream_end(stream, ordinary_launch(&launch, code, stream->queue));
    }
    return launch_in_full(handle, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream_handle,
                          parameters, extra);
}

CUresult api_cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                       CUstream stream, void **parameters)
{
    Work work = KERNEL_WORK(.grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z},
                            .dynamic_shared_bytes = shared_bytes, .cooperative = true);
    return submit(&work, function, stream, parameters, NULL);
}

CUresult api_cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
    REQUIRE(config && (config->attrs || !config->numAttrs));
    if (!config->numAttrs)
        return api_cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                                  config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream,
                                  parameters, extra);
    Work work = KERNEL_WORK(.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                            .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                            .dynamic_shared_bytes = config->sharedMemBytes);
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(kernel_work_set_attribute(&work.kernel, config->attrs[i].id, &config->attrs[i].value));
    TRY(submit(&work, function, config->hStream, parameters, extra));
    /* These events may come as late as the end of the kernel. */
    for (const CUlaunchAttribute *attribute = config->attrs; attribute != config->attrs + config->numAttrs; attribute++)
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
            attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            TRY(api_cuEventRecord(attribute->value.programmaticEvent.event, config->hStream));
    return CUDA_SUCCESS;
}
