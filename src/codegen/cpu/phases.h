/* Splitting a kernel at its barriers. A phase is what a thread does from the start or from one barrier until the next
 * or the end. A block then needs no stack for each thread: it is a loop over the threads for each phase in turn. */
#pragma once

#include "codegen/analysis/plan.h"

enum {
    /* Phases are numbered from 0, the start; phase n follows the nth barrier. This one stands for the end. */
    PHASE_ENDED = 31
};

/* How a register gets across a barrier. */
typedef enum Crossing {
    CROSSING_KEPT,       /* in memory */
    CROSSING_RECOMPUTED, /* its one instruction depends only on the thread's position and the launch */
    /* These two are kept in memory as well, and what is kept is likely to be the same in every thread. */
    CROSSING_ALIKE,
    CROSSING_SHIFTED /* a counter that is kept as its distance from its first value, which can be recomputed */
} Crossing;

/* What a thread needs after one barrier. */
typedef struct Resumption {
    uint32_t barrier; /* its position in the kernel */
    Indices kept;     /* the registers that are in memory, by their index */
    Indices recipe;   /* the instructions that give the others, and the first values of shifted ones, in order */
    IrBlock block;
} Resumption;

struct Phases {
    VECTOR(Resumption) resumptions; /* of phase 1 and those after it */
    Crossing *crossings;            /* for each register */
    /* For each register in memory: where its array is. That has an element for each thread, and a spare one before. */
    uint32_t *offsets;
    uint32_t state_bytes; /* of all the arrays */
    bool uses_stack;      /* for variables, which threads take in turn, so that they cannot run side by side */
};

/* NULL unless the kernel's threads wait for each other only at barriers that a split can stand in for. A kernel
 * that never waits has one phase. */
Phases *phases_plan(const Lowering *lowering);
/* Of a kept register's element. */
unsigned phases_element_bytes(const PtxVariable *variable);
