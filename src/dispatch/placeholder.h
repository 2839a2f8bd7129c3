/* Placeholders: kernels whose PTX does nothing, or only prints or traps, where NVIDIA's machine code does the work.
 * They come of source that tests __CUDA_ARCH__, in a build whose PTX is for another target than its machine code. */
#pragma once

#include "base/arena.h"
#include "dispatch/source.h"

/* Gives CUDA_ERROR_NOT_SUPPORTED if the kernel of this slice is one. */
CUresult placeholder_refuse(const Source *source, const char *slice, size_t size, Arena *arena, Diagnostic *diagnostic);
