/* Functions and calls.
 *
 * Every function is passed the lowering's context. A small parameter travels as a vector of 32-bit words, and a large
 * one, or a large result, as a pointer to the caller's variable. The small results are returned together as one vector,
 * with a last word that says whether the thread has exited, if the function can make it. */
#include <string.h>

#include "codegen/frame.h"
#include "codegen/warp/scheduler.h"

enum {
    MAX_VALUE_BYTES = 64,
    MAX_INLINED_INSTRUCTIONS = 1 << 21
};

typedef VECTOR(Value) Values;

/* 0 for what travels by pointer. */
static unsigned word_count(const PtxVariable *formal)
{
    if (formal->space == PTX_SPACE_REG)
        return (ptx_type_bits(formal->type) * formal->vector + 31) / 32;
    return formal->size > MAX_VALUE_BYTES ? 0 : (unsigned)(formal->size + 3) / 4;
}

static IrType words_type(unsigned count)
{
    return count ? ir_vector_of(IR_I32, count > 1 ? count : 0) : IR_VOID;
}

static IrType result_type(const FunctionPlan *function)
{
    unsigned count = function->effects & EFFECT_EXITS ? 1 : 0;
    for (uint32_t i = 0; i < function->source->result_count; i++)
        count += word_count(function->source->variables[i]);
    return words_type(count);
}

/* The variables that a function is passed: its large results and its parameters. */
static bool is_passed(const PtxFunction *function, uint32_t position)
{
    return position >= function->result_count || !word_count(function->variables[position]);
}

static uint32_t formal_count(const PtxFunction *function)
{
    return function->is_kernel ? 0 : function->result_count + function->parameter_count;
}

static PtxOperand formal_operand(PtxVariable *formal)
{
    return (PtxOperand){.kind = formal->space == PTX_SPACE_REG ? PTX_OPERAND_REGISTER : PTX_OPERAND_VARIABLE,
                        .element = -1,
                        .variable = formal};
}

static bool is_in_memory(const PtxOperand *operand)
{
    return operand->kind == PTX_OPERAND_VARIABLE && operand->variable->space == PTX_SPACE_PARAM;
}

static Value memory_of(Lowering *lowering, const PtxOperand *operand)
{
    if (!is_in_memory(operand) || ptx_is_kernel_parameter(operand->variable))
        lower_refuse(lowering, "passes an operand that is not a .param variable of the call where one is needed");
    return frame_memory(lowering, operand->variable);
}

/* The type and length in which an operand stands for a formal. A register may stand for an array of bytes. */
static PtxVariable shape_of(const PtxOperand *operand, const PtxVariable *formal)
{
    bool is_array = formal->size * 8 > (uint64_t)MAX(ptx_type_bits(formal->type), 8U) * formal->vector;
    if (!is_array)
        return *formal;
    if (operand->kind == PTX_OPERAND_REGISTER && operand->element < 0)
        return *operand->variable;
    return (PtxVariable){.type = formal->size > 4 ? PTX_TYPE_B64 : PTX_TYPE_B32, .vector = 1};
}

static Value read_words(Lowering *lowering, const PtxOperand *operand, const PtxVariable *formal)
{
    Ir *ir = lowering->ir;
    IrType type = words_type(word_count(formal));
    if (is_in_memory(operand))
        return ir_load(ir, type, memory_of(lowering, operand), sizeof(uint32_t));
    PtxVariable shape = shape_of(operand, formal);
    Value bits = ir_as_integer(ir, lower_read_elements(lowering, operand, shape.type, shape.vector));
    return ir_bitcast(ir, ir_resize(ir, bits, ir_bits(type), false), type);
}

static void write_words(Lowering *lowering, const PtxOperand *operand, const PtxVariable *formal, Value words)
{
    Ir *ir = lowering->ir;
    if (is_in_memory(operand)) {
        ir_store(ir, words, memory_of(lowering, operand), sizeof(uint32_t));
        return;
    }
    PtxVariable shape = shape_of(operand, formal);
    IrType type = ir_vector_of(IR_INTEGER(ptx_type_bits(shape.type)), shape.vector > 1 ? shape.vector : 0);
    Value bits = ir_resize(ir, ir_as_integer(ir, words), ir_bits(type), false);
    lower_write_elements(lowering, operand, shape.type, ir_bitcast(ir, bits, type));
}

/* The callee's side */

static void receive_arguments(Lowering *lowering, const Value *arguments)
{
    const PtxFunction *source = lowering->frame->function->source;
    for (uint32_t i = 0; i < formal_count(source); i++) {
        PtxOperand formal = formal_operand(source->variables[i]);
        if (!word_count(formal.variable))
            lowering->frame->slots[i].memory = *arguments++;
        else if (is_passed(source, i))
            write_words(lowering, &formal, formal.variable, *arguments++);
    }
}

static Value collect_results(Lowering *lowering)
{
    Ir *ir = lowering->ir;
    const FunctionPlan *function = lowering->frame->function;
    Values words = {0};
    for (uint32_t i = 0; i < function->source->result_count; i++) {
        PtxOperand formal = formal_operand(function->source->variables[i]);
        unsigned count = word_count(formal.variable);
        Value value = count ? read_words(lowering, &formal, formal.variable) : (Value){0};
        for (unsigned word = 0; word < count; word++)
            VECTOR_PUSH(ir->arena, &words, ir_extract(ir, value, word));
    }
    if (function->effects & EFFECT_EXITS)
        VECTOR_PUSH(ir->arena, &words, ir_get(ir, lowering->frame->exited));
    return words.count ? ir_gather(ir, words.items, (unsigned)words.count) : (Value){0};
}

static Value run_body(Lowering *lowering, const FunctionPlan *function, const Value *arguments)
{
    frame_enter(lowering, function);
    receive_arguments(lowering, arguments);
    frame_lower_body(lowering);
    Value results = collect_results(lowering);
    frame_leave(lowering);
    return results;
}

static Value run_kernel(Lowering *lowering, const FunctionPlan *kernel)
{
    /* One that may fault will need the guard from its second launch on. The CPU back end has no use for it. */
    bool guards_itself = lowering->resources->traits & KERNEL_MAY_FAULT && lowering->target->kind != TARGET_CPU;
    if (lowering->variant.flags & KERNEL_VARIANT_GUARDED || guards_itself)
        lower_abandon_if_faulted(lowering, false);
    if (lowering->plan->scheduled)
        scheduler_begin(lowering);
    if (lowering->target->hooks->begin_kernel)
        lowering->target->hooks->begin_kernel(lowering);
    run_body(lowering, kernel, NULL);
    if (lowering->plan->scheduled)
        scheduler_end(lowering);
    return ir_i32(0);
}

static const char *function_name(Lowering *lowering, const FunctionPlan *function)
{
    return ir_format(lowering->ir, "@$s$$$u", lowering->prefix, function->number);
}

static const char *argument_list(Lowering *lowering, const Values *arguments)
{
    Text list = {0};
    for (size_t i = 0; i < lowering->context_count + arguments->count; i++) {
        Value value =
            i < lowering->context_count ? lowering->context[i] : arguments->items[i - lowering->context_count];
        text_format(&list, lowering->ir->arena, "%s", ir_format(lowering->ir, i ? ", $v" : "$v", value));
    }
    return list.bytes;
}

static void define_function(Lowering *lowering, const FunctionPlan *function)
{
    Ir *ir = lowering->ir;
    const PtxFunction *source = function->source;
    Values arguments = {0};
    for (unsigned i = 0; i < lowering->context_count; i++)
        lowering->context[i] = ir_text(lowering->context[i].type, ir_format(ir, "%context$u", i));
    for (uint32_t i = 0; i < formal_count(source); i++) {
        unsigned count = word_count(source->variables[i]);
        if (is_passed(source, i))
            VECTOR_PUSH(
                ir->arena, &arguments,
                ir_text(count ? words_type(count) : IR_POINTER(ir->stack_space), ir_format(ir, "%argument$u", i)));
    }
    IrType type = result_type(function);
    const char *inlining = source->is_kernel ? "alwaysinline" : function->in_library ? "noinline" : "";
    ir_function_begin(ir, "define internal $t $s($s) $s $s", type, function_name(lowering, function),
                      argument_list(lowering, &arguments), inlining,
                      lowering->target->hooks->function_attributes(lowering));
    Value results = source->is_kernel ? run_kernel(lowering, function) : run_body(lowering, function, arguments.items);
    ir_terminate(ir, type.kind == IR_KIND_VOID ? "ret void" : "ret $v", results);
    ir_function_end(ir);
}

/* The caller's side */

static Value emit_call(Lowering *lowering, const FunctionPlan *callee, const Values *arguments)
{
    Ir *ir = lowering->ir;
    IrType type = result_type(callee);
    const char *call =
        ir_format(ir, "call $t $s($s)", type, function_name(lowering, callee), argument_list(lowering, arguments));
    lowering->called[callee->number] = true;
    if (type.kind != IR_KIND_VOID)
        return ir_compute(ir, type, "$s", call);
    ir_emit(ir, "$s", call);
    return (Value){0};
}

/* The scheduler can resume a thread only within the kernel's own function. */
static Value inline_call(Lowering *lowering, const FunctionPlan *callee, const Values *arguments)
{
    for (const Frame *frame = lowering->frame; frame; frame = frame->caller)
        if (frame->function == callee)
            lower_refuse(lowering, "is recursive, and its threads wait for each other on different paths; Cuprite "
                                   "translates either, but not both");
    lowering->inlined_instructions += callee->source->instruction_count + 1;
    if (lowering->inlined_instructions > MAX_INLINED_INSTRUCTIONS)
        lower_refuse(lowering, "needs more than %d instructions inlined, which is Cuprite's limit",
                     MAX_INLINED_INSTRUCTIONS);
    const PtxInstruction *call = lowering->instruction;
    uint32_t taken = lowering->taken;
    Value results = run_body(lowering, callee, arguments->items);
    lowering->instruction = call;
    lowering->taken = taken;
    return results;
}

/* The two functions that the lowering supplies to the device library. */
static Value call_supplied(Lowering *lowering, const FunctionPlan *callee, const Values *arguments)
{
    if (strcmp(callee->source->name, PLAN_RUNTIME_FUNCTION) == 0)
        return ir_bitcast(lowering->ir, lower_runtime(lowering), words_type(2));
    lower_fault(lowering, arguments->items[0]);
    return (Value){0};
}

static const PtxOperand *actual_at(const PtxInstruction *call, const PtxFunction *callee, uint32_t position)
{
    return position < callee->result_count ? &call->operands[0].items[position]
                                           : &call->operands[2].items[position - callee->result_count];
}

static void deliver_results(Lowering *lowering, const FunctionPlan *callee, Value results)
{
    Ir *ir = lowering->ir;
    unsigned next = 0;
    for (uint32_t i = 0; i < callee->source->result_count; i++) {
        const PtxVariable *formal = callee->source->variables[i];
        Value words[MAX_VALUE_BYTES / 4];
        unsigned count = word_count(formal);
        for (unsigned word = 0; word < count; word++)
            words[word] = ir_extract(ir, results, next++);
        if (count)
            write_words(lowering, actual_at(lowering->instruction, callee->source, i), formal,
                        ir_gather(ir, words, count));
    }
    if (callee->effects & EFFECT_EXITS) {
        IrBlock alive = ir_if(ir, ir_compare_with(ir, "ne", ir_extract(ir, results, next), 0));
        frame_exit(lowering);
        ir_begin(ir, alive);
    }
}

static void call_function(Lowering *lowering, const FunctionPlan *callee)
{
    const PtxFunction *source = callee->source;
    if (!plan_call_fits(lowering->instruction, source))
        lower_refuse(lowering, "does not match the parameters and results of %s", source->name);
    Values arguments = {0};
    for (uint32_t i = 0; i < formal_count(source); i++) {
        const PtxVariable *formal = source->variables[i];
        const PtxOperand *actual = actual_at(lowering->instruction, source, i);
        if (is_passed(source, i))
            VECTOR_PUSH(lowering->ir->arena, &arguments,
                        word_count(formal) ? read_words(lowering, actual, formal) : memory_of(lowering, actual));
    }
    bool suspends = lowering->scheduler && (callee->effects & (EFFECT_MEETS | EFFECT_SPINS));
    Value results = !callee->is_defined ? call_supplied(lowering, callee, &arguments)
                    : suspends          ? inline_call(lowering, callee, &arguments)
                                        : emit_call(lowering, callee, &arguments);
    deliver_results(lowering, callee, results);
}

/* A function pointer is an id, so a call through one is a switch over the functions that it could be. */
static void call_through_pointer(Lowering *lowering, const Callees *callees)
{
    Ir *ir = lowering->ir;
    IrCase *cases = ARENA_ARRAY(ir->arena, IrCase, callees->count);
    for (size_t i = 0; i < callees->count; i++)
        cases[i] = (IrCase){callees->items[i].id, ir_block(ir)};
    IrBlock unknown = ir_block(ir);
    IrBlock after = ir_block(ir);
    ir_switch(ir, lower_read(lowering, 1, PTX_TYPE_U64), unknown, cases, callees->count);
    for (size_t i = 0; i < callees->count; i++) {
        ir_begin(ir, cases[i].block);
        call_function(lowering, callees->items[i].function);
        ir_jump(ir, after);
    }
    ir_begin(ir, unknown);
    lower_fault(lowering, ir_i32(CUDA_ERROR_INVALID_PC));
    ir_begin(ir, after);
}

Value lower_helper_call(Lowering *lowering, const Value *arguments, size_t count)
{
    const FunctionPlan *caller = lowering->frame->function;
    const Callees *callees = &caller->callees[lowering->instruction - caller->source->instructions];
    return emit_call(lowering, callees->items[0].function, &(Values){.items = (Value *)arguments, .count = count});
}

static void lower_call(Lowering *lowering, const PtxInstruction *instruction)
{
    const FunctionPlan *caller = lowering->frame->function;
    const Callees *callees = &caller->callees[instruction - caller->source->instructions];
    lower_take(lowering, PTX_MOD_UNI);
    if (instruction->operands[1].kind == PTX_OPERAND_FUNCTION)
        call_function(lowering, callees->items[0].function);
    else
        call_through_pointer(lowering, callees);
}

const LoweringRow call_rows[] = {{PTX_OP_CALL, lower_call, NULL}, {0}};

void lower_kernel_body(Lowering *lowering)
{
    const FunctionPlans *functions = &lowering->plan->functions;
    bool *defined = ARENA_ARRAY(lowering->ir->arena, bool, functions->count);
    lowering->called = ARENA_ARRAY(lowering->ir->arena, bool, functions->count);
    emit_call(lowering, functions->items[0], &(Values){0});
    Lowering inner = *lowering;
    /* Callees mostly follow their callers, so this seldom takes more than one pass. */
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < functions->count; i++) {
            if (lowering->called[i] && !defined[i]) {
                define_function(&inner, functions->items[i]);
                changed = defined[i] = true;
            }
        }
    }
}
