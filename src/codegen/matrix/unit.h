/* The matrix units of RDNA 3 and 4 and of CDNA, which multiply 16 rows by 16 columns: two tiles that share A. */
#pragma once

#include "codegen/matrix/tile.h"
#include "codegen/warp/view.h"

enum {
    UNIT_RESULTS = 8,
    /* Of a factor that comes from ldmatrix */
    UNIT_LOADED_STEPS = 2,
    UNIT_FACTOR_WORDS = 8,
    UNIT_MAX_LOADS = 2 * UNIT_FACTOR_WORDS
};

/* Whether the GPU has a unit for these types. CDNA's also needs both warps of the wave to be there. */
bool unit_takes(const Lowering *lowering, PtxType a_type, PtxType b_type);
bool unit_needs_both_warps(const Lowering *lowering);

/* Leaves the unit's sums in the tiles, and C as well unless they keep their sums. */
void unit_multiply(Lowering *lowering, Tile *tiles, unsigned count);

/* Between the unit's layout and PTX's, in which the elements are those of one tile and then of the other. */
UnitSums unit_sums_from(Lowering *lowering, const Value elements[UNIT_RESULTS]);
void unit_sums_to(Lowering *lowering, UnitSums sums, Value elements[UNIT_RESULTS]);

/* Which matrices of one ldmatrix make up a factor. Word [i][step] of A's halves, or of B's tiles, is from the matrix
 * first ^ (i * across) ^ (step * along). */
typedef struct FactorSource {
    uint8_t is_a;
    uint8_t first;
    uint8_t across;
    uint8_t along;
    /* A lane takes neighbouring words of K, which is fewer loads, and not those that shuffles would give it. The other
     * factor must agree. */
    uint8_t is_contiguous;
    uint8_t is_transposed;
} FactorSource;

/* The factor's next `bytes` are at `offset` into the row whose address the lane `row` has. */
typedef struct UnitLoad {
    LaneMap row;
    LaneMap offset;
    unsigned bytes;
} UnitLoad;

/* Gives the number of loads. */
unsigned unit_describe_loads(const Lowering *lowering, FactorSource source, UnitLoad loads[UNIT_MAX_LOADS]);
