/* From PTX's addresses to LLVM's pointers. */
#include "codegen/frame.h"
#include "codegen/memory/memory.h"

enum {
    MAX_ALIGNMENT = 32,
    /* The .param address of a kernel's first parameter. That of a function's parameter is a .local one, below this. */
    KERNEL_PARAMETER_BASE = 1 << 30
};

static Value to_integer(Ir *ir, Value pointer)
{
    return ir_cast(ir, "ptrtoint", pointer, IR_I64);
}

static Value to_generic_pointer(Ir *ir, Value pointer)
{
    return ir_cast(ir, "addrspacecast", pointer, IR_POINTER(0));
}

static Value to_pointer(Lowering *lowering, Value address, IrType type)
{
    const TargetHooks *hooks = lowering->target->hooks;
    return hooks->pointer ? hooks->pointer(lowering, address) : ir_cast(lowering->ir, "inttoptr", address, type);
}

static IrType window_pointer_type(const Lowering *lowering, PtxSpace space)
{
    return IR_POINTER(space == PTX_SPACE_SHARED ? lowering->target->shared_space : lowering->target->local_space);
}

/* The address is signed because a base register may lie below the window until its offset is added. */
static Value window_pointer(Lowering *lowering, PtxSpace space, Value address, uint64_t offset)
{
    Ir *ir = lowering->ir;
    Value within = ir_resize(ir, ir_resize(ir, address, 32, false), lowering->target->window_bits, true);
    Value base = ir_binary(ir, "add", within, lowering->target->hooks->window(lowering, space));
    return ir_offset(ir, to_pointer(lowering, base, window_pointer_type(lowering, space)), ir_i32((uint32_t)offset));
}

static Value window_address(Lowering *lowering, PtxSpace space, Value pointer)
{
    Ir *ir = lowering->ir;
    pointer = ir_cast(ir, "addrspacecast", pointer, window_pointer_type(lowering, space));
    Value integer = ir_cast(ir, "ptrtoint", pointer, IR_INTEGER(lowering->target->window_bits));
    return ir_resize(ir, ir_binary(ir, "sub", integer, lowering->target->hooks->window(lowering, space)), 64, false);
}

Value address_of_stack(Lowering *lowering, Value pointer)
{
    return window_address(lowering, PTX_SPACE_LOCAL, pointer);
}

Value address_of_environment(Lowering *lowering)
{
    return lower_tail(lowering, IR_I64, offsetof(KernelTail, environment));
}

static Value constant_pointer(Lowering *lowering, Value address)
{
    Ir *ir = lowering->ir;
    Value storage =
        ir_cast(ir, "inttoptr", address_of_environment(lowering), IR_POINTER(lowering->target->constant_space));
    return ir_offset(ir, storage, address);
}

Value address_of_variable(Lowering *lowering, const PtxVariable *variable)
{
    Ir *ir = lowering->ir;
    Value placement = ir_i64(variable->placement);
    if (ptx_is_kernel_parameter(variable))
        return ir_i64(KERNEL_PARAMETER_BASE + variable->placement);
    if (variable == lowering->plan->local_array)
        return ir_i64(0);
    if (variable->owner)
        return address_of_stack(lowering, frame_memory(lowering, variable));
    /* What names a texture or surface reference stands for its handle. */
    if (variable->indirect || ptx_type_class(variable->type) == PTX_CLASS_OPAQUE)
        return ir_load_invariant(ir, IR_I64, constant_pointer(lowering, placement), sizeof(uint64_t));
    return variable->space == PTX_SPACE_GLOBAL ? ir_binary(ir, "add", address_of_environment(lowering), placement)
                                               : placement;
}

static Value parameter_pointer(Lowering *lowering, Value address)
{
    Ir *ir = lowering->ir;
    Value in_kernel = ir_offset(ir, lowering->context[0], ir_binary_with(ir, "sub", address, KERNEL_PARAMETER_BASE));
    if (lowering->frame->function->source->is_kernel)
        return in_kernel;
    Value on_stack = window_pointer(lowering, PTX_SPACE_LOCAL, address, 0);
    return ir_select(ir, ir_compare_with(ir, "uge", address, KERNEL_PARAMETER_BASE), to_generic_pointer(ir, in_kernel),
                     to_generic_pointer(ir, on_stack));
}

/* Sends a generic pointer to the block's spilled memory if it is to shared memory beyond the device's own. */
static Value redirect_spill(Lowering *lowering, Value pointer, Value is_shared)
{
    Ir *ir = lowering->ir;
    Value address = window_address(lowering, PTX_SPACE_SHARED, pointer);
    Value spilled = ir_binary(ir, "add", lower_tail(lowering, IR_I64, offsetof(KernelTail, spill)),
                              ir_binary_with(ir, "sub", address, lowering->variant.spill_offset));
    for (unsigned axis = 0; axis < 3; axis++) {
        Value stride = lower_tail(lowering, IR_I32, offsetof(KernelTail, spill_stride) + axis * sizeof(uint32_t));
        Value block = lowering->target->hooks->block_id(lowering, axis);
        spilled = ir_binary(ir, "add", spilled,
                            ir_binary(ir, "mul", ir_resize(ir, block, 64, false), ir_resize(ir, stride, 64, false)));
    }
    Value spills = ir_binary(ir, "and", ir_compare_with(ir, "uge", address, lowering->variant.spill_offset), is_shared);
    return ir_select(ir, spills, ir_cast(ir, "inttoptr", spilled, IR_POINTER(0)), pointer);
}

/* The pointer before any spilling. */
static Value space_pointer(Lowering *lowering, PtxSpace space, Value address, uint64_t offset)
{
    Ir *ir = lowering->ir;
    Value wide = ir_resize(ir, address, 64, false);
    switch (space) {
    case PTX_SPACE_GENERIC:
    case PTX_SPACE_GLOBAL: {
        IrType type = IR_POINTER(space == PTX_SPACE_GLOBAL ? lowering->target->global_space : 0);
        return ir_offset(ir, to_pointer(lowering, wide, type), ir_i64(offset));
    }
    case PTX_SPACE_SHARED:
    case PTX_SPACE_LOCAL:
        return window_pointer(lowering, space, address, offset);
    case PTX_SPACE_CONST:
        return constant_pointer(lowering, ir_binary_with(ir, "add", wide, offset));
    case PTX_SPACE_PARAM:
        return ir_offset(ir, parameter_pointer(lowering, wide), ir_i64(offset));
    default:
        lower_refuse(lowering, "uses the .%s space, which Cuprite does not translate", ptx_space_name(space));
    }
}

/* A block is its own cluster. */
static PtxSpace within_block(PtxSpace space)
{
    return space == PTX_SPACE_SHARED_CLUSTER ? PTX_SPACE_SHARED : space;
}

/* On AMD GPUs the low half of a generic address in LDS is the address in LDS. Saying so, unlike a cast, needs no test
 * for null, and lets LLVM narrow the sums on an address that is only converted back. */
static bool is_in_aperture(const Lowering *lowering, PtxSpace space)
{
    return lowering->target->kind == TARGET_AMDGPU && within_block(space) == PTX_SPACE_SHARED;
}

Address address_resolve(Lowering *lowering, PtxSpace space, Value address, uint64_t offset)
{
    space = within_block(space);
    Value pointer = space_pointer(lowering, space, address, offset);
    bool spills = lowering->variant.flags & KERNEL_VARIANT_SPILL;
    if (spills && space == PTX_SPACE_SHARED)
        pointer = redirect_spill(lowering, to_generic_pointer(lowering->ir, pointer), ir_i1(true));
    else if (spills && space == PTX_SPACE_GENERIC)
        pointer = redirect_spill(lowering, pointer,
                                 lowering->target->hooks->is_in_space(lowering, PTX_SPACE_SHARED, pointer));
    bool is_parameter = space == PTX_SPACE_PARAM;
    return (Address){
        .pointer = pointer,
        .space = space,
        .is_invariant = space == PTX_SPACE_CONST || (is_parameter && lowering->frame->function->source->is_kernel),
        .alignment = is_parameter ? sizeof(uint32_t) : MAX_ALIGNMENT,
    };
}

Range address_shared_range(Lowering *lowering, const PtxOperand *operand, PtxSpace space)
{
    Frame *frame = lowering->frame;
    Value window = lowering->target->hooks->window(lowering, PTX_SPACE_SHARED);
    if (!(lowering->variant.flags & KERNEL_VARIANT_SPILL) || !is_in_aperture(lowering, PTX_SPACE_SHARED) ||
        operand->index_scale)
        return (Range){0};
    if (!frame->ranges)
        frame->ranges =
            ranges_find(lowering->ir->arena, frame->function->flow, lowering->variant, (uint32_t)window.number);
    bool is_generic = space == PTX_SPACE_GENERIC && operand->items[0].kind != PTX_OPERAND_VARIABLE;
    return range_sum(range_of_operand(frame->ranges, &operand->items[0]),
                     range_of_constant(is_generic ? -(int64_t)window.number : 0));
}

/* A negative address is no address at all. */
bool address_may_spill(const Lowering *lowering, Range range)
{
    return lowering->variant.flags & KERNEL_VARIANT_SPILL &&
           (!range.is_known || range.most >= lowering->variant.spill_offset);
}

Address address_resolve_shared(Lowering *lowering, Value address, Range range, uint64_t offset)
{
    if (address_may_spill(lowering, range_sum(range, range_of_constant((int64_t)offset))))
        return address_resolve(lowering, PTX_SPACE_SHARED, address, offset);
    return (Address){space_pointer(lowering, PTX_SPACE_SHARED, address, offset), PTX_SPACE_SHARED,
                     .alignment = MAX_ALIGNMENT};
}

/* The address without its constant offset. */
static Value base_value(Lowering *lowering, const PtxOperand *operand)
{
    Ir *ir = lowering->ir;
    Value base = lower_read_operand(lowering, &operand->items[0], PTX_TYPE_U64);
    if (!operand->index_scale)
        return base;
    const PtxOperand *index = &operand->items[1];
    Value position = ir_resize(ir, lower_read_operand(lowering, index, index->variable->type), 64, true);
    return ir_binary(ir, "add", base, ir_binary_with(ir, "mul", position, operand->index_scale));
}

Value address_value(Lowering *lowering, const PtxOperand *operand)
{
    return ir_binary_with(lowering->ir, "add", base_value(lowering, operand), operand->integer);
}

/* Naming the stack variable itself, and not its address, lets LLVM keep it in registers. */
static Address stack_address(Lowering *lowering, const PtxVariable *variable, uint64_t offset)
{
    return (Address){
        .pointer = ir_offset(lowering->ir, frame_memory(lowering, variable), ir_i64(offset)),
        .space = PTX_SPACE_LOCAL,
        .alignment = variable->space == PTX_SPACE_PARAM ? 1 : variable->alignment,
    };
}

Address address_of_operand(Lowering *lowering, const PtxOperand *operand, PtxSpace space)
{
    if (operand->kind != PTX_OPERAND_ADDRESS)
        lower_refuse(lowering, "has an address in a form that Cuprite does not translate");
    const PtxOperand *base = &operand->items[0];
    if (base->kind == PTX_OPERAND_VARIABLE) {
        const PtxVariable *variable = base->variable;
        bool is_on_stack = variable->owner && !ptx_is_kernel_parameter(variable);
        if (is_on_stack && !operand->index_scale)
            return stack_address(lowering, variable, base->integer + operand->integer);
        space = is_on_stack ? PTX_SPACE_LOCAL : variable->space;
    }
    if (space == PTX_SPACE_SHARED)
        return address_resolve_shared(lowering, base_value(lowering, operand),
                                      address_shared_range(lowering, operand, space), operand->integer);
    return address_resolve(lowering, space, base_value(lowering, operand), operand->integer);
}

Value address_to_generic(Lowering *lowering, PtxSpace space, Value address)
{
    Ir *ir = lowering->ir;
    if (space == PTX_SPACE_GLOBAL)
        return address;
    if (is_in_aperture(lowering, space)) {
        Value any = to_integer(ir, to_generic_pointer(ir, window_pointer(lowering, PTX_SPACE_SHARED, ir_i32(0), 4)));
        Value low = ir_binary(ir, "add", ir_resize(ir, address, 32, false),
                              lowering->target->hooks->window(lowering, PTX_SPACE_SHARED));
        return ir_binary(ir, "add", ir_binary_with(ir, "shl", ir_binary_with(ir, "lshr", any, 32), 32),
                         ir_resize(ir, low, 64, true));
    }
    return to_integer(ir, to_generic_pointer(ir, space_pointer(lowering, within_block(space), address, 0)));
}

Value address_from_generic(Lowering *lowering, PtxSpace space, Value address)
{
    Ir *ir = lowering->ir;
    space = within_block(space);
    if (is_in_aperture(lowering, space))
        return window_address(
            lowering, space,
            ir_cast(ir, "inttoptr", ir_resize(ir, address, 32, false), window_pointer_type(lowering, space)));
    if (space == PTX_SPACE_SHARED || space == PTX_SPACE_LOCAL)
        return window_address(lowering, space, ir_cast(ir, "inttoptr", address, IR_POINTER(0)));
    if (space == PTX_SPACE_PARAM) {
        Value offset = ir_binary(ir, "sub", address, to_integer(ir, to_generic_pointer(ir, lowering->context[0])));
        return ir_binary_with(ir, "add", offset, KERNEL_PARAMETER_BASE);
    }
    return space == PTX_SPACE_CONST ? ir_binary(ir, "sub", address, address_of_environment(lowering)) : address;
}

static Value constant_bound(Lowering *lowering, size_t field)
{
    Value bound = ir_load_invariant(lowering->ir, IR_I32, constant_pointer(lowering, ir_i64(field)), sizeof(uint32_t));
    return ir_resize(lowering->ir, bound, 64, false);
}

static Value is_between(Ir *ir, Value address, Value begin, Value end)
{
    return ir_binary(ir, "and", ir_compare(ir, "uge", address, begin), ir_compare(ir, "ult", address, end));
}

Value address_is_in(Lowering *lowering, PtxSpace space, Value address)
{
    Ir *ir = lowering->ir;
    switch (within_block(space)) {
    case PTX_SPACE_SHARED:
    case PTX_SPACE_LOCAL:
        return lowering->target->hooks->is_in_space(lowering, within_block(space),
                                                    ir_cast(ir, "inttoptr", address, IR_POINTER(0)));
    case PTX_SPACE_CONST:
        return is_between(ir, address_from_generic(lowering, space, address),
                          constant_bound(lowering, offsetof(KernelEnvironment, constant_begin)),
                          constant_bound(lowering, offsetof(KernelEnvironment, constant_end)));
    case PTX_SPACE_PARAM:
        return is_between(ir, address_from_generic(lowering, space, address), ir_i64(KERNEL_PARAMETER_BASE),
                          ir_i64(KERNEL_PARAMETER_BASE + lowering->module->kernel->parameter_bytes));
    default: {
        /* The parameters' window lies within the global one (PTX ISA, "Generic Addressing"). */
        Value in_window = ir_binary(ir, "or", address_is_in(lowering, PTX_SPACE_SHARED, address),
                                    address_is_in(lowering, PTX_SPACE_LOCAL, address));
        return ir_not(ir, ir_binary(ir, "or", in_window, address_is_in(lowering, PTX_SPACE_CONST, address)));
    }
    }
}
