/* A block as loops over its threads, for a kernel that has phases. */
#pragma once

#include "codegen/cpu/phases.h"

/* The CPU's part of Lowering.context. A kernel with a fiber for each thread has the values before the state. */
enum {
    CONTEXT_THREAD = 1,
    CONTEXT_THREAD_ID,
    CONTEXT_STATE = CONTEXT_THREAD_ID + 3, /* the arrays of kept registers */
    CONTEXT_PHASE,                         /* the one to run */
    CONTEXT_ALIKE_ELEMENT,                 /* which element has the registers that are alike: the thread's own, or -1 */
    CONTEXT_NEXT_PHASE,                    /* where the thread stores the one that it comes to */
    CONTEXT_COUNT
};

/* Runs the whole block, in the kernel's entry function. */
void loops_run_block(Lowering *lowering);
/* At the start of the kernel's body: goes to where the phase begins. */
void loops_resume(Lowering *lowering);
/* At a barrier: ends one phase and begins the next. */
void loops_cross_barrier(Lowering *lowering);
