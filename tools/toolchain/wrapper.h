/* What the wrappers of NVIDIA's run-time compilers share.
 *
 * A wrapper has the soname of the library that it wraps and depends on ORIGINAL_LIBRARY, a name that the audit library
 * resolves to the file that the application was about to load. What a wrapper does not define is thus found there.
 * On Windows the original is loaded as usual, and tools/windows then turns its users to what the wrapper defines. */
#pragma once

#include "base/log.h"
#include "base/os.h"

#define EXPORTED __attribute__((visibility("default")))

/* Marks the function that calls wrapper_import. On Windows it must run before the original's exports are changed. */
#define WRAPPER_IMPORTER OS_CHOOSE(, __attribute__((constructor)))

/* False, with a message, unless the original has all of these functions. Only the first call looks. */
static inline bool wrapper_import(const OsImport *imports, size_t count)
{
    static bool has_looked;
    static const char *missing;
    if (has_looked)
        return !missing;
    has_looked = true;
    void *original = os_library_open(ORIGINAL_LIBRARY, OS_LIBRARY_IF_LOADED);
    missing = original ? os_library_import(original, imports, count) : imports->name;
    if (missing)
        log_message(LOG_ERROR, "NVIDIA's %s has no %s; install a newer one", WRAPPED_LIBRARY, missing);
    return !missing;
}
