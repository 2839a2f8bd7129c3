/* The driver's calls in the trace. */
#pragma once

#include "dispatch/kernel.h"

typedef struct CallArgument {
    const char *type;  /* as the table of entry points spells it */
    const void *value; /* NULL for a lone `void` */
    size_t size;
} CallArgument;

typedef struct TracedCall {
    const char *symbol;
    CallArgument arguments[12];
    size_t count;
    const Kernel *kernel; /* the one that it launches */
    uint64_t start;
} TracedCall;

/* The arguments end with one that has no value. The values must last until the call has ended. */
void call_trace_begin(TracedCall *call, const char *symbol, const CallArgument *arguments);
void call_trace_end(const TracedCall *traced, CUresult result);
