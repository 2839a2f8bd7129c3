/* Compiled code, through the disk cache. Every function may be called from any thread. */
#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"
#include "base/hash.h"
#include "dispatch/backend.h"

/* One piece of code, whichever build of Cuprite compiles it. Make it with code_order: it is stored as bytes. */
typedef struct CodeOrder {
    Hash kernel; /* PtxIndexKernel.hash */
    char target[32];
    KernelVariant variant;
} CodeOrder;

/* What it is compiled from. */
typedef struct CodeSource {
    const char *name;
    const char *slice;
    size_t slice_size;
} CodeSource;

void code_order(Hash kernel, const char *target, KernelVariant variant, CodeOrder *order);
bool code_orders_equal(const CodeOrder *a, const CodeOrder *b);

/* False if the cache lacks it. The code is in the arena. */
bool code_find(const CodeOrder *order, Arena *arena, BackendCode *code);
/* Compiles it and puts it in the cache, or waits for the thread that is doing so. */
CUresult code_compile(const CodeOrder *order, const CodeSource *source, Arena *arena, BackendCode *code,
                      Diagnostic *diagnostic);
