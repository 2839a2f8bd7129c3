/* Lowering one instruction: its guard, its row in the tables, and the refusal of whatever is left over. */
#include "codegen/arithmetic/arithmetic.h"
#include "codegen/frame.h"
#include "codegen/matrix/matrix.h"
#include "codegen/memory/memory.h"
#include "codegen/warp/scheduler.h"
#include "codegen/warp/warp.h"

static const LoweringRow *const families[] = {
    move_rows,   load_store_rows, integer_rows,     float_rows, control_rows, compare_rows,
    bits_rows,   convert_rows,    approximate_rows, warp_rows,  barrier_rows, call_rows,
    atomic_rows, async_copy_rows, mbarrier_rows,    video_rows, texture_rows, matrix_rows,
};

bool lower_take(Lowering *lowering, PtxModifier modifier)
{
    return lower_take_any(lowering, &modifier, 1) != PTX_MOD_NONE;
}

PtxModifier lower_take_any(Lowering *lowering, const PtxModifier *modifiers, size_t count)
{
    const PtxInstruction *instruction = lowering->instruction;
    PtxModifier taken_before = PTX_MOD_NONE;
    for (unsigned i = 0; i < instruction->modifier_count; i++) {
        for (size_t j = 0; j < count; j++) {
            if (instruction->modifiers[i] != modifiers[j])
                continue;
            /* One that is still to take comes first: some instructions repeat a modifier, as in ".row.row". */
            if (!(lowering->taken >> i & 1)) {
                lowering->taken |= 1U << i;
                return modifiers[j];
            }
            taken_before = taken_before ? taken_before : modifiers[j];
        }
    }
    return taken_before;
}

void lower_refuse(Lowering *lowering, const char *format, ...)
{
    Arena *arena = lowering->ir->arena;
    const PtxInstruction *instruction = lowering->instruction;
    const PtxFunction *kernel = lowering->module->kernel;
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vformat(arena, format, arguments);
    va_end(arguments);
    const char *message = instruction ? arena_format(arena, "'%s' %s (in kernel %s)", ptx_mnemonic(arena, instruction),
                                                     cause, kernel->name)
                                      : arena_format(arena, "kernel %s %s", kernel->name, cause);
    ptx_diagnose(lowering->module, instruction ? instruction->location : kernel->location, message,
                 lowering->diagnostic);
    arena_abandon(arena, CUDA_ERROR_NOT_SUPPORTED);
}

static const LoweringRow *find_row(const PtxInstruction *instruction)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const LoweringRow *row = families[i]; row->lower; row++)
            if (row->opcode == instruction->opcode && (!row->applies || row->applies(instruction)))
                return row;
    return NULL;
}

/* Lets other threads run before an instruction that may be waiting for them, or gathers those that it needs. */
static void give_way(Lowering *lowering, const PtxInstruction *instruction)
{
    const FunctionPlan *function = lowering->frame->function;
    size_t position = (size_t)(instruction - function->source->instructions);
    bool keeps_step = !function->in_library && plan_is_lockstep_access(instruction);
    if (lowering->target->hooks->yield && (function->spins[position] || keeps_step))
        lowering->target->hooks->yield(lowering);
    else if (lowering->scheduler && function->spins[position])
        scheduler_yield(lowering);
    else if (lowering->scheduler && function->meetings[position] == MEETING_ALIGNED)
        scheduler_gather_warp(lowering);
    else if (instruction == lowering->plan->missing_barrier)
        lowering->target->hooks->barrier(lowering, &(Barrier){.number = ir_i32(0), .waits = true, .aligned = true});
}

static void lower_unguarded(Lowering *lowering, const PtxInstruction *instruction)
{
    const LoweringRow *row = find_row(instruction);
    if (!row || instruction->is_unchecked)
        lower_refuse(lowering, "is an instruction that Cuprite does not translate");
    give_way(lowering, instruction);
    lowering->taken = 0;
    row->lower(lowering, instruction);
    if (instruction->opcode == PTX_OP_ST && !lowering->scheduler &&
        plan_lacks_warp_barriers(lowering->frame->function->source))
        lowering->target->hooks->warp_barrier(lowering, ir_i32(UINT32_MAX));
    for (unsigned i = 0; i < instruction->modifier_count; i++)
        if (!(lowering->taken >> i & 1))
            lower_refuse(lowering, "has the modifier .%s, which Cuprite does not translate here",
                         ptx_modifier_name(instruction->modifiers[i]));
}

void lower_instruction(Lowering *lowering, const PtxInstruction *instruction)
{
    lowering->instruction = instruction;
    if (!instruction->guard) {
        lower_unguarded(lowering, instruction);
        return;
    }
    IrBlock after = ir_if(lowering->ir, lower_read_operand(lowering, instruction->guard, PTX_TYPE_PRED));
    lower_unguarded(lowering, instruction);
    ir_begin(lowering->ir, after);
}
