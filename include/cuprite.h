/* What libnvcuda offers beyond CUDA, for libraries that stand in for NVIDIA's and for tools. Call cuInit first. */
#pragma once

#include "cuda/handles.h"
#include "cuda/result.h"

#pragma GCC visibility push(default)

/* The back end in use ("hip", "cpu" or "nvidia") and what it compiles for on this device ("gfx1100", say). Either
 * output may be NULL. */
CUresult cuprite_device_target(CUdevice ordinal, const char **backend, const char **target);

/* Enqueues work through the back end's own runtime. `native_stream` is a hipStream_t on the hip back end, and its
 * device is current. The function must not call the CUDA driver. */
typedef CUresult (*CupriteWork)(void *native_stream, const void *arguments);

/* Runs `work` in the order of a stream: at once, or, while the stream is being captured, at every launch of the graph,
 * with a copy of the arguments. A back end with no runtime of its own gives CUDA_ERROR_NOT_SUPPORTED. */
CUresult cuprite_enqueue(CUstream handle, CupriteWork work, const void *arguments, size_t argument_bytes);

#pragma GCC visibility pop
