/* What the back end's objects are, for its two files. */
#pragma once

#include "hip_backend/runtime.h"

struct BackendQueue {
    hipStream_t stream;
    int device;
    int priority;
    BackendQueue *next_retired;
};

struct BackendKernel {
    hipModule_t module;
    hipFunction_t function;
    int device;
    uint32_t fixed_shared_bytes;
    _Alignas(max_align_t) char code[]; /* HIP keeps pointing into a loaded code object */
};

static inline void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

CUresult hip_graph_create(int device, const BackendStep *steps, size_t count, BackendGraph **graph);
CUresult hip_graph_change(BackendGraph *graph, size_t step, const BackendLaunch *launch);
CUresult hip_graph_launch(BackendQueue *queue, BackendGraph *graph);
void hip_graph_destroy(BackendGraph *graph);
