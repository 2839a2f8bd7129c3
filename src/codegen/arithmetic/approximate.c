/* The approximate functions. As on NVIDIA's GPUs, each is built on a core that flushes subnormals, and without .ftz its
 * operand is first scaled out of their range. */
#include "codegen/arithmetic/arithmetic.h"
#include "codegen/arithmetic/real.h"

#define SMALLEST_NORMAL 0x1p-126
#define LARGEST_DIVISOR 0x1p126 /* whose reciprocal is normal */
#define LIFT 0x1p24
#define LIFT_EXPONENT 24
#define LIFT_ROOT 0x1p12
#define LOG2_E 1.4426950408889634

static Value single(double value)
{
    return ir_real(IR_F32, value);
}

static Value times(Ir *ir, Value a, Value b)
{
    return ir_binary(ir, "fmul", a, b);
}

static Value exactly(Ir *ir, PtxOpcode function, Value value)
{
    switch (function) {
    case PTX_OP_RCP:
        return ir_binary(ir, "fdiv", real_one(value.type), value);
    case PTX_OP_RSQRT:
        return exactly(ir, PTX_OP_RCP, exactly(ir, PTX_OP_SQRT, value));
    case PTX_OP_EX2:
        return IR_INTRINSIC(ir, "exp2", value);
    case PTX_OP_LG2:
        return IR_INTRINSIC(ir, "log2", value);
    default:
        return IR_INTRINSIC(ir, ptx_opcode_name(function), value);
    }
}

static Value core(Lowering *lowering, PtxOpcode function, Value value)
{
    const ArithmeticHooks *hooks = lowering->target->arithmetic;
    Value result = hooks->approximate ? hooks->approximate(lowering, function, value) : (Value){0};
    if (!ir_is_none(result))
        return result;
    return real_flush(lowering, exactly(lowering->ir, function, real_flush_operand(lowering, value)));
}

static Value magnitude_is(Ir *ir, const char *condition, Value value, double bound)
{
    return ir_compare(ir, condition, IR_INTRINSIC(ir, "fabs", value), single(bound));
}

static Value factor_if(Ir *ir, Value condition, double factor)
{
    return ir_select(ir, condition, single(factor), single(1));
}

/* What makes a divisor and its reciprocal normal. */
static Value divisor_scale(Ir *ir, Value divisor, bool lifts, bool lowers)
{
    Value scale = lowers ? factor_if(ir, magnitude_is(ir, "ogt", divisor, LARGEST_DIVISOR), 0.25) : single(1);
    return lifts ? ir_select(ir, magnitude_is(ir, "olt", divisor, SMALLEST_NORMAL), single(LIFT), scale) : scale;
}

static Value scaled_exponential(Lowering *lowering, Value value)
{
    Ir *ir = lowering->ir;
    Value is_low = ir_compare(ir, "olt", value, single(-126));
    Value power = core(lowering, PTX_OP_EX2, times(ir, value, factor_if(ir, is_low, 0.5)));
    return times(ir, power, ir_select(ir, is_low, power, single(1)));
}

static Value scaled_root_or_logarithm(Lowering *lowering, PtxOpcode function, Value value)
{
    Ir *ir = lowering->ir;
    Value is_tiny = magnitude_is(ir, "olt", value, SMALLEST_NORMAL);
    Value result = core(lowering, function, times(ir, value, factor_if(ir, is_tiny, LIFT)));
    if (function == PTX_OP_LG2)
        return ir_binary(ir, "fsub", result, ir_select(ir, is_tiny, single(LIFT_EXPONENT), single(0)));
    return times(ir, result, factor_if(ir, is_tiny, function == PTX_OP_SQRT ? 1 / LIFT_ROOT : LIFT_ROOT));
}

static Value with_subnormals(Lowering *lowering, PtxOpcode function, Value value)
{
    Ir *ir = lowering->ir;
    if (lowering->target->arithmetic->approximate_subnormal)
        return lowering->target->arithmetic->approximate_subnormal(lowering, function, value);
    if (function == PTX_OP_SIN || function == PTX_OP_COS)
        return core(lowering, function, value);
    /* An exact root needs no scaling. */
    if ((function == PTX_OP_SQRT || function == PTX_OP_RSQRT) && !lowering->target->arithmetic->approximate)
        return exactly(ir, function, value);
    if (function == PTX_OP_EX2)
        return scaled_exponential(lowering, value);
    if (function != PTX_OP_RCP)
        return scaled_root_or_logarithm(lowering, function, value);
    Value scale = divisor_scale(ir, value, true, true);
    return times(ir, core(lowering, function, times(ir, value, scale)), scale);
}

/* 1 - 2 / (e^2x + 1), except near zero, where that cancels and x itself is close enough. */
static Value hyperbolic_tangent(Lowering *lowering, Value value)
{
    Ir *ir = lowering->ir;
    Value power = core(lowering, PTX_OP_EX2, times(ir, IR_INTRINSIC(ir, "fabs", value), single(2 * LOG2_E)));
    Value share = core(lowering, PTX_OP_RCP, ir_binary(ir, "fadd", power, single(1)));
    Value size = ir_binary(ir, "fsub contract", single(1), ir_binary(ir, "fmul contract", share, single(2)));
    return ir_select(ir, magnitude_is(ir, "olt", value, 0x1p-7), value, IR_INTRINSIC(ir, "copysign", size, value));
}

static Value approximate(Lowering *lowering, PtxOpcode function, Value value, bool flushes)
{
    Ir *ir = lowering->ir;
    if (value.type.bits == 16) {
        Value wide = approximate(lowering, function, ir_cast(ir, "fpext", value, IR_F32), true);
        return ir_cast(ir, "fptrunc", wide, IR_F16);
    }
    if (function == PTX_OP_TANH)
        return hyperbolic_tangent(lowering, value);
    if (flushes)
        return core(lowering, function, value);
    return value.type.bits == 64 ? exactly(ir, function, value) : with_subnormals(lowering, function, value);
}

static void lower_function(Lowering *lowering, const PtxInstruction *instruction)
{
    Ir *ir = lowering->ir;
    PtxType type = instruction->types[0];
    lower_take(lowering, PTX_MOD_APPROX);
    bool flushes = lower_take(lowering, PTX_MOD_FTZ);
    Value operand = is_bfloat(type) ? real_read(lowering, 1, type) : lower_read(lowering, 1, type);
    Value results[2];
    unsigned lanes = operand.type.lanes ? 2 : 1;
    for (unsigned lane = 0; lane < lanes; lane++)
        results[lane] = approximate(lowering, instruction->opcode, ir_extract(ir, operand, lane), flushes);
    Value result = ir_gather(ir, results, lanes);
    lower_write(lowering, 0, type, is_bfloat(type) ? arithmetic_f32_to_bf16(lowering, result) : result);
}

/* Only div.full gives a quotient for the largest divisors. */
static void lower_division(Lowering *lowering, const PtxInstruction *instruction)
{
    Ir *ir = lowering->ir;
    bool is_full = LOWER_TAKE_ONE(lowering, PTX_MOD_APPROX, PTX_MOD_FULL) == PTX_MOD_FULL;
    Value dividend = real_read(lowering, 1, PTX_TYPE_F32);
    Value divisor = lower_read(lowering, 2, PTX_TYPE_F32);
    Value scale = divisor_scale(ir, divisor, !ptx_has(instruction, PTX_MOD_FTZ), is_full);
    if (!ir_is_constant(scale)) {
        dividend = times(ir, dividend, scale);
        divisor = times(ir, divisor, scale);
    }
    real_write(lowering, PTX_TYPE_F32, times(ir, dividend, core(lowering, PTX_OP_RCP, divisor)));
}

static bool is_approximate(const PtxInstruction *instruction)
{
    return ptx_has(instruction, PTX_MOD_APPROX) || ptx_has(instruction, PTX_MOD_FULL);
}

const LoweringRow approximate_rows[] = {
    {PTX_OP_DIV, lower_division, is_approximate},
    {PTX_OP_RCP, lower_function, is_approximate},
    {PTX_OP_SQRT, lower_function, is_approximate},
    {PTX_OP_RSQRT, lower_function, NULL},
    {PTX_OP_SIN, lower_function, NULL},
    {PTX_OP_COS, lower_function, NULL},
    {PTX_OP_LG2, lower_function, NULL},
    {PTX_OP_EX2, lower_function, NULL},
    {PTX_OP_TANH, lower_function, NULL},
    {0},
};
