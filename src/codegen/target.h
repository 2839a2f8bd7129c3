/* A target: what the lowering needs to know about a machine, and the hooks through which it reaches what differs. */
#pragma once

#include "base/kernel_abi.h"
#include "codegen/ir.h"
#include "ptx/module.h"

typedef struct Lowering Lowering;
typedef struct AmdChip AmdChip;
typedef struct ArithmeticHooks ArithmeticHooks;

typedef enum TargetKind {
    TARGET_AMDGPU,
    TARGET_CPU,
    TARGET_NVPTX
} TargetKind;

/* The threads among which a memory operation is ordered. */
typedef enum Scope {
    SCOPE_WARP,
    SCOPE_BLOCK,
    SCOPE_DEVICE,
    SCOPE_SYSTEM
} Scope;

/* A block-wide barrier. Operands are i32, except the i1 predicate. */
typedef struct Barrier {
    Value number;
    Value threads;   /* none: all that have not exited */
    Value predicate; /* none: no reduction */
    bool waits;
    bool aligned;
} Barrier;

typedef enum Clock {
    CLOCK_CYCLES,
    CLOCK_NANOSECONDS
} Clock;

typedef struct TargetHooks {
    /* Writes the kernel's entry function: sets the lowering's context, and calls lower_kernel_body for each thread.
     * Returns its symbol. */
    const char *(*define_kernel)(Lowering *lowering);
    /* Writes what comes before the kernel's first instruction. May be NULL. */
    void (*begin_kernel)(Lowering *lowering);
    /* The attributes of any function. */
    const char *(*function_attributes)(Lowering *lowering);

    /* Threads. These give i32 values. */
    Value (*thread_id)(Lowering *lowering, unsigned axis);
    Value (*block_id)(Lowering *lowering, unsigned axis); /* within this launch */
    Value (*lane_id)(Lowering *lowering);
    Value (*multiprocessor_id)(Lowering *lowering);  /* any number that stays the same for a block */
    Value (*clock)(Lowering *lowering, Clock clock); /* i64 */
    void (*sleep)(Lowering *lowering, Value nanoseconds);
    /* Ends the thread, and perhaps others, after a fault. */
    void (*abandon)(Lowering *lowering);

    /* Memory. `window` is the integer that a pointer to address 0 of shared or local memory has. */
    Value (*window)(Lowering *lowering, PtxSpace space);
    Value (*is_in_space)(Lowering *lowering, PtxSpace space, Value generic_pointer);
    /* The pointer for an i64 address, on a target with one address space. NULL where inttoptr serves. */
    Value (*pointer)(Lowering *lowering, Value address);
    /* A pointer to the KERNEL_RESERVED_SHARED_BYTES. NULL for a target that never needs them. */
    Value (*reserved_shared)(Lowering *lowering);
    /* What follows an atomicrmw, or "". May be NULL. */
    const char *(*atomic_metadata)(Lowering *lowering);

    /* Warps. All lanes of `mask` that have not exited make the same call; bits of a ballot outside `mask` are clear. */
    Value (*shuffle)(Lowering *lowering, Value mask, Value value, Value source_lane);
    /* A faster shuffle from lane ^ pattern. May be NULL. */
    Value (*shuffle_xor)(Lowering *lowering, Value mask, Value value, unsigned pattern);
    /* PTX's shfl itself, from its three inputs. May be NULL. */
    Value (*shuffle_as_written)(Lowering *lowering, Value mask, PtxModifier mode, const Value inputs[3]);
    Value (*ballot)(Lowering *lowering, Value mask, Value predicate);
    Value (*active_mask)(Lowering *lowering);
    /* Waits for the lanes and orders their memory accesses. */
    void (*warp_barrier)(Lowering *lowering, Value mask);
    /* For a reduction, gives the number of true predicates. */
    Value (*barrier)(Lowering *lowering, const Barrier *barrier);
    /* Lets other threads run. NULL where they do anyway, or where only the scheduled lowering can arrange it. */
    void (*yield)(Lowering *lowering);
} TargetHooks;

typedef struct Target {
    TargetKind kind;
    const char *name; /* LLVM's name for the processor */
    const char *triple;
    const char *features;
    const AmdChip *chip; /* for TARGET_AMDGPU */
    unsigned level;      /* 2 to 4 for x86-64-v2 to v4; 80 for sm_80 */
    /* How many threads share one program counter, so that none of them can wait for another; 0 where each has its own.
     */
    unsigned lockstep_width;
    /* LLVM's address spaces, and the width of shared and local pointers. */
    unsigned global_space;
    unsigned shared_space;
    unsigned constant_space;
    unsigned local_space;
    unsigned stack_space;
    unsigned window_bits;
    const char *scopes[SCOPE_SYSTEM + 1]; /* LLVM's synchronisation scopes; "" is the system */
    const char *read_only_metadata;       /* what follows a load through the non-coherent cache */
    const char *module_flags;             /* lines of IR */
    const TargetHooks *hooks;
    const ArithmeticHooks *arithmetic;
} Target;

/* Each fills in `target` and returns true if the name is one of its own. */
bool amdgpu_find_target(const char *name, Target *target);
/* The CpuThread of base/cpu_abi.h. */
Value cpu_thread(const Lowering *lowering);
bool cpu_find_target(const char *name, Target *target);
bool nvptx_find_target(const char *name, Target *target);
