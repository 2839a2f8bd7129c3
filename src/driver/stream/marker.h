/* Markers: the driver's own points in streams, and tasks that run once one has been passed. */
#pragma once

#include "driver/api.h"

/* Zeroed is a marker that has been passed. It outlives its stream and its context. */
typedef struct Marker {
    BackendEvent *point;
    int device;
    uint64_t stream_id;
} Marker;

/* Moves it to the end of the stream's queue. */
CUresult marker_set(Marker *marker, const Stream *stream);
/* A place in a stream that costs nothing to note. Zeroed is none. */
typedef struct Bookmark {
    CUcontext context;
    uint64_t stream_id;
    uint64_t submission;
} Bookmark;

Bookmark bookmark_at_end(const Stream *stream);
/* Moves the marker to the bookmark or somewhere after it, and clears the bookmark. Without one it does nothing. */
CUresult marker_set_after(Marker *marker, Bookmark *bookmark);
/* Makes a new marker that is passed when this one is. */
CUresult marker_copy(Marker *copy, const Marker *marker);
/* A device that has faulted has passed everything. */
bool marker_is_passed(const Marker *marker);
/* Makes the stream's queue wait for it, unless it lies in that queue. */
CUresult marker_await(const Marker *marker, const Stream *stream);
void marker_free(Marker *marker);

/* Takes the marker over, and calls `function` on the driver's own thread once it has been passed. */
CUresult marker_defer(Marker *marker, void (*function)(void *data), void *data);
/* The same, for the point that a stream has reached in its order. The stream is not capturing. */
CUresult stream_defer(Stream *stream, void (*function)(void *data), void *data);
