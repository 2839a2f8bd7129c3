/* ldmatrix, stmatrix and movmatrix: matrices of 8 by 8 halves, with a row in each quad. */
#include "codegen/arithmetic/arithmetic.h"
#include "codegen/matrix/origin.h"
#include "codegen/matrix/products.h"
#include "codegen/memory/memory.h"

/* Neighbouring quads first trade halves, so that each word is two rows of one column. */
static Value transpose(Lowering *lowering, Value word)
{
    Ir *ir = lowering->ir;
    Value other = warp_shuffle_xor(lowering, warp_all_lanes(), word, QUAD_LANES);
    Value selectors = ir_select(ir, lane_has(lowering, QUAD_LANES), ir_i32(0x03020706), ir_i32(0x05040100));
    Value pair = arithmetic_permute(lowering, word, other, selectors);
    Value column = lane_quad(lowering);
    Value quad = scaled_sum(ir, lane_place(lowering), 2, ir_binary_with(ir, "and", column, 1));
    return fragment_shuffle(lowering, pair, scaled_sum(ir, quad, QUAD_LANES, ir_binary_with(ir, "lshr", column, 1)));
}

Range matrix_rows_range(Lowering *lowering, const PtxInstruction *instruction, const PtxOperand *operand)
{
    return range_sum(address_shared_range(lowering, operand, instruction->spaces[0]), (Range){true, 0, ROW_BYTES - 1});
}

MatrixRows matrix_read_rows(Lowering *lowering, const PtxOperand *operand)
{
    PtxOperand base = *operand;
    base.integer = 0;
    Value address = address_value(lowering, &base);
    if (lowering->instruction->spaces[0] == PTX_SPACE_GENERIC && operand->items[0].kind != PTX_OPERAND_VARIABLE)
        address = address_from_generic(lowering, PTX_SPACE_SHARED, address);
    return (MatrixRows){ir_resize(lowering->ir, address, 32, false), operand->integer,
                        matrix_rows_range(lowering, lowering->instruction, operand)};
}

static unsigned take_count(Lowering *lowering)
{
    fragment_take_warp_modifiers(lowering);
    PtxModifier count = LOWER_TAKE_ONE(lowering, PTX_MOD_X1, PTX_MOD_X2, PTX_MOD_X4);
    return count == PTX_MOD_X4 ? 4 : count == PTX_MOD_X2 ? 2 : 1;
}

static void load_portably(Lowering *lowering, MatrixRows rows, bool transposed, Fragment *words)
{
    for (unsigned i = 0; i < words->count; i++)
        words->items[i] = ir_load(lowering->ir, IR_I32, line_own_word(lowering, rows, i), WORD_BYTES);
    if (lowering->target->kind == TARGET_AMDGPU && !transposed)
        origin_note_rows(lowering, words, rows);
    /* A lane that ran ahead could overwrite what another has yet to read. */
    if (!lowering->target->lockstep_width)
        lowering->target->hooks->warp_barrier(lowering, warp_all_lanes());
    for (unsigned i = 0; i < words->count && transposed; i++)
        words->items[i] = transpose(lowering, words->items[i]);
}

static bool load_natively(Lowering *lowering, MatrixRows rows, bool transposed, Fragment *words)
{
    if (lowering->target->kind == TARGET_AMDGPU || lowering->variant.flags & KERNEL_VARIANT_FORCE_SOFTWARE_MATRIX)
        return false;
    Value address = ir_resize(lowering->ir, rows.address, 64, false);
    Value row = address_resolve(lowering, PTX_SPACE_SHARED, address, rows.offset).pointer;
    if (lowering->target->kind != TARGET_CPU)
        return nvptx_load_matrices(lowering, row, transposed, words);
    cpu_load_matrices(lowering, row, transposed, words);
    return true;
}

void lower_ldmatrix(Lowering *lowering, const PtxInstruction *instruction)
{
    Fragment words = {.count = take_count(lowering)};
    MatrixRows rows = matrix_read_rows(lowering, &instruction->operands[1]);
    bool transposed = lower_take(lowering, PTX_MOD_TRANS);
    if (!preload_load(lowering, rows))
        return;
    if (!load_natively(lowering, rows, transposed, &words))
        load_portably(lowering, rows, transposed, &words);
    fragment_write_words(lowering, &words);
}

void lower_stmatrix(Lowering *lowering, const PtxInstruction *instruction)
{
    Fragment words = fragment_read_words(lowering, 1, PTX_TYPE_B16, take_count(lowering));
    MatrixRows rows = matrix_read_rows(lowering, &instruction->operands[0]);
    for (unsigned i = 0; i < words.count; i++) {
        Value word = lower_take(lowering, PTX_MOD_TRANS) ? transpose(lowering, words.items[i]) : words.items[i];
        ir_store(lowering->ir, word, line_own_word(lowering, rows, i), WORD_BYTES);
    }
    lowering->target->hooks->warp_barrier(lowering, warp_all_lanes());
}

void lower_movmatrix(Lowering *lowering, const PtxInstruction *instruction)
{
    (void)instruction;
    fragment_take_warp_modifiers(lowering);
    lower_take(lowering, PTX_MOD_TRANS);
    lower_write(lowering, 0, PTX_TYPE_B32, transpose(lowering, lower_read(lowering, 1, PTX_TYPE_B32)));
}
