/* Compiling into the cache ahead of need, on the processors that the application is not waiting for. The kernel's
 * source must be in the history. A failure is left for the launch to meet again and report. */
#pragma once

#include "dispatch/code.h"

/* The compile starts no sooner than `delay` nanoseconds from now. */
void prefetch_add(const CodeOrder *order, uint64_t delay);
/* Forgets the compiles of this kernel that have not started. */
void prefetch_cancel(Hash kernel);
/* Adds what this application has used before on the target. Only the first call in a process does anything. */
void prefetch_history(const char *target);
