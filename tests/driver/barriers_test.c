/* Registers across barriers. The CPU back end keeps, recomputes or shares each, by a guess that must do no harm. */
#include "support.h"

enum {
    THREADS = 48,
    ROUNDS = 5
};

/* In each round a thread passes its sum to its neighbour. Its two counters step only if it is below `stepping`, and it
 * leaves after the third round unless it is below `staying`. */
static const char relay_ptx[] = PTX_HEADER
    ".visible .entry relay(.param .u64 out, .param .u32 stepping, .param .u32 staying) {\n"
    ".shared .u32 passed[48]; .reg .b64 %out, %wide; .reg .pred %steps, %leaves, %again;\n"
    ".reg .b32 %thread, %shifted, %alike, %sum, %round, %limit, %mine, %theirs, %taken, %first;\n"
    "mov.u32 %thread, %tid.x; mov.u32 %taken, %tid.y; mad.lo.u32 %thread, %taken, 24, %thread;\n"
    "mov.u32 %shifted, %tid.x; add.u32 %first, %shifted, 100; mov.u32 %alike, 7; mov.u32 %round, 0; mov.u32 %sum, "
    "%thread;\n"
    "mov.u32 %limit, passed; mad.lo.u32 %mine, %thread, 4, %limit;\n"
    "xor.b32 %theirs, %thread, 1; mad.lo.u32 %theirs, %theirs, 4, %limit;\n"
    "ld.param.u32 %limit, [stepping]; setp.lt.u32 %steps, %thread, %limit; ld.param.u32 %limit, [staying];\n"
    "next: st.shared.u32 [%mine], %sum; bar.sync 0; ld.shared.u32 %taken, [%theirs];\n"
    "@!%steps bra stepped; add.u32 %shifted, %shifted, 16; add.u32 %alike, %alike, 3;\n"
    "stepped: bar.sync 0; mad.lo.u32 %sum, %taken, 3, %shifted; add.u32 %sum, %sum, %alike; add.u32 %sum, %sum, "
    "%first;\n"
    "add.u32 %round, %round, 1; setp.eq.u32 %leaves, %round, 3; setp.ge.and.u32 %leaves, %thread, %limit, %leaves;\n"
    "setp.lt.and.u32 %again, %round, 5, !%leaves; @%again bra next;\n"
    "ld.param.u64 %out, [out]; mad.wide.u32 %wide, %thread, 4, %out; st.u32 [%wide], %sum; ret; }\n";

static unsigned expected_sum(unsigned thread, unsigned rounds, unsigned stepping)
{
    if (!rounds)
        return thread;
    unsigned steps = thread < stepping ? rounds : 0;
    return 3 * expected_sum(thread ^ 1, rounds - 1, stepping) + 2 * (thread % 24) + 107 + 19 * steps;
}

static void check_relay(unsigned stepping, unsigned staying)
{
    CUfunction relay = load_kernel(relay_ptx, "relay", &(CUmodule){0});
    CUdeviceptr out;
    unsigned sums[THREADS];
    OK(cuMemAlloc_v2(&out, sizeof sums));
    OK(cuLaunchKernel(relay, 1, 1, 1, THREADS / 2, 2, 1, 0, NULL, (void *[]){&out, &stepping, &staying}, NULL));
    OK(cuMemcpyDtoH_v2(sums, out, sizeof sums));
    for (unsigned thread = 0; thread < THREADS; thread++)
        assert_int_equal(sums[thread], expected_sum(thread, thread < staying ? ROUNDS : 3, stepping));
}

TEST(counters_that_step_together)
{
    check_relay(THREADS, THREADS);
}

TEST(counters_that_step_in_some_threads)
{
    check_relay(1, THREADS);
    check_relay(THREADS - 1, THREADS);
}

TEST(threads_that_leave_early)
{
    check_relay(THREADS, 32);
    check_relay(5, 10);
}

RUN_TESTS(cmocka_unit_test(counters_that_step_together), cmocka_unit_test(counters_that_step_in_some_threads),
          cmocka_unit_test(threads_that_leave_early))
