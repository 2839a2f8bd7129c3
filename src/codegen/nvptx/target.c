/* NVIDIA GPUs, by way of PTX again. All of a kernel's shared memory is one dynamic array. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "codegen/analysis/plan.h"
#include "codegen/arithmetic/arithmetic.h"
#include "codegen/warp/warp.h"

enum {
    SPACE_GLOBAL = 1,
    SPACE_SHARED = 3,
    SPACE_LOCAL = 5,
    SHARED_ALIGNMENT = 128
};

static const char *function_attributes(Lowering *lowering)
{
    (void)lowering;
    return "convergent nounwind null_pointer_is_valid";
}

/* Profilers show the kernel's own name, but LLVM cannot print every name that PTX allows. */
static const char *entry_name(const Lowering *lowering)
{
    const char *name = lowering->module->kernel->name;
    return strpbrk(name, "%$") ? lowering->prefix : name;
}

static const char *launch_bounds(Lowering *lowering)
{
    const PtxFunction *kernel = lowering->module->kernel;
    const char *bounds = ir_format(lowering->ir, "\"nvvm.maxntid\"=\"$u\"", lowering->variant.block_bound);
    return kernel->min_blocks && kernel->max_threads[0]
               ? ir_format(lowering->ir, "$s \"nvvm.minctasm\"=\"$u\"", bounds, kernel->min_blocks)
               : bounds;
}

static const char *define_kernel(Lowering *lowering)
{
    Ir *ir = lowering->ir;
    lowering->context[lowering->context_count++] = ir_text(IR_POINTER(0), "%arguments");
    ir_function_begin(
        ir, "define ptx_kernel void $s(ptr byval([$u x i8]) align $u \"nvvm.grid_constant\" %arguments) $s $s",
        ir_symbol(ir, entry_name(lowering)), lower_argument_bytes(lowering), KERNEL_ARGUMENT_ALIGNMENT,
        function_attributes(lowering), launch_bounds(lowering));
    lower_kernel_body(lowering);
    ir_terminate(ir, "ret void");
    ir_function_end(ir);
    return entry_name(lowering);
}

static Value thread_id(Lowering *lowering, unsigned axis)
{
    return lower_axis_intrinsic(lowering, "llvm.nvvm.read.ptx.sreg.tid", axis, lowering->variant.block_bound);
}

static Value block_id(Lowering *lowering, unsigned axis)
{
    return lower_axis_intrinsic(lowering, "llvm.nvvm.read.ptx.sreg.ctaid", axis, INT32_MAX);
}

static Value read_register(Lowering *lowering, IrType type, const char *name)
{
    return ir_call_with(lowering->ir, type, ir_format(lowering->ir, "llvm.nvvm.read.ptx.sreg.$s", name), NULL, 0);
}

static Value lane_id(Lowering *lowering)
{
    return read_register(lowering, IR_I32, "laneid");
}

static Value multiprocessor_id(Lowering *lowering)
{
    return read_register(lowering, IR_I32, "smid");
}

static Value read_clock(Lowering *lowering, Clock clock)
{
    return read_register(lowering, IR_I64, clock == CLOCK_CYCLES ? "clock64" : "globaltimer");
}

static void sleep_for(Lowering *lowering, Value nanoseconds)
{
    IR_CALL(lowering->ir, IR_VOID, "llvm.nvvm.nanosleep", nanoseconds);
}

static void abandon(Lowering *lowering)
{
    ir_call_with(lowering->ir, IR_VOID, "llvm.nvvm.exit", NULL, 0);
}

static Value window(Lowering *lowering, PtxSpace space)
{
    if (space == PTX_SPACE_LOCAL)
        return ir_i64(0);
    ir_declare(lowering->ir, "@cuprite$$shared = external addrspace($u) global [0 x i8], align $u", SPACE_SHARED,
               SHARED_ALIGNMENT);
    return ir_cast(lowering->ir, "ptrtoint", ir_text(IR_POINTER(SPACE_SHARED), "@cuprite$shared"), IR_I64);
}

static Value is_in_space(Lowering *lowering, PtxSpace space, Value pointer)
{
    return IR_CALL(lowering->ir, IR_I1,
                   space == PTX_SPACE_SHARED ? "llvm.nvvm.isspacep.shared" : "llvm.nvvm.isspacep.local", pointer);
}

static Value reserved_shared(Lowering *lowering)
{
    ir_declare(lowering->ir, "@cuprite$$reserved = internal addrspace($u) global [$u x i8] undef, align $u",
               SPACE_SHARED, KERNEL_RESERVED_SHARED_BYTES, SHARED_ALIGNMENT);
    return ir_text(IR_POINTER(SPACE_SHARED), "@cuprite$reserved");
}

static Value shuffle(Lowering *lowering, Value mask, Value value, Value source_lane)
{
    return IR_CALL(lowering->ir, IR_I32, "llvm.nvvm.shfl.sync.idx.i32", mask, value, source_lane,
                   ir_i32(WARP_SIZE - 1));
}

static Value shuffle_xor(Lowering *lowering, Value mask, Value value, unsigned pattern)
{
    return IR_CALL(lowering->ir, IR_I32, "llvm.nvvm.shfl.sync.bfly.i32", mask, value, ir_i32(pattern),
                   ir_i32(WARP_SIZE - 1));
}

static Value shuffle_as_written(Lowering *lowering, Value mask, PtxModifier mode, const Value inputs[3])
{
    const char *name = ir_format(lowering->ir, "llvm.nvvm.shfl.sync.$s.i32", ptx_modifier_name(mode));
    return IR_CALL(lowering->ir, IR_I32, name, mask, inputs[0], inputs[1], inputs[2]);
}

static Value ballot(Lowering *lowering, Value mask, Value predicate)
{
    return ir_binary(lowering->ir, "and", IR_CALL(lowering->ir, IR_I32, "llvm.nvvm.vote.ballot.sync", mask, predicate),
                     mask);
}

static Value active_mask(Lowering *lowering)
{
    return ir_call_with(lowering->ir, IR_I32, "llvm.nvvm.activemask", NULL, 0);
}

static void warp_barrier(Lowering *lowering, Value mask)
{
    IR_CALL(lowering->ir, IR_VOID, "llvm.nvvm.bar.warp.sync", mask);
}

static Value block_barrier(Lowering *lowering, const Barrier *barrier)
{
    bool reduces = !ir_is_none(barrier->predicate);
    bool is_counted = !ir_is_none(barrier->threads);
    Value arguments[3] = {barrier->number, barrier->threads};
    size_t count = is_counted ? 2 : 1;
    if (reduces)
        arguments[count++] = barrier->predicate;
    const char *name = ir_format(lowering->ir, "llvm.nvvm.barrier.cta.$s$s.$s",
                                 reduces          ? "red.popc"
                                 : barrier->waits ? "sync"
                                                  : "arrive",
                                 barrier->aligned ? ".aligned" : "", is_counted ? "count" : "all");
    return ir_call_with(lowering->ir, reduces ? IR_I32 : IR_VOID, name, arguments, count);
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
    .window = window,
    .is_in_space = is_in_space,
    .reserved_shared = reserved_shared,
    .shuffle = shuffle,
    .shuffle_xor = shuffle_xor,
    .shuffle_as_written = shuffle_as_written,
    .ballot = ballot,
    .active_mask = active_mask,
    .warp_barrier = warp_barrier,
    .barrier = block_barrier,
};

bool nvptx_find_target(const char *name, Target *target)
{
    /* PTX for one of these runs on every later GPU. */
    static const struct {
        unsigned level;
        const char *name;
    } levels[] = {{90, "sm_90"}, {89, "sm_89"}, {86, "sm_86"}, {80, "sm_80"}, {75, "sm_75"}, {70, "sm_70"}};
    if (strncasecmp(name, "sm_", 3) != 0)
        return false;
    char *end;
    unsigned long wanted = strtoul(name + 3, &end, 10);
    for (size_t i = 0; i < COUNT_OF(levels) && !*end; i++) {
        if (levels[i].level > wanted)
            continue;
        *target = (Target){
            .kind = TARGET_NVPTX,
            .name = levels[i].name,
            .triple = "nvptx64-nvidia-cuda",
            .features = "+ptx86",
            .level = levels[i].level,
            .global_space = SPACE_GLOBAL,
            .shared_space = SPACE_SHARED,
            .constant_space = SPACE_GLOBAL,
            .local_space = SPACE_LOCAL,
            .window_bits = 64,
            .scopes = {"block", "block", "device", ""},
            .read_only_metadata = ", !invariant.load !{}",
            .module_flags = "",
            .hooks = &hooks,
            .arithmetic = &nvptx_arithmetic,
        };
        return true;
    }
    return false;
}
