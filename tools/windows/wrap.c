/* Putting the wrappers in place. A wrapper finds the original's functions as it is loaded, before they are patched. */
#include "wrap.h"

#include <stdatomic.h>

#include "base/log.h"
#include "patch.h"

static const char *const compilers[] = {WRAPPED_LIBRARIES};
static atomic_bool is_wrapped[COUNT_OF(compilers)];

static void wrap(const char *name, HMODULE original)
{
    char path[OS_PATH_BYTES];
    void *wrapper = os_installed_path(TOOLCHAIN_FOLDER "/cuprite-", name, path) == 0
                        ? os_library_open(path, OS_LIBRARY_LOAD)
                        : NULL;
    if (!wrapper || !patch_exports(original, wrapper))
        log_message(LOG_ERROR,
                    "cannot wrap %s, so it will give machine code that Cuprite cannot run; install Cuprite again",
                    name);
}

/* The original is never unloaded, since the wrapper has its addresses. */
void wrap_compilers(void)
{
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        HMODULE original;
        if (!is_wrapped[i] && GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN, compilers[i], &original) &&
            !atomic_exchange(&is_wrapped[i], true))
            wrap(compilers[i], original);
    }
}
