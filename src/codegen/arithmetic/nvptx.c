/* Arithmetic on NVIDIA's GPUs, where what portable IR cannot say is the PTX instruction itself. */
#include "codegen/arithmetic/arithmetic.h"
#include "codegen/arithmetic/real.h"

/* All operands and the result have one type. */
static Value instruction(Ir *ir, const char *mnemonic, const Value *operands, unsigned count)
{
    IrType type = operands[0].type;
    const char *letter = type.kind == IR_KIND_INTEGER ? "r" : type.bits == 32 ? "f" : "d";
    const char *text = ir_format(ir, "$s $$0", mnemonic);
    const char *constraints = ir_format(ir, "=$s", letter);
    for (unsigned i = 1; i <= count; i++) {
        text = ir_format(ir, "$s, $$$u", text, i);
        constraints = ir_format(ir, "$s,$s", constraints, letter);
    }
    return ir_assembly_with(ir, type, IR_ASSEMBLY_PURE, ir_format(ir, "$s;", text), constraints, operands, count);
}

static Value directed(Lowering *lowering, FloatOperation operation, Rounding rounding, const Value *operands)
{
    static const char *const operations[] = {
        [FLOAT_ADD] = "add",    [FLOAT_MULTIPLY] = "mul", [FLOAT_FUSED] = "fma",
        [FLOAT_DIVIDE] = "div", [FLOAT_ROOT] = "sqrt",
    };
    static const char *const roundings[] = {[ROUND_UP] = "rp", [ROUND_DOWN] = "rm", [ROUND_TO_ZERO] = "rz"};
    Ir *ir = lowering->ir;
    const char *mnemonic = ir_format(ir, "$s.$s.$m", operations[operation], roundings[rounding], operands[0].type);
    return instruction(ir, mnemonic, operands, float_operand_count(operation));
}

static Value approximate(Lowering *lowering, PtxOpcode function, Value operand)
{
    Ir *ir = lowering->ir;
    return instruction(ir, ir_format(ir, "$s.approx.ftz.$m", ptx_opcode_name(function), operand.type), &operand, 1);
}

static Value approximate_subnormal(Lowering *lowering, PtxOpcode function, Value operand)
{
    return instruction(lowering->ir, ir_format(lowering->ir, "$s.approx.f32", ptx_opcode_name(function)), &operand, 1);
}

static Value extreme(Lowering *lowering, bool is_maximum, Value a, Value b)
{
    return IR_INTRINSIC(lowering->ir, is_maximum ? "maximumnum" : "minimumnum", a, b);
}

static Value dot4(Lowering *lowering, Value a, bool a_signed, Value b, bool b_signed, Value c)
{
    Ir *ir = lowering->ir;
    const char *mnemonic = ir_format(ir, "dp4a.$s.$s", a_signed ? "s32" : "u32", b_signed ? "s32" : "u32");
    return instruction(ir, mnemonic, (Value[]){a, b, c}, 3);
}

const ArithmeticHooks nvptx_arithmetic = {
    .has_half_fma = true,
    .directed = directed,
    .approximate = approximate,
    .approximate_subnormal = approximate_subnormal,
    .extreme = extreme,
    .dot4 = dot4,
};
