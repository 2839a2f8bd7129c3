/* cuprite run, on Linux. This process becomes the application, so arguments, signals and the exit status need no
 * passing on. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "command.h"
#include "run.h"

/* Puts the item at the front of a variable that is a list separated by colons, unless it is there already. */
static bool prepend(const char *variable, const char *item)
{
    const char *list = getenv(variable);
    if (!list || !list[0])
        return setenv(variable, item, true) == 0;
    size_t length = strlen(item);
    if (strcspn(list, ":") == length && strncmp(list, item, length) == 0)
        return true;
    char *joined;
    if (asprintf(&joined, "%s:%s", item, list) < 0)
        return false;
    bool done = setenv(variable, joined, true) == 0;
    free(joined);
    return done;
}

/* XLA takes the first ptxas on PATH, and Triton prefers the one that it comes with. */
static bool offer_toolchain(const char *libraries)
{
    char path[2 * OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/" TOOLCHAIN_FOLDER "/ptxas", libraries);
    if (setenv("TRITON_PTXAS_PATH", path, true) != 0 || setenv("PATH", "/bin:/usr/bin", false) != 0)
        return false;
    *strrchr(path, '/') = '\0';
    return prepend("PATH", path);
}

/* JAX looks for NVIDIA's device files, and wants versions of the libraries that we replace and of NVIDIA's profiler. */
static bool prepare_for_jax(const char *libraries)
{
    char path[2 * OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/" TOOLCHAIN_FOLDER "/python", libraries);
    return prepend("PYTHONPATH", path) && setenv("JAX_SKIP_CUDA_CONSTRAINTS_CHECK", "1", false) == 0;
}

static int prepare_environment(void)
{
    char program[OS_PATH_BYTES], wanted[2 * OS_PATH_BYTES], path[OS_PATH_BYTES];
    int error = os_own_path(program);
    if (error)
        return command_error(LAUNCHER_FAILED, "cannot find where cuprite is: %s", strerror(error));
    *strrchr(program, '/') = '\0';
    snprintf(wanted, sizeof wanted, "%s/../lib/" CUPRITE_REDIRECT_LIBRARY, program);
    if (!realpath(wanted, path))
        return command_error(LAUNCHER_FAILED, "%s: %s; reinstall Cuprite", wanted, strerror(errno));
    if (strpbrk(path, ":;$"))
        return command_error(LAUNCHER_FAILED, "the loader cannot use a path with ':', ';' or '$'; move %s", program);
    bool done = prepend("LD_AUDIT", path);
    /* For applications that look for the driver's file themselves. */
    *strrchr(path, '/') = '\0';
    if (!done || !prepend("LD_LIBRARY_PATH", path) || !offer_toolchain(path) || !prepare_for_jax(path))
        return command_error(LAUNCHER_FAILED, "out of memory");
    return COMMAND_SUCCEEDED;
}

int run_application(char **application)
{
    int status = prepare_environment();
    if (status != COMMAND_SUCCEEDED)
        return status;
    execvp(application[0], application);
    return command_error(errno == ENOENT ? NOT_FOUND : NOT_EXECUTABLE, "cannot run '%s': %s", application[0],
                         strerror(errno));
}
