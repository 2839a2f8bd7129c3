/* x86-64. base/cpu_abi.h is the contract with the back end, whose scheduler does whatever threads do together. */
#include <strings.h>

#include "base/cpu_abi.h"
#include "codegen/arithmetic/arithmetic.h"
#include "codegen/cpu/loops.h"

Value cpu_thread(const Lowering *lowering)
{
    return lowering->context[CONTEXT_THREAD];
}

static Value thread_field(Lowering *lowering, IrType type, size_t offset)
{
    return ir_load_invariant(lowering->ir, type, ir_offset(lowering->ir, cpu_thread(lowering), ir_i64(offset)),
                             type.bits / 8);
}

/* The warning is how the engine learns the size of each stack frame. */
static const char *function_attributes(Lowering *lowering)
{
    return ir_format(
        lowering->ir,
        "nounwind null_pointer_is_valid \"target-cpu\"=\"$s\" \"probe-stack\"=\"inline-asm\" \"warn-stack-size\"=\"0\" "
        "\"prefer-vector-width\"=\"512\"",
        lowering->target->name);
}

static const char *define_kernel(Lowering *lowering)
{
    Ir *ir = lowering->ir;
    lowering->context[0] = ir_text(IR_POINTER(0), "%arguments");
    lowering->context[CONTEXT_THREAD] = ir_text(IR_POINTER(0), "%thread");
    lowering->context_count = CONTEXT_STATE;
    lowering->phases = phases_plan(lowering);
    /* Under its own name, a kernel could pass for a function of the C library. */
    ir_function_begin(
        ir, "define void @$s(ptr align $u dereferenceable($u) %arguments, ptr align 8 dereferenceable($u) %thread) $s",
        lowering->prefix, KERNEL_ARGUMENT_ALIGNMENT, lower_argument_bytes(lowering), (unsigned)sizeof(CpuThread),
        function_attributes(lowering));
    if (lowering->phases) {
        lowering->resources->traits &= ~KERNEL_WAITS;
        loops_run_block(lowering);
    } else {
        for (unsigned axis = 0; axis < 3; axis++)
            lowering->context[CONTEXT_THREAD_ID + axis] =
                thread_field(lowering, IR_I32, offsetof(CpuThread, thread_id) + axis * sizeof(uint32_t));
        lower_kernel_body(lowering);
    }
    ir_terminate(ir, "ret void");
    ir_function_end(ir);
    return lowering->prefix;
}

static Value thread_id(Lowering *lowering, unsigned axis)
{
    return lowering->context[CONTEXT_THREAD_ID + axis];
}

static Value block_id(Lowering *lowering, unsigned axis)
{
    return thread_field(lowering, IR_I32, offsetof(CpuThread, block_id) + axis * sizeof(uint32_t));
}

static Value lane_id(Lowering *lowering)
{
    return ir_binary_with(lowering->ir, "and", lower_linear_thread(lowering), WARP_SIZE - 1);
}

static Value multiprocessor_id(Lowering *lowering)
{
    return thread_field(lowering, IR_I32, offsetof(CpuThread, worker));
}

static Value read_clock(Lowering *lowering, Clock clock)
{
    (void)clock;
    return ir_call_with(lowering->ir, IR_I64, "cuprite_cpu_nanoseconds", NULL, 0);
}

static void yield(Lowering *lowering)
{
    IR_CALL(lowering->ir, IR_VOID, "cuprite_cpu_yield", cpu_thread(lowering));
}

/* PTX allows a sleep to take no time. A spin gives way where it polls. */
static void sleep_for(Lowering *lowering, Value nanoseconds)
{
    (void)nanoseconds;
    ir_call_with(lowering->ir, IR_VOID, "llvm.x86.sse2.pause", NULL, 0);
}

static void abandon(Lowering *lowering)
{
    IR_CALL(lowering->ir, IR_VOID, "cuprite_cpu_abandon", cpu_thread(lowering));
}

static Value window(Lowering *lowering, PtxSpace space)
{
    return thread_field(lowering, IR_I64,
                        space == PTX_SPACE_SHARED ? offsetof(CpuThread, shared) : offsetof(CpuThread, stack));
}

/* LLVM cannot follow an address from thread to thread through inttoptr, and would gather what lies side by side.
 * An offset from the origin serves instead, unless it could lead into the stack, which LLVM would rule out. */
static Value pointer_to(Lowering *lowering, Value address)
{
    Ir *ir = lowering->ir;
    if (!lowering->phases || lowering->phases->uses_stack)
        return ir_cast(ir, "inttoptr", address, IR_POINTER(0));
    Value field = ir_offset(ir, cpu_thread(lowering), ir_i64(offsetof(CpuThread, origin)));
    return ir_offset(ir, ir_load_invariant(ir, IR_POINTER(0), field, sizeof(void *)), address);
}

static Value is_in_space(Lowering *lowering, PtxSpace space, Value pointer)
{
    Ir *ir = lowering->ir;
    Value offset = ir_binary(ir, "sub", ir_cast(ir, "ptrtoint", pointer, IR_I64), window(lowering, space));
    return ir_compare(ir, "ult", offset,
                      space == PTX_SPACE_SHARED ? ir_i64(CPU_SHARED_WINDOW)
                                                : thread_field(lowering, IR_I64, offsetof(CpuThread, stack_bytes)));
}

static Value shuffle(Lowering *lowering, Value mask, Value value, Value source_lane)
{
    return IR_CALL(lowering->ir, IR_I32, "cuprite_cpu_shuffle", cpu_thread(lowering), mask, value, source_lane);
}

static Value ballot(Lowering *lowering, Value mask, Value predicate)
{
    return IR_CALL(lowering->ir, IR_I32, "cuprite_cpu_ballot", cpu_thread(lowering), mask,
                   ir_resize(lowering->ir, predicate, 32, false));
}

static Value active_mask(Lowering *lowering)
{
    return IR_CALL(lowering->ir, IR_I32, "cuprite_cpu_active_mask", cpu_thread(lowering), ir_i32(lowering->sites++));
}

static void warp_barrier(Lowering *lowering, Value mask)
{
    ballot(lowering, mask, ir_i1(false));
}

static Value block_barrier(Lowering *lowering, const Barrier *barrier)
{
    Ir *ir = lowering->ir;
    if (lowering->phases) {
        loops_cross_barrier(lowering);
        return (Value){0};
    }
    Value threads = ir_is_none(barrier->threads) ? ir_i32(0) : barrier->threads;
    if (!barrier->waits)
        return IR_CALL(ir, IR_VOID, "cuprite_cpu_barrier_arrive", cpu_thread(lowering), barrier->number, threads);
    Value vote = ir_is_none(barrier->predicate) ? ir_i32(0) : ir_resize(ir, barrier->predicate, 32, false);
    return ir_binary_with(
        ir, "and",
        IR_CALL(ir, IR_I32, "cuprite_cpu_barrier_wait", cpu_thread(lowering), barrier->number, threads, vote),
        UINT16_MAX);
}

static const TargetHooks hooks = {
    .define_kernel = define_kernel,
    .function_attributes = function_attributes,
    .thread_id = thread_id,
    .block_id = block_id,
    .lane_id = lane_id,
    .multiprocessor_id = multiprocessor_id,
    .clock = read_clock,
    .sleep = sleep_for,
    .abandon = abandon,
    .begin_kernel = loops_resume,
    .pointer = pointer_to,
    .window = window,
    .is_in_space = is_in_space,
    .shuffle = shuffle,
    .ballot = ballot,
    .active_mask = active_mask,
    .warp_barrier = warp_barrier,
    .barrier = block_barrier,
    .yield = yield,
};

bool cpu_find_target(const char *name, Target *target)
{
    static const char *const levels[] = {[2] = "x86-64-v2", "x86-64-v3", "x86-64-v4"};
    for (unsigned level = 2; level < COUNT_OF(levels); level++) {
        if (strcasecmp(name, levels[level]) != 0)
            continue;
        *target = (Target){
            .kind = TARGET_CPU,
            .name = levels[level],
            .triple = "x86_64-unknown-linux-gnu",
            .features = "",
            .level = level,
            .window_bits = 64,
            /* All the threads of a block run on one of the host's. */
            .scopes = {"singlethread", "singlethread", "", ""},
            .read_only_metadata = "",
            .module_flags = "",
            .hooks = &hooks,
            .arithmetic = &cpu_arithmetic,
        };
        return true;
    }
    return false;
}
