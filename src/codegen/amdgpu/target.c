/* AMD GPUs: the kernel's entry, threads, memory and time. lanes.c has what threads do together.
 *
 * Shared memory is addressed by number and declared only by its size, since PTX has laid it out already. */
#include "codegen/amdgpu/chips.h"
#include "codegen/amdgpu/lanes.h"
#include "codegen/analysis/plan.h"
#include "codegen/arithmetic/arithmetic.h"

enum {
    SPACE_GLOBAL = 1,
    SPACE_LDS = 3,
    SPACE_CONSTANT = 4,
    SPACE_PRIVATE = 5,
    MESSAGE_GET_REALTIME = 131,
    REALTIME_NANOSECONDS = 10,      /* the counter runs at 100 MHz */
    SLEEP_STEP_NANOSECONDS = 32,    /* s_sleep counts 64 cycles */
    MAX_SLEEP_NANOSECONDS = 1000000 /* PTX's limit */
};

/* The reserved bytes come first, and PTX's shared address 0 follows them. */
static uint32_t reserved_bytes(const Lowering *lowering)
{
    return lowering->plan->reserves_shared ? KERNEL_RESERVED_SHARED_BYTES : 0;
}

/* Where the stack is reached through a buffer, as it is before gfx942 and RDNA 3, LLVM 22 gives a dynamic allocation
 * the whole wave's offset as its address. So a kernel that has one uses the scratch instructions. */
static const char *function_attributes(Lowering *lowering)
{
    return ir_format(lowering->ir,
                     "convergent nounwind null_pointer_is_valid \"target-cpu\"=\"$s\" \"amdgpu-no-hostcall-ptr\" "
                     "\"amdgpu-flat-work-group-size\"=\"1,$u\" \"uniform-work-group-size\"=\"true\"$s$s",
                     lowering->target->name, lowering->variant.block_bound,
                     lowering->flushes_f32 ? " \"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"" : "",
                     lowering->plan->effects & EFFECT_ALLOCA ? " \"target-features\"=\"+enable-flat-scratch\"" : "");
}

static const char *define_kernel(Lowering *lowering)
{
    Ir *ir = lowering->ir;
    const char *name = lowering->module->kernel->name;
    uint32_t fixed_bytes = lowering->module->static_shared_bytes;
    if (lowering->variant.flags & KERNEL_VARIANT_SPILL)
        fixed_bytes = MIN(fixed_bytes, lowering->variant.spill_offset);
    lowering->resources->fixed_shared_bytes = fixed_bytes;
    lowering->declared_shared_bytes = reserved_bytes(lowering) + fixed_bytes;
    lowering->context[lowering->context_count++] = ir_text(IR_POINTER(SPACE_CONSTANT), "%arguments");
    ir_function_begin(ir,
                      "define protected amdgpu_kernel void $s(ptr addrspace($u) byref([$u x i8]) align $u %arguments) "
                      "$s \"amdgpu-lds-size\"=\"$u\"",
                      ir_symbol(ir, name), SPACE_CONSTANT, lower_argument_bytes(lowering), KERNEL_ARGUMENT_ALIGNMENT,
                      function_attributes(lowering), lowering->declared_shared_bytes);
    lower_kernel_body(lowering);
    ir_terminate(ir, "ret void");
    ir_function_end(ir);
    return name;
}

static Value thread_id(Lowering *lowering, unsigned axis)
{
    return lower_axis_intrinsic(lowering, "llvm.amdgcn.workitem.id", axis,
                                kernel_variant_extent(lowering->variant, axis));
}

static Value block_id(Lowering *lowering, unsigned axis)
{
    return lower_axis_intrinsic(lowering, "llvm.amdgcn.workgroup.id", axis, INT32_MAX);
}

/* The hardware's own number may change when a wave is preempted, and differs in form from chip to chip. */
static Value multiprocessor_id(Lowering *lowering)
{
    return block_id(lowering, 0);
}

/* RDNA's cycle counter has only 20 bits, so there the real-time counter stands in for it. */
static Value read_clock(Lowering *lowering, Clock clock)
{
    Ir *ir = lowering->ir;
    bool by_message = lowering->target->chip->generation >= 11;
    if (clock == CLOCK_CYCLES && !by_message)
        return ir_call_with(ir, IR_I64, "llvm.amdgcn.s.memtime", NULL, 0);
    Value ticks = by_message ? IR_CALL(ir, IR_I64, "llvm.amdgcn.s.sendmsg.rtn.i64", ir_i32(MESSAGE_GET_REALTIME))
                             : ir_call_with(ir, IR_I64, "llvm.amdgcn.s.memrealtime", NULL, 0);
    return ir_binary_with(ir, "mul", ticks, REALTIME_NANOSECONDS);
}

/* PTX allows any time up to twice what is asked for. */
static void sleep_for(Lowering *lowering, Value nanoseconds)
{
    Ir *ir = lowering->ir;
    IrVariable left = ir_variable_from(ir, IR_INTRINSIC(ir, "umin", nanoseconds, ir_i32(MAX_SLEEP_NANOSECONDS)));
    IrBlock again = ir_block(ir);
    ir_begin(ir, again);
    IR_CALL(ir, IR_VOID, "llvm.amdgcn.s.sleep", ir_i32(1));
    ir_set(ir, left, ir_binary_with(ir, "sub", ir_get(ir, left), 2 * SLEEP_STEP_NANOSECONDS));
    ir_jump_if(ir, ir_compare_with(ir, "sgt", ir_get(ir, left), 0), again);
}

static void abandon(Lowering *lowering)
{
    ir_call_with(lowering->ir, IR_VOID, "llvm.amdgcn.endpgm", NULL, 0);
}

static Value window(Lowering *lowering, PtxSpace space)
{
    return ir_i32(space == PTX_SPACE_SHARED ? reserved_bytes(lowering) : 0);
}

static Value is_in_space(Lowering *lowering, PtxSpace space, Value pointer)
{
    return IR_CALL(lowering->ir, IR_I1, space == PTX_SPACE_SHARED ? "llvm.amdgcn.is.shared" : "llvm.amdgcn.is.private",
                   pointer);
}

static Value reserved_shared(Lowering *lowering)
{
    return ir_cast(lowering->ir, "inttoptr", ir_i32(0), IR_POINTER(SPACE_LDS));
}

/* Without these promises LLVM makes a loop of most atomic operations. The lowering of atom deals with subnormals. */
static const char *atomic_metadata(Lowering *lowering)
{
    if (lowering->variant.flags & KERNEL_VARIANT_HOST_VISIBLE)
        return ", !amdgpu.ignore.denormal.mode !{}";
    return ", !amdgpu.ignore.denormal.mode !{}, !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}";
}

static const TargetHooks hooks = {
    .define_kernel = define_kernel,
    .function_attributes = function_attributes,
    .thread_id = thread_id,
    .block_id = block_id,
    .lane_id = amdgpu_lane_id,
    .multiprocessor_id = multiprocessor_id,
    .clock = read_clock,
    .sleep = sleep_for,
    .abandon = abandon,
    .window = window,
    .is_in_space = is_in_space,
    .reserved_shared = reserved_shared,
    .atomic_metadata = atomic_metadata,
    .shuffle = amdgpu_shuffle,
    .shuffle_xor = amdgpu_shuffle_xor,
    .ballot = amdgpu_ballot,
    .active_mask = amdgpu_active_mask,
    .warp_barrier = amdgpu_warp_barrier,
    .barrier = amdgpu_barrier,
};

bool amdgpu_find_target(const char *name, Target *target)
{
    const AmdChip *chip = amdgpu_find_chip(name);
    if (!chip)
        return false;
    *target = (Target){
        .kind = TARGET_AMDGPU,
        .name = chip->name,
        .triple = "amdgcn-amd-amdhsa",
        .features = "",
        .chip = chip,
        .lockstep_width = chip->generation == 9 ? 2 * WARP_SIZE : WARP_SIZE,
        .global_space = SPACE_GLOBAL,
        .shared_space = SPACE_LDS,
        .constant_space = SPACE_CONSTANT,
        .local_space = SPACE_PRIVATE,
        .stack_space = SPACE_PRIVATE,
        .window_bits = 32,
        .scopes = {"wavefront", "workgroup", "agent", ""},
        .read_only_metadata = ", !amdgpu.noclobber !{}",
        .module_flags = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}",
        .hooks = &hooks,
        .arithmetic = &amdgpu_arithmetic,
    };
    return true;
}
