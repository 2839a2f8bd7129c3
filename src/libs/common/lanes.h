/* A handle of one of AMD's libraries has one workspace, which two streams must not share, and a graph may outlive the
 * handle of ours that it was captured from. So there is one such handle for each of HIP's streams, and it stays. */
#pragma once

#include <stdatomic.h>

#include "base/common.h"
#include "cuda/handles.h"

typedef struct Lane {
    struct Lane *next;
    void *stream;
    CUdevice device;
    atomic_bool is_taken;
    void *handle;
    int mode; /* for the library's own use */
} Lane;

typedef struct Lanes {
    CUresult (*create_handle)(Lane *lane);
    _Atomic(Lane *) first;
} Lanes;

/* Takes `*lane` once it is free, or a new one if that is NULL. */
__attribute__((cold)) CUresult lanes_await(Lanes *lanes, void *stream, CUdevice device, Lane **lane);

/* Only threads that submit to one stream at once ever wait, and a mutex would add a fifth to a forwarded call. */
static inline CUresult lanes_take(Lanes *lanes, void *stream, CUdevice device, Lane **taken)
{
    Lane *lane = lanes->first;
    while (lane && __builtin_expect(lane->stream != stream || lane->device != device, false))
        lane = lane->next;
    if (!lane || atomic_exchange_explicit(&lane->is_taken, true, memory_order_acquire)) {
        Lane *awaited = lane;
        TRY(lanes_await(lanes, stream, device, &awaited));
        lane = awaited;
    }
    *taken = lane;
    return CUDA_SUCCESS;
}

static inline void lane_release(Lane *lane)
{
    atomic_store_explicit(&lane->is_taken, false, memory_order_release);
}
