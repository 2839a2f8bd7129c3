/* The driver's calls in the trace. */
#pragma once

#include "base/common.h"

typedef struct CallArgument {
    const char *type;  /* as the table of entry points spells it */
    const void *value; /* NULL for a lone `void` */
    size_t size;
} CallArgument;

/* Adds a call that has just returned. */
void call_trace(const char *symbol, uint64_t start, const CallArgument *arguments, size_t count, CUresult result);
