/* The checks of `cuprite selftest`. Each runs in a process of its own, with a context current. */
#pragma once

#include "base/diagnostic.h"
#include "corpus/case.h"

typedef struct Check {
    const char *name;
    /* Says in the diagnostic why it did not pass. */
    Verdict (*run)(const struct Check *check, Diagnostic *diagnostic);
    int variant;
} Check;

/* Ends with a zeroed one. */
extern const Check selftest_library_checks[];
