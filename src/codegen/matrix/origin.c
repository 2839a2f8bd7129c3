/* An origin is found by the value in the register. A value reaches only the rest of its region, so everything that an
 * origin names is still at hand there. */
#include "codegen/matrix/origin.h"

typedef struct Origin {
    uint64_t key; /* the number of the temporary */
    /* Of a loaded word */
    LoadedWord loaded;
    uint32_t memory_epoch;
    /* Of the first word of a result */
    Fragment result;
    UnitSums sums;
} Origin;

static Origin *add_origin(Lowering *lowering, Value word)
{
    Arena *arena = lowering->ir->arena;
    Origin *origin = ARENA_NEW(arena, Origin);
    word = ir_without_bitcasts(lowering->ir, word);
    origin->key = word.number;
    if (word.form == IR_FORM_TEMPORARY)
        *map_slot(&lowering->frame->origins, arena, (const char *)&origin->key, sizeof origin->key) = origin;
    return origin;
}

static const Origin *find_origin(Lowering *lowering, Value word)
{
    word = ir_without_bitcasts(lowering->ir, word);
    return word.form == IR_FORM_TEMPORARY
               ? map_get(&lowering->frame->origins, (const char *)&word.number, sizeof word.number)
               : NULL;
}

void origin_note_rows(Lowering *lowering, const Fragment *words, MatrixRows rows)
{
    for (unsigned i = 0; i < words->count; i++) {
        Origin *origin = add_origin(lowering, words->items[i]);
        origin->loaded = (LoadedWord){rows, i};
        origin->memory_epoch = lowering->frame->memory_epoch;
    }
}

const LoadedWord *origin_find_rows(Lowering *lowering, Value word)
{
    const Origin *origin = find_origin(lowering, word);
    if (!origin || ir_is_none(origin->loaded.rows.address) || origin->memory_epoch != lowering->frame->memory_epoch)
        return NULL;
    return &origin->loaded;
}

static Fragment accumulator_values(Lowering *lowering, unsigned position)
{
    unsigned count = lower_element_count(&lowering->instruction->operands[position]);
    Fragment words = fragment_read_words(lowering, position, PTX_TYPE_B32, count);
    for (unsigned i = 0; i < count; i++)
        words.items[i] = ir_without_bitcasts(lowering->ir, words.items[i]);
    return words;
}

void origin_note_sums(Lowering *lowering, const Tile *tile)
{
    if (ir_is_none(tile->unit_sums.parts[0]) || lowering->instruction->guard)
        return;
    Fragment result = accumulator_values(lowering, 0);
    Origin *origin = add_origin(lowering, result.items[0]);
    origin->result = result;
    origin->sums = tile->unit_sums;
}

void origin_recall_sums(Lowering *lowering, Tile *tile)
{
    if (!lowering->target->chip || tile->c[0][0].type.bits != 32)
        return;
    Fragment c = accumulator_values(lowering, 3);
    const Origin *origin = find_origin(lowering, c.items[0]);
    if (!origin || origin->result.count != c.count ||
        !ir_same_type(ir_element_of(origin->sums.parts[0].type), tile->c[0][0].type))
        return;
    for (unsigned i = 0; i < c.count; i++)
        if (!is_same_temporary(c.items[i], origin->result.items[i]))
            return;
    tile->earlier_sums = origin->sums;
}
