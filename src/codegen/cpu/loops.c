/* Loops over a block's threads.
 *
 * One function, the step, runs one phase of one thread and gives the next. Each phase has a loop in which the step is
 * inlined for that phase alone, and which LLVM may vectorise. It is used while all threads are in the same phase, as
 * they nearly always are, and agree in the registers that should be alike, which it then reads from one place.
 * Otherwise a general loop takes each thread through a phase of its own. */
#include "codegen/cpu/loops.h"

#include "codegen/frame.h"

enum {
    STATE_ALIGNMENT = 64
};

static Value thread_element(Lowering *lowering)
{
    return ir_resize(lowering->ir, lower_linear_thread(lowering), 64, false);
}

static Value kept_place(Lowering *lowering, Value state, const PtxVariable *variable, Value element)
{
    Ir *ir = lowering->ir;
    Value array = ir_offset(ir, state, ir_i64(lowering->phases->offsets[variable->index]));
    return ir_offset(ir, array, ir_binary_with(ir, "mul", element, phases_element_bytes(variable)));
}

/* Within the kernel's body. These two come after the recipe, so a shifted register has its first value. */

static void keep_register(Lowering *lowering, const PtxVariable *variable, Value value)
{
    Ir *ir = lowering->ir;
    if (lowering->phases->crossings[variable->index] == CROSSING_SHIFTED)
        value = ir_binary(ir, "sub", value, frame_get(lowering, variable, 0));
    if (variable->type == PTX_TYPE_PRED)
        value = ir_resize(ir, value, 8, false);
    Value place = kept_place(lowering, lowering->context[CONTEXT_STATE], variable, thread_element(lowering));
    ir_store(ir, value, place, phases_element_bytes(variable));
}

static void restore_register(Lowering *lowering, const PtxVariable *variable)
{
    Ir *ir = lowering->ir;
    Crossing crossing = lowering->phases->crossings[variable->index];
    bool is_predicate = variable->type == PTX_TYPE_PRED;
    Value element = crossing == CROSSING_KEPT ? thread_element(lowering) : lowering->context[CONTEXT_ALIKE_ELEMENT];
    Value place = kept_place(lowering, lowering->context[CONTEXT_STATE], variable, element);
    Value value = ir_load(ir, is_predicate ? IR_I8 : lower_type(variable->type), place, phases_element_bytes(variable));
    if (crossing == CROSSING_SHIFTED)
        value = ir_binary(ir, "add", value, frame_get(lowering, variable, 0));
    frame_set(lowering, variable, 0, is_predicate ? ir_compare_with(ir, "ne", value, 0) : value);
}

static void recompute(Lowering *lowering, const Indices *recipe)
{
    const PtxInstruction *barrier = lowering->instruction;
    uint32_t taken = lowering->taken;
    for (size_t i = 0; i < recipe->count; i++)
        lower_instruction(lowering, &lowering->module->kernel->instructions[recipe->items[i]]);
    lowering->instruction = barrier;
    lowering->taken = taken;
}

void loops_resume(Lowering *lowering)
{
    Ir *ir = lowering->ir;
    Phases *phases = lowering->phases;
    if (!phases || !phases->resumptions.count)
        return;
    IrCase *cases = ARENA_ARRAY(ir->arena, IrCase, phases->resumptions.count);
    for (uint32_t i = 0; i < phases->resumptions.count; i++)
        cases[i] = (IrCase){i + 1, phases->resumptions.items[i].block = ir_block(ir)};
    IrBlock start = ir_block(ir);
    ir_switch(ir, lowering->context[CONTEXT_PHASE], start, cases, phases->resumptions.count);
    ir_begin(ir, start);
}

void loops_cross_barrier(Lowering *lowering)
{
    const PtxFunction *kernel = lowering->module->kernel;
    const Resumption *first = lowering->phases->resumptions.items;
    const Resumption *resumption = first;
    while (&kernel->instructions[resumption->barrier] != lowering->instruction)
        resumption++;
    Value *values = ARENA_ARRAY(lowering->ir->arena, Value, resumption->kept.count);
    for (size_t i = 0; i < resumption->kept.count; i++)
        values[i] = frame_get(lowering, kernel->variables[resumption->kept.items[i]], 0);
    recompute(lowering, &resumption->recipe);
    for (size_t i = 0; i < resumption->kept.count; i++)
        keep_register(lowering, kernel->variables[resumption->kept.items[i]], values[i]);
    ir_store(lowering->ir, ir_i32((uint32_t)(resumption - first) + 1), lowering->context[CONTEXT_NEXT_PHASE],
             sizeof(uint32_t));
    ir_jump(lowering->ir, frame_end_block(lowering->frame));

    ir_begin(lowering->ir, resumption->block);
    recompute(lowering, &resumption->recipe);
    for (size_t i = 0; i < resumption->kept.count; i++)
        restore_register(lowering, kernel->variables[resumption->kept.items[i]]);
}

/* The step */

static void define_step(const Lowering *outer)
{
    Lowering lowering = *outer;
    Ir *ir = lowering.ir;
    ir_function_begin(ir,
                      "define internal i32 @$s.step(ptr %arguments, ptr %thread, i32 %x, i32 %y, i32 %z, ptr %state, "
                      "i32 %phase, i64 %alike) alwaysinline $s",
                      lowering.prefix, lowering.target->hooks->function_attributes(&lowering));
    IrVariable next = ir_variable_from(ir, ir_i32(PHASE_ENDED));
    lowering.context[CONTEXT_THREAD_ID] = ir_text(IR_I32, "%x");
    lowering.context[CONTEXT_THREAD_ID + 1] = ir_text(IR_I32, "%y");
    lowering.context[CONTEXT_THREAD_ID + 2] = ir_text(IR_I32, "%z");
    lowering.context[CONTEXT_STATE] = ir_text(IR_POINTER(0), "%state");
    lowering.context[CONTEXT_PHASE] = ir_text(IR_I32, "%phase");
    lowering.context[CONTEXT_ALIKE_ELEMENT] = ir_text(IR_I64, "%alike");
    lowering.context[CONTEXT_NEXT_PHASE] = next.pointer;
    lowering.context_count = lowering.phases->resumptions.count ? CONTEXT_COUNT : CONTEXT_STATE;
    lower_kernel_body(&lowering);
    ir_terminate(ir, "ret $v", ir_get(ir, next));
    ir_function_end(ir);
}

/* The loops */

typedef struct Block {
    Lowering *lowering;
    Value state;
    Value thread_phases; /* a byte for each thread: the phase that it has come to */
    IrVariable reached;  /* a bit for each of those phases */
} Block;

/* One loop over all the threads. */
typedef struct Sweep {
    Value phase;    /* none: each thread's own */
    unsigned marks; /* the first of the two numbered pieces of metadata that let it be vectorised; 0 for none */
} Sweep;

static void step_thread(Block *block, Sweep sweep)
{
    Lowering *lowering = block->lowering;
    Ir *ir = lowering->ir;
    const Value *id = &lowering->context[CONTEXT_THREAD_ID];
    Value own_phase = ir_offset(ir, block->thread_phases, thread_element(lowering));
    Value alike = ir_is_none(sweep.phase) ? thread_element(lowering) : ir_i64(-1);
    Value phase = ir_is_none(sweep.phase) ? ir_resize(ir, ir_load(ir, IR_I8, own_phase, 1), 32, false) : sweep.phase;
    const char *mark = sweep.marks ? ir_format(ir, ", !llvm.access.group !$u", sweep.marks) : "";
    IrBlock after = ir_if(ir, ir_compare_with(ir, "ne", phase, PHASE_ENDED));
    Value next = ir_compute(ir, IR_I32, "call i32 @$s.step(ptr %arguments, ptr %thread, $v, $v, $v, $v, $v, $v)$s",
                            lowering->prefix, id[0], id[1], id[2], block->state, phase, alike, mark);
    if (lowering->phases->resumptions.count) {
        ir_emit(ir, "store $v, $v, align 1$s", ir_resize(ir, next, 8, false), own_phase, mark);
        ir_set(ir, block->reached,
               ir_binary(ir, "or", ir_get(ir, block->reached), ir_binary(ir, "shl", ir_i32(1), next)));
    }
    ir_begin(ir, after);
}

/* Loops over this axis and those below it. */
static void sweep_axis(Block *block, Sweep sweep, int axis)
{
    Lowering *lowering = block->lowering;
    Ir *ir = lowering->ir;
    if (axis < 0) {
        step_thread(block, sweep);
        return;
    }
    Value extent = lower_block_extent(lowering, (unsigned)axis);
    IrVariable counter = ir_variable_from(ir, ir_i32(0));
    IrBlock again = ir_block(ir);
    IrBlock done = ir_block(ir);
    ir_begin(ir, again);
    Value id = lowering->context[CONTEXT_THREAD_ID + axis] = ir_get(ir, counter);
    sweep_axis(block, sweep, axis - 1);
    ir_set(ir, counter, ir_binary_with(ir, "add nuw nsw", id, 1));
    const char *mark = sweep.marks && !axis ? ir_format(ir, ", !llvm.loop !$u", sweep.marks + 1) : "";
    ir_terminate(ir, "br $v, $b, $b$s", ir_compare(ir, "ult", ir_get(ir, counter), extent), again, done, mark);
    ir_begin(ir, done);
}

/* Between barriers threads may run in any order, or at once. Rows are short, so a loop takes one vector at a time. */
static unsigned mark_as_parallel(Lowering *lowering)
{
    Ir *ir = lowering->ir;
    if (lowering->phases->uses_stack)
        return 0;
    /* Each declaration adds to this count, so no number is used twice. */
    unsigned group = (unsigned)ir->declared.count + 1;
    ir_declare(ir, "!$u = distinct !{}", group);
    ir_declare(
        ir,
        "!$u = distinct !{!$u, !{!\"llvm.loop.parallel_accesses\", !$u}, !{!\"llvm.loop.interleave.count\", i32 1}}",
        group + 1, group + 1, group);
    return group;
}

static void run_phase(Block *block, uint32_t phase)
{
    sweep_axis(block, (Sweep){ir_i32(phase), mark_as_parallel(block->lowering)}, 2);
}

/* Copies the first thread's value of each register that should be alike to the spare element, and goes to `otherwise`
 * unless every element equals the one before. */
static void share_alike_registers(Block *block, const Resumption *resumption, IrBlock otherwise)
{
    Lowering *lowering = block->lowering;
    Ir *ir = lowering->ir;
    Value threads = ir_resize(ir, lower_block_threads(lowering), 64, false);
    for (size_t i = 0; i < resumption->kept.count; i++) {
        const PtxVariable *variable = lowering->module->kernel->variables[resumption->kept.items[i]];
        if (lowering->phases->crossings[variable->index] == CROSSING_KEPT)
            continue;
        unsigned bytes = phases_element_bytes(variable);
        Value first = kept_place(lowering, block->state, variable, ir_i64(0));
        Value spare = kept_place(lowering, block->state, variable, ir_i64(-1));
        ir_store(ir, ir_load(ir, lower_type(variable->type), first, bytes), spare, bytes);
        Value order = IR_CALL(ir, IR_I32, "memcmp", spare, first, ir_binary_with(ir, "mul", threads, bytes));
        ir_jump_if(ir, ir_compare_with(ir, "ne", order, 0), otherwise);
    }
}

static void run_phases(Block *block, uint32_t count)
{
    Ir *ir = block->lowering->ir;
    IrCase *cases = ARENA_ARRAY(ir->arena, IrCase, count);
    for (uint32_t phase = 0; phase < count; phase++)
        cases[phase] = (IrCase){1U << phase, ir_block(ir)};
    IrBlock choose = ir_block(ir);
    IrBlock mixed = ir_block(ir);
    IrBlock ended = ir_block(ir);
    ir_begin(ir, choose);
    Value reached = ir_get(ir, block->reached);
    ir_set(ir, block->reached, ir_i32(0));
    ir_jump_if(ir, ir_compare_with(ir, "eq", reached, 1U << PHASE_ENDED), ended);
    ir_switch(ir, reached, mixed, cases, count);
    for (uint32_t phase = 0; phase < count; phase++) {
        ir_begin(ir, cases[phase].block);
        if (phase)
            share_alike_registers(block, &block->lowering->phases->resumptions.items[phase - 1], mixed);
        run_phase(block, phase);
        ir_jump(ir, choose);
    }
    /* Those that have ended stay so, which keeps the block out of the other loops for good. */
    ir_begin(ir, mixed);
    ir_set(ir, block->reached, ir_binary_with(ir, "and", reached, 1U << PHASE_ENDED));
    sweep_axis(block, (Sweep){0}, 2);
    ir_jump(ir, choose);
    ir_begin(ir, ended);
}

void loops_run_block(Lowering *lowering)
{
    Ir *ir = lowering->ir;
    const Phases *phases = lowering->phases;
    define_step(lowering);
    Block block = {
        .lowering = lowering,
        .state = ir_stack(ir, phases->state_bytes, STATE_ALIGNMENT),
        .thread_phases = ir_stack(ir, lowering->variant.block_bound, STATE_ALIGNMENT),
        .reached = ir_variable_from(ir, ir_i32(1)),
    };
    if (phases->resumptions.count)
        run_phases(&block, (uint32_t)phases->resumptions.count + 1);
    else
        run_phase(&block, 0);
}
