/* The operating system, on Linux: shared libraries and the machine. */
#include "base/os.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

void *os_library_open(const char *name, OsLibraryMode mode)
{
    static const int flags[] = {[OS_LIBRARY_IF_LOADED] = RTLD_NOLOAD, [OS_LIBRARY_ISOLATED] = RTLD_DEEPBIND};
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL | flags[mode]);
}

void *os_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

void os_library_close(void *library)
{
    dlclose(library);
}

const char *os_library_error(void)
{
    const char *error = dlerror();
    return error ? error : "not found";
}

unsigned os_processor_count(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (unsigned)CPU_COUNT(&set) : 1;
}

uint64_t os_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint32_t os_process_id(void)
{
    return getpid();
}

uint64_t os_thread_id(void)
{
    return pthread_self();
}

void os_describe(char *text, size_t size)
{
    struct utsname system = {.sysname = "Linux"};
    uname(&system);
    snprintf(text, size, "%s %s %s", system.sysname, system.release, system.machine);
}

const char *os_environment(const char *name)
{
    return getenv(name);
}

bool os_set_environment(const char *name, const char *value)
{
    return (value ? setenv(name, value, true) : unsetenv(name)) == 0;
}

char **os_start_program(char **arguments, int *count)
{
    (void)count;
    return arguments;
}

bool os_after_fork(void (*function)(void))
{
    return pthread_atfork(NULL, NULL, function) == 0;
}
