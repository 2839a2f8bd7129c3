/* Bounds on the integers in a function's registers, which tell the shared accesses that cannot spill. */
#pragma once

#include "base/kernel_abi.h"
#include "codegen/analysis/flow.h"

/* The low 32 bits of a value are those of some number from `least` to `most`. Zeroed, it says nothing. */
typedef struct Range {
    bool is_known;
    int64_t least;
    int64_t most;
} Range;

/* For each variable. `window` is what a shared address gains in its low 32 bits by becoming generic. */
const Range *ranges_find(Arena *arena, const Flow *flow, KernelVariant variant, uint32_t window);

Range range_of_constant(int64_t value);
Range range_sum(Range a, Range b);
/* Of a register, a constant or the address of a shared variable. */
Range range_of_operand(const Range *ranges, const PtxOperand *operand);
