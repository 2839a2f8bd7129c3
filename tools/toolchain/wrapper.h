/* What the wrappers of NVIDIA's run-time compilers share.
 *
 * A wrapper has the soname of the library that it wraps and depends on ORIGINAL_LIBRARY, a name that the audit library
 * resolves to the file that the application was about to load. What a wrapper does not define is thus found there. */
#pragma once

#include "base/log.h"
#include "base/os.h"

#define EXPORTED __attribute__((visibility("default")))

/* False, with a message, unless the original has all of these functions. */
static inline bool wrapper_import(const OsImport *imports, size_t count)
{
    void *original = os_library_open(ORIGINAL_LIBRARY, OS_LIBRARY_IF_LOADED);
    const char *missing = original ? os_library_import(original, imports, count) : imports->name;
    if (missing)
        log_message(LOG_ERROR, "NVIDIA's %s has no %s; install a newer one", WRAPPED_LIBRARY, missing);
    return !missing;
}
