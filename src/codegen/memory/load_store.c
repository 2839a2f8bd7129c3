/* ld, st and the fences. */
#include "codegen/frame.h"
#include "codegen/memory/memory.h"

enum {
    MAX_ATOMIC_BITS = 64,
    MAX_PIECES = 4
};

typedef struct Access {
    Address address;
    IrType type;
    unsigned alignment;
    Ordering ordering;
    bool is_volatile;
} Access;

static Access take_access(Lowering *lowering, const PtxInstruction *instruction, unsigned position)
{
    IrType element = IR_INTEGER(ptx_type_bits(instruction->types[0]));
    Access access = {
        .address = address_of_operand(lowering, &instruction->operands[position], instruction->spaces[0]),
        .type = ir_vector_of(element, instruction->vector > 1 ? instruction->vector : 0),
        .ordering = memory_take_ordering(lowering, (Ordering){.scope = SCOPE_DEVICE}),
        .is_volatile = LOWER_TAKE_ONE(lowering, PTX_MOD_VOLATILE, PTX_MOD_MMIO, PTX_MOD_CV),
    };
    access.alignment = MIN(ir_bits(access.type) / 8, access.address.alignment);
    memory_take_hints(lowering);
    PtxSpace space = access.address.space;
    /* Code from before the memory model uses .cg to see what other blocks write. */
    access.ordering.is_strong |=
        instruction->opcode == PTX_OP_LD && ptx_has(instruction, PTX_MOD_CG) && !ptx_has(instruction, PTX_MOD_NC);
    access.ordering.is_strong &= space == PTX_SPACE_GENERIC || space == PTX_SPACE_GLOBAL || space == PTX_SPACE_SHARED;
    /* LLVM has no atomic access this wide, but a volatile one stays a single instruction and passes the caches. */
    access.is_volatile |= access.ordering.is_strong && element.bits > MAX_ATOMIC_BITS;
    return access;
}

/* A vector is not atomic as a whole (PTX ISA, "Vector Data-types" of the memory model), so it may go in pieces. */
static IrType pieces_type(IrType type)
{
    unsigned bits = ir_bits(type);
    return bits > MAX_ATOMIC_BITS ? ir_vector_of(IR_I64, bits / MAX_ATOMIC_BITS) : IR_INTEGER(bits);
}

static Value piece_pointer(Ir *ir, const Access *access, unsigned piece)
{
    return ir_offset(ir, access->address.pointer, ir_i32(piece * MAX_ATOMIC_BITS / 8));
}

static Value load_strong(Lowering *lowering, const Access *access)
{
    Ir *ir = lowering->ir;
    IrType type = pieces_type(access->type);
    unsigned count = MAX(type.lanes, 1U);
    Value pieces[MAX_PIECES];
    for (unsigned i = 0; i < count; i++)
        pieces[i] =
            memory_load_relaxed(lowering, ir_element_of(type), piece_pointer(ir, access, i), access->ordering.scope);
    return ir_bitcast(ir, ir_gather(ir, pieces, count), access->type);
}

static void store_strong(Lowering *lowering, const Access *access, Value value)
{
    Ir *ir = lowering->ir;
    Value pieces = ir_bitcast(ir, value, pieces_type(access->type));
    for (unsigned i = 0; i < MAX(pieces.type.lanes, 1U); i++)
        memory_store_relaxed(lowering, ir_extract(ir, pieces, i), piece_pointer(ir, access, i), access->ordering.scope);
}

static bool is_in_local_array(const Lowering *lowering, const Access *access)
{
    return lowering->plan->local_array && access->address.space == PTX_SPACE_LOCAL &&
           lowering->instruction->spaces[0] == PTX_SPACE_LOCAL && !lowering->frame->function->in_library;
}

/* Gives the word at the operand's address, or, given a value, replaces it. Each access takes the whole array, as a
 * vector, which LLVM then keeps in registers. */
static Value access_local_array(Lowering *lowering, const PtxOperand *operand, Value value)
{
    Ir *ir = lowering->ir;
    const PtxVariable *array = lowering->plan->local_array;
    unsigned count = (unsigned)(align_up(array->size, sizeof(uint32_t)) / sizeof(uint32_t));
    Value memory = frame_memory(lowering, array);
    Value words = ir_load(ir, ir_vector_of(IR_I32, count), memory, sizeof(uint32_t));
    Value index = ir_binary_with(ir, "lshr", ir_resize(ir, address_value(lowering, operand), 32, false), 2);
    if (ir_is_none(value))
        return ir_compute(ir, IR_I32, "extractelement $v, $v", words, index);
    ir_store(ir, ir_compute(ir, words.type, "insertelement $v, $v, $v", words, value, index), memory, sizeof(uint32_t));
    return value;
}

static void lower_ld(Lowering *lowering, const PtxInstruction *instruction)
{
    Access access = take_access(lowering, instruction, 1);
    bool is_read_only = lower_take(lowering, PTX_MOD_NC) || instruction->opcode == PTX_OP_LDU;
    if (is_in_local_array(lowering, &access)) {
        lower_write_elements(lowering, &instruction->operands[0], instruction->types[0],
                             access_local_array(lowering, &instruction->operands[1], (Value){0}));
        return;
    }
    const char *metadata = access.address.is_invariant ? ", !invariant.load !{}"
                           : is_read_only              ? lowering->target->read_only_metadata
                                                       : "";
    Value value =
        access.ordering.is_strong && !access.is_volatile
            ? load_strong(lowering, &access)
            : ir_compute(lowering->ir, access.type, "load $s$t, $v, align $u$s", access.is_volatile ? "volatile " : "",
                         access.type, access.address.pointer, access.alignment, metadata);
    memory_acquire(lowering, access.ordering);
    lower_write_elements(lowering, &instruction->operands[0], instruction->types[0], value);
}

static void lower_st(Lowering *lowering, const PtxInstruction *instruction)
{
    Access access = take_access(lowering, instruction, 0);
    const PtxOperand *source = &instruction->operands[1];
    for (uint32_t i = 0; source->kind == PTX_OPERAND_VECTOR && i < source->count; i++)
        if (source->items[i].kind == PTX_OPERAND_SINK)
            lower_refuse(lowering, "leaves out an element, which Cuprite does not translate");
    Value value = lower_read_elements(lowering, source, instruction->types[0], instruction->vector);
    memory_release(lowering, access.ordering);
    if (is_in_local_array(lowering, &access))
        access_local_array(lowering, &instruction->operands[0], value);
    else if (access.ordering.is_strong && !access.is_volatile)
        store_strong(lowering, &access, value);
    else
        ir_emit(lowering->ir, "store $s$v, $v, align $u", access.is_volatile ? "volatile " : "", value,
                access.address.pointer, access.alignment);
}

static bool is_plain_store(const PtxInstruction *instruction)
{
    return !ptx_has(instruction, PTX_MOD_ASYNC) && !ptx_has(instruction, PTX_MOD_BULK);
}

/* No address names memory on several GPUs, so multimem has one place to write, and one value to reduce. */
static void lower_multimem(Lowering *lowering, const PtxInstruction *instruction)
{
    if (lower_take(lowering, PTX_MOD_ST)) {
        lower_st(lowering, instruction);
        return;
    }
    lower_take(lowering, PTX_MOD_LD_REDUCE);
    lower_take(lowering, PTX_MOD_ACC_F32);
    LOWER_TAKE_ONE(lowering, PTX_MOD_AND, PTX_MOD_OR, PTX_MOD_XOR, PTX_MOD_ADD, PTX_MOD_MIN, PTX_MOD_MAX);
    lower_ld(lowering, instruction);
}

static bool is_load_or_store(const PtxInstruction *instruction)
{
    return !ptx_has(instruction, PTX_MOD_RED);
}

static void lower_fence(Lowering *lowering, const PtxInstruction *instruction)
{
    Ordering ordering =
        memory_take_ordering(lowering, (Ordering){.acquires = true, .releases = true, .scope = SCOPE_DEVICE});
    bool is_sequential = lower_take(lowering, PTX_MOD_SC) || instruction->opcode == PTX_OP_MEMBAR;
    /* These narrow what is ordered, or name proxies that are all the same one here. */
    lower_take(lowering, PTX_MOD_PROXY);
    LOWER_TAKE_ONE(lowering, PTX_MOD_ALIAS, PTX_MOD_ASYNC, PTX_MOD_ASYNC_GENERIC, PTX_MOD_MBARRIER_INIT);
    LOWER_TAKE_ONE(lowering, PTX_MOD_SYNC_RESTRICT_SHARED_CTA, PTX_MOD_SYNC_RESTRICT_SHARED_CLUSTER);
    const char *order = is_sequential                            ? "seq_cst"
                        : ordering.acquires == ordering.releases ? "acq_rel"
                        : ordering.acquires                      ? "acquire"
                                                                 : "release";
    memory_fence(lowering, order, ordering.scope);
    if (ordering.acquires)
        memory_expect_changes(lowering);
}

const LoweringRow load_store_rows[] = {
    {PTX_OP_LD, lower_ld, NULL},
    {PTX_OP_ST, lower_st, is_plain_store},
    {PTX_OP_LDU, lower_ld, NULL},
    {PTX_OP_FENCE, lower_fence, NULL},
    {PTX_OP_MEMBAR, lower_fence, NULL},
    {PTX_OP_MULTIMEM, lower_multimem, is_load_or_store},
    {0},
};
