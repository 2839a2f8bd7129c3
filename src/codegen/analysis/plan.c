/* Planning a kernel: its call graph, and the effects that flow up through it. */
#include "codegen/analysis/plan.h"

#include <string.h>

#include "base/texture_abi.h"
#include "codegen/device/library.h"

enum {
    MAX_CALL_DEPTH = 1000
};

typedef struct Planner {
    Lowering *lowering;
    Arena *arena;
    Plan *plan;
    Map planned; /* from the address of a PtxFunction */
    PtxModule *library;
    unsigned depth;
} Planner;

/* What the driver supplies to every module, and what each needs from the context. */
static const struct {
    const char *name;
    unsigned effects;
} supplied[] = {
    {"vprintf", EFFECT_PRINTS},
    {"__assertfail", EFFECT_PRINTS},
    {"malloc", EFFECT_USES_HEAP},
    {"free", EFFECT_USES_HEAP},
};

static uint64_t word_count(uint64_t bytes)
{
    return (bytes + 3) / 4;
}

static bool list_fits(const PtxOperand *actuals, PtxVariable *const *formals, uint32_t count)
{
    if (actuals->count != count)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const PtxOperand *actual = &actuals->items[i];
        if (actual->kind == PTX_OPERAND_VARIABLE && actual->variable->space == PTX_SPACE_PARAM && formals[i]->size &&
            word_count(actual->variable->size) != word_count(formals[i]->size))
            return false;
        if (actual->kind == PTX_OPERAND_REGISTER && actual->element < 0 &&
            word_count(actual->variable->size) != word_count(formals[i]->size))
            return false;
    }
    return true;
}

bool plan_call_fits(const PtxInstruction *call, const PtxFunction *callee)
{
    return list_fits(&call->operands[0], callee->variables, callee->result_count) &&
           list_fits(&call->operands[2], callee->variables + callee->result_count, callee->parameter_count);
}

static const PtxFunction *library_function(Planner *planner, const char *name)
{
    if (!planner->library) {
        CUresult result =
            ptx_parse_library(planner->arena, "device library", codegen_device_library, codegen_device_library_size,
                              &planner->library, planner->lowering->diagnostic);
        if (result != CUDA_SUCCESS)
            arena_abandon(planner->arena, result);
    }
    for (uint32_t i = 0; i < planner->library->function_count; i++)
        if (strcmp(planner->library->functions[i]->name, name) == 0)
            return planner->library->functions[i];
    lower_refuse(planner->lowering, "calls %s, which this build's device library lacks", name);
}

bool plan_surface_traps(const PtxInstruction *instruction)
{
    return !ptx_has(instruction, PTX_MOD_CLAMP) && !ptx_has(instruction, PTX_MOD_ZERO);
}

static unsigned own_effects(const PtxInstruction *instruction, Meeting meeting)
{
    switch (instruction->opcode) {
    case PTX_OP_EXIT:
        return EFFECT_EXITS;
    case PTX_OP_TRAP:
    case PTX_OP_BRKPT:
    case PTX_OP_BRX:
        return EFFECT_FAULTS;
    case PTX_OP_SULD:
    case PTX_OP_SUST:
    case PTX_OP_SURED:
        return plan_surface_traps(instruction) ? EFFECT_FAULTS : 0;
    case PTX_OP_CALL:
        return instruction->operands[1].kind == PTX_OPERAND_FUNCTION ? 0 : EFFECT_FAULTS;
    case PTX_OP_ALLOCA:
        return EFFECT_DYNAMIC_STACK | EFFECT_ALLOCA;
    default:
        break;
    }
    if (meeting != MEETING_BARRIER)
        return meeting == MEETING_NONE ? 0 : meeting == MEETING_CONVERGED ? EFFECT_SEES_LANES : EFFECT_MEETS;
    return EFFECT_MEETS | EFFECT_BARRIER | (ptx_has(instruction, PTX_MOD_RED) ? EFFECT_BARRIER_REDUCTION : 0);
}

static FunctionPlan *plan_function(Planner *planner, const PtxFunction *source, bool in_library);

static FunctionPlan *plan_callee(Planner *planner, const FunctionPlan *caller, const PtxFunction *callee)
{
    if (callee->is_defined || caller->in_library)
        return plan_function(planner, callee, caller->in_library);
    for (size_t i = 0; i < COUNT_OF(supplied); i++) {
        if (strcmp(callee->name, supplied[i].name) == 0) {
            FunctionPlan *function = plan_function(planner, library_function(planner, callee->name), true);
            function->effects |= supplied[i].effects;
            return function;
        }
    }
    bool is_runtime = strncmp(callee->name, "cuda", 4) == 0 || strncmp(callee->name, "__cuda", 6) == 0;
    lower_refuse(planner->lowering, "calls %s, which %s", callee->name,
                 is_runtime ? "belongs to dynamic parallelism, and Cuprite does not translate that"
                            : "is not defined; link the module with the one that defines it");
}

static void plan_call(Planner *planner, FunctionPlan *caller, uint32_t position)
{
    const PtxInstruction *call = &caller->source->instructions[position];
    const PtxModule *module = planner->lowering->module;
    const PtxOperand *target = &call->operands[1];
    bool direct = target->kind == PTX_OPERAND_FUNCTION;
    for (uint32_t i = 0; i < (direct ? 1 : module->function_count); i++) {
        const PtxFunction *candidate = direct ? target->function : module->functions[i];
        if (!direct && (!candidate->id || candidate->is_kernel || !plan_call_fits(call, candidate)))
            continue;
        if (!caller->in_library)
            planner->lowering->instruction = call;
        FunctionPlan *callee = plan_callee(planner, caller, candidate);
        VECTOR_PUSH(planner->arena, &caller->callees[position], (Callee){callee, candidate->id});
        caller->effects |= callee->effects | (callee->is_open ? EFFECT_DYNAMIC_STACK : 0);
    }
}

static void plan_helper(Planner *planner, FunctionPlan *caller, uint32_t position, const char *name)
{
    FunctionPlan *helper = plan_function(planner, library_function(planner, name), true);
    VECTOR_PUSH(planner->arena, &caller->callees[position], (Callee){.function = helper});
}

static FunctionPlan *plan_function(Planner *planner, const PtxFunction *source, bool in_library)
{
    FunctionPlan *function = map_get(&planner->planned, (const char *)&source, sizeof(void *));
    if (function)
        return function;
    if (planner->depth == MAX_CALL_DEPTH)
        lower_refuse(planner->lowering, "is more than %d calls deep, which is Cuprite's limit", MAX_CALL_DEPTH);
    Arena *arena = planner->arena;
    function = ARENA_NEW(arena, FunctionPlan);
    *function = (FunctionPlan){
        .source = source,
        .in_library = in_library,
        .is_defined = source->is_defined,
        .number = (uint32_t)planner->plan->functions.count,
        .effects = in_library && strcmp(source->name, PLAN_FAULT_FUNCTION) == 0 ? EFFECT_FAULTS : 0,
        .callees = ARENA_ARRAY(arena, Callees, source->instruction_count),
        .meetings = ARENA_ARRAY(arena, Meeting, source->instruction_count),
        .spins = ARENA_ARRAY(arena, bool, source->instruction_count),
        .is_open = true,
    };
    *map_slot(&planner->planned, arena, (const char *)&function->source, sizeof(void *)) = function;
    VECTOR_PUSH(arena, &planner->plan->functions, function);
    planner->depth++;
    for (uint32_t i = 0; i < source->instruction_count; i++) {
        const PtxInstruction *instruction = &source->instructions[i];
        function->meetings[i] = flow_meeting(instruction);
        function->effects |= own_effects(instruction, function->meetings[i]);
        if (instruction->opcode == PTX_OP_CALL)
            plan_call(planner, function, i);
        if (instruction->opcode == PTX_OP_TEX || instruction->opcode == PTX_OP_TLD4)
            plan_helper(planner, function, i, TEXTURE_SAMPLE_FUNCTION);
        if (!in_library && plan_is_lockstep_access(instruction))
            function->effects |= EFFECT_LOCKSTEP;
    }
    if (plan_lacks_warp_barriers(source))
        function->effects |= EFFECT_LOCKSTEP;
    planner->depth--;
    function->is_open = false;
    return function;
}

/* Gives each function the effects of its callees, round recursion too, and finds the calls that are meetings. */
static void spread_effects(Plan *plan)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t f = plan->functions.count; f-- > 0;) {
            FunctionPlan *function = plan->functions.items[f];
            for (uint32_t i = 0; i < function->source->instruction_count; i++) {
                for (size_t c = 0; c < function->callees[i].count; c++) {
                    unsigned effects = function->callees[i].items[c].function->effects;
                    changed |= (effects & ~function->effects) != 0;
                    function->effects |= effects;
                    if (effects & EFFECT_MEETS)
                        function->meetings[i] = MEETING_CALL;
                }
            }
        }
    }
}

static void choose_lowering(Planner *planner)
{
    Plan *plan = planner->plan;
    const Lowering *lowering = planner->lowering;
    unsigned width = lowering->target->lockstep_width;
    for (size_t f = 0; width && !plan->reason && f < plan->functions.count; f++)
        if (plan->functions.items[f]->effects & (EFFECT_MEETS | EFFECT_POLLS))
            plan->reason = plan_find_hazard(planner->arena, plan->functions.items[f], width, lowering->variant);
    /* Recursion cannot be scheduled, so it is left alone when that is only for a test. */
    bool forced = (lowering->variant.flags & KERNEL_VARIANT_FORCE_SCHEDULED) && !lowering->target->hooks->yield &&
                  (plan->effects & (EFFECT_MEETS | EFFECT_SPINS)) && !(plan->effects & EFFECT_DYNAMIC_STACK);
    plan->scheduled = plan->reason || forced;
    plan->reserves_shared =
        plan->scheduled ? plan->effects & EFFECT_BARRIER : width && (plan->effects & EFFECT_BARRIER_REDUCTION);
}

Plan *plan_kernel(Lowering *lowering)
{
    Arena *arena = lowering->ir->arena;
    Plan *plan = ARENA_NEW(arena, Plan);
    Planner planner = {.lowering = lowering, .arena = arena, .plan = plan};
    const FunctionPlan *kernel = plan_function(&planner, lowering->module->kernel, false);
    spread_effects(plan);
    for (size_t f = 0; f < plan->functions.count; f++) {
        FunctionPlan *function = plan->functions.items[f];
        function->flow = flow_build(arena, function->source, function->meetings);
        if (!function->in_library)
            function->effects |= plan_find_polls(arena, function);
    }
    spread_effects(plan);
    for (size_t f = 0; f < plan->functions.count; f++) {
        FunctionPlan *function = plan->functions.items[f];
        if ((function->effects & EFFECT_POLLS) && plan_find_spins(arena, function))
            function->effects |= EFFECT_SPINS;
    }
    spread_effects(plan);
    plan->effects = kernel->effects;
    choose_lowering(&planner);
    plan->local_array = lowering->target->kind == TARGET_AMDGPU ? plan_find_local_array(plan) : NULL;
    if (lowering->target->lockstep_width && !plan->scheduled)
        plan->missing_barrier = plan_find_missing_barrier(kernel);
    return plan;
}
