/* Branches, the ways in which a thread ends, and instructions that only affect timing. */
#include "codegen/frame.h"
#include "codegen/matrix/matrix.h"
#include "codegen/memory/memory.h"

static IrBlock label_block(Lowering *lowering, const PtxOperand *operand)
{
    return frame_edge(lowering, operand->label->instruction);
}

static void lower_bra(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_take(lowering, PTX_MOD_UNI);
    matrix_jump(lowering, instruction, instruction->operands[0].label->instruction);
    ir_jump(lowering->ir, label_block(lowering, &instruction->operands[0]));
}

static void lower_brx(Lowering *lowering, const PtxInstruction *instruction)
{
    Ir *ir = lowering->ir;
    const PtxOperand *targets = &instruction->operands[1];
    lower_take(lowering, PTX_MOD_IDX);
    lower_take(lowering, PTX_MOD_UNI);
    IrCase *cases = ARENA_ARRAY(ir->arena, IrCase, targets->count);
    for (uint32_t i = 0; i < targets->count; i++)
        cases[i] = (IrCase){i, label_block(lowering, &targets->items[i])};
    IrBlock out_of_range = ir_block(ir);
    ir_switch(ir, lower_read(lowering, 0, PTX_TYPE_U32), out_of_range, cases, targets->count);
    ir_begin(ir, out_of_range);
    lower_fault(lowering, ir_i32(CUDA_ERROR_INVALID_PC));
}

static void lower_ret(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_take(lowering, PTX_MOD_UNI);
    if (instruction->opcode == PTX_OP_EXIT)
        frame_exit(lowering);
    else
        ir_jump(lowering->ir, frame_end_block(lowering->frame));
}

static Value follow_pointer(Lowering *lowering, Value address, size_t offset)
{
    Value field = address_resolve(lowering, PTX_SPACE_GLOBAL, address, offset).pointer;
    return ir_load_invariant(lowering->ir, IR_I64, field, sizeof(uint64_t));
}

Value lower_runtime(Lowering *lowering)
{
    return follow_pointer(lowering, address_of_environment(lowering), offsetof(KernelEnvironment, runtime));
}

static Address fault_word(Lowering *lowering)
{
    return address_resolve(lowering, PTX_SPACE_GLOBAL, lower_runtime(lowering), offsetof(KernelRuntime, fault));
}

void lower_abandon_if_faulted(Lowering *lowering, bool in_this_launch)
{
    Value word = fault_word(lowering).pointer;
    Value fault = in_this_launch ? memory_load_relaxed(lowering, IR_I32, word, SCOPE_DEVICE)
                                 : ir_load(lowering->ir, IR_I32, word, sizeof(uint32_t));
    IrBlock healthy = ir_if(lowering->ir, ir_compare_with(lowering->ir, "ne", fault, CUDA_SUCCESS));
    lowering->target->hooks->abandon(lowering);
    ir_terminate(lowering->ir, "unreachable");
    ir_begin(lowering->ir, healthy);
}

void lower_fault(Lowering *lowering, Value result)
{
    Value signal = follow_pointer(lowering, lower_runtime(lowering), offsetof(KernelRuntime, signal));
    memory_store_relaxed(lowering, result, fault_word(lowering).pointer, SCOPE_DEVICE);
    memory_store_relaxed(lowering, result,
                         address_resolve(lowering, PTX_SPACE_GLOBAL, signal, offsetof(KernelSignal, fault)).pointer,
                         SCOPE_SYSTEM);
    memory_fence(lowering, "release", SCOPE_SYSTEM);
    lowering->target->hooks->abandon(lowering);
    ir_terminate(lowering->ir, "unreachable");
}

static void lower_trap(Lowering *lowering, const PtxInstruction *instruction)
{
    (void)instruction;
    lower_fault(lowering, ir_i32(CUDA_ERROR_LAUNCH_FAILED));
}

static void lower_nanosleep(Lowering *lowering, const PtxInstruction *instruction)
{
    lowering->target->hooks->sleep(lowering, lower_read(lowering, 0, instruction->types[0]));
}

/* Kernels of a stream never overlap, so griddepcontrol has nothing to wait for. The others are hints. */
static void lower_to_nothing(Lowering *lowering, const PtxInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->modifier_count; i++)
        lower_take(lowering, instruction->modifiers[i]);
}

/* A cache policy is opaque, and every instruction that takes one ignores it. */
static void lower_createpolicy(Lowering *lowering, const PtxInstruction *instruction)
{
    lower_to_nothing(lowering, instruction);
    lower_write(lowering, 0, PTX_TYPE_B64, ir_i64(0));
}

const LoweringRow control_rows[] = {
    {PTX_OP_BRA, lower_bra, NULL},
    {PTX_OP_BRX, lower_brx, NULL},
    {PTX_OP_RET, lower_ret, NULL},
    {PTX_OP_EXIT, lower_ret, NULL},
    {PTX_OP_TRAP, lower_trap, NULL},
    {PTX_OP_BRKPT, lower_trap, NULL},
    {PTX_OP_NANOSLEEP, lower_nanosleep, NULL},
    {PTX_OP_GRIDDEPCONTROL, lower_to_nothing, NULL},
    {PTX_OP_PMEVENT, lower_to_nothing, NULL},
    {PTX_OP_PREFETCH, lower_to_nothing, NULL},
    {PTX_OP_PREFETCHU, lower_to_nothing, NULL},
    {PTX_OP_APPLYPRIORITY, lower_to_nothing, NULL},
    {PTX_OP_DISCARD, lower_to_nothing, NULL},
    {PTX_OP_CREATEPOLICY, lower_createpolicy, NULL},
    {0},
};
