/* Divergence analysis. PTX is not in SSA form, so each register gets one answer for the whole function: the worst of
 * its definitions. A register also diverges if it is defined where threads have gone different ways, and read after
 * they may have come together again. Answers start at the best and only get worse. */
#include "codegen/analysis/divergence.h"

#include <string.h>

/* How a value varies within a group. Each implies those after it. */
typedef enum Spread {
    SPREAD_MULTIPLE, /* uniform, and a multiple of the group's size */
    SPREAD_UNIFORM,
    SPREAD_ALIGNED, /* uniform once divided by the group's size, as %tid.x often is */
    SPREAD_DIVERGENT,
} Spread;

/* Following every branch to its end can take quadratic time. Past this many steps for each instruction, everything is
 * taken to diverge. */
enum {
    STEPS_PER_INSTRUCTION = 256,
    SMALLEST_BUDGET = 1 << 20
};

typedef struct Analysis {
    Arena *arena;
    const Flow *flow;
    const bool *relevant;
    unsigned group;
    KernelVariant variant;
    bool has_private_memory; /* which a generic address may then be of */
    Divergence result;
    uint8_t *spreads;          /* for each variable */
    const PtxOperand **copied; /* for each instruction: the constant that it moves by way of a register, or NULL */
    Indices pending;           /* instructions to look at again */
    Spread spread;             /* of the instruction in hand */
    int64_t budget;
    /* Following one branch: threads that are still together have the same path. Paths up to `first_path` are stale. */
    uint32_t *paths; /* for each block */
    uint32_t first_path;
    uint32_t last_path;
    uint32_t frontier; /* blocks that have a path and have not been passed */
    bool *divergent_loops;
    uint32_t region; /* the path, or the loop, whose definitions are being checked */
} Analysis;

static Spread special_spread(const Analysis *analysis, const PtxOperand *operand)
{
    bool one_row = analysis->variant.flags & KERNEL_VARIANT_ONE_ROW;
    bool whole_rows = analysis->group == 32 && !one_row && (analysis->variant.flags & KERNEL_VARIANT_WARPS_IN_ROWS);
    switch (operand->special) {
    case PTX_SPECIAL_TID:
        return !one_row && !whole_rows ? SPREAD_DIVERGENT : operand->element > 0 ? SPREAD_UNIFORM : SPREAD_ALIGNED;
    case PTX_SPECIAL_NTID:
        return whole_rows && operand->element == 0 ? SPREAD_MULTIPLE : SPREAD_UNIFORM;
    case PTX_SPECIAL_WARPID:
        return analysis->group == 32 ? SPREAD_UNIFORM : SPREAD_DIVERGENT;
    case PTX_SPECIAL_LANEID:
        return SPREAD_ALIGNED;
    case PTX_SPECIAL_CTAID:
    case PTX_SPECIAL_NCTAID:
    case PTX_SPECIAL_ENVREG:
    case PTX_SPECIAL_NSMID:
    case PTX_SPECIAL_DYNAMIC_SMEM_SIZE:
        return SPREAD_UNIFORM;
    default:
        return SPREAD_DIVERGENT;
    }
}

/* What is left of a spread after an operation that does not keep multiples apart. */
static Spread blurred(Spread spread)
{
    return spread <= SPREAD_UNIFORM ? SPREAD_UNIFORM : SPREAD_DIVERGENT;
}

static Spread operand_spread(const Analysis *analysis, const PtxOperand *operand)
{
    Spread worst = SPREAD_UNIFORM;
    switch (operand->kind) {
    case PTX_OPERAND_INTEGER:
        return operand->integer % analysis->group ? SPREAD_UNIFORM : SPREAD_MULTIPLE;
    case PTX_OPERAND_SPECIAL:
        return special_spread(analysis, operand);
    case PTX_OPERAND_REGISTER:
        worst = analysis->spreads[operand->variable->index];
        return operand->integer || operand->negated ? blurred(worst) : worst;
    case PTX_OPERAND_VARIABLE:
        return operand->variable->owner && !operand->variable->owner->is_kernel ? SPREAD_DIVERGENT : SPREAD_UNIFORM;
    case PTX_OPERAND_ADDRESS:
    case PTX_OPERAND_VECTOR:
        for (uint32_t i = 0; i < operand->count; i++)
            worst = MAX(worst, operand_spread(analysis, &operand->items[i]));
        return blurred(worst);
    default:
        return SPREAD_UNIFORM;
    }
}

static bool is_constant(const PtxOperand *operand, uint64_t least)
{
    return operand->kind == PTX_OPERAND_INTEGER && operand->integer >= least;
}

static Spread sum_spread(Spread a, Spread b)
{
    return MIN(a, b) == SPREAD_MULTIPLE ? MAX(a, b) : blurred(MAX(a, b));
}

static Spread product_spread(Spread a, Spread b)
{
    return MAX(a, b) <= SPREAD_UNIFORM ? MIN(a, b) : SPREAD_DIVERGENT;
}

/* "%tid.x < 64" is the same for a whole group, and so is "%tid.x > 63". */
static bool compares_groups(const Analysis *analysis, const PtxInstruction *instruction, Spread b)
{
    const PtxOperand *bound = &instruction->operands[2];
    if (ptx_has(instruction, PTX_MOD_LT) || ptx_has(instruction, PTX_MOD_GE))
        return b == SPREAD_MULTIPLE;
    return (ptx_has(instruction, PTX_MOD_GT) || ptx_has(instruction, PTX_MOD_LE)) && is_constant(bound, 0) &&
           (bound->integer + 1) % analysis->group == 0;
}

/* The integer instructions that can do better than blurring their worst operand. */
static Spread integer_spread(const Analysis *analysis, const PtxInstruction *instruction, const Spread *in,
                             Spread worst)
{
    const PtxOperand *operands = instruction->operands;
    unsigned group_bits = (unsigned)__builtin_ctz(analysis->group);
    bool plain = instruction->modifier_count == 0 && operands[0].kind == PTX_OPERAND_REGISTER;
    bool low_product = !ptx_has(instruction, PTX_MOD_HI);
    switch (instruction->opcode) {
    case PTX_OP_MOV:
    case PTX_OP_OR:
    case PTX_OP_XOR:
        return plain ? worst : blurred(worst);
    case PTX_OP_CVT:
        return plain && !ptx_type_is_float(instruction->types[1]) ? worst : blurred(worst);
    case PTX_OP_AND:
        return MIN(in[1], in[2]) == SPREAD_MULTIPLE && worst <= SPREAD_ALIGNED ? SPREAD_MULTIPLE : worst;
    case PTX_OP_ADD:
        return plain ? sum_spread(in[1], in[2]) : blurred(worst);
    case PTX_OP_MUL:
        return low_product ? product_spread(in[1], in[2]) : blurred(worst);
    case PTX_OP_MAD:
        return low_product ? sum_spread(product_spread(in[1], in[2]), in[3]) : blurred(worst);
    case PTX_OP_SHL:
        return worst <= SPREAD_UNIFORM && is_constant(&operands[2], group_bits) ? SPREAD_MULTIPLE : blurred(worst);
    case PTX_OP_SHR:
        return worst <= SPREAD_ALIGNED && is_constant(&operands[2], group_bits) ? SPREAD_UNIFORM : blurred(worst);
    case PTX_OP_DIV:
        return worst <= SPREAD_ALIGNED && in[2] == SPREAD_MULTIPLE && !ptx_type_is_signed(instruction->types[0])
                   ? SPREAD_UNIFORM
                   : blurred(worst);
    case PTX_OP_SETP:
        return worst <= SPREAD_ALIGNED && in[3] <= SPREAD_UNIFORM && compares_groups(analysis, instruction, in[2])
                   ? SPREAD_UNIFORM
                   : blurred(worst);
    default:
        return blurred(worst);
    }
}

/* Of a warp operation that gives all lanes of its mask the same result. The mask comes last. */
static Spread broadcast_spread(const Analysis *analysis, const PtxInstruction *instruction)
{
    const PtxOperand *mask = &instruction->operands[instruction->operand_count - 1];
    if (analysis->group != 32)
        return SPREAD_DIVERGENT;
    return ptx_has(instruction, PTX_MOD_SYNC) ? blurred(operand_spread(analysis, mask)) : SPREAD_UNIFORM;
}

static bool loads_shared_state(const Analysis *analysis, const PtxInstruction *instruction)
{
    PtxSpace space = instruction->spaces[0];
    if (space != PTX_SPACE_PARAM)
        return space == PTX_SPACE_GENERIC ? !analysis->has_private_memory : space != PTX_SPACE_LOCAL;
    const PtxOperand *base = &instruction->operands[1].items[0];
    const PtxFunction *function = analysis->flow->function;
    return function->is_kernel &&
           (base->kind != PTX_OPERAND_VARIABLE || base->variable->index < function->parameter_count);
}

static Spread result_spread(const Analysis *analysis, const PtxInstruction *instruction)
{
    const PtxOperand *constant = analysis->copied[instruction - analysis->flow->function->instructions];
    if (constant)
        return operand_spread(analysis, constant);
    Spread in[4] = {SPREAD_MULTIPLE};
    Spread worst = SPREAD_MULTIPLE;
    for (unsigned i = 1; i < instruction->operand_count; i++) {
        Spread spread = operand_spread(analysis, &instruction->operands[i]);
        in[MIN(i, 3)] = MAX(in[MIN(i, 3)], spread);
        worst = MAX(worst, spread);
    }
    switch (instruction->opcode) {
    case PTX_OP_LD:
    case PTX_OP_LDU:
        return loads_shared_state(analysis, instruction) ? blurred(worst) : SPREAD_DIVERGENT;
    case PTX_OP_VOTE:
    case PTX_OP_REDUX:
    case PTX_OP_ACTIVEMASK:
        return broadcast_spread(analysis, instruction);
    case PTX_OP_SHFL: {
        const PtxOperand *clamp = &instruction->operands[3];
        bool broadcasts = ptx_has(instruction, PTX_MOD_IDX) && in[2] <= SPREAD_UNIFORM && is_constant(clamp, 31) &&
                          clamp->integer == 31;
        /* CUTLASS passes its parameters through one, and both warps of a wave then still agree. */
        if (broadcasts && worst <= SPREAD_UNIFORM)
            return SPREAD_UNIFORM;
        return broadcasts ? broadcast_spread(analysis, instruction) : SPREAD_DIVERGENT;
    }
    case PTX_OP_BAR:
    case PTX_OP_BARRIER:
        return analysis->group == 32 ? SPREAD_UNIFORM : blurred(in[1]);
    case PTX_OP_CVTA:
        return instruction->spaces[0] == PTX_SPACE_LOCAL ? SPREAD_DIVERGENT : blurred(worst);
    case PTX_OP_ATOM:
    case PTX_OP_MULTIMEM:
    case PTX_OP_CALL:
    case PTX_OP_MBARRIER:
    case PTX_OP_ALLOCA:
    case PTX_OP_ADDC:
    case PTX_OP_SUBC:
    case PTX_OP_MADC:
        return SPREAD_DIVERGENT;
    default:
        if (flow_meeting(instruction) != MEETING_NONE)
            return SPREAD_DIVERGENT;
        return ptx_type_is_float(instruction->types[0]) ? blurred(worst)
                                                        : integer_spread(analysis, instruction, in, worst);
    }
}

static void worsen(void *data, const PtxVariable *variable)
{
    Analysis *analysis = data;
    if (analysis->spreads[variable->index] >= analysis->spread)
        return;
    analysis->spreads[variable->index] = (uint8_t)analysis->spread;
    const Indices *readers = &analysis->flow->readers[variable->index];
    for (size_t i = 0; i < readers->count; i++)
        VECTOR_PUSH(analysis->arena, &analysis->pending, readers->items[i]);
}

static void worsen_if_read_outside(Analysis *analysis, const PtxVariable *variable, bool region_is_loop)
{
    const Indices *readers = &analysis->flow->readers[variable->index];
    for (size_t i = 0; i < readers->count && analysis->spreads[variable->index] != SPREAD_DIVERGENT; i++) {
        uint32_t block = analysis->flow->block_of[readers->items[i]];
        bool inside = region_is_loop ? flow_in_loop(analysis->flow, block, analysis->region)
                                     : analysis->paths[block] == analysis->region;
        analysis->budget--;
        if (!inside && analysis->relevant[block])
            worsen(analysis, variable);
    }
}

static void worsen_if_read_off_path(void *data, const PtxVariable *variable)
{
    worsen_if_read_outside(data, variable, false);
}

static void worsen_if_read_after_loop(void *data, const PtxVariable *variable)
{
    worsen_if_read_outside(data, variable, true);
}

static void split_block(Analysis *analysis, uint32_t b, uint32_t region, FlowVisitor *check)
{
    const FlowBlock *block = &analysis->flow->blocks[b];
    analysis->result.split[b] = true;
    analysis->region = region;
    analysis->spread = SPREAD_DIVERGENT;
    analysis->budget -= block->end - block->first;
    for (uint32_t i = block->first; i < block->end; i++)
        flow_visit_writes(&analysis->flow->function->instructions[i], check, analysis);
}

static bool has_path(const Analysis *analysis, uint32_t block)
{
    return analysis->paths[block] > analysis->first_path;
}

/* Threads on `path` reach a later block. Where two paths join, a new one starts. */
static void extend_path(Analysis *analysis, uint32_t block, uint32_t path)
{
    if (!analysis->relevant[block])
        return;
    if (!has_path(analysis, block)) {
        analysis->paths[block] = path;
        analysis->frontier++;
    } else if (analysis->paths[block] != path) {
        analysis->paths[block] = ++analysis->last_path;
    }
}

/* Threads leave this loop after different numbers of trips, and by any of its exits. */
static void diverge_loop(Analysis *analysis, uint32_t header, uint32_t position)
{
    const Flow *flow = analysis->flow;
    bool is_new = !analysis->divergent_loops[header];
    analysis->divergent_loops[header] = true;
    for (uint32_t b = header; b < flow->blocks[header].loop_end; b++) {
        analysis->budget--;
        if (!flow_in_loop(flow, b, header))
            continue;
        if (is_new)
            split_block(analysis, b, header, worsen_if_read_after_loop);
        for (size_t i = 0; i < flow->blocks[b].successors.count; i++) {
            uint32_t successor = flow->blocks[b].successors.items[i];
            if (successor > position && !flow_in_loop(flow, successor, header))
                extend_path(analysis, successor, ++analysis->last_path);
        }
    }
}

/* Follows the threads from a divergent branch, in block order, until only one path is left. */
static void follow_branch(Analysis *analysis, uint32_t branch)
{
    const Flow *flow = analysis->flow;
    Indices passed = {0};
    analysis->first_path = analysis->last_path;
    analysis->frontier = 0;
    uint32_t held_until = 0; /* threads have gone round a loop that ends here */
    for (uint32_t b = branch; b < flow->block_count && (b == branch || analysis->frontier); b++) {
        analysis->budget--;
        if (b != branch) {
            if (!has_path(analysis, b))
                continue;
            if (analysis->frontier-- == 1 && b >= held_until) {
                analysis->paths[b] = 0;
                break;
            }
            VECTOR_PUSH(analysis->arena, &passed, b);
        }
        const Indices *successors = &flow->blocks[b].successors;
        for (size_t i = 0; i < successors->count; i++) {
            uint32_t successor = successors->items[i];
            if (successor > b) {
                extend_path(analysis, successor, b == branch ? ++analysis->last_path : analysis->paths[b]);
            } else if (successor <= branch && analysis->relevant[successor]) {
                diverge_loop(analysis, successor, b);
                held_until = MAX(held_until, flow->blocks[successor].loop_end);
            }
        }
    }
    for (size_t i = 0; i < passed.count; i++)
        split_block(analysis, passed.items[i], analysis->paths[passed.items[i]], worsen_if_read_off_path);
}

static bool decision_diverges(const Analysis *analysis, const PtxInstruction *instruction)
{
    const PtxOperand *target = instruction->opcode == PTX_OP_BRX    ? &instruction->operands[0]
                               : instruction->opcode == PTX_OP_CALL ? &instruction->operands[1]
                                                                    : NULL;
    return (target && operand_spread(analysis, target) > SPREAD_UNIFORM) ||
           (instruction->guard && operand_spread(analysis, instruction->guard) > SPREAD_UNIFORM);
}

static void examine(Analysis *analysis, uint32_t position)
{
    const PtxInstruction *instruction = &analysis->flow->function->instructions[position];
    uint32_t block = analysis->flow->block_of[position];
    if (block == FLOW_NONE || !analysis->relevant[block])
        return;
    bool diverges = decision_diverges(analysis, instruction);
    analysis->spread =
        diverges || !instruction->operand_count ? SPREAD_DIVERGENT : result_spread(analysis, instruction);
    flow_visit_writes(instruction, worsen, analysis);
    if (!diverges || analysis->result.decisions[position])
        return;
    analysis->result.decisions[position] = true;
    if (instruction->opcode == PTX_OP_BRA || instruction->opcode == PTX_OP_BRX)
        follow_branch(analysis, block);
}

typedef struct Held {
    const PtxOperand *constant;
    uint32_t block;
} Held;

static void forget_constant(void *data, const PtxVariable *variable)
{
    ((Held *)data)[variable->index].constant = NULL;
}

static bool is_plain_register(const PtxOperand *operand)
{
    return operand->kind == PTX_OPERAND_REGISTER && operand->variable->vector == 1 && !operand->integer;
}

/* nvcc starts a loop's counter by copying whichever register has just been set to zero, which may be an accumulator.
 * Following constants within a block keeps the counter from taking on that register's divergence. */
static const PtxOperand **find_copied_constants(Arena *arena, const Flow *flow)
{
    const PtxFunction *function = flow->function;
    const PtxOperand **copied = ARENA_ARRAY(arena, const PtxOperand *, function->instruction_count);
    Held *held = ARENA_ARRAY(arena, Held, function->variable_count);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        const PtxOperand *operands = instruction->operands;
        bool moves = instruction->opcode == PTX_OP_MOV && !instruction->guard && is_plain_register(&operands[0]);
        if (moves && operands[1].kind == PTX_OPERAND_INTEGER)
            copied[i] = &operands[1];
        else if (moves && is_plain_register(&operands[1]) &&
                 held[operands[1].variable->index].block == flow->block_of[i])
            copied[i] = held[operands[1].variable->index].constant;
        flow_visit_writes(instruction, forget_constant, held);
        if (copied[i])
            held[operands[0].variable->index] = (Held){copied[i], flow->block_of[i]};
    }
    return copied;
}

static bool has_private_memory(const PtxFunction *function)
{
    for (uint32_t i = function->parameter_count; i < function->variable_count; i++)
        if (function->variables[i]->space == PTX_SPACE_LOCAL || function->variables[i]->space == PTX_SPACE_PARAM)
            return true;
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (function->instructions[i].opcode == PTX_OP_ALLOCA || function->instructions[i].spaces[0] == PTX_SPACE_LOCAL)
            return true;
    return !function->is_kernel;
}

Divergence divergence_analyse(Arena *arena, const Flow *flow, const bool *relevant, unsigned group,
                              KernelVariant variant)
{
    const PtxFunction *function = flow->function;
    Analysis analysis = {
        .arena = arena,
        .flow = flow,
        .relevant = relevant,
        .group = group,
        .variant = variant,
        .has_private_memory = has_private_memory(function),
        .result = {ARENA_ARRAY(arena, bool, function->instruction_count), ARENA_ARRAY(arena, bool, flow->block_count),
                   ARENA_ARRAY(arena, bool, function->variable_count)},
        .spreads = ARENA_ARRAY(arena, uint8_t, function->variable_count),
        .copied = find_copied_constants(arena, flow),
        .budget = SMALLEST_BUDGET + (int64_t)function->instruction_count * STEPS_PER_INSTRUCTION,
        .paths = ARENA_ARRAY(arena, uint32_t, flow->block_count),
        .divergent_loops = ARENA_ARRAY(arena, bool, flow->block_count),
    };
    memset(analysis.spreads, SPREAD_DIVERGENT, function->result_count + function->parameter_count);
    for (uint32_t i = function->instruction_count; i-- > 0;)
        VECTOR_PUSH(arena, &analysis.pending, i);
    while (analysis.pending.count && analysis.budget > 0)
        examine(&analysis, analysis.pending.items[--analysis.pending.count]);
    if (analysis.budget <= 0) {
        memset(analysis.result.decisions, true, function->instruction_count);
        memset(analysis.result.split, true, flow->block_count);
    }
    for (uint32_t i = 0; analysis.budget > 0 && i < function->variable_count; i++)
        analysis.result.uniform[i] = analysis.spreads[i] <= SPREAD_UNIFORM;
    return analysis.result;
}
