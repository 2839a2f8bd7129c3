/* cp.async. NVIDIA's GPUs have it. Elsewhere a copy is an ordinary load and store, which is one of the timings that PTX
 * allows, so there is never anything to wait for. */
#include "codegen/memory/memory.h"

enum {
    FIRST_NVIDIA_LEVEL = 80
};

static bool is_native(const Lowering *lowering)
{
    return lowering->target->kind == TARGET_NVPTX && lowering->target->level >= FIRST_NVIDIA_LEVEL &&
           !(lowering->variant.flags & KERNEL_VARIANT_SPILL);
}

/* `form` is what follows "cp.async.". */
static void synchronise(Lowering *lowering, const char *form)
{
    if (is_native(lowering))
        ir_emit(lowering->ir, "call void asm sideeffect \"cp.async.$s;\", \"~{memory}\"()", form);
}

/* The first `count` bytes at the source, and then zeros. Nothing beyond them may be touched. */
static Value load_part(Ir *ir, IrType type, Value source, Value count)
{
    unsigned size = ir_bits(type) / 8;
    if (ir_is_constant(count) && count.number == size)
        return ir_load(ir, type, source, size);
    IrType wide = IR_INTEGER(size * 8);
    IrVariable result = ir_variable(ir, type);
    IrBlock partial = ir_if(ir, ir_compare_with(ir, "uge", count, size));
    ir_set(ir, result, ir_load(ir, type, source, size));
    IrBlock done = ir_else(ir, partial);
    ir_set(ir, result, ir_constant(type, 0));
    IrVariable left = ir_variable_from(ir, count);
    IrBlock next = ir_block(ir);
    ir_begin(ir, next);
    ir_jump_if(ir, ir_compare_with(ir, "eq", ir_get(ir, left), 0), done);
    Value position = ir_binary_with(ir, "sub", ir_get(ir, left), 1);
    Value byte = ir_resize(ir, ir_load(ir, IR_I8, ir_offset(ir, source, position), 1), wide.bits, false);
    Value shifted = ir_binary_with(ir, "shl", ir_as_integer(ir, ir_get(ir, result)), 8);
    ir_set(ir, result, ir_bitcast(ir, ir_binary(ir, "or", shifted, byte), type));
    ir_set(ir, left, position);
    ir_jump(ir, next);
    ir_begin(ir, done);
    return ir_get(ir, result);
}

/* The fourth operand, if it is not the cache policy, is a number of bytes or a predicate that says to read none. */
static Value source_limit(Lowering *lowering, const PtxInstruction *instruction, uint32_t size)
{
    const PtxOperand *operand = &instruction->operands[3];
    unsigned count = instruction->operand_count;
    bool is_policy = count == 4 && ptx_has(instruction, PTX_MOD_L2_CACHE_HINT);
    if (count == 3 || is_policy)
        return ir_i32(size);
    bool is_predicate = operand->kind == PTX_OPERAND_REGISTER && operand->variable->type == PTX_TYPE_PRED;
    return lower_read(lowering, 3, is_predicate ? PTX_TYPE_PRED : PTX_TYPE_U32);
}

static void lower_copy(Lowering *lowering, const PtxInstruction *instruction)
{
    Ir *ir = lowering->ir;
    memory_take_hints(lowering);
    uint64_t size = instruction->operands[2].integer;
    if (instruction->operands[2].kind != PTX_OPERAND_INTEGER || (size != 4 && size != 8 && size != 16))
        lower_refuse(lowering, "does not copy a constant 4, 8 or 16 bytes");
    Value target = address_of_operand(lowering, &instruction->operands[0], PTX_SPACE_SHARED).pointer;
    Value source = address_of_operand(lowering, &instruction->operands[1], PTX_SPACE_GLOBAL).pointer;
    Value limit = source_limit(lowering, instruction, size);
    bool is_predicate = ir_bits(limit.type) == 1;
    if (is_native(lowering)) {
        ir_emit(ir,
                "call void asm sideeffect \"cp.async.$s.shared.global [$$0], [$$1], $u, $$2;\", "
                "\"r,l,$s,~{memory}\"($v, $v, $v)",
                size == 16 && ptx_has(instruction, PTX_MOD_CG) ? "cg" : "ca", (unsigned)size,
                is_predicate            ? "b"
                : ir_is_constant(limit) ? "n"
                                        : "r",
                ir_cast(ir, "ptrtoint", target, IR_I32), source, limit);
        return;
    }
    Value count = is_predicate ? ir_select(ir, limit, ir_i32(0), ir_i32(size)) : limit;
    ir_store(ir, load_part(ir, ir_vector_of(IR_I32, size > 4 ? size / 4 : 0), source, count), target, size);
}

static void lower_wait_group(Lowering *lowering, const PtxOperand *pending)
{
    if (pending->kind != PTX_OPERAND_INTEGER)
        lower_refuse(lowering, "does not name a constant number of groups");
    synchronise(lowering, ir_format(lowering->ir, "wait_group $u", (unsigned)pending->integer));
}

static void lower_arrive(Lowering *lowering, const PtxInstruction *instruction)
{
    synchronise(lowering, "wait_all");
    lower_take(lowering, PTX_MOD_ARRIVE);
    /* Without .noinc the arrival first adds itself to those expected, which leaves the count as it was. */
    if (lower_take(lowering, PTX_MOD_NOINC))
        mbarrier_arrive_once(lowering, address_of_operand(lowering, &instruction->operands[0], instruction->spaces[0]));
    else
        memory_fence(lowering, "release", SCOPE_BLOCK);
}

static void lower_cp(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_take(lowering, PTX_MOD_ASYNC);
    if (lower_take(lowering, PTX_MOD_COMMIT_GROUP))
        synchronise(lowering, "commit_group");
    else if (lower_take(lowering, PTX_MOD_WAIT_ALL))
        synchronise(lowering, "wait_all");
    else if (lower_take(lowering, PTX_MOD_WAIT_GROUP))
        lower_wait_group(lowering, &instruction->operands[0]);
    else if (lower_take(lowering, PTX_MOD_MBARRIER))
        lower_arrive(lowering, instruction);
    else
        lower_copy(lowering, instruction);
}

static bool is_not_bulk(const PtxInstruction *instruction)
{
    return !ptx_has(instruction, PTX_MOD_BULK);
}

const LoweringRow async_copy_rows[] = {{PTX_OP_CP, lower_cp, is_not_bulk}, {0}};
