/* Lowering PTX to LLVM IR: the state, and what the lowering of one instruction works with.
 *
 * An instruction's lowering reads its operands, computes with the IR builder and writes its result. Its guard has been
 * dealt with. It must take every modifier that it honours or may ignore: one that is left over refuses the kernel. */
#pragma once

#include "codegen/target.h"

typedef struct Frame Frame;
typedef struct Phases Phases;
typedef struct Plan Plan;
typedef struct Scheduler Scheduler;

enum {
    WARP_SIZE = 32,
    MAX_CONTEXT_VALUES = 9
};

struct Lowering {
    Ir *ir;
    const Target *target;
    KernelVariant variant;
    KernelResources *resources;
    Diagnostic *diagnostic;
    const PtxModule *module;
    const Plan *plan;
    const char *prefix;             /* keeps this kernel's functions apart from those of others in the same output */
    uint32_t declared_shared_bytes; /* what the code object must ask for by itself, and no more */
    bool splits_edges;              /* see frame_edge */
    bool flushes_f32; /* the code runs in a mode that flushes f32 subnormals; see arithmetic_flushes_f32 */

    /* What every function is passed. The first is the pointer to the argument block; the rest are the target's. */
    Value context[MAX_CONTEXT_VALUES];
    unsigned context_count;

    Frame *frame;         /* the function body being lowered */
    Scheduler *scheduler; /* NULL outside the scheduled lowering */
    Phases *phases;       /* NULL unless a block is loops over its threads: see cpu/phases.h */
    const PtxInstruction *instruction;
    uint32_t taken; /* a bit for each modifier of the instruction */
    uint32_t sites; /* for a target that numbers places in the code */
    uint32_t inlined_instructions;
    bool *called; /* for each function of the plan: it needs a definition of its own */
};

/* Instructions */

typedef void LowerFunction(Lowering *lowering, const PtxInstruction *instruction);

/* A family of instructions is a table of these that ends with a zeroed row. The first row that applies is used. */
typedef struct LoweringRow {
    PtxOpcode opcode;
    LowerFunction *lower;
    bool (*applies)(const PtxInstruction *instruction); /* NULL: always */
} LoweringRow;

/* Whether the instruction has this modifier, which then counts as honoured. */
bool lower_take(Lowering *lowering, PtxModifier modifier);
/* Takes the first of the instruction's modifiers that is in the list, and returns it, or PTX_MOD_NONE. */
PtxModifier lower_take_any(Lowering *lowering, const PtxModifier *modifiers, size_t count);
#define LOWER_TAKE_ONE(lowering, ...)                            \
    lower_take_any(lowering, (const PtxModifier[]){__VA_ARGS__}, \
                   sizeof((PtxModifier[]){__VA_ARGS__}) / sizeof(PtxModifier))

/* Fails the kernel, as valid PTX that Cuprite does not translate: "'MNEMONIC' " and then this text. */
_Noreturn void lower_refuse(Lowering *lowering, const char *format, ...) PRINTF_LIKE(2);

/* Operands */

/* pred is i1; f16, f32 and f64 are floating-point; f16x2, f32x2, u16x2 and s16x2 are vectors of two. Every other type,
 * bf16 and the 8-bit floats among them, is an integer of its width. */
IrType lower_type(PtxType type);

/* A register, a constant, a special register or an address, as a value of lower_type(type). A wider register is
 * truncated, and "!p" is negated. */
Value lower_read_operand(Lowering *lowering, const PtxOperand *operand, PtxType type);
/* Writes a register, or nothing for a sink; never from within one arm of a branch. A wider register gets the value
 * extended: with its sign if `type` is signed. */
void lower_write_operand(Lowering *lowering, const PtxOperand *operand, PtxType type, Value value);
/* The same for the operand at this position in the current instruction. */
Value lower_read(Lowering *lowering, unsigned position, PtxType type);
void lower_write(Lowering *lowering, unsigned position, PtxType type, Value value);

/* A brace list or a vector register has several elements, and any other operand is its own only element. */
unsigned lower_element_count(const PtxOperand *operand);
PtxOperand lower_element(const PtxOperand *operand, unsigned element);
/* All elements, as a vector of integers of the type's width, or as one integer if there is only one. */
Value lower_read_elements(Lowering *lowering, const PtxOperand *operand, PtxType type, unsigned count);
void lower_write_elements(Lowering *lowering, const PtxOperand *operand, PtxType type, Value elements);

/* The i1 carry flag of add.cc and its relatives. */
IrVariable lower_carry(Lowering *lowering);

/* Threads */

/* A 32-bit or 64-bit field of the KernelTail. */
Value lower_tail(Lowering *lowering, IrType type, size_t offset);
Value lower_block_extent(Lowering *lowering, unsigned axis);
/* The thread's position in its block, and the block's size, as single numbers. */
Value lower_linear_thread(Lowering *lowering);
Value lower_block_threads(Lowering *lowering);

Value lower_block_id(Lowering *lowering, unsigned axis); /* within the whole grid */
Value lower_lane(Lowering *lowering);
/* Calls the intrinsic STEM.x, STEM.y or STEM.z, which gives an i32 below `limit`. */
Value lower_axis_intrinsic(Lowering *lowering, const char *stem, unsigned axis, uint32_t limit);

/* The address of the context's KernelRuntime. */
Value lower_runtime(Lowering *lowering);
/* Ends the thread if one of the context has faulted, in an earlier launch or also in this one. */
void lower_abandon_if_faulted(Lowering *lowering, bool in_this_launch);
/* Writes the fault word and ends the thread. `result` is an i32 CUresult. */
void lower_fault(Lowering *lowering, Value result);

/* Kernels */

/* The size of the argument block. */
uint32_t lower_argument_bytes(const Lowering *lowering);
/* Runs the kernel for the thread that the context describes, and defines all that it needs. */
void lower_kernel_body(Lowering *lowering);
