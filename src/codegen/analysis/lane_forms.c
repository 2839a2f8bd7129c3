/* A register gets one form for the whole function. It starts with none yet, takes that of a definition, loses zeros to
 * the others, and becomes unknown if two differ by more than the warp shares. */
#include "codegen/analysis/lane_forms.h"

enum {
    LANE_BITS = 5,
    MAX_INPUTS = 3
};

typedef struct Analysis {
    Arena *arena;
    const Flow *flow;
    const bool *together;
    const bool *uniform;
    KernelVariant variant;
    LaneForm **forms;
    bool *is_unknown;
    Indices pending;
    const LaneForm *result; /* of the instruction in hand; NULL if unknown */
} Analysis;

static const LaneForm shared_form = {0};

static unsigned zeros_of(uint32_t value)
{
    return value ? (unsigned)__builtin_ctz(value) : FORM_BITS;
}

static LaneForm constant_form(uint32_t value)
{
    LaneForm form = {.zeros = FORM_BITS};
    for (unsigned lane = 0; lane < FORM_LANES; lane++)
        form.entries[lane] = value;
    return form;
}

static LaneForm lane_form(unsigned zeros)
{
    LaneForm form = {.zeros = zeros};
    for (unsigned lane = 0; lane < FORM_LANES; lane++)
        form.entries[lane] = lane;
    return form;
}

static bool is_shared(const LaneForm *form)
{
    for (unsigned lane = 1; lane < FORM_LANES; lane++)
        if (form->entries[lane] != form->entries[0])
            return false;
    return true;
}

static bool is_constant(const LaneForm *form)
{
    return form->zeros == FORM_BITS && is_shared(form);
}

/* Whether the entries lie below bit `zeros`, so that adding the shared number is an "or". */
static bool fits_below(const LaneForm *form, unsigned zeros)
{
    for (unsigned lane = 0; lane < FORM_LANES; lane++)
        if ((uint64_t)form->entries[lane] >> zeros)
            return false;
    return true;
}

static bool special_form(const Analysis *analysis, const PtxOperand *operand, LaneForm *form)
{
    if (operand->special == PTX_SPECIAL_LANEID) {
        *form = lane_form(FORM_BITS);
        return true;
    }
    *form = operand->element == 0 ? lane_form(LANE_BITS) : shared_form;
    return operand->special == PTX_SPECIAL_TID && operand->element >= 0 &&
           analysis->variant.flags & KERNEL_VARIANT_WARPS_IN_ROWS;
}

static bool operand_form(const Analysis *analysis, const PtxOperand *operand, LaneForm *form)
{
    switch (operand->kind) {
    case PTX_OPERAND_INTEGER:
        *form = constant_form((uint32_t)operand->integer);
        return true;
    case PTX_OPERAND_SPECIAL:
        return special_form(analysis, operand, form);
    case PTX_OPERAND_REGISTER:
        if (!analysis->forms[operand->variable->index] || operand->integer)
            return false;
        *form = *analysis->forms[operand->variable->index];
        return true;
    case PTX_OPERAND_VARIABLE:
        *form = shared_form;
        return operand->variable->space == PTX_SPACE_SHARED;
    default:
        return false;
    }
}

/* *sum += term * factor */
static void add_scaled(LaneForm *sum, const LaneForm *term, uint32_t factor)
{
    for (unsigned lane = 0; lane < FORM_LANES; lane++)
        sum->entries[lane] += term->entries[lane] * factor;
    sum->zeros = MIN(sum->zeros, term->zeros + zeros_of(factor));
}

static bool add_product(LaneForm *sum, const LaneForm *a, const LaneForm *b)
{
    if (is_constant(a) || is_constant(b))
        add_scaled(sum, is_constant(a) ? b : a, (is_constant(a) ? a : b)->entries[0]);
    else
        add_scaled(sum, &shared_form, 1);
    return is_constant(a) || is_constant(b) || (is_shared(a) && is_shared(b));
}

static bool combine_bits(PtxOpcode opcode, LaneForm a, LaneForm b, LaneForm *result)
{
    unsigned zeros = MIN(a.zeros, b.zeros);
    *result = (LaneForm){.zeros = zeros};
    /* A constant's high bits go with the shared number. */
    uint32_t high = is_constant(&b) ? (uint32_t)((uint64_t)b.entries[0] >> zeros << zeros) : 0;
    if (is_constant(&b))
        b = constant_form(b.entries[0] - high);
    if (b.zeros == FORM_BITS && opcode == PTX_OP_AND && fits_below(&b, zeros))
        result->zeros = zeros_of(high);
    else if (!fits_below(&a, zeros) || !fits_below(&b, zeros))
        return false;
    for (unsigned lane = 0; lane < FORM_LANES; lane++) {
        uint32_t x = a.entries[lane], y = b.entries[lane];
        result->entries[lane] = opcode == PTX_OP_AND ? x & y : opcode == PTX_OP_OR ? x | y : x ^ y;
    }
    return !high || fits_below(&a, zeros);
}

/* The sign is the shared number's, as long as the entries are not negative. */
static bool shift_right(const LaneForm *value, const LaneForm *count, LaneForm *result)
{
    uint32_t shift = count->entries[0];
    if (!is_constant(count) || shift >= FORM_BITS || !fits_below(value, MIN(value->zeros, FORM_BITS - 1U)))
        return false;
    result->zeros = value->zeros == FORM_BITS ? FORM_BITS : value->zeros - MIN(shift, value->zeros);
    for (unsigned lane = 0; lane < FORM_LANES; lane++)
        result->entries[lane] = value->entries[lane] >> shift;
    return true;
}

static bool compute(const PtxInstruction *instruction, const LaneForm *in, LaneForm *result)
{
    *result = constant_form(0);
    switch (instruction->opcode) {
    case PTX_OP_MOV:
    case PTX_OP_CVT:
        *result = in[0];
        return true;
    case PTX_OP_CVTA:
        add_scaled(result, &in[0], 1);
        result->zeros = 0;
        return instruction->spaces[0] == PTX_SPACE_SHARED;
    case PTX_OP_ADD:
    case PTX_OP_SUB:
        *result = in[0];
        add_scaled(result, &in[1], instruction->opcode == PTX_OP_ADD ? 1 : UINT32_MAX);
        return true;
    case PTX_OP_MAD:
        *result = in[2];
        return add_product(result, &in[0], &in[1]);
    case PTX_OP_MUL:
        return add_product(result, &in[0], &in[1]);
    case PTX_OP_SHL:
        add_scaled(result, &in[0], 1U << in[1].entries[0] % FORM_BITS);
        return is_constant(&in[1]) && in[1].entries[0] < FORM_BITS;
    case PTX_OP_SHR:
        return ptx_type_bits(instruction->types[0]) == FORM_BITS && shift_right(&in[0], &in[1], result);
    case PTX_OP_AND:
    case PTX_OP_OR:
    case PTX_OP_XOR:
        return combine_bits(instruction->opcode, in[0], in[1], result);
    default:
        return false;
    }
}

static void note_if_waiting(void *data, const PtxVariable *variable)
{
    Analysis *analysis = data;
    if (!analysis->forms[variable->index] && !analysis->is_unknown[variable->index])
        analysis->result = NULL;
}

/* Widens the variable's form to take in the result. Gives whether that changed it. */
static bool widen(Analysis *analysis, uint32_t variable, const LaneForm *result)
{
    LaneForm **form = &analysis->forms[variable];
    if (result && !*form) {
        *form = ARENA_NEW(analysis->arena, LaneForm);
        **form = *result;
        return true;
    }
    LaneForm difference = result ? *result : shared_form;
    if (result)
        add_scaled(&difference, *form, UINT32_MAX);
    if (!result || !is_shared(&difference)) {
        analysis->is_unknown[variable] = true;
        *form = NULL;
        return true;
    }
    unsigned before = (*form)->zeros;
    (*form)->zeros = MIN(difference.zeros, zeros_of(difference.entries[0]));
    return (*form)->zeros != before;
}

static void define(void *data, const PtxVariable *variable)
{
    Analysis *analysis = data;
    const LaneForm *result = analysis->result || !analysis->uniform[variable->index] ? analysis->result : &shared_form;
    if (analysis->is_unknown[variable->index] || !widen(analysis, variable->index, result))
        return;
    const Indices *readers = &analysis->flow->readers[variable->index];
    for (size_t i = 0; i < readers->count; i++)
        VECTOR_PUSH(analysis->arena, &analysis->pending, readers->items[i]);
}

static void examine(Analysis *analysis, uint32_t position)
{
    const PtxInstruction *instruction = &analysis->flow->function->instructions[position];
    uint32_t block = analysis->flow->block_of[position];
    if (block == FLOW_NONE || !instruction->has_destination)
        return;
    LaneForm in[MAX_INPUTS] = {0}, result;
    bool is_known = analysis->together[block] && !instruction->guard && flow_is_plain_integer(instruction);
    if (is_known) {
        analysis->result = &result;
        flow_visit_reads(instruction, note_if_waiting, analysis);
        if (!analysis->result)
            return;
    }
    for (unsigned i = 1; is_known && i < instruction->operand_count; i++)
        is_known = operand_form(analysis, &instruction->operands[i], &in[i - 1]);
    analysis->result = is_known && compute(instruction, in, &result) ? &result : NULL;
    flow_visit_writes(instruction, define, analysis);
}

const LaneForm **lane_forms_find(Arena *arena, const Flow *flow, const bool *together, const bool *uniform,
                                 KernelVariant variant)
{
    const PtxFunction *function = flow->function;
    Analysis analysis = {arena,
                         flow,
                         together,
                         uniform,
                         variant,
                         .forms = ARENA_ARRAY(arena, LaneForm *, function->variable_count),
                         .is_unknown = ARENA_ARRAY(arena, bool, function->variable_count)};
    /* What is never written would be waited for in vain. */
    const bool *is_written = flow_find_written(arena, flow);
    for (uint32_t i = 0; i < function->variable_count; i++)
        analysis.is_unknown[i] = !is_written[i];
    for (uint32_t i = function->instruction_count; i-- > 0;)
        VECTOR_PUSH(arena, &analysis.pending, i);
    while (analysis.pending.count)
        examine(&analysis, analysis.pending.items[--analysis.pending.count]);
    return (const LaneForm **)analysis.forms;
}
