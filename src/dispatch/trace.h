/* The trace that `cuprite run --trace` asks for: a file in the Trace Event Format, which Perfetto opens. All the
 * processes of a run add to one file, and it is valid JSON after each event, however they end. */
#pragma once

#include <stdatomic.h>

#include "base/common.h"

/* Names the file, which exists already. */
#define TRACE_SETTING "CUPRITE_TRACE"

typedef struct TraceField {
    const char *name;
    const char *text; /* NULL leaves the field out */
} TraceField;

/* Makes a trace without events, and has this process's children add to it. Gives 0 or an errno value. */
int trace_create(const char *path);

/* Negative until the setting has been read. */
extern HIDDEN atomic_int trace_state;
bool trace_read_setting(void);

static inline bool trace_is_on(void)
{
    return atomic_load_explicit(&trace_state, memory_order_relaxed) && trace_read_setting();
}

/* Adds what this thread has been doing since `start`, a value of os_nanoseconds. `fields` ends with a zeroed one. */
void trace_event(const char *category, const char *name, uint64_t start, const TraceField *fields);
