/* Which branches can send the threads of a group different ways. A group is a warp, or the two warps of a wave of 64.
 */
#pragma once

#include "base/kernel_abi.h"
#include "codegen/analysis/flow.h"

typedef struct Divergence {
    bool *decisions; /* for each instruction: its guard, or the target of a brx or a call, may differ within a group */
    bool *split;     /* for each block: it may run while other threads of the group are held up elsewhere */
    bool *uniform;   /* for each variable: wherever it is read, it is the same in all threads of a group */
} Divergence;

/* Only the blocks marked `relevant` matter: a thread that goes elsewhere counts as gone. */
Divergence divergence_analyse(Arena *arena, const Flow *flow, const bool *relevant, unsigned group,
                              KernelVariant variant);
