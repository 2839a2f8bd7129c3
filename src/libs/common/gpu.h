/* The GPU that a library's handle works on. */
#pragma once

#include "base/diagnostic.h"
#include "cuda/driver.h"

enum {
    MOST_DEVICES = 64
};

typedef struct Gpu {
    CUcontext context;
    CUdevice device;
    const char *backend;
    const char *target;
    int multiprocessors;
    bool is_amd;
    bool has_matrix_units;
    CUmemoryPool pool; /* for scratch memory */
} Gpu;

/* Takes the current context, or starts a primary one as the CUDA runtime would. `gpu` is zeroed beforehand. */
CUresult gpu_find(Gpu *gpu);
CUresult gpu_create_pool(Gpu *gpu, cuuint64_t kept_bytes);
/* Does both. `gpu` is closed even after a failure. */
CUresult gpu_open(Gpu *gpu);
void gpu_close(Gpu *gpu);

/* Opens a call. A thread without a context gets this one, as it would get one from the CUDA runtime. */
static inline CUresult gpu_enter(const Gpu *gpu)
{
    CUcontext current;
    TRY(cuCtxGetCurrent(&current));
    return current ? CUDA_SUCCESS : cuCtxSetCurrent(gpu->context);
}

/* One of AMD's libraries, which does our library's work where it can. */
typedef struct Counterpart {
    const char *ours;
    const char *theirs;
    const char *setting; /* "auto", or "own" to do without it */
    /* Succeeds if it loads and serves this target, and otherwise says why not. */
    CUresult (*find)(const char *target, Diagnostic *reason);
} Counterpart;

/* Decides between the counterpart and our own kernels, and logs which and why. */
CUresult gpu_choose_path(const Gpu *gpu, const Counterpart *counterpart, bool *forwards);
