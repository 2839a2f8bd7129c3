/* Work: one checked operation, which a stream runs at once or a graph keeps. */
#pragma once

#include "cuprite.h"
#include "dispatch/launch.h"
#include "driver/stream/hints.h"

typedef enum WorkKind {
    WORK_NOTHING,
    WORK_KERNEL,
    WORK_COPY,
    WORK_FILL,
    WORK_HOST,
    WORK_NATIVE,
    WORK_WORDS,
    WORK_RECORD,
    WORK_WAIT,
    /* These are only ever nodes of a graph. */
    WORK_CHILD,
    WORK_ALLOCATE,
    WORK_FREE,
} WorkKind;

typedef struct KernelWork {
    Launch launch;
    CUfunction function;
    Hints hints;
} KernelWork;

typedef struct CopyWork {
    BackendCopy plan;
    const CUDA_MEMCPY3D *description;
} CopyWork;

/* One of the two functions is set. */
typedef struct HostWork {
    CUhostFn function;
    CUstreamCallback callback;
    CUstream stream; /* for the callback */
    void *data;
} HostWork;

typedef struct NativeWork {
    CupriteWork function;
    const void *arguments;
    size_t argument_bytes;
} NativeWork;

typedef struct WordWork {
    const CUstreamBatchMemOpParams *operations;
    unsigned count;
} WordWork;

/* It points into its maker's memory. A node of a graph has copies. */
typedef struct Work {
    WorkKind kind;
    union {
        KernelWork kernel;
        CopyWork copy;
        BackendFill fill;
        HostWork host;
        NativeWork native;
        WordWork words;
        CUevent event;
        Graph *child;
        struct GraphMemory *memory;
    };
} Work;

/* Hands work to the stream's queue, with no thought for other streams or for capture. */
CUresult work_run(const Work *work, Stream *stream);

CUresult host_work_run(const HostWork *work, Stream *stream);
CUresult word_work_check(const WordWork *work);
CUresult word_work_run(const WordWork *work, Stream *stream);

static inline CUresult native_work_run(const NativeWork *work, BackendQueue *queue)
{
    void *native_stream;
    TRY(dispatch_backend->queue_native(queue, &native_stream));
    return work->function(native_stream, work->arguments);
}
