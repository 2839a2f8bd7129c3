/* The product of a tile: the choice of a matrix unit, and the portable form, by shuffles and dot products. */
#include "codegen/matrix/tile.h"

#include "codegen/amdgpu/chips.h"
#include "codegen/arithmetic/arithmetic.h"
#include "codegen/arithmetic/real.h"
#include "codegen/matrix/products.h"

#define TF32_MASK 0xFFFFE000U

Tile tile_begin(Lowering *lowering, PtxType a_type, PtxType b_type)
{
    Tile tile = {.a_type = a_type, .b_type = b_type};
    tile.halves = lowering->instruction->shape.m > HALF_ROWS ? 2 : 1;
    tile.rounding = rounding_take(lowering);
    tile.bit_operation = LOWER_TAKE_ONE(lowering, PTX_MOD_AND, PTX_MOD_XOR);
    tile.saturates = !ptx_type_is_float(a_type) && lower_take(lowering, PTX_MOD_SATFINITE);
    lower_take(lowering, PTX_MOD_POPC);
    fragment_take_warp_modifiers(lowering);
    return tile;
}

void tile_fill(Tile *tile, const Value *a, unsigned a_steps, const Value *b, const Value *c)
{
    for (unsigned i = 0; i < tile->halves * a_steps; i++)
        tile->a[i % tile->halves][i / tile->halves] = a[i];
    for (unsigned i = 0; i < tile->steps; i++)
        tile->b[i] = b[i];
    for (unsigned i = 0; i < 2 * tile->halves; i++)
        tile->c[i / 2][i % 2] = c[i];
}

void tile_results(const Tile *tile, Value *d)
{
    for (unsigned i = 0; i < 2 * tile->halves; i++)
        d[i] = tile->c[i / 2][i % 2];
}

PtxType tile_widened_type(PtxType type)
{
    switch (type) {
    case PTX_TYPE_E4M3:
    case PTX_TYPE_E5M2:
        return PTX_TYPE_F16;
    case PTX_TYPE_S4:
    case PTX_TYPE_U4:
        return PTX_TYPE_S8;
    default:
        return type;
    }
}

/* The even or the odd elements of a word, at twice their width. */
static Value widen_word(Lowering *lowering, PtxType type, Value word, unsigned parity)
{
    Ir *ir = lowering->ir;
    word = ir_binary_with(ir, "lshr", word, parity * ptx_type_bits(type));
    if (ptx_type_is_float(type)) {
        Value codes = ir_bitcast(ir, ir_binary_with(ir, "and", word, 0x00FF00FF), ir_vector_of(IR_I16, 2));
        return ir_as_integer(ir, arithmetic_small_float_to_f16(lowering, type, codes));
    }
    Value bytes = ir_binary_with(ir, "and", word, 0x0F0F0F0F);
    Value signs = ir_binary_with(ir, "and", word, type == PTX_TYPE_S4 ? 0x08080808 : 0);
    return ir_binary(ir, "or", bytes, ir_binary_with(ir, "mul", signs, 0xF0 / 0x08));
}

static void widen_words(Lowering *lowering, PtxType type, Value *words, unsigned steps)
{
    for (unsigned step = 2 * steps; step-- > 0;)
        words[step] = widen_word(lowering, type, words[step / 2], step % 2);
}

static void widen(Lowering *lowering, Tile *tile)
{
    if (tile_widened_type(tile->a_type) == tile->a_type)
        return;
    for (unsigned half = 0; half < tile->halves; half++)
        widen_words(lowering, tile->a_type, tile->a[half], tile->steps);
    widen_words(lowering, tile->b_type, tile->b, tile->steps);
    tile->a_type = tile->b_type = tile_widened_type(tile->a_type);
    tile->steps *= 2;
}

static Value multiply_add(Ir *ir, Value a, Value b, Value c)
{
    return IR_INTRINSIC(ir, "fmuladd", a, b, c);
}

static Value dot_of_halves(Lowering *lowering, PtxType type, Value a, Value b, Value sum)
{
    Ir *ir = lowering->ir;
    const AmdChip *chip = lowering->target->chip;
    Value pairs[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs[i] = ir_bitcast(ir, pairs[i], ir_vector_of(lower_type(type), 2));
    if (type == PTX_TYPE_F16 && chip && chip->features & AMD_DOT2_F16)
        return IR_CALL(ir, IR_F32, "llvm.amdgcn.fdot2", pairs[0], pairs[1], sum, ir_i1(false));
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs[i] = type == PTX_TYPE_F16 ? ir_cast(ir, "fpext", pairs[i], ir_vector_of(IR_F32, 2))
                                        : arithmetic_bf16_to_f32(lowering, pairs[i]);
    for (unsigned lane = 0; lane < 2; lane++)
        sum = multiply_add(ir, ir_extract(ir, pairs[0], lane), ir_extract(ir, pairs[1], lane), sum);
    return sum;
}

static Value tf32_value(Ir *ir, Value word)
{
    return ir_bitcast(ir, ir_binary_with(ir, "and", word, TF32_MASK), IR_F32);
}

/* Adds the products of the elements of two words. */
static Value dot(Lowering *lowering, const Tile *tile, Value a, Value b, Value sum)
{
    Ir *ir = lowering->ir;
    switch (tile->a_type) {
    case PTX_TYPE_F16:
    case PTX_TYPE_BF16:
        return dot_of_halves(lowering, tile->a_type, a, b, sum);
    case PTX_TYPE_TF32:
        a = tf32_value(ir, a);
        return multiply_add(ir, a, tf32_value(ir, b), sum);
    case PTX_TYPE_F64:
        a = ir_bitcast(ir, a, IR_F64);
        return rounded_operation(lowering, FLOAT_FUSED, tile->rounding, (Value[]){a, ir_bitcast(ir, b, IR_F64), sum});
    case PTX_TYPE_B1:
        return ir_binary(ir, "add", sum,
                         IR_INTRINSIC(ir, "ctpop", ir_binary(ir, ptx_modifier_name(tile->bit_operation), a, b)));
    default:
        return arithmetic_dot4(lowering, a, ptx_type_is_signed(tile->a_type), b, ptx_type_is_signed(tile->b_type), sum);
    }
}

static void multiply_portably(Lowering *lowering, Tile *tile)
{
    for (unsigned step = 0; step < tile->steps; step++) {
        Value columns[2][QUAD_LANES];
        for (unsigned column = 0; column < 2; column++)
            line_gather_column(lowering, tile->b[step], column, columns[column]);
        for (unsigned half = 0; half < tile->halves; half++) {
            Value row[QUAD_LANES];
            line_gather(lowering,
                        &(Line){.words = {tile->a[half][step]}, .first_place = ir_i32(0), .places = QUAD_LANES}, row);
            for (unsigned i = 0; i < 2 * QUAD_LANES; i++)
                tile->c[half][i % 2] = dot(lowering, tile, row[i / 2], columns[i % 2][i / 2], tile->c[half][i % 2]);
        }
    }
}

static void multiply(Lowering *lowering, Tile *tiles, unsigned count)
{
    bool may_be_native = tiles->halves == 2 && !(lowering->variant.flags & KERNEL_VARIANT_FORCE_SOFTWARE_MATRIX);
    if (products_unit_serves(lowering, lowering->instruction, tiles->a_type, tiles->b_type)) {
        unit_multiply(lowering, tiles, count);
        return;
    }
    for (Tile *tile = tiles; tile < tiles + count; tile++)
        if (!may_be_native ||
            !(cdna_multiply(lowering, tile) || nvptx_multiply(lowering, tile) || cpu_multiply(lowering, tile)))
            multiply_portably(lowering, tile);
}

/* Left to itself, LLVM's scheduler starts so many products at once that it runs out of registers. */
static void end_region(Lowering *lowering)
{
    if (lowering->target->chip)
        IR_CALL(lowering->ir, IR_VOID, "llvm.amdgcn.sched.barrier", ir_i32(0));
}

/* The products alone cannot overflow, so only adding them to C saturates. */
void tile_multiply(Lowering *lowering, Tile *tiles, unsigned count)
{
    Tile products[2] = {tiles[0], tiles[count - 1]};
    unsigned elements = 2 * tiles->halves;
    for (unsigned number = 0; number < count; number++) {
        for (unsigned i = 0; tiles->saturates && i < elements; i++)
            products[number].c[i / 2][i % 2] = ir_i32(0);
        widen(lowering, &products[number]);
    }
    multiply(lowering, products, count);
    for (unsigned number = 0; number < count; number++) {
        tiles[number].unit_sums = tiles->saturates ? (UnitSums){0} : products[number].unit_sums;
        for (unsigned i = 0; i < elements; i++) {
            Value *c = &tiles[number].c[i / 2][i % 2];
            Value sum = products[number].c[i / 2][i % 2];
            *c = tiles->saturates ? IR_INTRINSIC(lowering->ir, "sadd.sat", *c, sum) : sum;
        }
    }
    if (!tiles->loaded_a || !tiles->loaded_b || !tiles->keeps_sums)
        end_region(lowering);
}
