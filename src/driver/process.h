/* The state of the process and of the calling thread, which decides whether an entry point may run. */
#pragma once

#include "driver/api.h"

typedef struct Thread {
    bool null_is_own_stream; /* the entry point that is running is a _ptsz or _ptds twin */
    bool in_host_function;
    CUstreamCaptureMode capture_mode;
    CUcontext current;
    List covered;     /* the CUcontexts below the current one */
    List own_streams; /* the CUstreams that CU_STREAM_PER_THREAD means here, one for each context */
} Thread;

extern _Thread_local Thread this_thread;
/* CUDA_SUCCESS between cuInit and exit. */
extern _Atomic CUresult process_state;
/* CUDA_LAUNCH_BLOCKING */
extern HIDDEN bool process_launches_block;
/* While this holds, an entry point that is no twin has nothing to check, note or log: the process is running, no
 * thread has been in a twin or a host function, and calls are not traced. Finding a thread's state costs more. */
extern HIDDEN atomic_bool process_is_plain;

/* Call this before adding to one of the thread's lists. */
void thread_clean_up_at_exit(void);

typedef enum EntryNeeds {
    NEEDS_ANYTIME,
    NEEDS_QUERY,
    NEEDS_WORK
} EntryNeeds;

CUresult process_admit(EntryNeeds needs, bool null_is_own_stream);

static inline CUresult process_enter(EntryNeeds needs)
{
    return process_is_plain ? CUDA_SUCCESS : process_admit(needs, false);
}

void thread_set_in_host_function(bool inside);
