/* The plan for a function's mma instructions on an AMD matrix unit.
 *
 * The unit wants its factors, and leaves its sums, in other lanes than PTX does, and moving them costs several times
 * the product. So products.c pairs the instructions, preload.c has ldmatrix load straight into the unit's layout, and
 * carry.c leaves sums in that layout for as long as a loop only adds to them. */
#pragma once

#include "codegen/analysis/lane_forms.h"
#include "codegen/matrix/unit.h"

typedef struct Accumulator Accumulator;
typedef struct Preload Preload;
typedef struct Loader Loader;
typedef VECTOR(Accumulator *) Accumulators;

/* One mma, or two that share A. It is lowered at the last of them. */
typedef struct Product {
    const PtxInstruction *instructions[2]; /* in the order of their tiles */
    unsigned count;
    uint32_t position;
    const Preload *a, *b; /* NULL for a factor that comes from the registers */
    Accumulator *c, *d;   /* NULL for sums that are in the registers */
} Product;

struct ProductPlan {
    const Flow *flow;
    bool *together;        /* for each block: the whole wave runs it at once */
    Divergence divergence; /* zeroed if no block is known to be together */
    Product **by_instruction;
    VECTOR(Product *) products;
    Loader **loaders;       /* for each variable that only ldmatrix writes */
    const LaneForm **forms; /* for each variable; NULL where the divergence is */
    Views *views;           /* so are these */
    Accumulators *carried;  /* for each block that heads a loop */
};

/* Whether the unit can do a product of these types at this instruction of the current frame. */
bool products_unit_serves(const Lowering *lowering, const PtxInstruction *instruction, PtxType a_type, PtxType b_type);

/* The register that is this element of an operand, or NULL if it is anything but a whole scalar register of 32 bits. */
const PtxVariable *products_register(const PtxInstruction *instruction, unsigned position, unsigned element);

/* preload.c */

void preload_plan(Lowering *lowering, ProductPlan *plan);
/* Does an ldmatrix for the products that want it. Gives false if nothing else wants its registers. */
bool preload_load(Lowering *lowering, MatrixRows rows);
/* The factor's words, or NULL if `preload` is. */
const Value *preload_words(Lowering *lowering, const Preload *preload);

/* carry.c */

/* May swap the tiles of a product, so it comes first. */
void carry_plan(Lowering *lowering, ProductPlan *plan);
void carry_read(Lowering *lowering, const Product *product, Tile *tiles);
void carry_write(Lowering *lowering, const Product *product, const Tile *tiles);
/* Changes the layout of the sums of the loops that this edge between blocks enters or leaves. */
void carry_across(Lowering *lowering, const ProductPlan *plan, uint32_t from, uint32_t to);
