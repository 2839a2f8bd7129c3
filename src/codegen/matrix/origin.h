/* Where the fragments in registers have come from.
 *
 * This serves what the plan of products.h does not. A factor that ldmatrix has just loaded is loaded again, straight
 * into the right lanes, and a result that the next product adds to stays where it is. LLVM then removes what nothing
 * else uses. */
#pragma once

#include "codegen/matrix/tile.h"

typedef struct LoadedWord {
    MatrixRows rows;
    unsigned matrix;
} LoadedWord;

/* `words` are what ldmatrix loaded without .trans. */
void origin_note_rows(Lowering *lowering, const Fragment *words, MatrixRows rows);
/* Where ldmatrix got the word, or NULL if it did not, or if that memory may have changed since. */
const LoadedWord *origin_find_rows(Lowering *lowering, Value word);

/* The instruction has written D, from this tile. */
void origin_note_sums(Lowering *lowering, const Tile *tile);
/* If the instruction's C is such a D, gives the tile those sums to go on from. */
void origin_recall_sums(Lowering *lowering, Tile *tile);
