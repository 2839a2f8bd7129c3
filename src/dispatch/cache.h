/* The disk cache: byte strings under keys that say everything the bytes depend on. It never fails: what cannot be
 * stored, or was damaged, is simply absent. Any number of threads and processes may use it at once. */
#pragma once

#include "base/diagnostic.h"
#include "base/hash.h"

/* Reads the settings. Until then, and if there is no usable folder, the cache is off. */
CUresult cache_open(Diagnostic *diagnostic);
bool cache_is_on(void);

/* The caller frees the bytes. */
bool cache_load(Hash key, void **bytes, size_t *size);
void cache_store(Hash key, const void *bytes, size_t size);

/* For looking after a cache that is on. */

const char *cache_folder(void);
uint64_t cache_limit(void);

/* What to keep: the most recently used entries that fit, and that have been used within that time. */
typedef struct CacheRule {
    uint64_t kept_bytes;
    int64_t kept_nanoseconds;
    bool verifies;
    bool removes_damaged;
} CacheRule;

#define CACHE_KEEP_ALL ((CacheRule){.kept_bytes = UINT64_MAX, .kept_nanoseconds = INT64_MAX})

typedef struct CacheTally {
    size_t entries; /* that are left */
    uint64_t bytes;
    size_t damaged;
    size_t removed;
    size_t irremovable;
} CacheTally;

/* False if the folder cannot be listed. */
bool cache_sweep(CacheRule rule, CacheTally *tally);
