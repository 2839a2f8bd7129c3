/* shfl, vote, match, redux, elect and bar.warp.sync, all made of the target's shuffle and ballot. */
#include "codegen/warp/warp.h"

#include "codegen/warp/scheduler.h"

Value warp_shuffle_xor(Lowering *lowering, Value mask, Value value, unsigned pattern)
{
    if (lowering->target->hooks->shuffle_xor)
        return lowering->target->hooks->shuffle_xor(lowering, mask, value, pattern);
    return warp_shuffle(lowering, mask, value, ir_binary_with(lowering->ir, "xor", lower_lane(lowering), pattern));
}

Value warp_first_lane(Lowering *lowering, Value lanes)
{
    return IR_INTRINSIC(lowering->ir, "cttz", lanes, ir_i1(false));
}

Value warp_is_first(Lowering *lowering, Value lanes)
{
    return ir_compare(lowering->ir, "eq", warp_first_lane(lowering, lanes), lower_lane(lowering));
}

LaneLoop warp_loop_begin(Lowering *lowering, Value lanes)
{
    Ir *ir = lowering->ir;
    LaneLoop loop = {.remaining = ir_variable_from(ir, lanes), .head = ir_block(ir), .done = ir_block(ir)};
    ir_begin(ir, loop.head);
    Value remaining = ir_get(ir, loop.remaining);
    ir_jump_if(ir, ir_compare_with(ir, "eq", remaining, 0), loop.done);
    loop.lane = warp_first_lane(lowering, remaining);
    return loop;
}

void warp_loop_end(Lowering *lowering, const LaneLoop *loop, Value finished)
{
    Ir *ir = lowering->ir;
    Value remaining = ir_get(ir, loop->remaining);
    remaining = ir_binary(ir, "and", remaining, ir_binary_with(ir, "sub", remaining, 1));
    ir_set(ir, loop->remaining, ir_binary(ir, "and", remaining, ir_not(ir, finished)));
    ir_jump(ir, loop->head);
    ir_begin(ir, loop->done);
}

static Value present_lanes(Lowering *lowering, const Collective *collective)
{
    return warp_ballot(lowering, collective->mask, ir_i1(true));
}

/* PTX ISA, "shfl.sync". The inputs are the value, the lane or offset, and the clamp with the segment mask. */
static void compute_shfl(Lowering *lowering, Collective *collective)
{
    Ir *ir = lowering->ir;
    PtxModifier mode = collective->mode;
    Value value = collective->inputs[0];
    Value offset = ir_binary_with(ir, "and", collective->inputs[1], WARP_SIZE - 1);
    Value segment = ir_binary_with(ir, "and", ir_binary_with(ir, "lshr", collective->inputs[2], 8), WARP_SIZE - 1);
    Value clamp =
        ir_binary(ir, "and", ir_binary_with(ir, "and", collective->inputs[2], WARP_SIZE - 1), ir_not(ir, segment));
    Value lane = lower_lane(lowering);
    Value first = ir_binary(ir, "and", lane, segment);
    Value source = mode == PTX_MOD_IDX ? ir_binary(ir, "or", first, ir_binary(ir, "and", offset, ir_not(ir, segment)))
                                       : ir_binary(ir,
                                                   mode == PTX_MOD_UP     ? "sub"
                                                   : mode == PTX_MOD_DOWN ? "add"
                                                                          : "xor",
                                                   lane, offset);
    bool spans_segment = ir_is_constant(clamp) && (clamp.number | segment.number) == WARP_SIZE - 1;
    bool is_fixed_xor = mode == PTX_MOD_BFLY && ir_is_constant(offset);
    bool stays_within = spans_segment && (mode == PTX_MOD_IDX || (is_fixed_xor && !(offset.number & segment.number)));
    Value in_range =
        stays_within ? ir_i1(true)
                     : ir_compare(ir, mode == PTX_MOD_UP ? "sge" : "sle", source, ir_binary(ir, "or", first, clamp));
    const TargetHooks *hooks = lowering->target->hooks;
    Value mask = collective->mask;
    if (hooks->shuffle_as_written && !lowering->scheduler)
        collective->outputs[0] = hooks->shuffle_as_written(lowering, mask, mode, collective->inputs);
    else if (is_fixed_xor)
        collective->outputs[0] =
            ir_select(ir, in_range, warp_shuffle_xor(lowering, mask, value, (unsigned)offset.number), value);
    else
        collective->outputs[0] = warp_shuffle(lowering, mask, value, ir_select(ir, in_range, source, lane));
    collective->outputs[1] = in_range;
}

static Value nobody(Lowering *lowering, const Collective *collective, Value predicate)
{
    return ir_compare_with(lowering->ir, "eq", warp_ballot(lowering, collective->mask, predicate), 0);
}

static void compute_vote(Lowering *lowering, Collective *collective)
{
    Ir *ir = lowering->ir;
    Value predicate = collective->inputs[0];
    Value *result = &collective->outputs[0];
    if (collective->mode == PTX_MOD_BALLOT)
        *result = warp_ballot(lowering, collective->mask, predicate);
    else if (collective->mode == PTX_MOD_ANY)
        *result = ir_not(ir, nobody(lowering, collective, predicate));
    else
        *result = nobody(lowering, collective, ir_not(ir, predicate));
    if (collective->mode == PTX_MOD_UNI)
        *result = ir_binary(ir, "or", *result, nobody(lowering, collective, predicate));
}

/* Whether the caller's value, of 32 or 64 bits, is that of another lane. */
static Value matches_lane(Lowering *lowering, const Collective *collective, Value lane)
{
    Ir *ir = lowering->ir;
    Value same = ir_i1(true);
    for (unsigned shift = 0; shift < collective->inputs[0].type.bits; shift += 32) {
        Value word = ir_resize(ir, ir_binary_with(ir, "lshr", collective->inputs[0], shift), 32, false);
        same = ir_binary(ir, "and", ir_compare(ir, "eq", word, warp_shuffle(lowering, collective->mask, word, lane)),
                         same);
    }
    return same;
}

static void compute_match(Lowering *lowering, Collective *collective)
{
    Ir *ir = lowering->ir;
    Value present = present_lanes(lowering, collective);
    if (collective->mode == PTX_MOD_ALL) {
        Value agree = nobody(lowering, collective,
                             ir_not(ir, matches_lane(lowering, collective, warp_first_lane(lowering, present))));
        collective->outputs[0] = ir_select(ir, agree, present, ir_i32(0));
        collective->outputs[1] = agree;
        return;
    }
    IrVariable peers = ir_variable(ir, IR_I32);
    LaneLoop loop = warp_loop_begin(lowering, present);
    Value matches = matches_lane(lowering, collective, loop.lane);
    Value group = warp_ballot(lowering, collective->mask, matches);
    ir_set(ir, peers, ir_select(ir, matches, group, ir_get(ir, peers)));
    warp_loop_end(lowering, &loop, group);
    collective->outputs[0] = ir_get(ir, peers);
}

static Value reduce(Ir *ir, const Collective *collective, Value a, Value b)
{
    bool is_signed = ptx_type_is_signed(collective->type);
    if (collective->mode == PTX_MOD_MIN)
        return IR_INTRINSIC(ir, is_signed ? "smin" : "umin", a, b);
    if (collective->mode == PTX_MOD_MAX)
        return IR_INTRINSIC(ir, is_signed ? "smax" : "umax", a, b);
    return ir_binary(ir, ptx_modifier_name(collective->mode), a, b);
}

/* A whole warp takes five steps. Any other set of lanes takes one for each. */
static void compute_redux(Lowering *lowering, Collective *collective)
{
    Ir *ir = lowering->ir;
    Value mask = collective->mask;
    Value value = collective->inputs[0];
    Value present = present_lanes(lowering, collective);
    IrVariable total = ir_variable(ir, IR_I32);
    IrBlock partial = ir_if(ir, ir_compare(ir, "eq", present, warp_all_lanes()));
    Value sum = value;
    for (unsigned pattern = 1; pattern < WARP_SIZE; pattern *= 2)
        sum = reduce(ir, collective, sum, warp_shuffle_xor(lowering, mask, sum, pattern));
    ir_set(ir, total, sum);
    IrBlock done = ir_else(ir, partial);
    ir_set(ir, total, warp_shuffle(lowering, mask, value, warp_first_lane(lowering, present)));
    LaneLoop loop = warp_loop_begin(lowering, ir_binary(ir, "and", present, ir_binary_with(ir, "sub", present, 1)));
    ir_set(ir, total, reduce(ir, collective, ir_get(ir, total), warp_shuffle(lowering, mask, value, loop.lane)));
    warp_loop_end(lowering, &loop, ir_i32(0));
    ir_begin(ir, done);
    collective->outputs[0] = ir_get(ir, total);
}

static void compute_elect(Lowering *lowering, Collective *collective)
{
    Value present = present_lanes(lowering, collective);
    collective->outputs[0] = warp_first_lane(lowering, present);
    collective->outputs[1] = warp_is_first(lowering, present);
}

static void compute_sync(Lowering *lowering, Collective *collective)
{
    lowering->target->hooks->warp_barrier(lowering, collective->mask);
}

static void write_outputs(Lowering *lowering, const Collective *collective)
{
    const PtxOperand *destination = &lowering->instruction->operands[0];
    bool is_pair = destination->kind == PTX_OPERAND_PAIR;
    lower_write_operand(lowering, is_pair ? &destination->items[0] : destination, PTX_TYPE_B32, collective->outputs[0]);
    if (is_pair)
        lower_write_operand(lowering, &destination->items[1], PTX_TYPE_PRED, collective->outputs[1]);
}

/* The operands are a destination, the inputs, and, with .sync, the mask. */
static void lower_collective(Lowering *lowering, CollectiveFunction *compute, PtxModifier mode, PtxType input_type)
{
    const PtxInstruction *instruction = lowering->instruction;
    bool has_mask = lower_take(lowering, PTX_MOD_SYNC);
    unsigned end = instruction->operand_count - has_mask;
    Collective collective = {
        .compute = compute,
        .mode = mode,
        .type = input_type,
        .mask = has_mask ? lower_read(lowering, end, PTX_TYPE_B32) : lowering->target->hooks->active_mask(lowering),
    };
    for (unsigned i = 1; i < end; i++)
        collective.inputs[i - 1] = lower_read(lowering, i, input_type);
    if (lowering->scheduler && has_mask)
        scheduler_meet(lowering, &collective);
    else
        compute(lowering, &collective);
    if (end)
        write_outputs(lowering, &collective);
}

static void lower_shfl(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_collective(lowering, compute_shfl,
                     LOWER_TAKE_ONE(lowering, PTX_MOD_UP, PTX_MOD_DOWN, PTX_MOD_BFLY, PTX_MOD_IDX),
                     instruction->types[0]);
}

static void lower_vote(Lowering *lowering, const PtxInstruction *instruction)
{
    (void)instruction;
    lower_collective(lowering, compute_vote,
                     LOWER_TAKE_ONE(lowering, PTX_MOD_ALL, PTX_MOD_ANY, PTX_MOD_UNI, PTX_MOD_BALLOT), PTX_TYPE_PRED);
}

static void lower_match(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_collective(lowering, compute_match, LOWER_TAKE_ONE(lowering, PTX_MOD_ALL, PTX_MOD_ANY),
                     instruction->types[0]);
}

static void lower_redux(Lowering *lowering, const PtxInstruction *instruction)
{
    PtxModifier mode =
        LOWER_TAKE_ONE(lowering, PTX_MOD_ADD, PTX_MOD_MIN, PTX_MOD_MAX, PTX_MOD_AND, PTX_MOD_OR, PTX_MOD_XOR);
    lower_collective(lowering, compute_redux, mode, instruction->types[0]);
}

static bool is_integer_reduction(const PtxInstruction *instruction)
{
    return !ptx_type_is_float(instruction->types[0]);
}

static void lower_elect(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_collective(lowering, compute_elect, PTX_MOD_NONE, instruction->types[0]);
}

static void lower_warp_sync(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_collective(lowering, compute_sync, LOWER_TAKE_ONE(lowering, PTX_MOD_WARP), instruction->types[0]);
}

static bool is_warp_sync(const PtxInstruction *instruction)
{
    return ptx_has(instruction, PTX_MOD_WARP);
}

static void lower_activemask(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_write(lowering, 0, instruction->types[0], lowering->target->hooks->active_mask(lowering));
}

const LoweringRow warp_rows[] = {
    {PTX_OP_SHFL, lower_shfl, NULL},
    {PTX_OP_VOTE, lower_vote, NULL},
    {PTX_OP_MATCH, lower_match, NULL},
    {PTX_OP_REDUX, lower_redux, is_integer_reduction},
    {PTX_OP_ELECT, lower_elect, NULL},
    {PTX_OP_BAR, lower_warp_sync, is_warp_sync},
    {PTX_OP_ACTIVEMASK, lower_activemask, NULL},
    {0},
};
