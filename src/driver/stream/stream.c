/* Making, finding, describing and destroying streams. */
#include "driver/stream/stream.h"

#include "driver/graph/capture.h"
#include "driver/process.h"

CUresult stream_create(Context *context, unsigned flags, int priority, Stream **created)
{
    Stream *stream;
    TRY_NEW_HANDLE(stream, HANDLE_STREAM);
    priority = MAX(MIN(priority, 0), DEVICE_GREATEST_PRIORITY);
    const Device *device = context->device;
    CUresult result =
        dispatch_backend->queue_create(device->index, MAX(priority, device->info->greatest_priority), &stream->queue);
    if (result != CUDA_SUCCESS) {
        handle_delete(stream);
        return result;
    }
    stream->context = context;
    stream->id = unique_id();
    stream->flags = flags;
    stream->is_blocking = !(flags & CU_STREAM_NON_BLOCKING);
    stream->hints = (Hints){.synchronization = CU_SYNC_POLICY_AUTO, .priority = priority};
    pthread_mutex_init(&stream->staging.lock, NULL);
    *created = stream;
    pthread_mutex_lock(&context->lock);
    link_insert(&context->streams, &stream->link);
    pthread_mutex_unlock(&context->lock);
    return context->barrier ? stream_end(stream, stream_follow(stream, context->barrier)) : CUDA_SUCCESS;
}

/* It is idle, and no other thread is using the context's list. */
static void delete_stream(Stream *stream)
{
    link_remove(&stream->link);
    if (stream->latest)
        dispatch_backend->event_destroy(stream->latest);
    if (stream->staging.block)
        block_keep(stream->staging.block);
    pthread_mutex_destroy(&stream->staging.lock);
    launch_space_release(stream->context->runtime, &stream->space);
    dispatch_backend->queue_destroy(stream->queue);
    free(stream->frontier_edges);
    handle_delete(stream);
}

/* A stream stays in its context's list, where waits find it, until a later call finds it idle. If there is no memory to
 * note that, it stays until the context ends. */
void stream_retire(Stream *stream)
{
    List *retired = &stream->context->retired_streams;
    capture_abandon(stream);
    handle_revoke(stream);
    LOCKED(&stream->context->lock);
    list_push(retired, stream);
    size_t kept = 0;
    for (size_t i = 0; i < retired->count; i++) {
        Stream *other = retired->items[i];
        if (!other->visitors &&
            (other->finished == other->submitted || dispatch_backend->queue_query(other->queue) == CUDA_SUCCESS))
            delete_stream(other);
        else
            retired->items[kept++] = other;
    }
    retired->count = kept;
}

void streams_destroy(Context *context)
{
    while (context->streams) {
        Stream *stream = CONTAINER_OF(context->streams, Stream, link);
        capture_abandon(stream);
        delete_stream(stream);
    }
    list_free(&context->retired_streams);
    context->barrier = NULL;
}

CUresult stream_of_thread(Context *context, Stream **stream)
{
    List *streams = &this_thread.own_streams;
    for (size_t i = streams->count; i-- > 0;) {
        *stream = handle_find(HANDLE_STREAM, streams->items[i]);
        if (!*stream)
            list_remove(streams, streams->items[i]);
        else if ((*stream)->context == context)
            return CUDA_SUCCESS;
    }
    thread_clean_up_at_exit();
    TRY(stream_create(context, CU_STREAM_DEFAULT, 0, stream));
    return list_push(streams, (*stream)->handle);
}

CUresult api_cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority)
{
    Context *context;
    Stream *stream;
    TRY(context_for_work(&context));
    REQUIRE(handle && flags <= CU_STREAM_NON_BLOCKING);
    TRY(stream_create(context, flags, priority, &stream));
    *handle = stream->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuStreamCreate(CUstream *handle, unsigned flags)
{
    return api_cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult api_cuStreamDestroy_v2(CUstream handle)
{
    Stream *stream = handle_find(HANDLE_STREAM, handle);
    REQUIRE_OR(stream && !stream_is_legacy(stream), CUDA_ERROR_INVALID_HANDLE);
    TRY(context_fault(stream->context));
    stream_retire(stream);
    return CUDA_SUCCESS;
}

/* Queries */

static CUresult find_for_query(CUstream handle, const void *output, Stream **stream)
{
    TRY(stream_from_handle(handle, stream));
    REQUIRE(output);
    return CUDA_SUCCESS;
}

CUresult api_cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    Stream *stream;
    TRY(find_for_query(handle, flags, &stream));
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

CUresult api_cuStreamGetPriority(CUstream handle, int *priority)
{
    Stream *stream;
    TRY(find_for_query(handle, priority, &stream));
    *priority = stream->hints.priority;
    return CUDA_SUCCESS;
}

CUresult api_cuStreamGetId(CUstream handle, unsigned long long *id)
{
    Stream *stream;
    TRY(find_for_query(handle, id, &stream));
    *id = stream->id;
    return CUDA_SUCCESS;
}

CUresult api_cuStreamGetDevice(CUstream handle, CUdevice *ordinal)
{
    Stream *stream;
    TRY(find_for_query(handle, ordinal, &stream));
    *ordinal = stream->context->device->ordinal;
    return CUDA_SUCCESS;
}

CUresult api_cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    Stream *stream;
    TRY(find_for_query(handle, context, &stream));
    *context = stream->context->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuStreamGetGreenCtx(CUstream handle, CUgreenCtx *green_context)
{
    Stream *stream;
    TRY(find_for_query(handle, green_context, &stream));
    *green_context = NULL;
    return CUDA_SUCCESS;
}

CUresult api_cuStreamGetCtx_v2(CUstream handle, CUcontext *context, CUgreenCtx *green_context)
{
    GIVE(green_context, NULL);
    return context ? api_cuStreamGetCtx(handle, context) : api_cuStreamGetGreenCtx(handle, green_context);
}

/* Attributes */

CUresult api_cuStreamGetAttribute(CUstream handle, CUlaunchAttributeID id, CUlaunchAttributeValue *value)
{
    Stream *stream;
    TRY(stream_from_handle(handle, &stream));
    return hints_get(&stream->hints, id, value);
}

CUresult api_cuStreamSetAttribute(CUstream handle, CUlaunchAttributeID id, const CUlaunchAttributeValue *value)
{
    Stream *stream;
    TRY(stream_from_handle(handle, &stream));
    return hints_set(&stream->hints, id, value);
}

CUresult api_cuStreamCopyAttributes(CUstream to_handle, CUstream from_handle)
{
    Stream *to;
    Stream *from;
    TRY(stream_from_handle(to_handle, &to));
    TRY(stream_from_handle(from_handle, &from));
    REQUIRE(to->context == from->context);
    to->hints = from->hints;
    return CUDA_SUCCESS;
}
