/* The life of a context, its faults, and each thread's stack of contexts. */
#include "driver/context.h"

#include "driver/graph/capture.h"
#include "driver/memory/pool.h"
#include "driver/process.h"
#include "driver/stream/stream.h"

CUresult context_from_handle(CUcontext handle, Context **context)
{
    if (!handle)
        return context_current(context);
    REQUIRE_OR(*context = handle_find(HANDLE_CONTEXT, handle), CUDA_ERROR_INVALID_CONTEXT);
    return (*context)->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult context_for_work(Context **context)
{
    TRY(context_current(context));
    return context_fault(*context);
}

/* Faults */

static CUresult make_sticky(Device *device, CUresult fault)
{
    CUresult earlier = CUDA_SUCCESS;
    return atomic_compare_exchange_strong(&device->fault, &earlier, fault) ? fault : earlier;
}

CUresult context_report_fault(Context *context)
{
    TRY(context->device->fault);
    CUresult fault = runtime_fault(context->runtime);
    return fault == CUDA_SUCCESS ? fault : make_sticky(context->device, fault);
}

CUresult context_after_wait(Context *context, CUresult result)
{
    if (result == CUDA_ERROR_NOT_READY)
        return result;
    CUresult fault = runtime_drain(context->runtime);
    if (fault == CUDA_SUCCESS && result != CUDA_ERROR_OUT_OF_MEMORY)
        fault = result;
    return fault == CUDA_SUCCESS ? result : make_sticky(context->device, fault);
}

CUresult context_wait(Context *context)
{
    return context_after_wait(context, streams_wait(context));
}

CUresult api_cuCtxSynchronize_v2(CUcontext handle)
{
    Context *context;
    TRY(context_from_handle(handle, &context));
    TRY(context_fault(context));
    TRY(capture_forbid_in_context(context));
    TRY(context_wait(context));
    pools_release_excess();
    return CUDA_SUCCESS;
}

CUresult api_cuCtxSynchronize(void)
{
    return api_cuCtxSynchronize_v2(NULL);
}

/* Life */

void resource_attach(Resource *resource, Context *context, void (*destroy)(Resource *resource))
{
    LOCKED(&context->lock);
    resource->destroy = destroy;
    link_insert(&context->resources, &resource->link);
}

void resource_detach(Resource *resource, Context *context)
{
    LOCKED(&context->lock);
    link_remove(&resource->link);
}

CUresult context_new(Device *device, Context **context)
{
    TRY_NEW_HANDLE(*context, HANDLE_CONTEXT);
    (*context)->device = device;
    pthread_mutex_init(&(*context)->lock, NULL);
    return CUDA_SUCCESS;
}

static void context_delete(Context *context)
{
    pthread_mutex_destroy(&context->lock);
    handle_delete(context);
}

CUresult context_activate(Context *context)
{
    TRY(context->device->fault);
    TRY(runtime_create(context->device->index, &context->runtime));
    CUresult result = stream_create(context, CU_STREAM_DEFAULT, 0, &context->legacy_stream);
    if (result != CUDA_SUCCESS) {
        runtime_destroy(context->runtime);
        return result;
    }
    context->legacy_stream->is_blocking = false;
    context->fault_word = runtime_fault_word(context->runtime);
    context->id = unique_id();
    context_set_default_limits(context);
    context->active = true;
    return CUDA_SUCCESS;
}

void context_deactivate(Context *context)
{
    context_wait(context);
    context_storage_destroy(context);
    context->active = false;
    while (context->resources) {
        Resource *resource = CONTAINER_OF(context->resources, Resource, link);
        resource->destroy(resource);
    }
    streams_destroy(context);
    list_free(&context->peers);
    runtime_destroy(context->runtime);
}

CUresult context_check_flags(unsigned flags)
{
    unsigned scheduling = flags & CU_CTX_SCHED_MASK;
    REQUIRE(flags <= CU_CTX_FLAGS_MASK && !(scheduling & (scheduling - 1)));
    return CUDA_SUCCESS;
}

CUresult api_cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice ordinal)
{
    Device *device;
    Context *context;
    REQUIRE(handle);
    TRY(device_from_ordinal(ordinal, &device));
    TRY(context_check_flags(flags));
    TRY(context_new(device, &context));
    context->flags = flags;
    CUresult result = context_activate(context);
    if (result == CUDA_SUCCESS && (result = api_cuCtxPushCurrent_v2(context->handle)) != CUDA_SUCCESS)
        context_deactivate(context);
    if (result == CUDA_SUCCESS)
        *handle = context->handle;
    else
        context_delete(context);
    return result;
}

CUresult api_cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count, unsigned flags,
                            CUdevice ordinal)
{
    REQUIRE_OR(!affinities || count <= 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    return api_cuCtxCreate_v2(handle, flags, ordinal);
}

CUresult api_cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *parameters, unsigned flags, CUdevice ordinal)
{
    if (!parameters)
        return api_cuCtxCreate_v2(handle, flags, ordinal);
    REQUIRE_OR(!parameters->cigParams, unsupported("a context that is shared with graphics"));
    return api_cuCtxCreate_v3(handle, parameters->execAffinityParams, parameters->numExecAffinityParams, flags,
                              ordinal);
}

CUresult api_cuCtxDestroy_v2(CUcontext handle)
{
    Context *context;
    REQUIRE(handle);
    TRY(context_from_handle(handle, &context));
    REQUIRE_OR(!context->is_primary, CUDA_ERROR_INVALID_CONTEXT);
    context_deactivate(context);
    context_delete(context);
    return this_thread.current == handle ? api_cuCtxPopCurrent_v2(NULL) : CUDA_SUCCESS;
}

CUresult api_cuCtxAttach(CUcontext *handle, unsigned flags)
{
    Context *context;
    REQUIRE(handle && flags == 0);
    TRY(context_current(&context));
    context->attachments++;
    *handle = context->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuCtxDetach(CUcontext handle)
{
    Context *context;
    REQUIRE_OR(handle == this_thread.current, CUDA_ERROR_INVALID_CONTEXT);
    TRY(context_current(&context));
    if (!context->attachments)
        return api_cuCtxDestroy_v2(handle);
    context->attachments--;
    return CUDA_SUCCESS;
}

/* The stack */

CUresult api_cuCtxPushCurrent_v2(CUcontext handle)
{
    REQUIRE(handle);
    REQUIRE_OR(handle_find(HANDLE_CONTEXT, handle), CUDA_ERROR_INVALID_CONTEXT);
    if (this_thread.current) {
        thread_clean_up_at_exit();
        TRY(list_push(&this_thread.covered, this_thread.current));
    }
    this_thread.current = handle;
    return CUDA_SUCCESS;
}

CUresult api_cuCtxPopCurrent_v2(CUcontext *handle)
{
    List *covered = &this_thread.covered;
    REQUIRE_OR(this_thread.current, CUDA_ERROR_INVALID_CONTEXT);
    GIVE(handle, this_thread.current);
    this_thread.current = covered->count ? covered->items[--covered->count] : NULL;
    return CUDA_SUCCESS;
}

CUresult api_cuCtxSetCurrent(CUcontext handle)
{
    if (!handle)
        return this_thread.current ? api_cuCtxPopCurrent_v2(NULL) : CUDA_SUCCESS;
    REQUIRE_OR(handle_find(HANDLE_CONTEXT, handle), CUDA_ERROR_INVALID_CONTEXT);
    this_thread.current = handle;
    return CUDA_SUCCESS;
}

CUresult api_cuCtxGetCurrent(CUcontext *handle)
{
    REQUIRE(handle);
    *handle = this_thread.current;
    return CUDA_SUCCESS;
}
