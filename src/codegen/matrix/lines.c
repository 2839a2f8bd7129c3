/* Gathering a row of A or a column of B, which PTX spreads over a quad, into the lanes that multiply it.
 *
 * That takes a shuffle for each word, or one load for all of them if they have just come from memory. */
#include "codegen/amdgpu/lanes.h"
#include "codegen/matrix/origin.h"
#include "codegen/memory/memory.h"

/* `lane` counts within the wave for a line that spans warps. */
static Value shuffle_from(Lowering *lowering, bool spans_warps, Value word, Value lane)
{
    return spans_warps ? amdgpu_shuffle_wave(lowering, word, lane) : fragment_shuffle(lowering, word, lane);
}

/* Lane 8 matrix + row gave the address of that row. */
static Value row_address(Lowering *lowering, bool spans_warps, const LoadedWord *word, Value row)
{
    return shuffle_from(lowering, spans_warps, word->rows.address,
                        ir_binary_with(lowering->ir, "add", row, HALF_ROWS * word->matrix));
}

static Value pointer_to(Lowering *lowering, MatrixRows place)
{
    Value address = ir_resize(lowering->ir, place.address, 64, false);
    return address_resolve_shared(lowering, address, place.range, place.offset).pointer;
}

Value line_own_word(Lowering *lowering, MatrixRows rows, unsigned matrix)
{
    Value row = row_address(lowering, false, &(LoadedWord){rows, matrix}, lane_quad(lowering));
    rows.address = scaled_sum(lowering->ir, lane_place(lowering), WORD_BYTES, row);
    return pointer_to(lowering, rows);
}

void line_load(Lowering *lowering, MatrixRows first, unsigned bytes, Value *words)
{
    unsigned count = MAX(bytes / WORD_BYTES, 1U);
    IrType type = ir_vector_of(IR_INTEGER(8 * bytes / count), count > 1 ? count : 0);
    Value loaded = ir_load(lowering->ir, type, pointer_to(lowering, first), bytes);
    for (unsigned i = 0; i < count; i++)
        words[i] = ir_extract(lowering->ir, loaded, i);
}

static Value quad_of(Lowering *lowering, const Line *line)
{
    return ir_is_none(line->quad) ? lane_quad(lowering) : line->quad;
}

static bool load_line(Lowering *lowering, const Line *line, Value *words)
{
    Ir *ir = lowering->ir;
    const LoadedWord *first = origin_find_rows(lowering, line->words[0]);
    const LoadedWord *second = line->choice ? origin_find_rows(lowering, line->words[1]) : first;
    if (!first || !second)
        return false;
    unsigned count = line->spans_warps ? 1 : line->places;
    for (unsigned warp = 0; warp < line->places / count; warp++) {
        Value quad = ir_binary_with(ir, "add", quad_of(lowering, line), warp * WARP_SIZE);
        Value row = row_address(lowering, line->spans_warps, first, quad);
        if (line->choice) {
            Value other = row_address(lowering, line->spans_warps, second, quad);
            other = ir_binary_with(ir, "add", other, second->rows.offset - first->rows.offset);
            row = ir_select(ir, lane_has(lowering, line->choice), other, row);
        }
        MatrixRows place = {scaled_sum(ir, line->first_place, WORD_BYTES, row), .offset = first->rows.offset};
        line_load(lowering, place, count * WORD_BYTES, &words[warp]);
    }
    return true;
}

/* `index` is that of the word among those wanted. */
static Value shuffle_word(Lowering *lowering, const Line *line, Value word, Value index)
{
    Ir *ir = lowering->ir;
    Value place = scaled_sum(ir, index, line->spans_warps ? WARP_SIZE : 1, line->first_place);
    if (ir_is_none(line->quad) && ir_is_constant(place) && lowering->target->chip && word.type.bits == 32)
        return amdgpu_quad_broadcast(lowering, word, (unsigned)place.number);
    return shuffle_from(lowering, line->spans_warps, word, scaled_sum(ir, quad_of(lowering, line), QUAD_LANES, place));
}

/* A shuffle takes one register from each lane. So the lanes that have even words offer one of the two, those that have
 * odd words the other, and then they change over. */
static void shuffle_chosen(Lowering *lowering, const Line *line, Value *words)
{
    Ir *ir = lowering->ir;
    Value wants_second = lane_has(lowering, line->choice);
    Value has_odd =
        line->spans_warps ? ir_compare_with(ir, "uge", amdgpu_wave_lane(lowering), WARP_SIZE) : lane_has(lowering, 1);
    Value offers[2];
    for (unsigned turn = 0; turn < 2; turn++)
        offers[turn] = ir_select(ir, has_odd, line->words[!turn], line->words[turn]);
    for (unsigned place = 0; place < line->places; place += 2) {
        Value got[2];
        for (unsigned turn = 0; turn < 2; turn++)
            got[turn] = shuffle_word(lowering, line, offers[turn],
                                     ir_binary_with(ir, "xor", ir_resize(ir, wants_second, 32, false), place + turn));
        for (unsigned turn = 0; turn < 2; turn++)
            words[place + turn] = ir_select(ir, wants_second, got[!turn], got[turn]);
    }
}

void line_gather(Lowering *lowering, const Line *line, Value *words)
{
    if (load_line(lowering, line, words))
        return;
    if (line->choice && !ir_is_none(line->quad)) {
        shuffle_chosen(lowering, line, words);
        return;
    }
    for (unsigned place = 0; place < line->places; place++) {
        words[place] = shuffle_word(lowering, line, line->words[0], ir_i32(place));
        if (line->choice) {
            Value second = shuffle_word(lowering, line, line->words[1], ir_i32(place));
            words[place] = ir_select(lowering->ir, lane_has(lowering, line->choice), second, words[place]);
        }
    }
}

void line_gather_column(Lowering *lowering, Value word, unsigned column, Value words[QUAD_LANES])
{
    Value quad = scaled_sum(lowering->ir, lane_place(lowering), 2, ir_i32(column));
    line_gather(lowering, &(Line){.words = {word}, .quad = quad, .first_place = ir_i32(0), .places = QUAD_LANES},
                words);
}
