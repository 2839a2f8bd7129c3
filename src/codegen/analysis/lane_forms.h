/* How an integer varies along a warp, where that is known at compile time. */
#pragma once

#include "codegen/analysis/divergence.h"

enum {
    FORM_LANES = 32,
    FORM_BITS = 32
};

/* The low 32 bits of a lane's value are its entry, plus a number that the warp shares and whose low `zeros` bits are
 * clear. So with FORM_BITS of them, the entries are the values. */
typedef struct LaneForm {
    uint32_t entries[FORM_LANES];
    unsigned zeros;
} LaneForm;

/* For each variable, its form or NULL. `together` says, for each block, that the whole warp runs it at once. */
const LaneForm **lane_forms_find(Arena *arena, const Flow *flow, const bool *together, const bool *uniform,
                                 KernelVariant variant);
