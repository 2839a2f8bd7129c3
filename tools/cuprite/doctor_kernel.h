/* cuprite doctor: the GPUs as Linux shows them, and the user's access to them. */
#pragma once

#include "base/arena.h"

typedef struct KernelFindings {
    VECTOR(const char *) targets;
    const char *obstacle; /* what keeps the user from a GPU, and after a semicolon the remedy; or NULL */
    bool has_usable_gpu;
} KernelFindings;

/* Reads /sys and /dev under `root`, and reports the GPUs. It needs no HIP. */
KernelFindings doctor_examine_kernel(const char *root);
