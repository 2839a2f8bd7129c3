/* Counting instructions, one trap at a time. */
#include "steps.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <ucontext.h>
#include <x86intrin.h>

enum {
    TRAP_FLAG = 0x100
};

static volatile Steps steps;
static const char *named;
static Dl_info program;
static greg_t foreign_frame;
static greg_t previous;

/* A repeated string instruction traps at each repetition, and counts once. */
static void count(int signal, siginfo_t *information, void *context)
{
    (void)signal;
    (void)information;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    Dl_info place;
    if (registers[REG_RSP] <= foreign_frame || registers[REG_RIP] == previous ||
        !dladdr((void *)registers[REG_RIP], &place))
        return;
    previous = registers[REG_RIP];
    bool is_hip = strstr(place.dli_fname, "libamdhip64");
    bool is_foreign = is_hip || strstr(place.dli_fname, "librocblas");
    foreign_frame = is_foreign ? registers[REG_RSP] : 0;
    steps.hip_calls += is_hip;
    steps.total += !is_foreign && place.dli_fbase != program.dli_fbase;
    steps.in_named += strstr(place.dli_fname, named) != NULL;
}

Steps steps_count(void (*call)(void), const char *library)
{
    steps = (Steps){0};
    named = library;
    dladdr(&program, &program);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO}, NULL);
    __writeeflags(__readeflags() | TRAP_FLAG);
    call();
    __writeeflags(__readeflags() & ~TRAP_FLAG);
    return steps;
}
