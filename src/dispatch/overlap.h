/* Kernels of released applications that overwrite an input which their other blocks have yet to read.
 *
 * Such a race goes unseen where all blocks start at once, as they may on a large GPU, and gives wrong numbers
 * elsewhere. For the kernels known to have one, a launch whose output overlaps that input reads a copy of it. */
#pragma once

#include "dispatch/program.h"

typedef struct OverlapRule OverlapRule;

/* NULL for nearly every kernel. */
const OverlapRule *overlap_rule(const ProgramKernel *kernel);

typedef struct Overlap {
    uint64_t address;
    uint64_t bytes;
    uint32_t parameter_offset; /* of the pointer to it */
} Overlap;

/* Whether a launch with these packed parameters would overwrite the input. */
bool overlap_find(const OverlapRule *rule, const ProgramKernel *kernel, const uint32_t grid[3], const char *parameters,
                  Overlap *input);
