/* mma, which is one tile, and the table of this folder's instructions. */
#include "codegen/matrix/matrix.h"
#include "codegen/matrix/origin.h"
#include "codegen/matrix/products.h"

static Fragment read_factor(Lowering *lowering, unsigned position, PtxType type, unsigned count, bool is_loaded)
{
    return is_loaded ? (Fragment){0} : fragment_read_words(lowering, position, type, count);
}

/* Reads the operands of this mma, which need not be the current one. */
static void read_tile(Lowering *lowering, const PtxInstruction *instruction, bool is_sparse, Tile *tile)
{
    const PtxInstruction *current = lowering->instruction;
    lowering->instruction = instruction;
    unsigned a_steps = tile->steps >> is_sparse;
    Fragment a = read_factor(lowering, 1, tile->a_type, tile->halves * a_steps, tile->loaded_a);
    Fragment b = read_factor(lowering, 2, tile->b_type, tile->steps, tile->loaded_b);
    Fragment c = fragment_read_accumulator(lowering, 3, instruction->types[3], 2 * tile->halves);
    tile_fill(tile, a.items, a_steps, b.items, c.items);
    if (is_sparse)
        sparse_expand(lowering, tile);
    if (!tile->saturates)
        origin_recall_sums(lowering, tile);
    lowering->instruction = current;
}

static void write_tile(Lowering *lowering, const PtxInstruction *instruction, const Tile *tile)
{
    const PtxInstruction *current = lowering->instruction;
    lowering->instruction = instruction;
    Fragment d = {.count = 2 * tile->halves};
    tile_results(tile, d.items);
    fragment_write_accumulator(lowering, instruction->types[0], &d);
    origin_note_sums(lowering, tile);
    lowering->instruction = current;
}

static Product product_of(const Lowering *lowering, const PtxInstruction *instruction, uint32_t position)
{
    const ProductPlan *plan = lowering->frame->product_plan;
    if (plan && plan->by_instruction[position])
        return *plan->by_instruction[position];
    return (Product){{instruction}, 1, .position = position};
}

static void lower_mma(Lowering *lowering, const PtxInstruction *instruction)
{
    Tile tile = tile_begin(lowering, instruction->types[1], instruction->types[2]);
    bool is_sparse = LOWER_TAKE_ONE(lowering, PTX_MOD_SP, PTX_MOD_SP_ORDERED_METADATA) != PTX_MOD_NONE;
    lower_take(lowering, PTX_MOD_ROW);
    lower_take(lowering, PTX_MOD_COL);
    uint32_t position = (uint32_t)(instruction - lowering->frame->function->source->instructions);
    Product product = product_of(lowering, instruction, position);
    if (product.position != position)
        return;

    tile.steps = instruction->shape.k * ptx_type_bits(tile.a_type) / (word_bits(tile.a_type) * QUAD_LANES);
    tile.loaded_a = preload_words(lowering, product.a);
    tile.loaded_b = preload_words(lowering, product.b);
    Tile tiles[2] = {tile, tile};
    for (unsigned i = 0; i < product.count; i++)
        read_tile(lowering, product.instructions[i], is_sparse, &tiles[i]);
    carry_read(lowering, &product, tiles);
    tile_multiply(lowering, tiles, product.count);
    if (product.d)
        carry_write(lowering, &product, tiles);
    for (unsigned i = 0; !product.d && i < product.count; i++)
        write_tile(lowering, product.instructions[i], &tiles[i]);
}

static bool is_for_quad_pairs(const PtxInstruction *instruction)
{
    return instruction->shape.k == 4 && instruction->types[1] == PTX_TYPE_F16;
}

const LoweringRow matrix_rows[] = {
    {PTX_OP_MMA, lower_quad_pair_mma, is_for_quad_pairs},
    {PTX_OP_MMA, lower_mma, NULL},
    {PTX_OP_WMMA, lower_wmma, NULL},
    {PTX_OP_LDMATRIX, lower_ldmatrix, NULL},
    {PTX_OP_STMATRIX, lower_stmatrix, NULL},
    {PTX_OP_MOVMATRIX, lower_movmatrix, NULL},
    {0},
};
