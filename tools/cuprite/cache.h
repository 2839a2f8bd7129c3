/* The part of `cuprite cache` that `cuprite doctor` shows too. */
#pragma once

#include "dispatch/cache.h"

/* Reports the open cache's folder and size, as members of the current object. */
void cache_report(CacheTally tally);
