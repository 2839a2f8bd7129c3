/* The product of one tile, which mma and wmma come down to, and what the files of this folder share.
 *
 * A warp is eight quads of four lanes. K is counted in words: 32 bits of elements, or one f64. For every type, the lane
 * at `place` in `quad` holds (PTX ISA, "Matrix multiply-accumulate operation using mma instruction"):
 *
 *   a[half][step]    row quad + 8 half,  word 4 step + place
 *   b[step]          column quad,        word 4 step + place
 *   c[half][column]  row quad + 8 half,  column 2 place + column
 *
 * The sum over K may be taken in any order, as long as A and B agree on it. */
#pragma once

#include "codegen/arithmetic/hooks.h"
#include "codegen/frame.h"
#include "codegen/warp/warp.h"

enum {
    QUAD_LANES = 4,
    WORD_BYTES = 4,
    ROW_BYTES = 16,
    TILE_COLUMNS = 8,
    HALF_ROWS = 8,
    MAX_STEPS = 8,
    MAX_FRAGMENT = 8
};

/* Sums in the layout of AMD's matrix unit: see unit.h. */
typedef struct UnitSums {
    Value parts[2];    /* a vector for each warp of a wave; none if there are no sums */
    unsigned tiles;    /* that the products are for */
    unsigned position; /* of this one among them */
} UnitSums;

typedef struct Tile {
    PtxType a_type;
    PtxType b_type;
    unsigned halves; /* 1 for eight rows, 2 for sixteen */
    unsigned steps;
    Value a[2][MAX_STEPS];
    Value b[MAX_STEPS];
    Value c[2][2];         /* f32, f64 or i32; a product adds to it */
    UnitSums earlier_sums; /* if there are any, they make up C */
    UnitSums unit_sums;    /* what the product leaves */
    bool keeps_sums;       /* it is enough to leave those */
    /* A and B as the unit wants them, or NULL. Of two tiles, the first says these three for both. */
    const Value *loaded_a, *loaded_b;
    Rounding rounding;
    PtxModifier bit_operation; /* for b1: PTX_MOD_AND or PTX_MOD_XOR */
    bool saturates;
} Tile;

/* A lane's share of a matrix: words of A or B, or elements of C or D. */
typedef struct Fragment {
    Value items[MAX_FRAGMENT];
    unsigned count;
} Fragment;

static inline bool is_same_temporary(Value a, Value b)
{
    return a.form == IR_FORM_TEMPORARY && b.form == IR_FORM_TEMPORARY && a.number == b.number;
}

static inline Value lane_quad(Lowering *lowering)
{
    return ir_binary_with(lowering->ir, "lshr", lower_lane(lowering), 2);
}

static inline Value lane_place(Lowering *lowering)
{
    return ir_binary_with(lowering->ir, "and", lower_lane(lowering), QUAD_LANES - 1);
}

/* An i1: whether the lane's number has this bit. */
static inline Value lane_has(Lowering *lowering, unsigned bit)
{
    return ir_compare_with(lowering->ir, "ne", ir_binary_with(lowering->ir, "and", lower_lane(lowering), bit), 0);
}

/* a * scale + b */
static inline Value scaled_sum(Ir *ir, Value a, unsigned scale, Value b)
{
    return ir_binary(ir, "add", ir_binary_with(ir, "mul", a, scale), b);
}

static inline unsigned word_bits(PtxType type)
{
    return type == PTX_TYPE_F64 ? 64 : 32;
}

/* fragment.c */

/* A value of 32 or 64 bits from another lane of the whole warp. */
Value fragment_shuffle(Lowering *lowering, Value value, Value lane);
/* The registers of the operand at `position`, which must have `count`, as integers. */
Fragment fragment_read_words(Lowering *lowering, unsigned position, PtxType type, unsigned count);
void fragment_write_words(Lowering *lowering, const Fragment *words);
/* `count` elements of C or D. f16 is packed in registers, and f32 here. */
Fragment fragment_read_accumulator(Lowering *lowering, unsigned position, PtxType type, unsigned count);
void fragment_write_accumulator(Lowering *lowering, PtxType type, const Fragment *elements);
/* Takes .sync and .aligned. */
void fragment_take_warp_modifiers(Lowering *lowering);

/* lines.c */

/* The words of one step that a lane needs of a row of A or a column of B. */
typedef struct Line {
    Value words[2];
    unsigned choice; /* the bit of a lane's number that makes it want words[1]; 0 if there is only one */
    Value quad;      /* that has them; none for the lane's own */
    Value first_place;
    unsigned places;
    bool spans_warps; /* the two words wanted are not at successive places, but at one place in each warp of the wave */
} Line;

/* The shared address that each lane gave to ldmatrix or stmatrix. */
typedef struct MatrixRows {
    Value address;
    uint64_t offset;
    Range range; /* of any byte of any row, less the offset */
} MatrixRows;

void line_gather(Lowering *lowering, const Line *line, Value *words);
/* One step of B, for the first or second of the lane's columns of C. */
void line_gather_column(Lowering *lowering, Value word, unsigned column, Value words[QUAD_LANES]);
/* Neighbouring words, or half of one, from an address that is aligned to them all. */
void line_load(Lowering *lowering, MatrixRows first, unsigned bytes, Value *words);
/* A pointer to the word of this matrix that ldmatrix gives the lane. */
Value line_own_word(Lowering *lowering, MatrixRows rows, unsigned matrix);

/* tile.c */

/* The type that a narrower one is multiplied as. */
PtxType tile_widened_type(PtxType type);
/* A tile of the current instruction's options, with no values yet. */
Tile tile_begin(Lowering *lowering, PtxType a_type, PtxType b_type);
/* From and to the order of a fragment. A has `a_steps` steps. */
void tile_fill(Tile *tile, const Value *a, unsigned a_steps, const Value *b, const Value *c);
void tile_results(const Tile *tile, Value *d);
/* One tile, or two that differ only in B and C. */
void tile_multiply(Lowering *lowering, Tile *tiles, unsigned count);

/* cdna.c, nvptx.c and cpu.c: each does the product if the target's matrix unit can, and says whether it did. */

bool cdna_multiply(Lowering *lowering, Tile *tile);
bool nvptx_multiply(Lowering *lowering, Tile *tile);
bool cpu_multiply(Lowering *lowering, Tile *tile);
/* ldmatrix, from the lane's pointer to a row. `words` comes with its count. */
void cpu_load_matrices(Lowering *lowering, Value row, bool transposed, Fragment *words);
/* False if the row may be outside the GPU's shared memory. */
bool nvptx_load_matrices(Lowering *lowering, Value row, bool transposed, Fragment *words);

/* move.c */

/* The constant offset is kept apart, so that instructions that differ only there share their shuffles. */
MatrixRows matrix_read_rows(Lowering *lowering, const PtxOperand *operand);
Range matrix_rows_range(Lowering *lowering, const PtxInstruction *instruction, const PtxOperand *operand);

/* sparse.c */

/* Makes a tile dense whose A has two of every four elements, in half of `steps`. */
void sparse_expand(Lowering *lowering, Tile *tile);

/* The instructions */

LowerFunction lower_quad_pair_mma, lower_wmma, lower_ldmatrix, lower_stmatrix, lower_movmatrix;
