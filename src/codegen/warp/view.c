/* See view.h. */
#include "codegen/warp/view.h"

#include <string.h>

#include "codegen/amdgpu/lanes.h"

struct Views {
    Arena *arena;
    const PtxFunction *function;
    LaneMap maps[FRAME_MAX_VIEWS];
    unsigned count;
    /* For each variable */
    const bool *uniform;
    Indices *writers;
    bool *is_hidden;  /* it is written where a shuffle could not follow */
    uint32_t *wanted; /* a bit for each view */
    /* Being worked on */
    uint32_t position;
    bool hides;
    uint32_t bit;
    Indices pending;
};

unsigned lane_map_of(LaneMap map, unsigned lane)
{
    unsigned result = map.constant;
    for (unsigned bit = 0; bit < LANE_MAP_BITS; bit++)
        result ^= lane >> bit & 1 ? map.flips[bit] : 0;
    return result;
}

Value lane_map_apply(Lowering *lowering, LaneMap map)
{
    Ir *ir = lowering->ir;
    Value lane = amdgpu_wave_lane(lowering);
    Value result = ir_i32(map.constant);
    for (unsigned bit = 0; bit < LANE_MAP_BITS; bit++) {
        if (!map.flips[bit])
            continue;
        Value is_set = ir_binary_with(ir, "and", ir_binary_with(ir, "lshr", lane, bit), 1);
        result = ir_binary(ir, "xor", ir_binary_with(ir, "mul", is_set, map.flips[bit]), result);
    }
    return result;
}

static void note_writer(void *data, const PtxVariable *variable)
{
    Views *views = data;
    VECTOR_PUSH(views->arena, &views->writers[variable->index], views->position);
    views->is_hidden[variable->index] |= views->hides || variable->vector > 1 || ptx_type_bits(variable->type) > 64;
}

Views *views_create(Lowering *lowering, const bool *together, const bool *uniform)
{
    Arena *arena = lowering->ir->arena;
    const Flow *flow = lowering->frame->function->flow;
    const PtxFunction *function = flow->function;
    Views *views = ARENA_NEW(arena, Views);
    *views = (Views){
        .arena = arena,
        .function = function,
        .uniform = uniform,
        .writers = ARENA_ARRAY(arena, Indices, function->variable_count),
        .is_hidden = ARENA_ARRAY(arena, bool, function->variable_count),
        .wanted = ARENA_ARRAY(arena, uint32_t, function->variable_count),
    };
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        if (flow->block_of[i] == FLOW_NONE)
            continue;
        views->position = i;
        /* A matrix instruction may put off writing its registers. */
        views->hides = !together[flow->block_of[i]] || flow_meeting(instruction) == MEETING_ALIGNED;
        flow_visit_writes(instruction, note_writer, views);
    }
    for (uint32_t i = 0; i < function->variable_count; i++)
        lowering->frame->slots[i].is_uniform = uniform[i];
    return views;
}

static bool can_view(const Views *views, const PtxVariable *variable)
{
    return views->writers[variable->index].count &&
           (views->uniform[variable->index] || !views->is_hidden[variable->index]);
}

static bool is_repeatable_operand(const Views *views, const PtxOperand *operand)
{
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER:
        return can_view(views, operand->variable);
    case PTX_OPERAND_INTEGER:
        return true;
    case PTX_OPERAND_SPECIAL:
        return operand->special == PTX_SPECIAL_NTID || operand->special == PTX_SPECIAL_CTAID ||
               operand->special == PTX_SPECIAL_NCTAID;
    case PTX_OPERAND_VARIABLE:
        return operand->variable->space == PTX_SPACE_SHARED;
    default:
        return false;
    }
}

static bool loads_parameter(const PtxInstruction *instruction)
{
    const PtxOperand *address = &instruction->operands[1];
    return address->kind == PTX_OPERAND_ADDRESS && address->count == 1 &&
           address->items[0].kind == PTX_OPERAND_VARIABLE && ptx_is_kernel_parameter(address->items[0].variable);
}

static bool is_plain_arithmetic(const PtxInstruction *instruction)
{
    static const bool is_plain[PTX_OP_COUNT] = {
        [PTX_OP_MOV] = true,  [PTX_OP_ADD] = true,  [PTX_OP_SUB] = true,  [PTX_OP_MUL] = true,  [PTX_OP_MAD] = true,
        [PTX_OP_DIV] = true,  [PTX_OP_REM] = true,  [PTX_OP_NEG] = true,  [PTX_OP_MIN] = true,  [PTX_OP_MAX] = true,
        [PTX_OP_SHL] = true,  [PTX_OP_SHR] = true,  [PTX_OP_AND] = true,  [PTX_OP_OR] = true,   [PTX_OP_XOR] = true,
        [PTX_OP_NOT] = true,  [PTX_OP_BFE] = true,  [PTX_OP_BFI] = true,  [PTX_OP_LOP3] = true, [PTX_OP_CVT] = true,
        [PTX_OP_SETP] = true, [PTX_OP_SELP] = true, [PTX_OP_PRMT] = true,
    };
    if (instruction->opcode == PTX_OP_CVTA)
        return instruction->spaces[0] == PTX_SPACE_SHARED;
    return is_plain[instruction->opcode] && !ptx_has(instruction, PTX_MOD_CC);
}

/* Whether doing it on another lane's operands gives that lane's result. */
static bool is_repeatable(const Views *views, const PtxInstruction *instruction)
{
    if (instruction->guard || instruction->operands[0].kind != PTX_OPERAND_REGISTER)
        return false;
    if (instruction->opcode == PTX_OP_LD)
        return loads_parameter(instruction);
    bool repeatable = is_plain_arithmetic(instruction);
    for (unsigned i = 1; repeatable && i < instruction->operand_count; i++)
        repeatable = is_repeatable_operand(views, &instruction->operands[i]);
    return repeatable;
}

static void want(void *data, const PtxVariable *variable)
{
    Views *views = data;
    if (views->uniform[variable->index] || views->wanted[variable->index] & views->bit)
        return;
    views->wanted[variable->index] |= views->bit;
    VECTOR_PUSH(views->arena, &views->pending, variable->index);
}

unsigned views_request(Views *views, LaneMap map, const PtxVariable *variable)
{
    unsigned number = 0;
    while (number < views->count && memcmp(&views->maps[number], &map, sizeof map) != 0)
        number++;
    if (number == FRAME_MAX_VIEWS || !can_view(views, variable))
        return 0;
    views->maps[number] = map;
    views->count = MAX(views->count, number + 1);
    views->bit = 1U << number;
    want(views, variable);
    while (views->pending.count) {
        const Indices *writers = &views->writers[views->pending.items[--views->pending.count]];
        for (size_t i = 0; i < writers->count; i++) {
            const PtxInstruction *instruction = &views->function->instructions[writers->items[i]];
            if (is_repeatable(views, instruction))
                flow_visit_reads(instruction, want, views);
        }
    }
    return number + 1;
}

static Value shuffle_any(Lowering *lowering, Value value, Value lane)
{
    Ir *ir = lowering->ir;
    Value bits = ir_as_integer(ir, value);
    Value result = ir_constant(bits.type, 0);
    for (unsigned shift = 0; shift < bits.type.bits; shift += 32) {
        Value word = ir_resize(ir, ir_binary_with(ir, "lshr", bits, shift), 32, false);
        word = ir_resize(ir, amdgpu_shuffle_wave(lowering, word, lane), bits.type.bits, false);
        result = ir_binary(ir, "or", ir_binary_with(ir, "shl", word, shift), result);
    }
    return ir_bitcast(ir, result, value.type);
}

/* Whether it gives %tid.x, and that counts along the wave. */
static bool reads_position(const Lowering *lowering, const PtxInstruction *instruction)
{
    const PtxOperand *source = &instruction->operands[1];
    uint32_t needed =
        lowering->target->lockstep_width > WARP_SIZE ? KERNEL_VARIANT_ONE_ROW : KERNEL_VARIANT_WARPS_IN_ROWS;
    return instruction->opcode == PTX_OP_MOV && !instruction->guard && lowering->variant.flags & needed &&
           instruction->operands[0].kind == PTX_OPERAND_REGISTER && source->kind == PTX_OPERAND_SPECIAL &&
           source->special == PTX_SPECIAL_TID && source->element == 0;
}

/* Working a position out, instead of shuffling it, lets LLVM see which views have the same address. */
static Value value_in(Lowering *lowering, const PtxInstruction *instruction, Value own, LaneMap map)
{
    Ir *ir = lowering->ir;
    Value lane = lane_map_apply(lowering, map);
    if (!reads_position(lowering, instruction) || !ir_same_type(own.type, IR_I32))
        return shuffle_any(lowering, own, lane);
    return ir_binary(ir, "or", ir_binary_with(ir, "and", own, 0U - lowering->target->lockstep_width), lane);
}

typedef struct Following {
    Lowering *lowering;
    const Views *views;
    const PtxInstruction *instruction;
} Following;

static void follow_write(void *data, const PtxVariable *variable)
{
    const Following *following = data;
    Lowering *lowering = following->lowering;
    const Views *views = following->views;
    for (uint32_t left = views->wanted[variable->index]; left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctz(left);
        if (is_repeatable(views, following->instruction)) {
            lowering->frame->view = number + 1;
            lower_instruction(lowering, following->instruction);
        } else {
            Value own = frame_get(lowering, variable, 0);
            Value other = value_in(lowering, following->instruction, own, views->maps[number]);
            lowering->frame->view = number + 1;
            frame_set(lowering, variable, 0, other);
        }
        lowering->frame->view = 0;
    }
}

void views_follow(Lowering *lowering, const Views *views, const PtxInstruction *instruction)
{
    if (views->count)
        flow_visit_writes(instruction, follow_write, &(Following){lowering, views, instruction});
}
