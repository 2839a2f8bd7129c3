/* Views: what a register holds in another lane, without a shuffle where it is wanted.
 *
 * A view repeats the integer instructions that lead to a register, on the values of that other lane. Only their inputs,
 * such as %tid, are shuffled. So an address that a loop computes costs in a view what it costs in the lane itself. */
#pragma once

#include "codegen/frame.h"

enum {
    LANE_MAP_BITS = 6
};

/* From a lane's number in its wave to another number: `constant`, with flips[b] flipped for each bit b that is set. */
typedef struct LaneMap {
    uint8_t constant;
    uint8_t flips[LANE_MAP_BITS];
} LaneMap;

unsigned lane_map_of(LaneMap map, unsigned lane);
Value lane_map_apply(Lowering *lowering, LaneMap map);

/* `together` says, for each block of the current frame, that the whole wave runs it at once. A variable that is
 * `uniform` over the wave is its own view. */
Views *views_create(Lowering *lowering, const bool *together, const bool *uniform);
/* Before the body is lowered. Gives the view's number, or 0 if the register cannot have it. */
unsigned views_request(Views *views, LaneMap map, const PtxVariable *variable);
/* Brings the views up to date with an instruction that has just been lowered. */
void views_follow(Lowering *lowering, const Views *views, const PtxInstruction *instruction);
