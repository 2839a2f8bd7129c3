/* A register gets one range for the whole function, which takes in all its definitions. One that keeps growing, as a
 * loop's counter does, becomes unknown. */
#include "codegen/analysis/ranges.h"

enum {
    MAX_GROWTHS = 4,
    MAX_INPUTS = 3,
    WARP_THREADS = 32
};

typedef struct Analysis {
    Arena *arena;
    const Flow *flow;
    KernelVariant variant;
    uint32_t window;
    Range *ranges;
    uint8_t *growths; /* for each variable: 0 until it has been defined */
    Indices pending;
    Range result; /* of the instruction in hand */
    bool waits;   /* for an input of it to be defined */
} Analysis;

static Range between(int64_t least, int64_t most)
{
    return least < INT32_MIN || most > INT32_MAX ? (Range){0} : (Range){true, least, most};
}

Range range_of_constant(int64_t value)
{
    return between((int32_t)value, (int32_t)value);
}

Range range_sum(Range a, Range b)
{
    return a.is_known && b.is_known ? between(a.least + b.least, a.most + b.most) : (Range){0};
}

static Range hull(Range a, Range b)
{
    return a.is_known && b.is_known ? between(MIN(a.least, b.least), MAX(a.most, b.most)) : (Range){0};
}

static Range product(Range a, Range b)
{
    if (!a.is_known || !b.is_known)
        return (Range){0};
    int64_t corners[] = {a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most};
    return between(MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3])),
                   MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3])));
}

static bool is_natural(Range range)
{
    return range.is_known && range.least >= 0;
}

static bool is_shift(Range range)
{
    return is_natural(range) && range.least == range.most && range.most < 31;
}

Range range_of_operand(const Range *ranges, const PtxOperand *operand)
{
    Range offset = range_of_constant((int64_t)operand->integer);
    if (operand->kind == PTX_OPERAND_REGISTER)
        return range_sum(ranges[operand->variable->index], offset);
    if (operand->kind == PTX_OPERAND_VARIABLE && operand->variable->space == PTX_SPACE_SHARED)
        return range_sum(range_of_constant((int64_t)operand->variable->placement), offset);
    return operand->kind == PTX_OPERAND_INTEGER ? offset : (Range){0};
}

static Range input_range(const Analysis *analysis, const PtxOperand *operand)
{
    if (operand->kind != PTX_OPERAND_SPECIAL)
        return range_of_operand(analysis->ranges, operand);
    if (operand->special == PTX_SPECIAL_TID && operand->element >= 0)
        return between(0, kernel_variant_extent(analysis->variant, (unsigned)operand->element) - 1);
    return operand->special == PTX_SPECIAL_LANEID ? between(0, WARP_THREADS - 1) : (Range){0};
}

static Range masked(Range a, Range b)
{
    if (!is_natural(a) && !is_natural(b))
        return (Range){0};
    return between(0, MIN(is_natural(a) ? a.most : INT32_MAX, is_natural(b) ? b.most : INT32_MAX));
}

static Range compute(const Analysis *analysis, const PtxInstruction *instruction, const Range *in)
{
    switch (instruction->opcode) {
    case PTX_OP_MOV:
    case PTX_OP_CVT:
        return in[0];
    case PTX_OP_CVTA: {
        int64_t gain = ptx_has(instruction, PTX_MOD_TO) ? -(int64_t)analysis->window : analysis->window;
        return instruction->spaces[0] == PTX_SPACE_SHARED ? range_sum(in[0], range_of_constant(gain)) : (Range){0};
    }
    case PTX_OP_SELP:
        return hull(in[0], in[1]);
    case PTX_OP_ADD:
        return range_sum(in[0], in[1]);
    case PTX_OP_SUB:
        return range_sum(in[0], product(in[1], range_of_constant(-1)));
    case PTX_OP_MUL:
        return product(in[0], in[1]);
    case PTX_OP_MAD:
        return range_sum(product(in[0], in[1]), in[2]);
    case PTX_OP_SHL:
        return is_shift(in[1]) ? product(in[0], range_of_constant(INT64_C(1) << in[1].most)) : (Range){0};
    case PTX_OP_SHR:
        if (ptx_type_bits(instruction->types[0]) != 32 || !is_natural(in[0]) || !is_shift(in[1]))
            return (Range){0};
        return between(in[0].least >> in[1].most, in[0].most >> in[1].most);
    case PTX_OP_AND:
        return masked(in[0], in[1]);
    case PTX_OP_OR:
    case PTX_OP_XOR:
        return is_natural(in[0]) && is_natural(in[1]) ? between(0, in[0].most + in[1].most) : (Range){0};
    default:
        return (Range){0};
    }
}

static void note_if_undefined(void *data, const PtxVariable *variable)
{
    Analysis *analysis = data;
    analysis->waits |= !analysis->growths[variable->index];
}

static void define(void *data, const PtxVariable *variable)
{
    Analysis *analysis = data;
    uint8_t *growths = &analysis->growths[variable->index];
    Range *range = &analysis->ranges[variable->index];
    Range grown = *growths ? hull(*range, analysis->result) : analysis->result;
    if (*growths && grown.is_known == range->is_known && grown.least == range->least && grown.most == range->most)
        return;
    *range = ++*growths > MAX_GROWTHS ? (Range){0} : grown;
    const Indices *readers = &analysis->flow->readers[variable->index];
    for (size_t i = 0; i < readers->count; i++)
        VECTOR_PUSH(analysis->arena, &analysis->pending, readers->items[i]);
}

static void examine(Analysis *analysis, const PtxInstruction *instruction)
{
    analysis->result = (Range){0};
    if (flow_is_plain_integer(instruction)) {
        analysis->waits = false;
        flow_visit_reads(instruction, note_if_undefined, analysis);
        if (analysis->waits)
            return;
        Range in[MAX_INPUTS] = {0};
        for (unsigned i = 1; i < instruction->operand_count; i++)
            in[i - 1] = input_range(analysis, &instruction->operands[i]);
        analysis->result = compute(analysis, instruction, in);
    }
    flow_visit_writes(instruction, define, analysis);
}

const Range *ranges_find(Arena *arena, const Flow *flow, KernelVariant variant, uint32_t window)
{
    const PtxFunction *function = flow->function;
    Analysis analysis = {arena,
                         flow,
                         variant,
                         window,
                         .ranges = ARENA_ARRAY(arena, Range, function->variable_count),
                         .growths = ARENA_ARRAY(arena, uint8_t, function->variable_count)};
    const bool *is_written = flow_find_written(arena, flow);
    for (uint32_t i = 0; i < function->variable_count; i++)
        analysis.growths[i] = !is_written[i];
    for (uint32_t i = function->instruction_count; i-- > 0;)
        if (flow->block_of[i] != FLOW_NONE)
            VECTOR_PUSH(arena, &analysis.pending, i);
    while (analysis.pending.count)
        examine(&analysis, &function->instructions[analysis.pending.items[--analysis.pending.count]]);
    return analysis.ranges;
}
