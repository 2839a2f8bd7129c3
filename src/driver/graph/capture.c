/* Stream capture: work that is submitted to a capturing stream becomes a node that depends on the stream's frontier.
 * Events carry frontiers from one stream to another, which is how streams fork and join. */
#include "driver/graph/capture.h"

#include "base/os.h"
#include "driver/graph/graph.h"
#include "driver/process.h"

struct Capture {
    Link link;
    uint64_t id;
    CUstreamCaptureMode mode;
    uint64_t thread;
    Graph *graph;
    bool owns_graph;
    bool is_invalid;
    List streams; /* the first is the one that began it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Link *captures;
atomic_uint capture_count;

static CUresult spoil(Capture *capture, CUresult error)
{
    capture->is_invalid = true;
    return error;
}

static CUresult spoil_on_failure(Capture *capture, CUresult result)
{
    return result == CUDA_SUCCESS ? result : spoil(capture, result);
}

/* Another thread may have ended the capture since the caller looked. */
static CUresult valid_capture(const Stream *stream, Capture **capture)
{
    *capture = stream->capture;
    return *capture && !(*capture)->is_invalid ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

static Capture *capture_with_id(uint64_t id)
{
    for (Link *link = captures; link; link = link->next)
        if (CONTAINER_OF(link, Capture, link)->id == id)
            return CONTAINER_OF(link, Capture, link);
    return NULL;
}

static CUresult include_all(List *frontier, void *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(list_include(frontier, nodes[i]));
    return CUDA_SUCCESS;
}

/* Calls that a capture rules out */

typedef bool (*CaptureTest)(const Capture *capture, const Context *context);

static CUresult forbid(CaptureTest objects, const Context *context, CUresult error, bool spoils)
{
    CUresult result = CUDA_SUCCESS;
    if (!capture_count)
        return result;
    LOCKED(&lock);
    for (Link *link = captures; link; link = link->next) {
        Capture *capture = CONTAINER_OF(link, Capture, link);
        if (objects(capture, context))
            result = spoils ? spoil(capture, error) : error;
    }
    return result;
}

static bool objects_to_unsafe_call(const Capture *capture, const Context *unused)
{
    (void)unused;
    if (this_thread.capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return capture->thread == os_thread_id() || (this_thread.capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                                 capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static bool has_stream(const Capture *capture, const Context *context, bool only_blocking)
{
    for (size_t i = 0; i < capture->streams.count; i++) {
        const Stream *stream = capture->streams.items[i];
        if (stream->context == context && (!only_blocking || stream->is_blocking))
            return true;
    }
    return false;
}

static bool has_stream_in(const Capture *capture, const Context *context)
{
    return has_stream(capture, context, false);
}

static bool has_blocking_stream_in(const Capture *capture, const Context *context)
{
    return has_stream(capture, context, true);
}

CUresult capture_forbid_unsafe_call(void)
{
    return forbid(objects_to_unsafe_call, NULL, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, true);
}

CUresult capture_forbid_in_context(const Context *context)
{
    return forbid(has_stream_in, context, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, true);
}

CUresult capture_forbid_legacy_stream(const Context *context)
{
    return forbid(has_blocking_stream_in, context, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, true);
}

CUresult capture_forbid_event(const Event *event)
{
    if (!event->capture_id)
        return CUDA_SUCCESS;
    LOCKED(&lock);
    Capture *capture = capture_with_id(event->capture_id);
    return capture ? spoil(capture, CUDA_ERROR_CAPTURED_EVENT) : CUDA_ERROR_INVALID_VALUE;
}

CUresult capture_spoil(Stream *stream, CUresult error)
{
    Capture *capture;
    LOCKED(&lock);
    TRY(valid_capture(stream, &capture));
    return spoil(capture, error);
}

CUresult api_cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode previous = this_thread.capture_mode;
    this_thread.capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

/* Capturing */

CUresult capture_work(Stream *stream, const Work *work)
{
    Capture *capture;
    Node *node;
    List *frontier = &stream->frontier;
    LOCKED(&lock);
    TRY(valid_capture(stream, &capture));
    TRY(graph_add_node(capture->graph, work, stream->context->handle, (const CUgraphNode *)frontier->items, NULL,
                       frontier->count, &node));
    frontier->count = 0;
    return spoil_on_failure(capture, list_push(frontier, node->handle));
}

CUresult capture_record(Stream *stream, Event *event)
{
    Capture *capture;
    LOCKED(&lock);
    TRY(valid_capture(stream, &capture));
    event->capture_id = capture->id;
    event->frontier.count = 0;
    return spoil_on_failure(capture, include_all(&event->frontier, stream->frontier.items, stream->frontier.count));
}

static CUresult enter(Stream *stream, Capture *capture)
{
    TRY(list_push(&capture->streams, stream));
    stream->capture = capture;
    return CUDA_SUCCESS;
}

CUresult capture_await(Stream *stream, Event *event)
{
    LOCKED(&lock);
    Capture *own = stream->capture;
    Capture *source = capture_with_id(event->capture_id);
    REQUIRE_OR(!(own && own->is_invalid) && !(source && source->is_invalid), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (!source) {
        REQUIRE_OR(!event->capture_id, own ? spoil(own, CUDA_ERROR_INVALID_VALUE) : CUDA_ERROR_INVALID_VALUE);
        return own && event->recorded ? spoil(own, CUDA_ERROR_STREAM_CAPTURE_ISOLATION) : CUDA_SUCCESS;
    }
    if (own && own != source)
        return spoil(own, spoil(source, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    if (stream_is_legacy(stream))
        return spoil(source, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (!own)
        TRY(enter(stream, source));
    return spoil_on_failure(source, include_all(&stream->frontier, event->frontier.items, event->frontier.count));
}

static CUresult check_nodes(const Graph *graph, const CUgraphNode *nodes, size_t count)
{
    REQUIRE(nodes || !count);
    for (size_t i = 0; i < count; i++) {
        Node *node;
        TRY(node_from_handle(nodes[i], &node));
        REQUIRE(node->graph == graph);
    }
    return CUDA_SUCCESS;
}

/* Edge data can only weaken a dependency, so it is left out. */
CUresult api_cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *nodes, const CUgraphEdgeData *data,
                                                  size_t count, unsigned flags)
{
    Stream *stream;
    Capture *capture;
    (void)data;
    TRY(stream_from_handle(handle, &stream));
    REQUIRE(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    REQUIRE_OR(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    LOCKED(&lock);
    TRY(valid_capture(stream, &capture));
    TRY(check_nodes(capture->graph, nodes, count));
    /* The nodes may be the frontier itself, as cuStreamGetCaptureInfo gave it. Emptying it leaves them in place. */
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        stream->frontier.count = 0;
    return spoil_on_failure(capture, include_all(&stream->frontier, (void *const *)nodes, count));
}

CUresult api_cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode *nodes, size_t count, unsigned flags)
{
    return api_cuStreamUpdateCaptureDependencies_v2(handle, nodes, NULL, count, flags);
}

/* Beginning and ending */

/* Gives the graph if `keeps_graph`. */
static CUgraph finish(Capture *capture, bool keeps_graph)
{
    for (size_t i = 0; i < capture->streams.count; i++) {
        Stream *stream = capture->streams.items[i];
        stream->capture = NULL;
        list_free(&stream->frontier);
    }
    CUgraph graph = keeps_graph ? capture->graph->handle : NULL;
    capture->graph->is_captured_into = false;
    if (!keeps_graph && capture->owns_graph)
        graph_destroy(capture->graph);
    link_remove(&capture->link);
    capture_count--;
    list_free(&capture->streams);
    free(capture);
    return graph;
}

/* Without a graph it makes one. */
static CUresult begin(CUstream handle, CUstreamCaptureMode mode, Graph *graph, const CUgraphNode *nodes, size_t count)
{
    Stream *stream;
    Capture *capture;
    TRY(stream_from_handle(handle, &stream));
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    REQUIRE_OR(!stream_is_legacy(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    LOCKED(&lock);
    REQUIRE_OR(!stream->capture && !(graph && graph->is_captured_into), CUDA_ERROR_ILLEGAL_STATE);
    TRY_NEW(capture);
    *capture =
        (Capture){.id = unique_id(), .mode = mode, .thread = os_thread_id(), .graph = graph, .owns_graph = !graph};
    if (!graph && graph_create(&capture->graph) != CUDA_SUCCESS) {
        free(capture);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    capture->graph->is_captured_into = true;
    link_insert(&captures, &capture->link);
    capture_count++;
    if (enter(stream, capture) || include_all(&stream->frontier, (void *const *)nodes, count)) {
        finish(capture, false);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    return CUDA_SUCCESS;
}

CUresult api_cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode)
{
    return begin(handle, mode, NULL, NULL, 0);
}

CUresult api_cuStreamBeginCapture(CUstream handle)
{
    return api_cuStreamBeginCapture_v2(handle, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUresult api_cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph_handle, const CUgraphNode *nodes,
                                         const CUgraphEdgeData *data, size_t count, CUstreamCaptureMode mode)
{
    Graph *graph;
    (void)data;
    TRY(graph_from_handle(graph_handle, &graph));
    TRY(check_nodes(graph, nodes, count));
    return begin(handle, mode, graph, nodes, count);
}

static void mark_frontier(const Stream *stream, bool *marks)
{
    for (size_t i = 0; i < stream->frontier.count; i++) {
        const Node *node = handle_find(HANDLE_NODE, stream->frontier.items[i]);
        if (node)
            marks[node->rank] = true;
    }
}

/* The first stream must be at, or after, where each of the others has got to. */
static CUresult check_joined(Capture *capture)
{
    const List *order = &capture->graph->order;
    if (capture->streams.count == 1)
        return CUDA_SUCCESS;
    TRY(graph_sort(capture->graph));
    bool *joined = calloc(2 * order->count + 1, sizeof *joined);
    REQUIRE_OR(joined, CUDA_ERROR_OUT_OF_MEMORY);
    bool *needed = joined + order->count;
    for (size_t i = 0; i < capture->streams.count; i++)
        mark_frontier(capture->streams.items[i], i ? needed : joined);
    CUresult result = CUDA_SUCCESS;
    for (size_t rank = order->count; rank-- > 0;) {
        const Node *node = order->items[rank];
        for (size_t i = 0; joined[rank] && i < node->incoming.count; i++)
            joined[((const Edge *)node->incoming.items[i])->from->rank] = true;
        if (needed[rank] && !joined[rank])
            result = CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    }
    free(joined);
    return result;
}

CUresult api_cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    Stream *stream;
    TRY(stream_from_handle(handle, &stream));
    GIVE(graph, NULL);
    LOCKED(&lock);
    Capture *capture = stream->capture;
    REQUIRE_OR(capture, CUDA_ERROR_ILLEGAL_STATE);
    REQUIRE_OR(stream == capture->streams.items[0], spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED));
    CUresult result = CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    if (capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == os_thread_id())
        result = capture->is_invalid ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : check_joined(capture);
    CUgraph captured = finish(capture, result == CUDA_SUCCESS && graph);
    GIVE(graph, captured);
    return result;
}

void capture_abandon(Stream *stream)
{
    if (!stream->capture)
        return;
    LOCKED(&lock);
    Capture *capture = stream->capture;
    if (capture && stream == capture->streams.items[0]) {
        finish(capture, false);
    } else if (capture) {
        list_remove(&capture->streams, stream);
        list_free(&stream->frontier);
        stream->capture = NULL;
    }
}

/* Queries */

CUresult api_cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                                       const CUgraphNode **nodes, const CUgraphEdgeData **data, size_t *count)
{
    Stream *stream;
    TRY(stream_from_handle(handle, &stream));
    REQUIRE(status && (nodes || !data));
    if (stream_is_legacy(stream))
        TRY(forbid(has_blocking_stream_in, stream->context, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, false));
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!stream->capture)
        return CUDA_SUCCESS;
    LOCKED(&lock);
    Capture *capture;
    *status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    if (valid_capture(stream, &capture) != CUDA_SUCCESS)
        return CUDA_SUCCESS;
    *status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    GIVE(id, capture->id);
    GIVE(graph, capture->graph->handle);
    GIVE(nodes, (const CUgraphNode *)stream->frontier.items);
    GIVE(count, stream->frontier.count);
    if (data) {
        free(stream->frontier_edges);
        *data = stream->frontier_edges = calloc(stream->frontier.count + 1, sizeof **data);
        REQUIRE_OR(*data, CUDA_ERROR_OUT_OF_MEMORY);
    }
    return CUDA_SUCCESS;
}

CUresult api_cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                                       const CUgraphNode **nodes, size_t *count)
{
    return api_cuStreamGetCaptureInfo_v3(handle, status, id, graph, nodes, NULL, count);
}

CUresult api_cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id)
{
    return api_cuStreamGetCaptureInfo_v2(handle, status, id, NULL, NULL, NULL);
}

CUresult api_cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status)
{
    return api_cuStreamGetCaptureInfo(handle, status, NULL);
}
