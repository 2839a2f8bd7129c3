/* Where a target does arithmetic better than portable IR can. Values are scalars. A hook that is NULL, or that gives no
 * value, leaves the work to the portable form, unless it says otherwise. */
#pragma once

#include "codegen/lower.h"

typedef enum Rounding {
    ROUND_NEAREST,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_TO_ZERO,
    /* Toward zero, with the lowest bit set if anything was lost. Rounding that again to a format with at least two bits
     * fewer gives what one rounding would have. */
    ROUND_TO_ODD
} Rounding;

typedef enum FloatOperation {
    FLOAT_ADD,
    FLOAT_MULTIPLY,
    FLOAT_FUSED, /* a * b + c */
    FLOAT_DIVIDE,
    FLOAT_ROOT
} FloatOperation;

static inline unsigned float_operand_count(FloatOperation operation)
{
    return operation == FLOAT_ROOT ? 1 : operation == FLOAT_FUSED ? 3 : 2;
}

struct ArithmeticHooks {
    bool can_flush_f32; /* has a mode that flushes f32 subnormals */
    bool has_half_fma;  /* llvm.fma.f16 rounds once */
    /* An f32 or f64 operation that rounds up, down or to zero. It must do f64 sums and products. */
    Value (*directed)(Lowering *lowering, FloatOperation operation, Rounding rounding, const Value *operands);
    /* Corrects what fdiv gave for two f64, if the target may be off in the last place. */
    Value (*mend_quotient)(Lowering *lowering, Value dividend, Value divisor, Value quotient);
    /* rcp, sqrt, rsqrt, ex2, lg2, sin or cos, with .approx.ftz. */
    Value (*approximate)(Lowering *lowering, PtxOpcode function, Value operand);
    /* The same for an f32 without .ftz. NULL where the operand must be scaled instead. */
    Value (*approximate_subnormal)(Lowering *lowering, PtxOpcode function, Value operand);
    /* min or max as PTX has them: a NaN counts as missing, and -0 is below +0. Also for vectors. */
    Value (*extreme)(Lowering *lowering, bool is_maximum, Value a, Value b);
    /* c plus the products of the four bytes of a and b. */
    Value (*dot4)(Lowering *lowering, Value a, bool a_signed, Value b, bool b_signed, Value c);
    /* Each byte of `selectors`, from 0 to 7, picks a byte of high:low. */
    Value (*permute)(Lowering *lowering, Value low, Value high, Value selectors);
};
