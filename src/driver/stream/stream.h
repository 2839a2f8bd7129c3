/* Streams. A stream is a queue of the back end, with CUDA's rules for the legacy stream and for capture on top. */
#pragma once

#include "driver/context.h"
#include "driver/memory/block.h"
#include "driver/stream/work.h"

/* Pinned memory through which small copies from pageable memory pass, so that they need not wait. */
typedef struct Staging {
    pthread_mutex_t lock;
    Block *block;
    size_t used;
    uint64_t last_submission;
} Staging;

struct Stream {
    CUstream handle;
    Context *context;
    BackendQueue *queue;
    LaunchSpace space;
    uint64_t id;
    unsigned flags;
    bool is_blocking; /* it is one of the streams that are ordered with the legacy stream */
    Hints hints;
    Staging staging;

    /* Counts of submissions. */
    _Atomic uint64_t submitted;
    _Atomic uint64_t finished;       /* as far as the host has seen */
    _Atomic uint64_t legacy_awaited; /* how many of the legacy stream's this one has waited for */

    /* Under the context's lock. */
    Link link;
    uint64_t awaited_by_legacy;
    BackendEvent *latest; /* for ordering between streams */
    uint64_t latest_submission;
    unsigned visitors; /* threads that are waiting for it without the lock */

    /* Under the lock of graph/capture.c. */
    _Atomic(Capture *) capture;
    List frontier;                   /* the CUgraphNodes that the next captured node depends on */
    CUgraphEdgeData *frontier_edges; /* what cuStreamGetCaptureInfo last gave */
};

CUresult stream_create(Context *context, unsigned flags, int priority, Stream **created);
/* Its pending work still happens. */
void stream_retire(Stream *stream);
/* Destroys every stream of an idle context. */
void streams_destroy(Context *context);

/* What CU_STREAM_PER_THREAD means in that context. */
CUresult stream_of_thread(Context *context, Stream **stream);

/* The special handles mean a stream of the current context. This fails once a kernel has faulted. */
static ALWAYS_INLINE CUresult stream_from_handle(CUstream handle, Stream **stream)
{
    Context *context;
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        REQUIRE_OR(*stream = handle_find(HANDLE_STREAM, handle), CUDA_ERROR_INVALID_HANDLE);
        return context_fault((*stream)->context);
    }
    bool is_own = handle ? handle == CU_STREAM_PER_THREAD : !process_is_plain && this_thread.null_is_own_stream;
    TRY(context_current(&context));
    Stream *own;
    if (is_own)
        TRY(stream_of_thread(context, &own));
    *stream = is_own ? own : context->legacy_stream;
    return context_fault(context);
}

static inline bool stream_is_legacy(const Stream *stream)
{
    return stream == stream->context->legacy_stream;
}

static inline bool stream_has_unfinished_since(const Stream *stream, uint64_t submission)
{
    uint64_t submitted = stream->submitted;
    return submitted > submission && submitted > stream->finished;
}

static inline bool stream_lags_legacy_stream(const Stream *stream)
{
    return stream->is_blocking && stream_has_unfinished_since(stream->context->legacy_stream, stream->legacy_awaited);
}

/* How many captures are under way in the process. */
extern HIDDEN atomic_uint capture_count;

/* Whether work can go straight to the queue, followed by stream_end: there is nothing to capture or to wait for. */
static inline bool stream_is_clear(const Stream *stream)
{
    const Context *context = stream->context;
    if (stream_is_legacy(stream))
        return !capture_count && context->blocking_submissions == context->blocking_submissions_awaited;
    return !stream->capture && !stream_lags_legacy_stream(stream);
}

/* Runs the work in the stream's order, or captures it. */
CUresult stream_submit(Stream *stream, const Work *work);
CUresult stream_submit_to(CUstream handle, const Work *work);
/* For what cannot be captured: fails if the stream is capturing, and spoils the capture. */
CUresult stream_forbid_capture(Stream *stream);

/* A submission in steps, for a stream that is not capturing. Between the two, use the stream's queue. stream_end
 * gives `result` back. */
CUresult stream_begin(Stream *stream);

static inline CUresult stream_end(Stream *stream, CUresult result)
{
    stream->submitted++;
    if (stream->is_blocking)
        stream->context->blocking_submissions++;
    return result;
}

/* Makes one queue wait for what has been submitted to another stream so far. */
CUresult stream_follow(Stream *stream, Stream *leader);
/* Makes a stream that follows all of the context's. The caller retires it. */
CUresult stream_gather(Context *context, Stream **gatherer);

/* Waits for the stream's own queue, and reports faults. */
CUresult stream_wait(Stream *stream);
/* Waits for every stream of the context, and gives the back end's verdict. */
CUresult streams_wait(Context *context);
