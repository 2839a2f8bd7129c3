/* Planning phases: which kernels can be split, and how each register gets across a barrier.
 *
 * Keeping a register in memory is always right. The other ways let LLVM see that neighbouring threads use neighbouring
 * addresses. */
#include "codegen/cpu/phases.h"

#include <string.h>

enum {
    /* Code that several phases reach is compiled for each. */
    MAX_INSTRUCTIONS_TIMES_PHASES = 1 << 15,
    MAX_STATE_BYTES = 1 << 20,
    MAX_FOLLOWED_WRITERS = 8,
    /* Arrays a power of two apart would all compete for the same lines of the cache. */
    ARRAY_GAP = 64
};

typedef struct Planner {
    Arena *arena;
    const PtxFunction *kernel;
    const Flow *flow;
    Phases *phases;
    uint32_t position; /* of the instruction being visited */
    bool *needed;      /* for each register */
    Indices *writers;
    bool *is_steady;  /* for each instruction: it gives a register's first value, which can be recomputed */
    bool *is_varying; /* for each register: it may differ between threads that take the same path */
} Planner;

/* Which kernels */

static bool is_plain_barrier(const PtxInstruction *instruction)
{
    return flow_meeting(instruction) == MEETING_BARRIER && ptx_has(instruction, PTX_MOD_SYNC) && !instruction->guard &&
           instruction->operand_count == 1 && instruction->operands[0].kind == PTX_OPERAND_INTEGER &&
           instruction->operands[0].integer == 0;
}

static bool has_only_scalar_registers(const PtxFunction *kernel)
{
    for (uint32_t i = kernel->parameter_count; i < kernel->variable_count; i++)
        if (kernel->variables[i]->space != PTX_SPACE_REG || kernel->variables[i]->vector > 1)
            return false;
    return true;
}

static bool uses_stack(const Plan *plan)
{
    for (size_t i = 0; i < plan->functions.count; i++) {
        const PtxFunction *function = plan->functions.items[i]->source;
        for (uint32_t j = function->is_kernel ? function->parameter_count : 0; j < function->variable_count; j++)
            if (function->variables[j]->space != PTX_SPACE_REG)
                return true;
    }
    return plan->effects & EFFECT_DYNAMIC_STACK;
}

static bool find_barriers(Planner *planner, const FunctionPlan *function)
{
    const PtxFunction *kernel = planner->kernel;
    Phases *phases = planner->phases;
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        /* The carry flag is a register that is never kept. */
        if (ptx_has(&kernel->instructions[i], PTX_MOD_CC))
            return false;
        if (function->meetings[i] == MEETING_NONE)
            continue;
        if (!is_plain_barrier(&kernel->instructions[i]))
            return false;
        VECTOR_PUSH(planner->arena, &phases->resumptions, (Resumption){.barrier = i});
    }
    size_t count = phases->resumptions.count + 1;
    return count <= PHASE_ENDED && count * kernel->instruction_count <= MAX_INSTRUCTIONS_TIMES_PHASES;
}

/* What can be computed again */

static bool is_cheap_and_pure(const PtxInstruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_LD:
        return instruction->spaces[0] == PTX_SPACE_PARAM;
    case PTX_OP_MOV:
    case PTX_OP_CVTA:
    case PTX_OP_CVT:
    case PTX_OP_ADD:
    case PTX_OP_SUB:
    case PTX_OP_MUL:
    case PTX_OP_MAD:
    case PTX_OP_SHL:
    case PTX_OP_SHR:
    case PTX_OP_AND:
    case PTX_OP_OR:
    case PTX_OP_SETP:
        return true;
    default:
        return false;
    }
}

static uint32_t written_register(const PtxInstruction *instruction)
{
    return instruction->operands[0].variable->index;
}

static bool is_simple(const PtxInstruction *instruction)
{
    return !instruction->guard && is_cheap_and_pure(instruction) &&
           instruction->operands[0].kind == PTX_OPERAND_REGISTER;
}

/* Whether the one instruction can never run before the other. */
static bool always_follows(const Flow *flow, uint32_t later, uint32_t earlier)
{
    uint32_t block = flow->block_of[earlier];
    if (flow->is_irreducible || block == FLOW_NONE || flow->blocks[block].loop != FLOW_NONE)
        return false;
    uint32_t start = flow->block_of[later];
    if (start == block)
        return later > earlier;
    /* The way out of a loop may be numbered before the rest of the loop. */
    for (uint32_t loop = start == FLOW_NONE ? start : flow->blocks[start].loop; loop != FLOW_NONE;
         loop = flow->blocks[loop].outer_loop)
        start = loop;
    return start > block;
}

/* Where a register is read before it has been written, PTX allows it any value. */
static bool has_first_value(const Planner *planner, uint32_t variable, uint32_t position)
{
    const Indices *writers = &planner->writers[variable];
    if (!writers->count || writers->count > MAX_FOLLOWED_WRITERS || !planner->is_steady[writers->items[0]])
        return false;
    for (size_t i = 1; i < writers->count; i++)
        if (!always_follows(planner->flow, writers->items[i], position))
            return false;
    return true;
}

/* For anything but a register: whether it stays the same throughout a thread's life. */
static bool is_fixed(const PtxOperand *operand)
{
    switch (operand->kind) {
    case PTX_OPERAND_SPECIAL:
        return operand->special == PTX_SPECIAL_TID || operand->special == PTX_SPECIAL_NTID ||
               operand->special == PTX_SPECIAL_CTAID || operand->special == PTX_SPECIAL_NCTAID;
    case PTX_OPERAND_ADDRESS:
        return operand->count == 1 && operand->items[0].kind == PTX_OPERAND_VARIABLE;
    default:
        return operand->kind == PTX_OPERAND_INTEGER || operand->kind == PTX_OPERAND_F32 ||
               operand->kind == PTX_OPERAND_F64 || operand->kind == PTX_OPERAND_VARIABLE;
    }
}

static void note_writer(void *data, const PtxVariable *variable)
{
    Planner *planner = data;
    VECTOR_PUSH(planner->arena, &planner->writers[variable->index], planner->position);
}

static void find_steady_instructions(Planner *planner)
{
    const PtxFunction *kernel = planner->kernel;
    for (planner->position = 0; planner->position < kernel->instruction_count; planner->position++)
        flow_visit_writes(&kernel->instructions[planner->position], note_writer, planner);
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const PtxInstruction *instruction = &kernel->instructions[i];
        bool is_steady = is_simple(instruction) && planner->writers[written_register(instruction)].items[0] == i;
        for (const PtxOperand *source = instruction->operands + 1;
             is_steady && source < instruction->operands + instruction->operand_count; source++)
            is_steady = source->kind == PTX_OPERAND_REGISTER ? has_first_value(planner, source->variable->index, i)
                                                             : is_fixed(source);
        planner->is_steady[i] = is_steady;
    }
}

/* What is likely to be alike. A wrong guess costs only time. */

static bool is_varying(const Planner *planner, const PtxOperand *operand)
{
    if (operand->kind == PTX_OPERAND_REGISTER)
        return planner->is_varying[operand->variable->index];
    return !is_fixed(operand) || (operand->kind == PTX_OPERAND_SPECIAL && operand->special == PTX_SPECIAL_TID);
}

static void note_varying(void *data, const PtxVariable *variable)
{
    ((Planner *)data)->is_varying[variable->index] = true;
}

/* The second pass carries what the first found round loops. */
static void find_varying_registers(Planner *planner)
{
    const PtxFunction *kernel = planner->kernel;
    for (uint32_t i = 0; i < 2 * kernel->instruction_count; i++) {
        const PtxInstruction *instruction = &kernel->instructions[i % kernel->instruction_count];
        bool varies = !is_simple(instruction);
        for (unsigned j = 1; !varies && j < instruction->operand_count; j++)
            varies = is_varying(planner, &instruction->operands[j]);
        if (varies)
            flow_visit_writes(instruction, note_varying, planner);
    }
}

static bool is_even_step(const Planner *planner, const PtxInstruction *instruction)
{
    const PtxOperand *operands = instruction->operands;
    return is_simple(instruction) && (instruction->opcode == PTX_OP_ADD || instruction->opcode == PTX_OP_SUB) &&
           operands[1].kind == PTX_OPERAND_REGISTER && operands[1].variable == operands[0].variable &&
           !is_varying(planner, &operands[2]);
}

static Crossing choose_crossing(const Planner *planner, uint32_t variable)
{
    const Indices *writers = &planner->writers[variable];
    bool starts_steady = writers->count && planner->is_steady[writers->items[0]];
    if (starts_steady && writers->count == 1)
        return CROSSING_RECOMPUTED;
    IrType type = lower_type(planner->kernel->variables[variable]->type);
    if (type.kind != IR_KIND_INTEGER || type.bits < 32 || type.lanes || writers->count != 2 ||
        !is_even_step(planner, &planner->kernel->instructions[writers->items[1]]))
        return CROSSING_KEPT;
    if (!planner->is_varying[variable])
        return CROSSING_ALIKE;
    return starts_steady ? CROSSING_SHIFTED : CROSSING_KEPT;
}

/* What is live */

/* For each block: whether the register may be read from its start on, before it is written. */
static void find_live_blocks(const Planner *planner, uint32_t variable, bool *live, uint32_t *first_write,
                             uint32_t *pending)
{
    const Flow *flow = planner->flow;
    memset(live, 0, flow->block_count * sizeof *live);
    memset(first_write, -1, flow->block_count * sizeof *first_write);
    for (size_t i = planner->writers[variable].count; i-- > 0;) {
        uint32_t writer = planner->writers[variable].items[i];
        if (flow->block_of[writer] != FLOW_NONE && !planner->kernel->instructions[writer].guard)
            first_write[flow->block_of[writer]] = writer;
    }
    size_t count = 0;
    for (size_t i = 0; i < flow->readers[variable].count; i++) {
        uint32_t reader = flow->readers[variable].items[i];
        uint32_t block = flow->block_of[reader];
        if (block != FLOW_NONE && reader <= first_write[block] && !live[block])
            live[pending[count++] = block] = true;
    }
    while (count) {
        const Indices *predecessors = &flow->blocks[pending[--count]].predecessors;
        for (size_t i = 0; i < predecessors->count; i++) {
            uint32_t block = predecessors->items[i];
            if (first_write[block] == FLOW_NONE && !live[block])
                live[pending[count++] = block] = true;
        }
    }
}

static void note_needed(void *data, const PtxVariable *variable)
{
    ((Planner *)data)->needed[variable->index] = true;
}

/* The steady instructions that give these registers, and those that they depend on, which all come earlier. */
static Indices find_recipe(Planner *planner, Indices registers)
{
    const PtxFunction *kernel = planner->kernel;
    planner->needed = ARENA_ARRAY(planner->arena, bool, kernel->variable_count);
    for (size_t i = 0; i < registers.count; i++)
        planner->needed[registers.items[i]] = true;
    for (uint32_t i = kernel->instruction_count; i-- > 0;)
        if (planner->is_steady[i] && planner->needed[written_register(&kernel->instructions[i])])
            flow_visit_reads(&kernel->instructions[i], note_needed, planner);
    Indices recipe = {0};
    for (uint32_t i = 0; i < kernel->instruction_count; i++)
        if (planner->is_steady[i] && planner->needed[written_register(&kernel->instructions[i])])
            VECTOR_PUSH(planner->arena, &recipe, i);
    return recipe;
}

/* Each barrier starts a block. */
static void plan_resumptions(Planner *planner)
{
    const Flow *flow = planner->flow;
    Phases *phases = planner->phases;
    bool *live = ARENA_ARRAY(planner->arena, bool, flow->block_count);
    uint32_t *first_write = ARENA_ARRAY(planner->arena, uint32_t, flow->block_count);
    uint32_t *pending = ARENA_ARRAY(planner->arena, uint32_t, flow->block_count);
    Indices *recomputed = ARENA_ARRAY(planner->arena, Indices, phases->resumptions.count);
    for (uint32_t variable = planner->kernel->parameter_count; variable < planner->kernel->variable_count; variable++) {
        Crossing crossing = phases->crossings[variable] = choose_crossing(planner, variable);
        find_live_blocks(planner, variable, live, first_write, pending);
        for (size_t i = 0; i < phases->resumptions.count; i++) {
            uint32_t block = flow->block_of[phases->resumptions.items[i].barrier];
            if (block == FLOW_NONE || !live[block])
                continue;
            if (crossing != CROSSING_RECOMPUTED)
                VECTOR_PUSH(planner->arena, &phases->resumptions.items[i].kept, variable);
            if (crossing == CROSSING_RECOMPUTED || crossing == CROSSING_SHIFTED)
                VECTOR_PUSH(planner->arena, &recomputed[i], variable);
        }
    }
    for (size_t i = 0; i < phases->resumptions.count; i++)
        phases->resumptions.items[i].recipe = find_recipe(planner, recomputed[i]);
}

unsigned phases_element_bytes(const PtxVariable *variable)
{
    return (ptx_type_bits(variable->type) + 7) / 8;
}

static bool lay_out_state(Planner *planner, uint32_t threads)
{
    Phases *phases = planner->phases;
    phases->offsets = ARENA_ARRAY(planner->arena, uint32_t, planner->kernel->variable_count);
    phases->state_bytes = ARRAY_GAP;
    for (size_t i = 0; i < phases->resumptions.count; i++) {
        const Indices *kept = &phases->resumptions.items[i].kept;
        for (size_t j = 0; j < kept->count && phases->state_bytes <= MAX_STATE_BYTES; j++) {
            uint32_t variable = kept->items[j];
            if (phases->offsets[variable])
                continue;
            phases->offsets[variable] = phases->state_bytes;
            phases->state_bytes +=
                align_up((uint64_t)threads * phases_element_bytes(planner->kernel->variables[variable]), ARRAY_GAP) +
                ARRAY_GAP;
        }
    }
    return phases->state_bytes <= MAX_STATE_BYTES;
}

Phases *phases_plan(const Lowering *lowering)
{
    Arena *arena = lowering->ir->arena;
    const FunctionPlan *function = lowering->plan->functions.items[0];
    const PtxFunction *kernel = function->source;
    Planner planner = {arena, kernel, function->flow, .phases = ARENA_NEW(arena, Phases)};
    planner.phases->uses_stack = uses_stack(lowering->plan);
    if (!(lowering->resources->traits & KERNEL_WAITS))
        return planner.phases;
    unsigned obstacles = EFFECT_SEES_LANES | EFFECT_SPINS | EFFECT_LOCKSTEP | EFFECT_DYNAMIC_STACK;
    if (lowering->plan->effects & obstacles || !has_only_scalar_registers(kernel) || !find_barriers(&planner, function))
        return NULL;
    planner.writers = ARENA_ARRAY(arena, Indices, kernel->variable_count);
    planner.is_steady = ARENA_ARRAY(arena, bool, kernel->instruction_count);
    planner.is_varying = ARENA_ARRAY(arena, bool, kernel->variable_count);
    planner.phases->crossings = ARENA_ARRAY(arena, Crossing, kernel->variable_count);
    find_steady_instructions(&planner);
    find_varying_registers(&planner);
    plan_resumptions(&planner);
    return lay_out_state(&planner, lowering->variant.block_bound) ? planner.phases : NULL;
}
