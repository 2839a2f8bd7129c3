/* WMMA and MFMA of 16 by 16 (see "Wave Matrix Multiply Accumulate" and "Matrix Arithmetic Instructions" in AMD's ISA
 * guides).
 *
 * Each group of 16 lanes supplies all rows of A and all columns of B, and receives a part of each column of D. On RDNA
 * 3 both groups supply all of K; elsewhere the groups share it out. On CDNA the whole wave does one product for each of
 * its two warps.
 *
 * Rows and columns are dealt out so that each result lands at the right place in a quad, and in the right half of a
 * warp. It then only has to change quads, which DPP does without going through LDS, and on CDNA to change warps. */
#include "codegen/matrix/unit.h"

#include "codegen/amdgpu/chips.h"
#include "codegen/amdgpu/lanes.h"

enum {
    GROUP_SHIFT = 4,
    SECOND_COLUMN_BIT = QUAD_LANES, /* of a lane's number */
    SECOND_TILE_BIT = 2 * QUAD_LANES,
    QUAD_BITS = 3,
    MAX_WARPS = 2
};

/* Which bits of a lane's number give the quad whose row or column it supplies, and which the half or the tile. */
typedef struct Dealing {
    uint8_t quad[QUAD_BITS];
    uint8_t choice;
} Dealing;

typedef struct Layout {
    unsigned warps;
    unsigned places; /* the words of each step that a lane supplies */
    Dealing rows;
} Layout;

static const Dealing columns = {{2, 0, 1}, 3};

/* Result 4 half + q of each half of a warp is to be the row of that half's quad q. RDNA 3 gives the groups alternate
 * rows, RDNA 4 eight in a run, and CDNA four. */
static Layout layout_of(const Lowering *lowering)
{
    switch (lowering->target->chip->matrix) {
    case AMD_MATRIX_RDNA3:
        return (Layout){1, 4, {{1, 2, 0}, 3}};
    case AMD_MATRIX_RDNA4:
        return (Layout){1, 2, {{0, 1, 3}, 2}};
    default:
        return (Layout){2, 1, {{0, 1, 2}, 3}};
    }
}

bool unit_needs_both_warps(const Lowering *lowering)
{
    return layout_of(lowering).warps > 1;
}

bool unit_takes(const Lowering *lowering, PtxType a_type, PtxType b_type)
{
    AmdMatrixUnit unit = lowering->target->chip ? lowering->target->chip->matrix : AMD_MATRIX_NONE;
    if (unit == AMD_MATRIX_NONE || lowering->variant.flags & KERNEL_VARIANT_FORCE_SOFTWARE_MATRIX)
        return false;
    if (a_type == PTX_TYPE_F16 || a_type == PTX_TYPE_BF16)
        return a_type == PTX_TYPE_F16 || unit != AMD_MATRIX_CDNA1;
    if (unit_needs_both_warps(lowering))
        return a_type == PTX_TYPE_S8 && b_type == PTX_TYPE_S8;
    return a_type == PTX_TYPE_S8 || a_type == PTX_TYPE_U8;
}

/* Factors */

static LaneMap quad_map(Dealing dealing)
{
    LaneMap map = {0};
    for (unsigned bit = 0; bit < QUAD_BITS; bit++)
        map.flips[dealing.quad[bit]] = (uint8_t)(1U << bit);
    return map;
}

/* The first of a lane's `share` words among `words`, times `scale`. */
static LaneMap share_map(unsigned share, unsigned words, unsigned scale)
{
    LaneMap map = {0};
    for (unsigned bit = 0; share << bit < words; bit++)
        map.flips[GROUP_SHIFT + bit] = (uint8_t)((share << bit) * scale);
    return map;
}

/* Transposed, each half of a word is in a row of its own, and the quad gives the place in that row. */
static unsigned transpose_load(UnitLoad load, UnitLoad *halves)
{
    const unsigned half_bytes = WORD_BYTES / 2;
    UnitLoad half = {.row.constant = load.row.constant, .bytes = half_bytes};
    for (unsigned bit = 0; bit < LANE_MAP_BITS; bit++) {
        unsigned quad = load.row.flips[bit] % HALF_ROWS;
        half.row.flips[bit] = (uint8_t)(load.row.flips[bit] - quad + load.offset.flips[bit] / half_bytes);
        half.offset.flips[bit] = (uint8_t)(quad * half_bytes);
    }
    for (unsigned i = 0; i < load.bytes / half_bytes; i++, half.row.constant++)
        halves[i] = half;
    return load.bytes / half_bytes;
}

unsigned unit_describe_loads(const Lowering *lowering, FactorSource source, UnitLoad loads[UNIT_MAX_LOADS])
{
    Layout layout = layout_of(lowering);
    Dealing dealing = source.is_a ? layout.rows : columns;
    bool lanes_choose_step = source.is_contiguous && layout.places < QUAD_LANES;
    unsigned steps = lanes_choose_step ? 1 : UNIT_LOADED_STEPS;
    unsigned words = layout.places * UNIT_LOADED_STEPS / steps;
    UnitLoad load = {quad_map(dealing), share_map(words, QUAD_LANES, WORD_BYTES), words * WORD_BYTES};
    load.row.flips[dealing.choice] = HALF_ROWS * source.across;
    if (lanes_choose_step)
        load.row.flips[GROUP_SHIFT + layout.warps - 1] = HALF_ROWS * source.along;
    unsigned count = 0;
    for (unsigned i = 0; i < layout.warps * steps; i++) {
        load.row.constant = (uint8_t)(i / steps * WARP_SIZE + HALF_ROWS * (source.first ^ i % steps * source.along));
        if (source.is_transposed)
            count += transpose_load(load, &loads[count]);
        else
            loads[count++] = load;
    }
    return count;
}

/* A lane's words of A or B for each warp, padded with zeros. */
typedef struct Factor {
    Value words[MAX_WARPS][MAX_STEPS * QUAD_LANES];
} Factor;

static void gather_step(Lowering *lowering, const Tile *tiles, unsigned count, bool is_a, unsigned step, Factor *factor)
{
    Layout layout = layout_of(lowering);
    Dealing dealing = is_a ? layout.rows : columns;
    Line line = {
        .words = {is_a ? tiles->a[0][step] : tiles->b[step], is_a ? tiles->a[1][step] : tiles[count - 1].b[step]},
        .choice = is_a || count == 2 ? 1U << dealing.choice : 0,
        .quad = lane_map_apply(lowering, quad_map(dealing)),
        .first_place = lane_map_apply(lowering, share_map(layout.places, QUAD_LANES, 1)),
        .places = layout.places * layout.warps,
        .spans_warps = layout.warps > 1,
    };
    Value words[QUAD_LANES];
    line_gather(lowering, &line, words);
    for (unsigned i = 0; i < line.places; i++)
        factor->words[i / layout.places][step * layout.places + i % layout.places] = words[i];
}

static Factor factor_of(Lowering *lowering, const Tile *tiles, unsigned count, bool is_a)
{
    Layout layout = layout_of(lowering);
    const Value *loaded = is_a ? tiles->loaded_a : tiles->loaded_b;
    unsigned length = tiles->steps * layout.places;
    Factor factor;
    for (unsigned warp = 0; warp < layout.warps; warp++)
        for (unsigned i = 0; i < COUNT_OF(factor.words[warp]); i++)
            factor.words[warp][i] = loaded && i < length ? loaded[warp * length + i] : ir_i32(0);
    for (unsigned step = 0; !loaded && step < tiles->steps; step++)
        gather_step(lowering, tiles, count, is_a, step, &factor);
    return factor;
}

/* Sums */

/* The `first` of the lanes that have this bit changes places with the `second` of those that have not. */
static void trade(Lowering *lowering, Value *first, Value *second, unsigned bit)
{
    Ir *ir = lowering->ir;
    if (ir_is_constant(*first) && ir_is_constant(*second) && first->number == second->number)
        return;
    Value words[] = {ir_as_integer(ir, *first), ir_as_integer(ir, *second)};
    amdgpu_trade(lowering, words, bit);
    *first = ir_bitcast(ir, words[0], first->type);
    *second = ir_bitcast(ir, words[1], second->type);
}

/* Doing it twice changes nothing. In PTX's layout, the index is 4 half + 2 tile + column. Where the unit has one tile
 * twice, each lane has what it would get from the other. */
static void change_layout(Lowering *lowering, Value values[UNIT_RESULTS], bool has_tile_twice)
{
    static const struct {
        unsigned index_bit;
        unsigned lane_bit;
    } stages[] = {{2, SECOND_TILE_BIT}, {1, SECOND_COLUMN_BIT}, {4, WARP_SIZE}};
    for (unsigned stage = 0; stage < 1 + layout_of(lowering).warps; stage++) {
        for (unsigned i = 0; i < UNIT_RESULTS; i++) {
            Value *other = &values[i | stages[stage].index_bit];
            if (other == &values[i])
                continue;
            if (has_tile_twice && stage == 0)
                values[i] = ir_select(lowering->ir, lane_has(lowering, SECOND_TILE_BIT), *other, values[i]);
            else
                trade(lowering, &values[i], other, stages[stage].lane_bit);
        }
    }
}

/* Between that index and 4 tile + 2 half + column. */
static unsigned other_index(unsigned index)
{
    return (index & 1) | (index & 2) << 1 | (index & 4) >> 1;
}

UnitSums unit_sums_from(Lowering *lowering, const Value elements[UNIT_RESULTS])
{
    Value values[UNIT_RESULTS];
    for (unsigned i = 0; i < UNIT_RESULTS; i++)
        values[i] = elements[other_index(i)];
    change_layout(lowering, values, false);
    UnitSums sums = {0};
    unsigned warps = layout_of(lowering).warps;
    for (unsigned warp = 0; warp < warps; warp++)
        sums.parts[warp] = ir_gather(lowering->ir, &values[warp * UNIT_RESULTS / warps], UNIT_RESULTS / warps);
    return sums;
}

void unit_sums_to(Lowering *lowering, UnitSums sums, Value elements[UNIT_RESULTS])
{
    Value values[UNIT_RESULTS];
    unsigned length = sums.parts[0].type.lanes;
    for (unsigned i = 0; i < UNIT_RESULTS; i++)
        values[i] = ir_extract(lowering->ir, sums.parts[i / length], i % length);
    change_layout(lowering, values, sums.tiles == 1);
    for (unsigned i = 0; i < UNIT_RESULTS; i++)
        elements[other_index(i)] = values[i];
}

/* Products */

/* Of each factor, that one instruction takes from a lane. */
static unsigned words_at_once(const Lowering *lowering, PtxType type)
{
    bool is_deep = ptx_type_is_float(type) || lowering->target->chip->matrix == AMD_MATRIX_CDNA3;
    return layout_of(lowering).places * (is_deep ? 2 : 1);
}

static Value operand_of(Lowering *lowering, PtxType type, const Value *words)
{
    unsigned count = words_at_once(lowering, type);
    Value operand = ir_gather(lowering->ir, words, count);
    if (ptx_type_is_float(type))
        return ir_bitcast(lowering->ir, operand, ir_vector_of(lower_type(type), 2 * count));
    return unit_needs_both_warps(lowering) ? ir_as_integer(lowering->ir, operand) : operand;
}

static Value issue_mfma(Ir *ir, PtxType type, Value a, Value b, Value sums)
{
    const char *form = type == PTX_TYPE_F16    ? "f32.16x16x16f16"
                       : type == PTX_TYPE_BF16 ? "f32.16x16x16bf16.1k"
                       : a.type.bits == 64     ? "i32.16x16x32.i8"
                                               : "i32.16x16x16i8";
    return IR_CALL(ir, sums.type, ir_format(ir, "llvm.amdgcn.mfma.$s", form), a, b, sums, ir_i32(0), ir_i32(0),
                   ir_i32(0));
}

static Value issue_wmma(Ir *ir, const Tile *tile, Value a, Value b, Value sums)
{
    bool is_float = ptx_type_is_float(tile->a_type);
    const char *name = ir_format(ir, "llvm.amdgcn.wmma.$m.16x16x16.$s.$m.$m", ir_element_of(sums.type),
                                 is_float ? ptx_type_name(tile->a_type) : "iu8", sums.type, a.type);
    if (is_float)
        return IR_CALL(ir, sums.type, name, a, b, sums);
    return IR_CALL(ir, sums.type, name, ir_i1(ptx_type_is_signed(tile->a_type)), a,
                   ir_i1(ptx_type_is_signed(tile->b_type)), b, sums, ir_i1(false));
}

/* Whether the unit's earlier sums are for these same tiles. */
static bool continues(const Tile *tiles, unsigned count)
{
    for (unsigned number = 0; number < count; number++) {
        const UnitSums *earlier = &tiles[number].earlier_sums;
        if (earlier->tiles != count || earlier->position != number ||
            !is_same_temporary(earlier->parts[0], tiles->earlier_sums.parts[0]))
            return false;
    }
    return true;
}

static UnitSums first_sums(Lowering *lowering, const Tile *tiles, unsigned count)
{
    if (continues(tiles, count))
        return tiles->earlier_sums;
    Value elements[UNIT_RESULTS];
    tile_results(&tiles[0], elements);
    tile_results(&tiles[count - 1], elements + UNIT_RESULTS / 2);
    return unit_sums_from(lowering, elements);
}

void unit_multiply(Lowering *lowering, Tile *tiles, unsigned count)
{
    Layout layout = layout_of(lowering);
    PtxType type = tiles->a_type;
    UnitSums sums = first_sums(lowering, tiles, count);
    Factor a = factor_of(lowering, tiles, count, true);
    Factor b = factor_of(lowering, tiles, count, false);
    for (unsigned i = 0; i < tiles->steps * layout.places; i += words_at_once(lowering, type)) {
        for (unsigned warp = 0; warp < layout.warps; warp++) {
            Value left = operand_of(lowering, type, &a.words[warp][i]);
            Value right = operand_of(lowering, type, &b.words[warp][i]);
            sums.parts[warp] = layout.warps > 1 ? issue_mfma(lowering->ir, type, left, right, sums.parts[warp])
                                                : issue_wmma(lowering->ir, tiles, left, right, sums.parts[warp]);
        }
    }
    Value elements[UNIT_RESULTS] = {0};
    sums.tiles = count;
    if (!tiles->keeps_sums)
        unit_sums_to(lowering, sums, elements);
    for (unsigned number = 0; number < count; number++) {
        tiles[number].unit_sums = (UnitSums){{sums.parts[0], sums.parts[1]}, count, number};
        for (unsigned i = 0; i < UNIT_RESULTS / 2; i++)
            tiles[number].c[i / 2][i % 2] = elements[number * UNIT_RESULTS / 2 + i];
    }
}
