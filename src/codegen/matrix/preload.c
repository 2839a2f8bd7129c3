/* Factors that ldmatrix loads straight into the matrix unit's layout.
 *
 * That is possible when all registers of a factor come from one ldmatrix, or from several that name the same registers,
 * and from nothing else. Variables then hold the factor, so the product may come after a barrier or on the next trip
 * round a loop. */
#include <string.h>

#include "codegen/amdgpu/lanes.h"
#include "codegen/matrix/products.h"
#include "codegen/memory/memory.h"

enum {
    MAX_MATRICES = 4,
    /* Each arrangement of one loader's matrices costs loads and registers. */
    MAX_PRELOADS = 4,
    MAX_ADDRESSES = 4
};

struct Preload {
    FactorSource source;
    unsigned count;
    IrVariable words[UNIT_FACTOR_WORDS];
};

/* The ldmatrix instructions that write one list of registers. */
struct Loader {
    VECTOR(const PtxInstruction *) instructions;
    bool is_spoiled; /* something else writes one of them */
    size_t other_reads;
    Preload preloads[MAX_PRELOADS];
    unsigned preload_count;
};

static Loader *loader_of(const ProductPlan *plan, const PtxVariable *variable)
{
    return variable ? plan->loaders[variable->index] : NULL;
}

static bool is_plain_load(const Lowering *lowering, const ProductPlan *plan, uint32_t position)
{
    const PtxInstruction *instruction = &plan->flow->function->instructions[position];
    uint32_t block = plan->flow->block_of[position];
    return instruction->opcode == PTX_OP_LDMATRIX && !instruction->is_unchecked && !instruction->guard &&
           block != FLOW_NONE && (plan->together[block] || !unit_needs_both_warps(lowering));
}

static bool has_same_registers(const Loader *loader, const PtxInstruction *instruction)
{
    for (unsigned i = 0; i < MAX_MATRICES; i++)
        if (products_register(loader->instructions.items[0], 0, i) != products_register(instruction, 0, i))
            return false;
    return ptx_has(instruction, PTX_MOD_TRANS) == ptx_has(loader->instructions.items[0], PTX_MOD_TRANS) &&
           lower_element_count(&instruction->operands[0]) ==
               lower_element_count(&loader->instructions.items[0]->operands[0]);
}

static void spoil(void *data, const PtxVariable *variable)
{
    Loader *loader = loader_of(data, variable);
    if (loader)
        loader->is_spoiled = true;
}

static void add_loader(Arena *arena, ProductPlan *plan, const PtxInstruction *instruction)
{
    Loader *loader = ARENA_NEW(arena, Loader);
    VECTOR_PUSH(arena, &loader->instructions, instruction);
    for (unsigned i = 0; i < lower_element_count(&instruction->operands[0]); i++) {
        const PtxVariable *variable = products_register(instruction, 0, i);
        if (!variable || plan->loaders[variable->index]) {
            loader->is_spoiled = true;
            spoil(plan, variable);
            continue;
        }
        plan->loaders[variable->index] = loader;
        loader->other_reads += plan->flow->readers[variable->index].count;
        /* A function's parameters and results are written and read by its caller. */
        loader->is_spoiled |= variable->index < variable->owner->result_count + variable->owner->parameter_count;
    }
}

static void find_loaders(Lowering *lowering, ProductPlan *plan)
{
    Arena *arena = lowering->ir->arena;
    const PtxFunction *function = plan->flow->function;
    plan->loaders = ARENA_ARRAY(arena, Loader *, function->variable_count);
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (is_plain_load(lowering, plan, i) && !loader_of(plan, products_register(&function->instructions[i], 0, 0)))
            add_loader(arena, plan, &function->instructions[i]);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        Loader *loader =
            is_plain_load(lowering, plan, i) ? loader_of(plan, products_register(instruction, 0, 0)) : NULL;
        if (!loader || !has_same_registers(loader, instruction))
            flow_visit_writes(instruction, spoil, plan);
        else if (instruction != loader->instructions.items[0])
            VECTOR_PUSH(arena, &loader->instructions, instruction);
    }
}

/* MAX_MATRICES if the loader does not write the register. */
static uint8_t matrix_of(const Loader *loader, const PtxVariable *variable)
{
    uint8_t matrix = 0;
    while (matrix < MAX_MATRICES &&
           (!variable || products_register(loader->instructions.items[0], 0, matrix) != variable))
        matrix++;
    return matrix;
}

static const PtxVariable *factor_register(const Product *product, bool is_a, unsigned line, unsigned step)
{
    return is_a ? products_register(product->instructions[0], 1, 2 * step + line)
                : products_register(product->instructions[line], 2, step);
}

/* The loader that has the whole factor, or NULL. */
static Loader *find_source(const ProductPlan *plan, const Product *product, bool is_a, FactorSource *source)
{
    const PtxInstruction *instruction = product->instructions[0];
    Loader *loader = loader_of(plan, factor_register(product, is_a, 0, 0));
    if (!loader || loader->is_spoiled || tile_widened_type(instruction->types[1]) != instruction->types[1] ||
        lower_element_count(&instruction->operands[2]) != UNIT_LOADED_STEPS)
        return NULL;
    uint8_t matrices[2][UNIT_LOADED_STEPS];
    for (unsigned i = 0; i < 2 * UNIT_LOADED_STEPS; i++)
        if ((matrices[i / 2][i % 2] = matrix_of(loader, factor_register(product, is_a, i / 2, i % 2))) == MAX_MATRICES)
            return NULL;
    uint8_t first = matrices[0][0];
    *source = (FactorSource){is_a, first, matrices[1][0] ^ first, matrices[0][1] ^ first,
                             .is_transposed = ptx_has(loader->instructions.items[0], PTX_MOD_TRANS)};
    bool is_regular = matrices[1][1] == (first ^ source->across ^ source->along);
    return is_regular && loader->preload_count < MAX_PRELOADS - 1 ? loader : NULL;
}

/* The register that is all of the address but a constant, or NULL. */
static const PtxVariable *address_register(const PtxInstruction *instruction)
{
    const PtxOperand *address = &instruction->operands[1];
    bool is_plain =
        address->kind == PTX_OPERAND_ADDRESS && address->count == 1 && address->items[0].kind == PTX_OPERAND_REGISTER;
    return is_plain ? address->items[0].variable : NULL;
}

static unsigned view_of_address(ProductPlan *plan, const PtxInstruction *instruction, LaneMap row)
{
    const PtxVariable *variable = address_register(instruction);
    return variable && plan->views ? views_request(plan->views, row, variable) : 0;
}

/* The loads of one ldmatrix. Each is at a constant distance from its lead, which is itself or an earlier one. */
typedef struct Reading {
    UnitLoad loads[UNIT_MAX_LOADS];
    unsigned leads[UNIT_MAX_LOADS];
    uint32_t distances[UNIT_MAX_LOADS];
    unsigned count;
    unsigned addresses; /* how many are leads */
} Reading;

static bool find_distance(const Lowering *lowering, const LaneForm *form, LaneMap from, LaneMap to, uint32_t *distance)
{
    for (unsigned lane = 0; lane < lowering->target->lockstep_width; lane++) {
        unsigned first = lane_map_of(from, lane), second = lane_map_of(to, lane);
        uint32_t here = form->entries[second % WARP_SIZE] - form->entries[first % WARP_SIZE];
        if (first / WARP_SIZE != second / WARP_SIZE || (lane && here != *distance))
            return false;
        *distance = here;
    }
    return true;
}

static Reading plan_reading(const Lowering *lowering, const PtxInstruction *instruction, FactorSource source)
{
    const ProductPlan *plan = lowering->frame->product_plan;
    const PtxVariable *address = address_register(instruction);
    const LaneForm *form = plan->forms && address ? plan->forms[address->index] : NULL;
    Reading reading;
    reading.count = unit_describe_loads(lowering, source, reading.loads);
    reading.addresses = 0;
    for (unsigned i = 0; i < reading.count; i++) {
        unsigned lead = form ? 0 : i;
        while (lead < i &&
               !find_distance(lowering, form, reading.loads[lead].row, reading.loads[i].row, &reading.distances[i]))
            lead++;
        reading.leads[i] = lead;
        reading.addresses += lead == i;
        if (lead == i)
            reading.distances[i] = 0;
    }
    return reading;
}

/* A transposed factor is read from sixteen rows. If each needs an address of its own, the registers run out. */
static Loader *if_affordable(Lowering *lowering, Loader *loader, FactorSource source)
{
    for (size_t i = 0; loader && source.is_transposed && i < loader->instructions.count; i++) {
        const PtxInstruction *instruction = loader->instructions.items[i];
        const PtxOperand *address = &instruction->operands[1];
        Range range =
            range_sum(matrix_rows_range(lowering, instruction, address), range_of_constant((int64_t)address->integer));
        if (address_may_spill(lowering, range) || plan_reading(lowering, instruction, source).addresses > MAX_ADDRESSES)
            return NULL;
    }
    return loader;
}

static const Preload *add_preload(Lowering *lowering, ProductPlan *plan, Loader *loader, FactorSource source)
{
    for (unsigned i = 0; i < loader->preload_count; i++)
        if (memcmp(&loader->preloads[i].source, &source, sizeof source) == 0)
            return &loader->preloads[i];
    Preload *preload = &loader->preloads[loader->preload_count++];
    preload->source = source;
    Reading reading = {0};
    for (size_t j = 0; j < loader->instructions.count; j++) {
        reading = plan_reading(lowering, loader->instructions.items[j], source);
        for (unsigned i = 0; i < reading.count; i++)
            if (reading.leads[i] == i)
                view_of_address(plan, loader->instructions.items[j], reading.loads[i].row);
    }
    while (preload->count < reading.count * reading.loads->bytes / WORD_BYTES)
        preload->words[preload->count++] = ir_variable(lowering->ir, IR_I32);
    return preload;
}

void preload_plan(Lowering *lowering, ProductPlan *plan)
{
    find_loaders(lowering, plan);
    if (plan->divergence.uniform) {
        plan->views = views_create(lowering, plan->together, plan->divergence.uniform);
        plan->forms = lane_forms_find(lowering->ir->arena, plan->flow, plan->together, plan->divergence.uniform,
                                      lowering->variant);
    }
    for (size_t i = 0; i < plan->products.count; i++) {
        Product *product = plan->products.items[i];
        FactorSource a_source = {0}, b_source = {0};
        Loader *a = find_source(plan, product, true, &a_source);
        Loader *b = find_source(plan, product, false, &b_source);
        a = if_affordable(lowering, a, a_source);
        b = if_affordable(lowering, b, b_source);
        a_source.is_contiguous = b_source.is_contiguous = a && b;
        if (a) {
            product->a = add_preload(lowering, plan, a, a_source);
            a->other_reads -= 2 * UNIT_LOADED_STEPS * product->count;
        }
        if (b) {
            product->b = add_preload(lowering, plan, b, b_source);
            b->other_reads -= UNIT_LOADED_STEPS * product->count;
        }
    }
}

/* Lowering */

/* The address that the lane `row` has. */
static Value row_address(Lowering *lowering, MatrixRows rows, LaneMap row)
{
    Frame *frame = lowering->frame;
    frame->view = view_of_address(frame->product_plan, lowering->instruction, row);
    if (!frame->view)
        return amdgpu_shuffle_wave(lowering, rows.address, lane_map_apply(lowering, row));
    Value address = matrix_read_rows(lowering, &lowering->instruction->operands[1]).address;
    frame->view = 0;
    return address;
}

static void load_factor(Lowering *lowering, const Preload *preload, MatrixRows rows)
{
    Ir *ir = lowering->ir;
    Reading reading = plan_reading(lowering, lowering->instruction, preload->source);
    unsigned bytes = reading.loads->bytes;
    Value offset = lane_map_apply(lowering, reading.loads->offset);
    Value addresses[UNIT_MAX_LOADS] = {0};
    Value pieces[UNIT_MAX_LOADS];
    for (unsigned i = 0; i < reading.count; i++) {
        if (reading.leads[i] == i)
            addresses[i] = ir_binary(ir, "add", row_address(lowering, rows, reading.loads[i].row), offset);
        Range range = range_sum(rows.range, range_of_constant(-(int64_t)reading.distances[i]));
        line_load(lowering, (MatrixRows){addresses[reading.leads[i]], rows.offset + reading.distances[i], range}, bytes,
                  &pieces[i * MAX(bytes / WORD_BYTES, 1U)]);
    }
    for (unsigned i = 0; i < preload->count; i++)
        ir_set(ir, preload->words[i],
               preload->source.is_transposed ? ir_as_integer(ir, ir_gather(ir, &pieces[2 * i], 2)) : pieces[i]);
}

bool preload_load(Lowering *lowering, MatrixRows rows)
{
    const ProductPlan *plan = lowering->frame->product_plan;
    const Loader *loader = plan ? loader_of(plan, products_register(lowering->instruction, 0, 0)) : NULL;
    if (!loader || !loader->preload_count)
        return true;
    for (unsigned i = 0; i < loader->preload_count; i++)
        load_factor(lowering, &loader->preloads[i], rows);
    return loader->other_reads;
}

const Value *preload_words(Lowering *lowering, const Preload *preload)
{
    if (!preload)
        return NULL;
    Value *words = ARENA_ARRAY(lowering->ir->arena, Value, preload->count);
    for (unsigned i = 0; i < preload->count; i++)
        words[i] = ir_get(lowering->ir, preload->words[i]);
    return words;
}
