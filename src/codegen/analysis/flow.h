/* A function's control-flow graph, and what its instructions mean for threads that wait for each other. */
#pragma once

#include "ptx/module.h"

typedef enum Meeting {
    MEETING_NONE,
    MEETING_CONVERGED, /* involves whichever lanes are here now: activemask, and shfl and vote without .sync */
    MEETING_ALIGNED,   /* the whole warp at this very instruction: the matrix instructions */
    MEETING_WARP,      /* the lanes of a mask, at any instruction of the same kind */
    MEETING_BARRIER,
    MEETING_CALL, /* a call of a function that has one of the three above */
} Meeting;

/* Never MEETING_CALL: that takes the call graph. */
Meeting flow_meeting(const PtxInstruction *instruction);

/* It has at most three inputs and one register as its result, computes on whole integers of 32 bits or more, and keeps
 * the low bits of what it computes. */
bool flow_is_plain_integer(const PtxInstruction *instruction);

/* A barrier with a thread count, which may be for only part of the block. */
bool flow_is_counted_barrier(const PtxInstruction *instruction);

typedef VECTOR(uint32_t) Indices;

typedef struct FlowBlock {
    uint32_t first; /* instruction */
    uint32_t end;
    Indices successors;
    Indices predecessors;
    uint32_t loop;       /* the header of the innermost loop around it, which may be itself, or FLOW_NONE */
    uint32_t outer_loop; /* for a header: the header of the next loop out */
    uint32_t loop_end;   /* for a header: past the last block of its loop */
} FlowBlock;

#define FLOW_NONE UINT32_MAX

/* Blocks are numbered in reverse post-order, so an edge to a number that is not higher closes a loop. Those that
 * nothing reaches are left out. A guarded exit does not end a block. */
typedef struct Flow {
    const PtxFunction *function;
    FlowBlock *blocks;
    uint32_t block_count;
    uint32_t *block_of;  /* for each instruction; FLOW_NONE if nothing reaches it */
    Indices *readers;    /* for each variable, the instructions that read it */
    bool is_irreducible; /* some cycle has more than one entry */
} Flow;

/* Each instruction that has a meeting starts a block. */
Flow *flow_build(Arena *arena, const PtxFunction *function, const Meeting *meetings);

bool flow_in_loop(const Flow *flow, uint32_t block, uint32_t header);
/* Extends `marked` to every block from which a marked one can be reached. */
void flow_mark_ancestors(Arena *arena, const Flow *flow, bool *marked);
/* The same, by way of only the blocks that are `allowed`. */
void flow_mark_ancestors_within(Arena *arena, const Flow *flow, const bool *allowed, bool *marked);

/* For each variable: instructions that can be reached write it, and no caller does. */
bool *flow_find_written(Arena *arena, const Flow *flow);

/* Calls `visit` with each register that the instruction reads, its guard included, or with each that it writes. */
typedef void FlowVisitor(void *data, const PtxVariable *variable);
void flow_visit_reads(const PtxInstruction *instruction, FlowVisitor *visit, void *data);
void flow_visit_writes(const PtxInstruction *instruction, FlowVisitor *visit, void *data);
