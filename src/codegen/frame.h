/* One function body as it is being lowered: where its variables live, and its labels. */
#pragma once

#include "codegen/analysis/plan.h"
#include "codegen/analysis/ranges.h"

enum {
    FRAME_MAX_VIEWS = 32
};

/* A variable of the function. A region is a run of instructions that is entered only at its start. */
typedef struct Slot {
    /* A register needs no storage if one unguarded instruction defines it, and its uses all follow in that region. */
    uint32_t definitions;
    uint32_t defining_region;
    bool escapes;
    bool is_uniform; /* it is its own view */
    /* What it was last given, and the region in which that is sure to be its value. */
    Value value;
    uint32_t value_region;
    IrVariable *elements; /* of any other register */
    Value memory;         /* of a .local or .param variable: a pointer into the stack */
    struct Slot *views;   /* of a register that has any: see warp/view.h */
} Slot;

typedef struct ProductPlan ProductPlan;
typedef struct Views Views;

struct Frame {
    const FunctionPlan *function;
    Frame *caller; /* when the body is lowered in place of a call */
    Slot *slots;
    bool *is_target;           /* for each instruction, and the end */
    IrBlock *blocks;           /* for the targets */
    uint32_t *regions;         /* for each instruction */
    uint32_t region;           /* the current one */
    bool writes_conditionally; /* the current instruction does */
    Map origins;               /* see matrix/origin.h */
    uint32_t memory_epoch;     /* changes whenever shared memory may have */
    const Range *ranges;       /* for each variable; found when an access that may spill asks */
    IrVariable carry;
    IrVariable exited;
    ProductPlan *product_plan; /* NULL where there is no matrix unit, or nothing for it to do */
    unsigned view;             /* in which registers are read and written; 0 for the thread's own */
};

/* Makes a frame the current one. */
Frame *frame_enter(Lowering *lowering, const FunctionPlan *function);
void frame_leave(Lowering *lowering);
/* Lowers the instructions of the current frame. Code goes on where the function has returned. */
void frame_lower_body(Lowering *lowering);
/* Ends the thread, by returning from each function in turn. */
void frame_exit(Lowering *lowering);
/* The block to jump to for the instruction at this position, which is a target. */
IrBlock frame_edge(Lowering *lowering, uint32_t position);
IrBlock frame_end_block(const Frame *frame);

Value frame_get(Lowering *lowering, const PtxVariable *variable, unsigned element);
void frame_set(Lowering *lowering, const PtxVariable *variable, unsigned element, Value value);
/* Says, before the body is lowered, that more than its instructions will write the register. */
void frame_expect_writes(Lowering *lowering, const PtxVariable *variable);
Value frame_memory(Lowering *lowering, const PtxVariable *variable);

/* Lowers one instruction, with its guard. */
void lower_instruction(Lowering *lowering, const PtxInstruction *instruction);

extern const LoweringRow control_rows[], call_rows[], move_rows[], texture_rows[];

/* Calls the function of the device library that the plan has for this instruction. Values travel as 32-bit words. */
Value lower_helper_call(Lowering *lowering, const Value *arguments, size_t count);

/* One element of a special register. */
Value lower_special(Lowering *lowering, PtxSpecial special, unsigned element);
