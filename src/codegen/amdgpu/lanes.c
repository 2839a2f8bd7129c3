/* Warps and barriers on AMD GPUs. The lanes of a mask are together already: where they might not be, the kernel has the
 * scheduled lowering, which brings them together. */
#include "codegen/amdgpu/lanes.h"

#include "codegen/amdgpu/chips.h"
#include "codegen/memory/memory.h"
#include "codegen/warp/warp.h"

/* From the RDNA and CDNA manuals: "DPP" and "DS_SWIZZLE_B32". */
enum {
    DPP_ROW_LANES = 16,
    DPP_ROW_SHIFT_LEFT = 0x100,
    DPP_ROW_SHIFT_RIGHT = 0x110,
    DPP_ROW_XMASK = 0x160,
    DPP_ALL = 0xf,
    DPP_EACH_OF_FOUR = 0x55,
    SWIZZLE_KEEP_LANE = 0x1f,
    SWIZZLE_XOR_SHIFT = 10
};

static bool has_two_warps(const Lowering *lowering)
{
    return lowering->target->lockstep_width > WARP_SIZE;
}

static Value wave_lane(Lowering *lowering)
{
    Value low = IR_CALL(lowering->ir, IR_I32, "llvm.amdgcn.mbcnt.lo", warp_all_lanes(), ir_i32(0));
    return has_two_warps(lowering) ? IR_CALL(lowering->ir, IR_I32, "llvm.amdgcn.mbcnt.hi", warp_all_lanes(), low) : low;
}

Value amdgpu_wave_lane(Lowering *lowering)
{
    if (!has_two_warps(lowering))
        return lower_lane(lowering);
    if (lowering->variant.flags & KERNEL_VARIANT_ONE_ROW)
        return ir_binary_with(lowering->ir, "and", lower_linear_thread(lowering), 2 * WARP_SIZE - 1);
    return wave_lane(lowering);
}

/* The wave's lane at which the caller's warp starts. */
static Value warp_start(Lowering *lowering)
{
    return has_two_warps(lowering) ? ir_binary_with(lowering->ir, "and", wave_lane(lowering), WARP_SIZE) : ir_i32(0);
}

Value amdgpu_lane_id(Lowering *lowering)
{
    return ir_binary_with(lowering->ir, "and", wave_lane(lowering), WARP_SIZE - 1);
}

Value amdgpu_shuffle_wave(Lowering *lowering, Value value, Value source_lane)
{
    return IR_CALL(lowering->ir, IR_I32, "llvm.amdgcn.ds.bpermute", ir_binary_with(lowering->ir, "shl", source_lane, 2),
                   value);
}

Value amdgpu_shuffle(Lowering *lowering, Value mask, Value value, Value source_lane)
{
    (void)mask;
    Ir *ir = lowering->ir;
    if (ir_is_constant(source_lane) && !has_two_warps(lowering))
        return IR_CALL(ir, IR_I32, "llvm.amdgcn.readlane", value, source_lane);
    return amdgpu_shuffle_wave(lowering, value, ir_binary(ir, "or", source_lane, warp_start(lowering)));
}

static Value permute_in_row(Ir *ir, Value value, unsigned control)
{
    return IR_CALL(ir, IR_I32, "llvm.amdgcn.update.dpp.i32", ir_i32(0), value, ir_i32(control), ir_i32(DPP_ALL),
                   ir_i32(DPP_ALL), ir_i1(true));
}

Value amdgpu_quad_broadcast(Lowering *lowering, Value value, unsigned place)
{
    return permute_in_row(lowering->ir, value, place * DPP_EACH_OF_FOUR);
}

void amdgpu_trade(Lowering *lowering, Value words[2], unsigned bit)
{
    Ir *ir = lowering->ir;
    Value before[] = {words[0], words[1]};
    if (bit == WARP_SIZE) {
        Value has_bit = ir_compare_with(ir, "ne", warp_start(lowering), 0);
        Value other = amdgpu_shuffle_wave(lowering, ir_select(ir, has_bit, before[0], before[1]),
                                          ir_binary_with(ir, "xor", wave_lane(lowering), WARP_SIZE));
        words[0] = ir_select(ir, has_bit, other, before[0]);
        words[1] = ir_select(ir, has_bit, before[1], other);
        return;
    }
    unsigned quads_with_bit = bit == 4 ? 0xa : 0xc;
    for (unsigned i = 0; i < 2; i++)
        words[i] = IR_CALL(ir, IR_I32, "llvm.amdgcn.update.dpp.i32", before[i], before[!i],
                           ir_i32((i ? DPP_ROW_SHIFT_LEFT : DPP_ROW_SHIFT_RIGHT) + bit), ir_i32(DPP_ALL),
                           ir_i32(i ? quads_with_bit ^ DPP_ALL : quads_with_bit), ir_i1(false));
}

Value amdgpu_shuffle_xor(Lowering *lowering, Value mask, Value value, unsigned pattern)
{
    (void)mask;
    Ir *ir = lowering->ir;
    const unsigned identity_of_four = 0xe4;
    if (pattern < 4)
        return permute_in_row(ir, value, identity_of_four ^ pattern * DPP_EACH_OF_FOUR);
    if (!has_two_warps(lowering) && pattern < DPP_ROW_LANES)
        return permute_in_row(ir, value, DPP_ROW_XMASK + pattern);
    if (!has_two_warps(lowering) && pattern == DPP_ROW_LANES)
        return IR_CALL(ir, IR_I32, "llvm.amdgcn.permlanex16", value, value, ir_i32(0x76543210), ir_i32(0xfedcba98),
                       ir_i1(false), ir_i1(true));
    return IR_CALL(ir, IR_I32, "llvm.amdgcn.ds.swizzle", value,
                   ir_i32(pattern << SWIZZLE_XOR_SHIFT | SWIZZLE_KEEP_LANE));
}

Value amdgpu_ballot(Lowering *lowering, Value mask, Value predicate)
{
    Ir *ir = lowering->ir;
    IrType type = IR_INTEGER(lowering->target->lockstep_width);
    Value wave = IR_CALL(ir, type, ir_format(ir, "llvm.amdgcn.ballot.$m", type), predicate);
    Value warp = ir_binary(ir, "lshr", wave, ir_resize(ir, warp_start(lowering), type.bits, false));
    return ir_binary(ir, "and", ir_resize(ir, warp, WARP_SIZE, false), mask);
}

Value amdgpu_active_mask(Lowering *lowering)
{
    return amdgpu_ballot(lowering, warp_all_lanes(), ir_i1(true));
}

static void synchronize(Lowering *lowering, const char *intrinsic, Scope scope)
{
    memory_fence(lowering, "release", scope);
    ir_call_with(lowering->ir, IR_VOID, intrinsic, NULL, 0);
    memory_fence(lowering, "acquire", scope);
}

void amdgpu_warp_barrier(Lowering *lowering, Value mask)
{
    (void)mask;
    synchronize(lowering, "llvm.amdgcn.wave.barrier", SCOPE_WARP);
}

static void synchronize_block(Lowering *lowering)
{
    synchronize(lowering, "llvm.amdgcn.s.barrier", SCOPE_BLOCK);
}

/* Every barrier that comes here is for the whole block, so they can all be the hardware's one. */
Value amdgpu_barrier(Lowering *lowering, const Barrier *barrier)
{
    Ir *ir = lowering->ir;
    synchronize_block(lowering);
    if (ir_is_none(barrier->predicate))
        return (Value){0};
    /* Any thread may have exited, so all of them clear the count. */
    Value count = lowering->target->hooks->reserved_shared(lowering);
    memory_store_relaxed(lowering, ir_i32(0), count, SCOPE_BLOCK);
    synchronize_block(lowering);
    IrBlock counted = ir_if(ir, barrier->predicate);
    memory_modify(lowering, "add", count, ir_i32(1), SCOPE_BLOCK);
    ir_begin(ir, counted);
    synchronize_block(lowering);
    return memory_load_relaxed(lowering, IR_I32, count, SCOPE_BLOCK);
}
