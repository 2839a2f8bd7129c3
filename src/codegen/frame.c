/* Frames: storage for a function's variables, and the walk over its instructions. */
#include "codegen/frame.h"

#include "codegen/matrix/matrix.h"

enum {
    MAX_STACK_VARIABLE_BYTES = 512 << 10
};

/* Regions are numbered from the third of these. */
enum {
    REGION_NONE,
    REGION_EVERY,
    REGION_FIRST
};

typedef struct Survey {
    Slot *slots;
    uint32_t region;
    bool is_guarded;
} Survey;

static void note_read(void *data, const PtxVariable *variable)
{
    Survey *survey = data;
    Slot *slot = &survey->slots[variable->index];
    slot->escapes |= !slot->definitions || slot->defining_region != survey->region;
}

static void note_write(void *data, const PtxVariable *variable)
{
    Survey *survey = data;
    Slot *slot = &survey->slots[variable->index];
    slot->definitions += survey->is_guarded || variable->vector > 1 ? 2 : 1;
    slot->defining_region = survey->region;
}

/* A call through a pointer writes its results once for each function that it may reach. */
static bool writes_conditionally(const PtxInstruction *instruction)
{
    return instruction->guard || instruction->opcode == PTX_OP_CALL;
}

/* Most registers are short-lived. Keeping them out of memory spares LLVM much of its work. */
static void survey_registers(Frame *frame, bool is_scheduled)
{
    const PtxFunction *source = frame->function->source;
    Survey survey = {.slots = frame->slots, .region = REGION_FIRST};
    for (uint32_t i = 0; i < source->result_count + source->parameter_count; i++)
        frame->slots[i].definitions = 2;
    for (uint32_t i = 0; i < source->instruction_count; i++) {
        const PtxInstruction *instruction = &source->instructions[i];
        /* The scheduler enters the code at a meeting or a spin, in the middle of the instruction. */
        bool resumes = is_scheduled && (frame->function->meetings[i] || frame->function->spins[i] ||
                                        instruction->opcode == PTX_OP_CALL);
        frame->regions[i] = survey.region += frame->is_target[i] || resumes;
        survey.is_guarded = writes_conditionally(instruction);
        flow_visit_reads(instruction, note_read, &survey);
        flow_visit_writes(instruction, note_write, &survey);
    }
}

static void mark_target(Ir *ir, Frame *frame, uint32_t position)
{
    if (!frame->is_target[position])
        frame->blocks[position] = ir_block(ir);
    frame->is_target[position] = true;
}

static void find_targets(Ir *ir, Frame *frame)
{
    const PtxFunction *source = frame->function->source;
    mark_target(ir, frame, source->instruction_count);
    for (uint32_t i = 0; i < source->instruction_count; i++) {
        const PtxInstruction *instruction = &source->instructions[i];
        if (instruction->opcode == PTX_OP_BRA)
            mark_target(ir, frame, instruction->operands[0].label->instruction);
        for (uint32_t j = 0; instruction->opcode == PTX_OP_BRX && j < instruction->operands[1].count; j++)
            mark_target(ir, frame, instruction->operands[1].items[j].label->instruction);
    }
}

Frame *frame_enter(Lowering *lowering, const FunctionPlan *function)
{
    Arena *arena = lowering->ir->arena;
    const PtxFunction *source = function->source;
    Frame *frame = ARENA_NEW(arena, Frame);
    *frame = (Frame){
        .function = function,
        .caller = lowering->frame,
        .slots = ARENA_ARRAY(arena, Slot, source->variable_count),
        .is_target = ARENA_ARRAY(arena, bool, source->instruction_count + 1),
        .blocks = ARENA_ARRAY(arena, IrBlock, source->instruction_count + 1),
        .regions = ARENA_ARRAY(arena, uint32_t, source->instruction_count),
        .region = REGION_FIRST,
        .carry = ir_variable(lowering->ir, IR_I1),
        .exited = ir_variable_from(lowering->ir, ir_i32(0)),
    };
    find_targets(lowering->ir, frame);
    survey_registers(frame, lowering->scheduler);
    return lowering->frame = frame;
}

void frame_leave(Lowering *lowering)
{
    lowering->frame = lowering->frame->caller;
}

/* The LLVM in comgr has the fault that make_reducible avoids, and takes no list of passes. So where cycles may have
 * several entries, each edge gets a block of its own that nothing can remove or merge. */
IrBlock frame_edge(Lowering *lowering, uint32_t position)
{
    Ir *ir = lowering->ir;
    const Frame *frame = lowering->frame;
    if (!lowering->splits_edges || !(lowering->scheduler || frame->function->flow->is_irreducible))
        return frame->blocks[position];
    IrBlock edge = ir_block(ir);
    IrBlock caller = ir_block(ir);
    ir_jump(ir, caller);
    ir_begin(ir, edge);
    ir_assembly_with(ir, IR_VOID, IR_ASSEMBLY_VOLATILE, ir_format(ir, "; edge $u", edge.number), "", NULL, 0);
    ir_jump(ir, frame->blocks[position]);
    ir_begin(ir, caller);
    return edge;
}

static bool may_change_shared_memory(const PtxInstruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_ST:
        return instruction->spaces[0] != PTX_SPACE_LOCAL && instruction->spaces[0] != PTX_SPACE_PARAM;
    /* Each of these writes it, or may let another thread know that it can. */
    case PTX_OP_ATOM:
    case PTX_OP_RED:
    case PTX_OP_CP:
    case PTX_OP_STMATRIX:
    case PTX_OP_WMMA:
    case PTX_OP_SUST:
    case PTX_OP_SURED:
    case PTX_OP_BAR:
    case PTX_OP_BARRIER:
    case PTX_OP_MBARRIER:
    case PTX_OP_CALL:
        return true;
    default:
        return false;
    }
}

void frame_lower_body(Lowering *lowering)
{
    Frame *frame = lowering->frame;
    const PtxFunction *source = frame->function->source;
    matrix_plan(lowering);
    for (uint32_t i = 0; i < source->instruction_count; i++) {
        const PtxInstruction *instruction = &source->instructions[i];
        if (frame->is_target[i]) {
            ir_jump(lowering->ir, frame_edge(lowering, i));
            ir_begin(lowering->ir, frame->blocks[i]);
        }
        frame->region = frame->regions[i];
        frame->writes_conditionally = writes_conditionally(instruction);
        frame->memory_epoch += may_change_shared_memory(instruction);
        lower_instruction(lowering, instruction);
        matrix_follow(lowering, instruction);
    }
    frame->region++;
    ir_begin(lowering->ir, frame_end_block(frame));
}

IrBlock frame_end_block(const Frame *frame)
{
    return frame->blocks[frame->function->source->instruction_count];
}

void frame_exit(Lowering *lowering)
{
    ir_set(lowering->ir, lowering->frame->exited, ir_i32(1));
    ir_jump(lowering->ir, frame_end_block(lowering->frame));
}

static Slot *register_slot(Lowering *lowering, const PtxVariable *variable)
{
    const Frame *frame = lowering->frame;
    Slot *slot = &frame->slots[variable->index];
    if (!frame->view || slot->is_uniform)
        return slot;
    if (!slot->views) {
        slot->views = ARENA_ARRAY(lowering->ir->arena, Slot, FRAME_MAX_VIEWS);
        for (unsigned i = 0; i < FRAME_MAX_VIEWS; i++)
            slot->views[i] = (Slot){.definitions = slot->definitions, .escapes = slot->escapes};
    }
    return &slot->views[frame->view - 1];
}

void frame_expect_writes(Lowering *lowering, const PtxVariable *variable)
{
    lowering->frame->slots[variable->index].definitions += 2;
}

static IrVariable storage(Lowering *lowering, const PtxVariable *variable, unsigned element)
{
    Slot *slot = register_slot(lowering, variable);
    if (!slot->elements) {
        slot->elements = ARENA_ARRAY(lowering->ir->arena, IrVariable, variable->vector);
        for (unsigned i = 0; i < variable->vector; i++)
            slot->elements[i] = ir_variable(lowering->ir, lower_type(variable->type));
    }
    return slot->elements[element];
}

Value frame_get(Lowering *lowering, const PtxVariable *variable, unsigned element)
{
    const Slot *slot = register_slot(lowering, variable);
    if (slot->value_region == REGION_EVERY || slot->value_region == lowering->frame->region)
        return slot->value;
    return ir_get(lowering->ir, storage(lowering, variable, element));
}

void frame_set(Lowering *lowering, const PtxVariable *variable, unsigned element, Value value)
{
    const Frame *frame = lowering->frame;
    Slot *slot = register_slot(lowering, variable);
    slot->value = value;
    if (slot->definitions == 1 && ir_is_constant(value))
        slot->value_region = REGION_EVERY;
    else
        slot->value_region = frame->writes_conditionally || variable->vector > 1 ? REGION_NONE : frame->region;
    if (slot->definitions > 1 || slot->escapes)
        ir_set(lowering->ir, storage(lowering, variable, element), value);
}

Value frame_memory(Lowering *lowering, const PtxVariable *variable)
{
    Slot *slot = &lowering->frame->slots[variable->index];
    if (!ir_is_none(slot->memory))
        return slot->memory;
    if (variable->size > MAX_STACK_VARIABLE_BYTES)
        lower_refuse(lowering, "uses %s, which is larger than a thread's %d bytes of local memory", variable->name,
                     MAX_STACK_VARIABLE_BYTES);
    /* Calls move parameters as whole words. */
    return slot->memory = ir_stack(lowering->ir, align_up(variable->size, 4), MAX(variable->alignment, 4));
}

IrVariable lower_carry(Lowering *lowering)
{
    return lowering->frame->carry;
}
