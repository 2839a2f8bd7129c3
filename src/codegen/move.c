/* mov, the conversions between state spaces, and the stack. */
#include "codegen/frame.h"
#include "codegen/memory/memory.h"

static PtxType bits_type(Lowering *lowering, unsigned bits)
{
    PtxType type = ptx_type_of_bits(bits);
    if (type == PTX_TYPE_NONE)
        lower_refuse(lowering, "has elements of %u bits", bits);
    return type;
}

static void lower_mov(Lowering *lowering, const PtxInstruction *instruction)
{
    Ir *ir = lowering->ir;
    PtxType type = instruction->types[0];
    const PtxOperand *to = &instruction->operands[0];
    const PtxOperand *from = &instruction->operands[1];
    if (instruction->vector > 1) {
        lower_write_elements(lowering, to, type, lower_read_elements(lowering, from, type, instruction->vector));
        return;
    }
    unsigned bits = ptx_type_bits(type);
    unsigned packed = lower_element_count(from);
    unsigned unpacked = lower_element_count(to);
    Value value = packed > 1 ? lower_read_elements(lowering, from, bits_type(lowering, bits / packed), packed)
                             : lower_read(lowering, 1, type);
    if (unpacked == 1) {
        lower_write(lowering, 0, type, value);
        return;
    }
    value = ir_bitcast(ir, value, ir_vector_of(IR_INTEGER(bits / unpacked), unpacked));
    lower_write_elements(lowering, to, bits_type(lowering, bits / unpacked), value);
}

static void lower_cvta(Lowering *lowering, const PtxInstruction *instruction)
{
    Value address = lower_read(lowering, 1, PTX_TYPE_U64);
    PtxSpace space = instruction->spaces[0];
    bool from_generic = lower_take(lowering, PTX_MOD_TO);
    lower_write(lowering, 0, PTX_TYPE_U64,
                from_generic ? address_from_generic(lowering, space, address)
                             : address_to_generic(lowering, space, address));
}

static void lower_isspacep(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_write(lowering, 0, PTX_TYPE_PRED,
                address_is_in(lowering, instruction->spaces[0], lower_read(lowering, 1, PTX_TYPE_U64)));
}

static void lower_alloca(Lowering *lowering, const PtxInstruction *instruction)
{
    unsigned space = lowering->target->stack_space;
    unsigned alignment = instruction->operand_count > 2 ? (unsigned)instruction->operands[2].integer : 0;
    Value pointer = ir_compute(lowering->ir, IR_POINTER(space), "alloca i8, $v, align $u, addrspace($u)",
                               lower_read(lowering, 1, PTX_TYPE_U32), MAX(alignment, 16U), space);
    lower_write(lowering, 0, PTX_TYPE_U64, address_of_stack(lowering, pointer));
}

static void lower_stacksave(Lowering *lowering, const PtxInstruction *instruction)
{
    Ir *ir = lowering->ir;
    IrType type = IR_POINTER(lowering->target->stack_space);
    Value pointer = ir_call_with(ir, type, ir_format(ir, "llvm.stacksave.$m", type), NULL, 0);
    lower_write(lowering, 0, instruction->types[0], address_of_stack(lowering, pointer));
}

static void lower_stackrestore(Lowering *lowering, const PtxInstruction *instruction)
{
    Ir *ir = lowering->ir;
    IrType type = IR_POINTER(lowering->target->stack_space);
    Value pointer =
        address_resolve(lowering, PTX_SPACE_LOCAL, lower_read(lowering, 0, instruction->types[0]), 0).pointer;
    IR_CALL(ir, IR_VOID, ir_format(ir, "llvm.stackrestore.$m", type), ir_cast(ir, "addrspacecast", pointer, type));
}

const LoweringRow move_rows[] = {
    {PTX_OP_MOV, lower_mov, NULL},
    {PTX_OP_CVTA, lower_cvta, NULL},
    {PTX_OP_ISSPACEP, lower_isspacep, NULL},
    {PTX_OP_ALLOCA, lower_alloca, NULL},
    {PTX_OP_STACKSAVE, lower_stacksave, NULL},
    {PTX_OP_STACKRESTORE, lower_stackrestore, NULL},
    {0},
};
