/* The hooks of target.h for warps and barriers on AMD GPUs. In a wave of 64, each half is a warp. */
#pragma once

#include "codegen/lower.h"

Value amdgpu_lane_id(Lowering *lowering);
Value amdgpu_shuffle(Lowering *lowering, Value mask, Value value, Value source_lane);
Value amdgpu_shuffle_xor(Lowering *lowering, Value mask, Value value, unsigned pattern);
Value amdgpu_ballot(Lowering *lowering, Value mask, Value predicate);
Value amdgpu_active_mask(Lowering *lowering);
void amdgpu_warp_barrier(Lowering *lowering, Value mask);
Value amdgpu_barrier(Lowering *lowering, const Barrier *barrier);

/* For the matrix instructions. A lane is numbered within its wave, and a value has 32 bits. */

Value amdgpu_wave_lane(Lowering *lowering);
Value amdgpu_shuffle_wave(Lowering *lowering, Value value, Value source_lane);
/* From this place in the lane's own quad. */
Value amdgpu_quad_broadcast(Lowering *lowering, Value value, unsigned place);
/* The first word of the lanes that have this bit, which is 4, 8 or 32, changes places with the second of the others. */
void amdgpu_trade(Lowering *lowering, Value words[2], unsigned bit);
