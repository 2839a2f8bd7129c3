/* Building the control-flow graph: blocks, their order, loops, and who reads each register. */
#include "codegen/analysis/flow.h"

#include <string.h>

Meeting flow_meeting(const PtxInstruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_ACTIVEMASK:
        return MEETING_CONVERGED;
    case PTX_OP_SHFL:
    case PTX_OP_VOTE:
        return ptx_has(instruction, PTX_MOD_SYNC) ? MEETING_WARP : MEETING_CONVERGED;
    case PTX_OP_MATCH:
    case PTX_OP_REDUX:
    case PTX_OP_ELECT:
        return MEETING_WARP;
    case PTX_OP_BAR:
    case PTX_OP_BARRIER:
        return ptx_has(instruction, PTX_MOD_WARP) ? MEETING_WARP : MEETING_BARRIER;
    case PTX_OP_MMA:
    case PTX_OP_WMMA:
    case PTX_OP_LDMATRIX:
    case PTX_OP_STMATRIX:
    case PTX_OP_MOVMATRIX:
        return MEETING_ALIGNED;
    default:
        return MEETING_NONE;
    }
}

bool flow_is_counted_barrier(const PtxInstruction *instruction)
{
    return flow_meeting(instruction) == MEETING_BARRIER &&
           instruction->operand_count == (ptx_has(instruction, PTX_MOD_RED) ? 4 : 2);
}

static void visit_operand(const PtxOperand *operand, FlowVisitor *visit, void *data)
{
    if (operand->kind == PTX_OPERAND_REGISTER)
        visit(data, operand->variable);
    else if (operand->kind == PTX_OPERAND_ADDRESS || operand->kind == PTX_OPERAND_VECTOR ||
             operand->kind == PTX_OPERAND_PAIR || operand->kind == PTX_OPERAND_LIST)
        for (uint32_t i = 0; i < operand->count; i++)
            visit_operand(&operand->items[i], visit, data);
}

static unsigned destination_count(const PtxInstruction *instruction)
{
    return instruction->opcode == PTX_OP_CALL ? 1 : ptx_destination_count(instruction);
}

void flow_visit_reads(const PtxInstruction *instruction, FlowVisitor *visit, void *data)
{
    if (instruction->guard)
        visit_operand(instruction->guard, visit, data);
    for (unsigned i = destination_count(instruction); i < instruction->operand_count; i++)
        visit_operand(&instruction->operands[i], visit, data);
}

void flow_visit_writes(const PtxInstruction *instruction, FlowVisitor *visit, void *data)
{
    if (destination_count(instruction))
        visit_operand(&instruction->operands[0], visit, data);
}

/* The instructions that may follow this one, among them the function's end. */
static Indices followers(Arena *arena, const PtxFunction *function, uint32_t position)
{
    const PtxInstruction *instruction = &function->instructions[position];
    PtxOpcode opcode = instruction->opcode;
    Indices next = {0};
    if (opcode == PTX_OP_BRA)
        VECTOR_PUSH(arena, &next, instruction->operands[0].label->instruction);
    for (uint32_t i = 0; opcode == PTX_OP_BRX && i < instruction->operands[1].count; i++)
        VECTOR_PUSH(arena, &next, instruction->operands[1].items[i].label->instruction);
    bool leaves = next.count || opcode == PTX_OP_RET || opcode == PTX_OP_EXIT || opcode == PTX_OP_TRAP;
    if (!leaves || instruction->guard)
        VECTOR_PUSH(arena, &next, position + 1);
    return next;
}

static bool *find_starts(Arena *arena, const PtxFunction *function, const Meeting *meetings)
{
    bool *starts = ARENA_ARRAY(arena, bool, function->instruction_count + 1);
    starts[0] = starts[function->instruction_count] = true;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        PtxOpcode opcode = instruction->opcode;
        starts[i] |= meetings[i] != MEETING_NONE;
        if (opcode == PTX_OP_BRA || opcode == PTX_OP_BRX) {
            Indices next = followers(arena, function, i);
            for (size_t j = 0; j < next.count; j++)
                starts[next.items[j]] = true;
            starts[i + 1] = true;
        } else if (opcode == PTX_OP_RET || opcode == PTX_OP_EXIT || opcode == PTX_OP_TRAP) {
            starts[i + 1] |= !instruction->guard;
        }
    }
    return starts;
}

typedef struct Visit {
    FlowBlock block; /* its successors are still instructions */
    size_t next;
} Visit;

static Visit begin_visit(Arena *arena, const PtxFunction *function, const bool *starts, uint32_t first)
{
    uint32_t end = first + 1;
    while (!starts[end])
        end++;
    return (Visit){.block = {.first = first, .end = end, .successors = followers(arena, function, end - 1)}};
}

/* A depth-first search. */
static void order_blocks(Arena *arena, Flow *flow, const bool *starts)
{
    const PtxFunction *function = flow->function;
    bool *seen = ARENA_ARRAY(arena, bool, function->instruction_count + 1);
    VECTOR(Visit) stack = {0};
    VECTOR(FlowBlock) finished = {0};
    seen[0] = seen[function->instruction_count] = true;
    if (function->instruction_count)
        VECTOR_PUSH(arena, &stack, begin_visit(arena, function, starts, 0));
    while (stack.count) {
        Visit *top = &stack.items[stack.count - 1];
        if (top->next == top->block.successors.count) {
            VECTOR_PUSH(arena, &finished, top->block);
            stack.count--;
            continue;
        }
        uint32_t first = top->block.successors.items[top->next++];
        if (!seen[first]) {
            seen[first] = true;
            VECTOR_PUSH(arena, &stack, begin_visit(arena, function, starts, first));
        }
    }
    flow->block_count = (uint32_t)finished.count;
    flow->blocks = ARENA_ARRAY(arena, FlowBlock, finished.count);
    for (size_t i = 0; i < finished.count; i++)
        flow->blocks[i] = finished.items[finished.count - 1 - i];
}

static void connect_blocks(Arena *arena, Flow *flow)
{
    size_t positions = (size_t)flow->function->instruction_count + 1;
    flow->block_of = memset(ARENA_ARRAY(arena, uint32_t, positions), 0xff, positions * sizeof(uint32_t));
    for (uint32_t b = 0; b < flow->block_count; b++) {
        flow->blocks[b].loop = flow->blocks[b].outer_loop = FLOW_NONE;
        for (uint32_t i = flow->blocks[b].first; i < flow->blocks[b].end; i++)
            flow->block_of[i] = b;
    }
    for (uint32_t b = 0; b < flow->block_count; b++) {
        Indices *successors = &flow->blocks[b].successors;
        size_t kept = 0;
        for (size_t i = 0; i < successors->count; i++) {
            uint32_t successor = flow->block_of[successors->items[i]];
            if (successor == FLOW_NONE)
                continue;
            successors->items[kept++] = successor;
            VECTOR_PUSH(arena, &flow->blocks[successor].predecessors, b);
        }
        successors->count = kept;
    }
}

/* Walks back from the edges that close the loop. Inner loops have been found already, and count as one block. With
 * irreducible flow, this may take in blocks that are not on a cycle, which errs on the safe side. */
static void find_loop(Arena *arena, Flow *flow, uint32_t header, Indices *pending)
{
    FlowBlock *head = &flow->blocks[header];
    for (size_t i = 0; i < head->predecessors.count; i++)
        if (head->predecessors.items[i] >= header)
            VECTOR_PUSH(arena, pending, head->predecessors.items[i]);
    if (pending->count) {
        head->loop = header;
        head->loop_end = header + 1;
    }
    while (pending->count) {
        uint32_t member = pending->items[--pending->count];
        flow->is_irreducible |= member < header;
        if (member <= header)
            continue;
        FlowBlock *block = &flow->blocks[member];
        if (block->loop == FLOW_NONE) {
            block->loop = header;
            head->loop_end = MAX(head->loop_end, member + 1);
        } else {
            for (block = &flow->blocks[block->loop]; block->outer_loop != FLOW_NONE;)
                block = &flow->blocks[block->outer_loop];
            if (block == head)
                continue;
            block->outer_loop = header;
            head->loop_end = MAX(head->loop_end, block->loop_end);
        }
        for (size_t i = 0; i < block->predecessors.count; i++)
            VECTOR_PUSH(arena, pending, block->predecessors.items[i]);
    }
}

typedef struct Reading {
    Arena *arena;
    Flow *flow;
    uint32_t instruction;
} Reading;

static void note_reader(void *data, const PtxVariable *variable)
{
    Reading *reading = data;
    VECTOR_PUSH(reading->arena, &reading->flow->readers[variable->index], reading->instruction);
}

Flow *flow_build(Arena *arena, const PtxFunction *function, const Meeting *meetings)
{
    Flow *flow = ARENA_NEW(arena, Flow);
    flow->function = function;
    order_blocks(arena, flow, find_starts(arena, function, meetings));
    connect_blocks(arena, flow);
    Indices pending = {0};
    for (uint32_t header = flow->block_count; header-- > 0;)
        find_loop(arena, flow, header, &pending);
    flow->readers = ARENA_ARRAY(arena, Indices, function->variable_count);
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (flow->block_of[i] != FLOW_NONE)
            flow_visit_reads(&function->instructions[i], note_reader, &(Reading){arena, flow, i});
    return flow;
}

bool flow_in_loop(const Flow *flow, uint32_t block, uint32_t header)
{
    uint32_t loop = flow->blocks[block].loop;
    while (loop != FLOW_NONE && loop != header)
        loop = flow->blocks[loop].outer_loop;
    return loop == header;
}

void flow_mark_ancestors_within(Arena *arena, const Flow *flow, const bool *allowed, bool *marked)
{
    Indices pending = {0};
    for (uint32_t b = 0; b < flow->block_count; b++)
        if (marked[b])
            VECTOR_PUSH(arena, &pending, b);
    while (pending.count) {
        const Indices *predecessors = &flow->blocks[pending.items[--pending.count]].predecessors;
        for (size_t i = 0; i < predecessors->count; i++) {
            uint32_t predecessor = predecessors->items[i];
            if (marked[predecessor] || (allowed && !allowed[predecessor]))
                continue;
            VECTOR_PUSH(arena, &pending, predecessor);
            marked[predecessor] = true;
        }
    }
}

void flow_mark_ancestors(Arena *arena, const Flow *flow, bool *marked)
{
    flow_mark_ancestors_within(arena, flow, NULL, marked);
}

bool flow_is_plain_integer(const PtxInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->type_count; i++) {
        PtxType type = instruction->types[i];
        if (ptx_type_is_float(type) || ptx_type_bits(type) < 32 || type == PTX_TYPE_U16X2 || type == PTX_TYPE_S16X2)
            return false;
    }
    for (unsigned i = 0; i < instruction->modifier_count; i++) {
        PtxModifier modifier = instruction->modifiers[i];
        if (modifier != PTX_MOD_LO && modifier != PTX_MOD_WIDE && modifier != PTX_MOD_TO)
            return false;
    }
    return instruction->has_destination && instruction->operand_count <= 4 &&
           instruction->operands[0].kind == PTX_OPERAND_REGISTER && instruction->operands[0].variable->vector == 1;
}

static void note_written(void *data, const PtxVariable *variable)
{
    const PtxFunction *function = variable->owner;
    ((bool *)data)[variable->index] = variable->index >= function->result_count + function->parameter_count;
}

bool *flow_find_written(Arena *arena, const Flow *flow)
{
    bool *is_written = ARENA_ARRAY(arena, bool, flow->function->variable_count);
    for (uint32_t i = 0; i < flow->function->instruction_count; i++)
        if (flow->block_of[i] != FLOW_NONE)
            flow_visit_writes(&flow->function->instructions[i], note_written, is_written);
    return is_written;
}
