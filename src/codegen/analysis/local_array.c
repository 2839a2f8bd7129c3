/* A small array in local memory that registers can hold, although it is indexed at run time. sinf and cosf have one,
 * and would otherwise make a kernel need scratch memory. */
#include "codegen/analysis/plan.h"

enum {
    WORD_BYTES = 4,
    MAX_BYTES = 8 * WORD_BYTES
};

static bool is_read(const Flow *flow, const PtxOperand *operand)
{
    return operand->kind != PTX_OPERAND_REGISTER || flow->readers[operand->variable->index].count;
}

static bool names_local(const PtxInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->kind == PTX_OPERAND_ADDRESS && operand->items[0].kind == PTX_OPERAND_VARIABLE &&
            operand->items[0].variable->space == PTX_SPACE_LOCAL)
            return true;
    }
    return instruction->spaces[0] == PTX_SPACE_LOCAL;
}

/* nvcc makes a generic address of the array even where it has no use for one. */
static bool needs_memory(const Flow *flow, const PtxInstruction *instruction)
{
    if (!names_local(instruction))
        return false;
    if (instruction->opcode == PTX_OP_CVTA)
        return is_read(flow, &instruction->operands[0]);
    return (instruction->opcode != PTX_OP_LD && instruction->opcode != PTX_OP_ST) ||
           instruction->spaces[0] != PTX_SPACE_LOCAL || instruction->vector > 1 ||
           ptx_type_bits(instruction->types[0]) != 8 * WORD_BYTES;
}

/* Nothing else may have a local address, since any access to one is taken to be to the array. */
const PtxVariable *plan_find_local_array(const Plan *plan)
{
    const Flow *flow = plan->functions.items[0]->flow;
    const PtxFunction *kernel = flow->function;
    const PtxVariable *array = NULL;
    if (plan->effects & EFFECT_DYNAMIC_STACK)
        return NULL;
    for (size_t f = 1; f < plan->functions.count; f++)
        if (!plan->functions.items[f]->in_library)
            return NULL;
    for (uint32_t i = 0; i < kernel->variable_count; i++) {
        if (kernel->variables[i]->space == PTX_SPACE_LOCAL && array)
            return NULL;
        array = kernel->variables[i]->space == PTX_SPACE_LOCAL ? kernel->variables[i] : array;
    }
    for (uint32_t i = 0; array && i < kernel->instruction_count; i++)
        if (needs_memory(flow, &kernel->instructions[i]))
            return NULL;
    return array && array->size > WORD_BYTES && array->size <= MAX_BYTES ? array : NULL;
}
