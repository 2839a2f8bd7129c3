/* A tile on CDNA's MFMA unit, where unit.c cannot count on both warps of the wave.
 *
 * Nothing may then cross between them. That leaves the form with sixteen separate products of 4 by 4 by 4, one in each
 * quad: lane i supplies row i and column i, and receives column i. It puts the results where PTX has them. Two of the
 * four rows are spare. */
#include "codegen/amdgpu/chips.h"
#include "codegen/analysis/divergence.h"
#include "codegen/matrix/tile.h"

enum {
    MFMA_EXTENT = 4
};

static bool does_work(const PtxInstruction *instruction)
{
    PtxOpcode opcode = instruction->opcode;
    return opcode != PTX_OP_BRA && opcode != PTX_OP_RET && opcode != PTX_OP_EXIT;
}

static bool *find_split_waves(Lowering *lowering, const Flow *flow)
{
    Arena *arena = lowering->ir->arena;
    bool *relevant = ARENA_ARRAY(arena, bool, flow->block_count);
    for (uint32_t i = 0; i < flow->function->instruction_count; i++)
        if (flow->block_of[i] != FLOW_NONE && does_work(&flow->function->instructions[i]))
            relevant[flow->block_of[i]] = true;
    flow_mark_ancestors(arena, flow, relevant);
    return divergence_analyse(arena, flow, relevant, lowering->target->lockstep_width, lowering->variant).split;
}

/* MFMA ignores the execution mask, so it would overwrite the registers of a warp that is waiting elsewhere. */
static bool other_warp_may_wait(Lowering *lowering)
{
    if (lowering->variant.block_bound <= WARP_SIZE)
        return false;
    FunctionPlan *kernel = lowering->plan->functions.items[0];
    if (lowering->scheduler || lowering->frame->function != kernel || lowering->instruction->guard)
        return true;
    if (!kernel->split_waves)
        kernel->split_waves = find_split_waves(lowering, kernel->flow);
    uint32_t block = kernel->flow->block_of[lowering->instruction - kernel->source->instructions];
    return block == FLOW_NONE || kernel->split_waves[block];
}

/* NULL if the chip has none for these types. */
static const char *find_intrinsic(AmdMatrixUnit unit, const Tile *tile)
{
    if (unit >= AMD_MATRIX_CDNA1 && tile->a_type == PTX_TYPE_F16)
        return "llvm.amdgcn.mfma.f32.4x4x4f16";
    if (unit >= AMD_MATRIX_CDNA2 && tile->a_type == PTX_TYPE_BF16)
        return "llvm.amdgcn.mfma.f32.4x4x4bf16.1k";
    if (unit >= AMD_MATRIX_CDNA1 && tile->a_type == PTX_TYPE_S8 && tile->b_type == PTX_TYPE_S8)
        return "llvm.amdgcn.mfma.i32.4x4x4i8";
    return NULL;
}

static Value operand_of(Ir *ir, PtxType type, const Value *words, unsigned count)
{
    return count == 1 ? words[0]
                      : ir_bitcast(ir, ir_gather(ir, words, count), ir_vector_of(lower_type(type), MFMA_EXTENT));
}

/* Adds the products of one step to both columns. Even lanes supply the quad's first row, and odd ones its second. */
static void issue(Lowering *lowering, const Tile *tile, const char *name, unsigned step, Value *sums)
{
    Ir *ir = lowering->ir;
    Line line = {
        .words = {tile->a[0][step], tile->a[1][step]}, .choice = 1, .first_place = ir_i32(0), .places = QUAD_LANES};
    Value row[QUAD_LANES];
    Value columns[2][QUAD_LANES];
    line_gather(lowering, &line, row);
    for (unsigned column = 0; column < 2; column++)
        line_gather_column(lowering, tile->b[step], column, columns[column]);
    unsigned count = ptx_type_is_float(tile->a_type) ? 2 : 1;
    for (unsigned place = 0; place < QUAD_LANES; place += count) {
        Value a = operand_of(ir, tile->a_type, &row[place], count);
        for (unsigned column = 0; column < 2; column++) {
            Value b = operand_of(ir, tile->b_type, &columns[column][place], count);
            sums[column] = IR_CALL(ir, sums[column].type, name, a, b, sums[column], ir_i32(0), ir_i32(0), ir_i32(0));
        }
    }
}

bool cdna_multiply(Lowering *lowering, Tile *tile)
{
    Ir *ir = lowering->ir;
    const char *name = lowering->target->chip ? find_intrinsic(lowering->target->chip->matrix, tile) : NULL;
    if (!name || other_warp_may_wait(lowering))
        return false;
    Value spare = ir_text(tile->c[0][0].type, "undef");
    Value sums[2];
    for (unsigned column = 0; column < 2; column++)
        sums[column] = ir_gather(ir, (Value[]){tile->c[0][column], tile->c[1][column], spare, spare}, MFMA_EXTENT);
    for (unsigned step = 0; step < tile->steps; step++)
        issue(lowering, tile, name, step, sums);
    for (unsigned i = 0; i < 4; i++)
        tile->c[i / 2][i % 2] = ir_extract(ir, sums[i % 2], i / 2);
    return true;
}
