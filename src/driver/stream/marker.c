/* Markers, and the thread that runs deferred tasks. That thread polls, so a stalled stream delays no other's tasks, and
 * it exists only while there are tasks. */
#include "driver/stream/marker.h"

#include <time.h>

#include "driver/process.h"
#include "driver/stream/stream.h"

CUresult marker_set(Marker *marker, const Stream *stream)
{
    int device = stream->context->device->index;
    if (marker->device != device)
        marker_free(marker);
    if (!marker->point)
        TRY(dispatch_backend->event_create(device, false, &marker->point));
    marker->device = device;
    marker->stream_id = stream->id;
    return dispatch_backend->event_record(marker->point, stream->queue);
}

Bookmark bookmark_at_end(const Stream *stream)
{
    return (Bookmark){stream->context->handle, stream->id, stream->submitted};
}

/* A stream stays in its context's list for as long as it may have work pending. */
static CUresult set_in_context(Marker *marker, const Bookmark *bookmark, Context *context)
{
    LOCKED(&context->lock);
    for (Link *link = context->streams; link; link = link->next) {
        const Stream *stream = CONTAINER_OF(link, Stream, link);
        if (stream->id == bookmark->stream_id && stream->finished < bookmark->submission &&
            dispatch_backend->queue_query(stream->queue) != CUDA_SUCCESS)
            return marker_set(marker, stream);
    }
    marker_free(marker);
    return CUDA_SUCCESS;
}

CUresult marker_set_after(Marker *marker, Bookmark *bookmark)
{
    Context *context = handle_find(HANDLE_CONTEXT, bookmark->context);
    if (context)
        TRY(set_in_context(marker, bookmark, context));
    *bookmark = (Bookmark){0};
    return CUDA_SUCCESS;
}

CUresult marker_copy(Marker *copy, const Marker *marker)
{
    BackendQueue *queue;
    *copy = (Marker){.device = marker->device};
    TRY(dispatch_backend->event_create(marker->device, false, &copy->point));
    TRY(dispatch_backend->queue_create(marker->device, 0, &queue));
    CUresult result = dispatch_backend->queue_wait(queue, marker->point);
    if (result == CUDA_SUCCESS)
        result = dispatch_backend->event_record(copy->point, queue);
    dispatch_backend->queue_destroy(queue);
    return result;
}

bool marker_is_passed(const Marker *marker)
{
    CUresult result = marker->point ? dispatch_backend->event_query(marker->point) : CUDA_SUCCESS;
    return result != CUDA_ERROR_NOT_READY && result != CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult marker_await(const Marker *marker, const Stream *stream)
{
    if (!marker->point || marker->stream_id == stream->id)
        return CUDA_SUCCESS;
    return dispatch_backend->queue_wait(stream->queue, marker->point);
}

void marker_free(Marker *marker)
{
    if (marker->point)
        dispatch_backend->event_destroy(marker->point);
    *marker = (Marker){0};
}

typedef struct Task {
    Link link;
    Marker marker;
    void (*function)(void *data);
    void *data;
} Task;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Link *tasks;
static bool has_thread;

/* False when the thread is to end. */
static bool take_due_tasks(Link **due)
{
    LOCKED(&lock);
    has_thread = tasks && process_state == CUDA_SUCCESS;
    for (Link *link = tasks, *next; has_thread && link; link = next) {
        next = link->next;
        if (marker_is_passed(&CONTAINER_OF(link, Task, link)->marker)) {
            link_remove(link);
            link_insert(due, link);
        }
    }
    return has_thread;
}

static void *run_tasks(void *unused)
{
    static const struct timespec pause = {.tv_nsec = 1000000};
    thread_set_in_host_function(true);
    for (Link *due = NULL; take_due_tasks(&due); nanosleep(&pause, NULL)) {
        while (due) {
            Task *task = CONTAINER_OF(due, Task, link);
            due = due->next;
            marker_free(&task->marker);
            task->function(task->data);
            free(task);
        }
    }
    return unused;
}

CUresult marker_defer(Marker *marker, void (*function)(void *data), void *data)
{
    LOCKED(&lock);
    if (!has_thread) {
        pthread_t thread;
        REQUIRE_OR(pthread_create(&thread, NULL, run_tasks, NULL) == 0, CUDA_ERROR_OUT_OF_MEMORY);
        pthread_setname_np(thread, "cuprite-defer");
        pthread_detach(thread);
        has_thread = true;
    }
    Task *task;
    TRY_NEW(task);
    *task = (Task){.marker = *marker, .function = function, .data = data};
    *marker = (Marker){0};
    link_insert(&tasks, &task->link);
    return CUDA_SUCCESS;
}

CUresult stream_defer(Stream *stream, void (*function)(void *data), void *data)
{
    Marker marker = {0};
    TRY(stream_begin(stream));
    CUresult result = stream_end(stream, marker_set(&marker, stream));
    if (result == CUDA_SUCCESS)
        result = marker_defer(&marker, function, data);
    marker_free(&marker);
    return result;
}
