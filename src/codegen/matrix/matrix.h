/* The matrix instructions: mma, wmma, ldmatrix, stmatrix and movmatrix. */
#pragma once

#include "codegen/lower.h"

extern const LoweringRow matrix_rows[];

/* For a frame whose body is about to be lowered: see products.h. */
void matrix_plan(Lowering *lowering);
/* What that plan needs after each instruction, and before a jump from one to the position `target`. */
void matrix_follow(Lowering *lowering, const PtxInstruction *instruction);
void matrix_jump(Lowering *lowering, const PtxInstruction *instruction, uint32_t target);
