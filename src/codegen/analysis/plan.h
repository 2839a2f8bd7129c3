/* What is decided about a kernel before it is lowered: the functions that it reaches, where its threads may wait for
 * each other, and whether it needs the scheduled lowering. */
#pragma once

#include "codegen/analysis/flow.h"
#include "codegen/lower.h"

/* What a function does, itself or through those that it calls. */
typedef enum Effect {
    EFFECT_MEETS = 1 << 0,      /* an aligned, warp or barrier meeting */
    EFFECT_SEES_LANES = 1 << 1, /* a converged meeting */
    EFFECT_POLLS = 1 << 2,      /* reads what another thread may be about to write */
    EFFECT_SPINS = 1 << 3,      /* may do so in a loop, until it changes */
    EFFECT_LOCKSTEP = 1 << 4,   /* volatile shared memory, which older code uses within a warp without a barrier */
    EFFECT_BARRIER = 1 << 5,
    EFFECT_BARRIER_REDUCTION = 1 << 6,
    EFFECT_EXITS = 1 << 7,
    EFFECT_FAULTS = 1 << 8,
    EFFECT_PRINTS = 1 << 9,
    EFFECT_USES_HEAP = 1 << 10,
    EFFECT_DYNAMIC_STACK = 1 << 11,
    EFFECT_ALLOCA = 1 << 12,
    EFFECT_WATCHES = 1 << 13, /* a poll that does more than count, or retry without a lock */
} Effect;

typedef struct FunctionPlan FunctionPlan;
typedef VECTOR(FunctionPlan *) FunctionPlans;

typedef struct Callee {
    FunctionPlan *function;
    uint32_t id; /* its value as a pointer in this module */
} Callee;

typedef VECTOR(Callee) Callees;

struct FunctionPlan {
    const PtxFunction *source; /* for an external function, the device library's */
    bool in_library;
    bool is_defined;
    uint32_t number;   /* position in the plan */
    unsigned effects;  /* Effect */
    Callees *callees;  /* for each instruction */
    Meeting *meetings; /* for each instruction */
    bool *spins;       /* for each instruction: a poll that may be repeated until another thread acts */
    Flow *flow;
    bool *split_waves; /* for each block: the other warp of a wave may be held up; found when a lowering asks */
    bool is_open;      /* while its callees are being planned */
};

struct Plan {
    FunctionPlans functions; /* the kernel first */
    unsigned effects;        /* the kernel's */
    bool scheduled;
    const PtxInstruction *reason;          /* why, unless it was asked for */
    const PtxInstruction *missing_barrier; /* the instruction before which to add one, or NULL */
    const PtxVariable *local_array;        /* a .local variable that can live in registers, at the address 0; or NULL */
    bool reserves_shared;                  /* its barriers use KERNEL_RESERVED_SHARED_BYTES */
};

/* Two functions that the device library may call, and that the lowering supplies. */
#define PLAN_RUNTIME_FUNCTION "__cuprite_runtime"
#define PLAN_FAULT_FUNCTION "__cuprite_fault"

Plan *plan_kernel(Lowering *lowering);

/* Whether a function of this signature takes and gives what the call does. */
bool plan_call_fits(const PtxInstruction *call, const PtxFunction *callee);

/* Whether a surface access faults outside the surface. */
bool plan_surface_traps(const PtxInstruction *instruction);
bool plan_is_lockstep_access(const PtxInstruction *instruction);
/* The function's own EFFECT_POLLS and EFFECT_WATCHES. */
unsigned plan_find_polls(Arena *arena, const FunctionPlan *function);
/* Fills in function->spins, and returns whether there are any. */
bool plan_find_spins(Arena *arena, FunctionPlan *function);
const PtxVariable *plan_find_local_array(const Plan *plan);
/* For the few kernels that are known to race without it. */
const PtxInstruction *plan_find_missing_barrier(const FunctionPlan *kernel);
/* Whether it is known to need one after each store. */
bool plan_lacks_warp_barriers(const PtxFunction *function);
/* An instruction at which threads in lockstep could fail to meet or to make progress, or NULL. */
const PtxInstruction *plan_find_hazard(Arena *arena, const FunctionPlan *function, unsigned width,
                                       KernelVariant variant);
