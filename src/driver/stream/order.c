/* The order of work, and waiting for it.
 *
 * The legacy stream and the blocking streams wait for each other's earlier work. Each stream counts its submissions,
 * so an event passes between two of them only when one has work that the other has not waited for and the host has
 * not seen finish. A program that keeps to one kind of stream pays a comparison for each submission. */
#include "driver/graph/capture.h"
#include "driver/memory/pool.h"
#include "driver/process.h"
#include "driver/stream/stream.h"

/* With the lock of the leader's context. */
static CUresult await_latest(Stream *stream, Stream *leader)
{
    uint64_t submitted = leader->submitted;
    if (!leader->latest)
        TRY(dispatch_backend->event_create(leader->context->device->index, false, &leader->latest));
    if (leader->latest_submission != submitted)
        TRY(dispatch_backend->event_record(leader->latest, leader->queue));
    leader->latest_submission = submitted;
    return dispatch_backend->queue_wait(stream->queue, leader->latest);
}

CUresult stream_follow(Stream *stream, Stream *leader)
{
    LOCKED(&leader->context->lock);
    return stream == leader ? CUDA_SUCCESS : await_latest(stream, leader);
}

static CUresult await_blocking_streams(Stream *legacy)
{
    Context *context = legacy->context;
    LOCKED(&context->lock);
    uint64_t submissions = context->blocking_submissions;
    for (Link *link = context->streams; link; link = link->next) {
        Stream *stream = CONTAINER_OF(link, Stream, link);
        if (stream->is_blocking && stream_has_unfinished_since(stream, stream->awaited_by_legacy)) {
            TRY(await_latest(legacy, stream));
            stream->awaited_by_legacy = stream->latest_submission;
        }
    }
    context->blocking_submissions_awaited = submissions;
    return CUDA_SUCCESS;
}

static CUresult await_legacy_stream(Stream *stream)
{
    Stream *legacy = stream->context->legacy_stream;
    LOCKED(&stream->context->lock);
    TRY(await_latest(stream, legacy));
    stream->legacy_awaited = legacy->latest_submission;
    return CUDA_SUCCESS;
}

CUresult stream_begin(Stream *stream)
{
    Context *context = stream->context;
    if (!stream_is_legacy(stream))
        return stream_lags_legacy_stream(stream) ? await_legacy_stream(stream) : CUDA_SUCCESS;
    TRY(capture_forbid_legacy_stream(context));
    return context->blocking_submissions == context->blocking_submissions_awaited ? CUDA_SUCCESS
                                                                                  : await_blocking_streams(stream);
}

CUresult stream_submit(Stream *stream, const Work *work)
{
    if (stream->capture)
        return capture_work(stream, work);
    TRY(stream_begin(stream));
    TRY(stream_end(stream, work_run(work, stream)));
    return process_launches_block && work->kind == WORK_KERNEL ? stream_wait(stream) : CUDA_SUCCESS;
}

CUresult stream_submit_to(CUstream handle, const Work *work)
{
    Stream *stream;
    TRY(stream_from_handle(handle, &stream));
    return stream_submit(stream, work);
}

CUresult stream_forbid_capture(Stream *stream)
{
    if (stream->capture)
        return capture_spoil(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return stream_is_legacy(stream) ? capture_forbid_legacy_stream(stream->context) : CUDA_SUCCESS;
}

/* Waiting. `check` is the back end's queue_synchronize or queue_query. */

typedef CUresult (*QueueCheck)(BackendQueue *queue);

static CUresult check_queue(Stream *stream, void *check)
{
    uint64_t submitted = stream->submitted;
    TRY(((QueueCheck)check)(stream->queue));
    uint64_t finished = stream->finished;
    while (finished < submitted && !atomic_compare_exchange_weak(&stream->finished, &finished, submitted))
        ;
    return CUDA_SUCCESS;
}

static CUresult check_queue_if_blocking(Stream *stream, void *check)
{
    return stream->is_blocking ? check_queue(stream, check) : CUDA_SUCCESS;
}

/* Calls `visit` for each stream that may have work pending, without the context's lock, until it fails. */
static CUresult streams_visit_busy(Context *context, CUresult (*visit)(Stream *stream, void *data), void *data)
{
    CUresult result = CUDA_SUCCESS;
    LOCKED(&context->lock);
    for (Link *link = context->streams; link && result == CUDA_SUCCESS; link = link->next) {
        Stream *stream = CONTAINER_OF(link, Stream, link);
        if (!stream_has_unfinished_since(stream, 0))
            continue;
        stream->visitors++;
        pthread_mutex_unlock(&context->lock);
        result = visit(stream, data);
        pthread_mutex_lock(&context->lock);
        stream->visitors--;
    }
    return result;
}

static CUresult lead(Stream *leader, void *follower)
{
    return stream_follow(follower, leader);
}

CUresult stream_gather(Context *context, Stream **gatherer)
{
    TRY(stream_create(context, CU_STREAM_NON_BLOCKING, 0, gatherer));
    CUresult result = stream_end(*gatherer, streams_visit_busy(context, lead, *gatherer));
    if (result != CUDA_SUCCESS)
        stream_retire(*gatherer);
    return result;
}

CUresult streams_wait(Context *context)
{
    return streams_visit_busy(context, check_queue, dispatch_backend->queue_synchronize);
}

CUresult stream_wait(Stream *stream)
{
    return context_after_wait(stream->context, check_queue(stream, dispatch_backend->queue_synchronize));
}

/* Also checks what the stream's next work would wait for. */
static CUresult check_in_order(Stream *stream, QueueCheck check)
{
    Context *context = stream->context;
    if (stream_is_legacy(stream) && context->blocking_submissions != context->blocking_submissions_awaited)
        TRY(streams_visit_busy(context, check_queue_if_blocking, check));
    if (stream_lags_legacy_stream(stream))
        TRY(check_queue(context->legacy_stream, check));
    return stream_has_unfinished_since(stream, 0) ? check_queue(stream, check) : CUDA_SUCCESS;
}

static CUresult check_stream(CUstream handle, QueueCheck check)
{
    Stream *stream;
    TRY(stream_from_handle(handle, &stream));
    TRY(stream_forbid_capture(stream));
    TRY(capture_forbid_unsafe_call());
    return context_after_wait(stream->context, check_in_order(stream, check));
}

CUresult api_cuStreamQuery(CUstream handle)
{
    return check_stream(handle, dispatch_backend->queue_query);
}

CUresult api_cuStreamSynchronize(CUstream handle)
{
    TRY(check_stream(handle, dispatch_backend->queue_synchronize));
    pools_release_excess();
    return CUDA_SUCCESS;
}
