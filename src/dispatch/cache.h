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
