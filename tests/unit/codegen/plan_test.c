/* Which kernels get the scheduled lowering. Missing one hangs it, and taking an innocent one makes it slow. */
#include <stdio.h>
#include <string.h>

#include "support.h"

enum {
    NOWHERE = 0,
    WAVE32 = 1,
    WAVE64 = 2,
    EVERYWHERE = WAVE32 | WAVE64
};

#define SHUFFLE "shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;"
#define ODD_LANES "and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0;"
#define EITHER(code) "@%p0 bra OTHER;" code "st.global.u32 [%out], %r0; bra JOIN; OTHER:" code "JOIN:"
#define FIRST_SPINS                                                                           \
    "setp.ne.u32 %p0, %t, 0; @%p0 bra OTHERS; AGAIN: atom.global.cas.b32 %r0, [%out], 0, 1; " \
    "setp.ne.u32 %p1, %r0, 0; @%p1 bra AGAIN;"
#define RELEASE "st.volatile.global.u32 [%out], 0;"

static const struct {
    const char *name;
    unsigned scheduled;
    const char *body;
} kernels[] = {
    {"a bounds check before a barrier", NOWHERE, "setp.ge.u32 %p0, %t, 100; @%p0 bra END; bar.sync 0;" SHUFFLE "END:"},
    {"a shuffle after the sides have joined", NOWHERE, ODD_LANES EITHER("") SHUFFLE},
    {"shuffles on two sides that the block agrees on", NOWHERE,
     "mov.u32 %r1, %ctaid.x; setp.eq.u32 %p0, %r1, 0;" EITHER(SHUFFLE)},
    {"a lock-free retry", NOWHERE,
     "ld.global.u32 %r0, [%out]; AGAIN: mov.u32 %r1, %r0; add.u32 %r2, %r1, %t; atom.global.cas.b32 %r0, [%out], %r1, "
     "%r2; setp.ne.u32 %p0, %r0, %r1; @%p0 bra AGAIN;"},
    {"a counter that starts as a copy of an accumulator's zero", NOWHERE,
     "mov.u32 %r1, 0; mov.u32 %r2, %r1; AGAIN: bar.sync 0; add.u32 %r1, %r1, %t; add.u32 %r2, %r2, 1; setp.lt.u32 %p0, "
     "%r2, 9; @%p0 bra AGAIN; bar.sync 0;"},
    {"a spin of the whole wave", NOWHERE,
     "AGAIN: ld.volatile.global.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra AGAIN;"},
    {"barriers on two sides that warps agree on", WAVE64, "setp.lt.u32 %p0, %t, 32;" EITHER("bar.sync 0;")},
    {"the same, by a broadcast of what the block agrees on", NOWHERE,
     "mov.u32 %r1, %ctaid.x; shfl.sync.idx.b32 %r2, %r1, 0, 31, -1; setp.eq.u32 %p0, %r2, 0;" EITHER("bar.sync 0;")},
    {"the same, by a broadcast of what it does not", WAVE64,
     "shfl.sync.idx.b32 %r2, %t, 0, 31, -1; setp.eq.u32 %p0, %r2, 0;" EITHER("bar.sync 0;")},
    {"shuffles on two sides, by a generic load", NOWHERE,
     "ld.u32 %r1, [%out]; setp.eq.u32 %p0, %r1, 0;" EITHER(SHUFFLE)},
    {"the same, where it may be of local memory", EVERYWHERE,
     ".local .u32 own; st.local.u32 [own], %t; ld.u32 %r1, [%out]; setp.eq.u32 %p0, %r1, 0;" EITHER(SHUFFLE)},
    {"a global store on the way out, before a barrier", NOWHERE,
     ODD_LANES "@%p0 bra STAY; st.global.u32 [%out], 0; ret; STAY: bar.sync 0;"},
    {"a shared store after a loop with a barrier", NOWHERE,
     ".shared .u32 s; AGAIN: bar.sync 0; ld.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra AGAIN; "
     "st.shared.u32 [s], 0;"},
    {"a shared store on the way out, before a barrier", EVERYWHERE,
     ".shared .u32 s;" ODD_LANES "@%p0 bra STAY; st.shared.u32 [s], 0; ret; STAY: bar.sync 0;"},
    {"shuffles on two sides", EVERYWHERE, ODD_LANES EITHER(SHUFFLE)},
    {"barriers on two sides", EVERYWHERE, ODD_LANES EITHER("barrier.sync 0;")},
    {"a barrier for some warps", EVERYWHERE, "bar.sync 1, 64;"},
    {"a lock", EVERYWHERE,
     "AGAIN: atom.global.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra AGAIN; st.volatile.global.u32 "
     "[%out], 0;"},
    {"a semaphore that one thread takes for the block", NOWHERE, FIRST_SPINS "OTHERS: bar.sync 0;" RELEASE},
    {"the same after stores on one side", NOWHERE, ODD_LANES EITHER("") FIRST_SPINS "OTHERS: bar.sync 0;" RELEASE},
    {"the same, where the others store first", EVERYWHERE, FIRST_SPINS "OTHERS:" RELEASE "bar.sync 0;"},
    {"the same, where they may skip the barrier", EVERYWHERE,
     "mov.u32 %r2, %ctaid.x;" FIRST_SPINS "OTHERS: setp.eq.u32 %p0, %r2, 0; @%p0 bar.sync 0;" RELEASE},
    {"a wait by ordinary loads and a fence", EVERYWHERE,
     "AGAIN: membar.gl; ld.global.u32 %r0, [%out]; setp.ne.u32 %p0, %r0, %t; @%p0 bra AGAIN; st.global.u32 [%out], 0;"},
    {"a loop that stores and fences", NOWHERE,
     "AGAIN: st.global.u32 [%out], %t; membar.gl; sub.u32 %t, %t, 1; setp.gt.s32 %p0, %t, 0; @%p0 bra AGAIN;"},
    {"lanes that wait for another's store", EVERYWHERE,
     ODD_LANES "@%p0 bra WRITE; AGAIN: ld.acquire.gpu.u32 %r0, [%out]; setp.eq.u32 %p1, %r0, 0; @%p1 bra AGAIN; ret; "
               "WRITE: st.release.gpu.u32 [%out], 1;"},
};

static bool is_scheduled(const char *body, const char *target)
{
    Compiled compiled =
        compile_sample((Sample){.body = body,
                                .target = target,
                                .stage = CODEGEN_STAGE_IR,
                                .variant.flags = KERNEL_VARIANT_ONE_ROW | KERNEL_VARIANT_WARPS_IN_ROWS});
    assert_int_equal(compiled.result, CUDA_SUCCESS);
    return strstr(compiled.text, "; scheduled because of line");
}

static void only_what_lockstep_breaks_is_scheduled(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        unsigned scheduled = (is_scheduled(kernels[i].body, "gfx1100") ? WAVE32 : 0) |
                             (is_scheduled(kernels[i].body, "gfx942") ? WAVE64 : 0);
        if (scheduled != kernels[i].scheduled)
            fail_msg("%s: %u and not %u", kernels[i].name, scheduled, kernels[i].scheduled);
        assert_false(is_scheduled(kernels[i].body, "x86-64-v3"));
    }
}

/* Whether `code` may be part of a function that calls itself in a loop, which cannot be scheduled. */
static bool may_recurse(const char *code)
{
    char function[512];
    snprintf(function, sizeof function,
             ".global .u32 word; .func f() { .reg .b32 %%a; .reg .pred %%q; %s AGAIN: call f; ld.global.u32 %%a, "
             "[word]; setp.eq.u32 %%q, %%a, 0; @%%q bra AGAIN; ret; }",
             code);
    return compile_sample((Sample){function, "call f;", "gfx1100", CODEGEN_STAGE_IR, {0}}).result == CUDA_SUCCESS;
}

static void a_call_that_only_counts_is_no_spin(void **state)
{
    (void)state;
    assert_true(may_recurse("atom.global.add.u32 %a, [word], 1;"));
    assert_true(may_recurse("atom.global.max.u32 _, [word], 1;"));
    assert_false(may_recurse("atom.global.exch.b32 %a, [word], 1;"));
}

static uint32_t traits_of(const char *declarations, const char *body)
{
    return compile_sample((Sample){declarations, body, "x86-64-v3", CODEGEN_STAGE_IR, {0}}).resources.traits;
}

static void traits_come_up_through_calls(void **state)
{
    (void)state;
    assert_int_equal(traits_of(NULL, "st.global.u32 [%out], %t;"), 0);
    assert_int_equal(traits_of(".func f() { trap; }", "call f;"), KERNEL_MAY_FAULT);
    assert_int_equal(traits_of(".func f() { bar.sync 0; ret; }", "call f;"), KERNEL_WAITS);
    assert_int_equal(traits_of(".func f() { call f; ret; }", "call f;"), KERNEL_DYNAMIC_STACK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_lockstep_breaks_is_scheduled),
                                       cmocka_unit_test(a_call_that_only_counts_is_no_spin),
                                       cmocka_unit_test(traits_come_up_through_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
