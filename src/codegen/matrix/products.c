/* Planning the products of a function: where the wave is together, and which instructions make pairs. */
#include "codegen/matrix/products.h"

#include <string.h>

#include "codegen/amdgpu/chips.h"
#include "codegen/matrix/matrix.h"

enum {
    /* How far ahead an mma looks for its partner. */
    PAIRING_DISTANCE = 64
};

const PtxVariable *products_register(const PtxInstruction *instruction, unsigned position, unsigned element)
{
    const PtxOperand *operand = &instruction->operands[position];
    if (element >= lower_element_count(operand))
        return NULL;
    PtxOperand part = lower_element(operand, element);
    bool is_plain = part.kind == PTX_OPERAND_REGISTER && !part.integer && part.variable->vector == 1 &&
                    ptx_type_bits(part.variable->type) == 32;
    return is_plain ? part.variable : NULL;
}

bool products_unit_serves(const Lowering *lowering, const PtxInstruction *instruction, PtxType a_type, PtxType b_type)
{
    if (instruction->shape.m <= HALF_ROWS || !unit_takes(lowering, a_type, b_type))
        return false;
    if (!unit_needs_both_warps(lowering))
        return true;
    const ProductPlan *plan = lowering->frame->product_plan;
    uint32_t block = plan ? plan->flow->block_of[instruction - plan->flow->function->instructions] : FLOW_NONE;
    return block != FLOW_NONE && plan->together[block] && !instruction->guard;
}

/* Togetherness */

/* The first block from which on a warp may have left its wave. */
static uint32_t find_first_loss(const Lowering *lowering, const Flow *flow, Divergence divergence)
{
    uint32_t first = flow->block_count;
    for (uint32_t i = 0; i < flow->function->instruction_count; i++) {
        PtxOpcode opcode = flow->function->instructions[i].opcode;
        uint32_t block = flow->block_of[i];
        if (block == FLOW_NONE)
            continue;
        bool exits =
            (opcode == PTX_OP_RET || opcode == PTX_OP_EXIT) && (divergence.split[block] || divergence.decisions[i]);
        if (exits || (opcode == PTX_OP_CALL && lowering->plan->effects & EFFECT_EXITS))
            first = MIN(first, flow->blocks[block].loop == FLOW_NONE && !flow->is_irreducible ? block : 0);
    }
    return first;
}

/* Within one warp, a lane that can reach no matrix instruction any more need not count: PTX forbids that the others
 * should then run one. */
static void find_together(Lowering *lowering, ProductPlan *plan)
{
    Arena *arena = lowering->ir->arena;
    const Flow *flow = plan->flow;
    const FunctionPlan *function = lowering->frame->function;
    bool has_two_warps = unit_needs_both_warps(lowering);
    plan->together = ARENA_ARRAY(arena, bool, flow->block_count);
    if (!function->source->is_kernel || (has_two_warps && !(lowering->variant.flags & KERNEL_VARIANT_WHOLE_WAVES)))
        return;
    bool *relevant = ARENA_ARRAY(arena, bool, flow->block_count);
    for (uint32_t b = 0; b < flow->block_count; b++)
        relevant[b] = has_two_warps || function->meetings[flow->blocks[b].first] == MEETING_ALIGNED;
    flow_mark_ancestors(arena, flow, relevant);
    Divergence divergence =
        divergence_analyse(arena, flow, relevant, lowering->target->lockstep_width, lowering->variant);
    uint32_t end = has_two_warps ? find_first_loss(lowering, flow, divergence) : flow->block_count;
    for (uint32_t b = 0; b < end; b++)
        plan->together[b] = relevant[b] && !divergence.split[b];
    plan->divergence = divergence;
}

/* Pairs */

static bool is_plain_product(const Lowering *lowering, const PtxInstruction *instruction)
{
    if (instruction->opcode != PTX_OP_MMA || instruction->is_unchecked || instruction->guard ||
        instruction->operand_count != 4 ||
        !products_unit_serves(lowering, instruction, tile_widened_type(instruction->types[1]),
                              tile_widened_type(instruction->types[2])))
        return false;
    for (unsigned i = 0; i < lower_element_count(&instruction->operands[0]); i++)
        if (!products_register(instruction, 0, i))
            return false;
    return true;
}

static bool share_a(const PtxInstruction *first, const PtxInstruction *second)
{
    unsigned count = lower_element_count(&first->operands[1]);
    bool same = second->spelling == first->spelling && count == lower_element_count(&second->operands[1]);
    for (unsigned i = 0; same && i < count; i++)
        same = products_register(first, 1, i) && products_register(first, 1, i) == products_register(second, 1, i);
    return same;
}

typedef struct Search {
    const PtxInstruction *instruction;
    unsigned operands; /* how many of its first operands count */
    bool found;
} Search;

static void note_if_named(void *data, const PtxVariable *variable)
{
    Search *search = data;
    for (unsigned position = 0; position < search->operands; position++) {
        const PtxOperand *operand = &search->instruction->operands[position];
        for (unsigned i = 0; i < lower_element_count(operand); i++)
            search->found |= lower_element(operand, i).variable == variable;
    }
}

static bool names_any(const PtxInstruction *instruction, unsigned operands, const PtxInstruction *other,
                      void visit(const PtxInstruction *, FlowVisitor *, void *))
{
    Search search = {instruction, operands, false};
    visit(other, note_if_named, &search);
    return search.found;
}

static bool transfers_control(const PtxInstruction *instruction)
{
    PtxOpcode opcode = instruction->opcode;
    return opcode == PTX_OP_BRA || opcode == PTX_OP_BRX || opcode == PTX_OP_CALL || opcode == PTX_OP_RET ||
           opcode == PTX_OP_EXIT;
}

/* A later mma with the same A that this one can wait for, or else this one itself. */
static uint32_t find_partner(const Lowering *lowering, const ProductPlan *plan, uint32_t first)
{
    const PtxFunction *function = plan->flow->function;
    const PtxInstruction *own = &function->instructions[first];
    for (uint32_t i = first + 1; i < MIN(function->instruction_count, first + PAIRING_DISTANCE); i++) {
        const PtxInstruction *other = &function->instructions[i];
        if (lowering->frame->is_target[i] || transfers_control(other) || names_any(own, 1, other, flow_visit_reads) ||
            names_any(own, 1, other, flow_visit_writes))
            break;
        if (!plan->by_instruction[i] && is_plain_product(lowering, other) && share_a(own, other))
            return i;
        if (names_any(own, own->operand_count, other, flow_visit_writes))
            break;
    }
    return first;
}

static void find_products(Lowering *lowering, ProductPlan *plan)
{
    Arena *arena = lowering->ir->arena;
    const PtxFunction *function = plan->flow->function;
    plan->by_instruction = ARENA_ARRAY(arena, Product *, function->instruction_count);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        if (plan->by_instruction[i] || plan->flow->block_of[i] == FLOW_NONE || !is_plain_product(lowering, instruction))
            continue;
        uint32_t last = find_partner(lowering, plan, i);
        Product *product = ARENA_NEW(arena, Product);
        *product = (Product){{instruction, &function->instructions[last]}, last == i ? 1 : 2, .position = last};
        plan->by_instruction[i] = plan->by_instruction[last] = product;
        VECTOR_PUSH(arena, &plan->products, product);
    }
}

static bool has_products(const PtxFunction *function)
{
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (function->instructions[i].opcode == PTX_OP_MMA || function->instructions[i].opcode == PTX_OP_WMMA)
            return true;
    return false;
}

void matrix_plan(Lowering *lowering)
{
    const FunctionPlan *function = lowering->frame->function;
    if (lowering->scheduler || !unit_takes(lowering, PTX_TYPE_F16, PTX_TYPE_F16) || !has_products(function->source))
        return;
    ProductPlan *plan = lowering->frame->product_plan = ARENA_NEW(lowering->ir->arena, ProductPlan);
    plan->flow = function->flow;
    find_together(lowering, plan);
    find_products(lowering, plan);
    carry_plan(lowering, plan);
    preload_plan(lowering, plan);
}

void matrix_follow(Lowering *lowering, const PtxInstruction *instruction)
{
    const ProductPlan *plan = lowering->frame->product_plan;
    if (!plan)
        return;
    uint32_t position = (uint32_t)(instruction - plan->flow->function->instructions);
    if (plan->views && plan->flow->block_of[position] != FLOW_NONE)
        views_follow(lowering, plan->views, instruction);
    if (instruction->guard || !transfers_control(instruction) || instruction->opcode == PTX_OP_CALL)
        matrix_jump(lowering, instruction, position + 1);
}

void matrix_jump(Lowering *lowering, const PtxInstruction *instruction, uint32_t target)
{
    const ProductPlan *plan = lowering->frame->product_plan;
    if (!plan || !plan->carried || target == plan->flow->function->instruction_count)
        return;
    uint32_t from = plan->flow->block_of[instruction - plan->flow->function->instructions];
    uint32_t to = plan->flow->block_of[target];
    if (from != to && from != FLOW_NONE && to != FLOW_NONE)
        carry_across(lowering, plan, from, to);
}
