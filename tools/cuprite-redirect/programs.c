/* Turns NVIDIA's ptxas or nvlink into our stand-in as it starts. XLA prefers the one beside its libdevice to any on
 * PATH, and this library is loaded into that program as into every other. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"

/* nvcc and clang put machine code in a fat binary, beside the PTX. nvcc shows by the variables that it sets. */
static bool serves_compiler(void)
{
    char link[64], parent[OS_PATH_BYTES];
    snprintf(link, sizeof link, "/proc/%d/exe", getppid());
    return getenv("_NVVM_BRANCH_") || (realpath(link, parent) && strncmp(basename(parent), "clang", 5) == 0);
}

/* glibc gives a constructor the program's arguments. */
__attribute__((constructor)) static void replace_program(int argument_count, char **arguments)
{
    const char *name = argument_count ? basename(arguments[0]) : "";
    if ((strcmp(name, "ptxas") != 0 && strcmp(name, "nvlink") != 0) || serves_compiler())
        return;
    char running[OS_PATH_BYTES], wanted[OS_PATH_BYTES], ours[OS_PATH_BYTES];
    if (os_installed_path(OS_LIBRARIES, TOOLCHAIN_FOLDER "/ptxas", wanted) == 0 && realpath(wanted, ours) &&
        realpath("/proc/self/exe", running) && !strstr(running, "/" TOOLCHAIN_FOLDER "/ptxas"))
        execv(ours, arguments);
}
