/* Sums that stay in the matrix unit's layout through a loop.
 *
 * An accumulator is the eight registers of D of a pair of mma. A loop carries it if nothing in the loop names any of
 * them but such pairs. Variables then stand in for the registers, which are read on the way into the loop and written
 * on the way out. */
#include "codegen/matrix/products.h"

enum {
    /* Each way in or out has code for every accumulator. */
    MAX_LOOP_EDGES = 8,
    TILE_RESULTS = UNIT_RESULTS / 2,
    OPERAND_D = 0,
    OPERAND_C = 3
};

struct Accumulator {
    const PtxVariable *registers[UNIT_RESULTS];
    PtxType type;
    uint32_t mentions;
    IrVariable parts[2];
};

/* Of one accumulator in one loop, with the loops inside it. */
typedef struct Usage {
    struct {
        const Accumulator *accumulator;
        uint64_t loop;
    } key;
    uint32_t mentions;
    bool is_foreign; /* one of them is not by a pair */
    bool is_carried;
} Usage;

typedef struct Planner {
    Lowering *lowering;
    Arena *arena;
    ProductPlan *plan;
    Accumulator **owners; /* for each variable */
    uint32_t *edges;      /* for each loop: how many enter or leave it; beyond the limit if the wave may split there */
    Map usages;
    uint32_t block; /* being surveyed */
} Planner;

static const PtxVariable *register_of(const Product *product, unsigned position, unsigned index)
{
    return products_register(product->instructions[index / TILE_RESULTS], position, index % TILE_RESULTS);
}

static bool may_have_accumulator(const Product *product)
{
    const PtxInstruction *instruction = product->instructions[0];
    return product->count == 2 && instruction->types[OPERAND_D] == instruction->types[OPERAND_C] &&
           ptx_type_bits(instruction->types[OPERAND_D]) == 32 && !ptx_has(instruction, PTX_MOD_SATFINITE);
}

static Accumulator *owner_of(const Planner *planner, const PtxVariable *variable)
{
    return variable ? planner->owners[variable->index] : NULL;
}

/* The accumulator that is exactly this operand, or NULL. */
static Accumulator *find_accumulator(const Planner *planner, const Product *product, unsigned position)
{
    Accumulator *accumulator = owner_of(planner, register_of(product, position, 0));
    for (unsigned i = 0; accumulator && i < UNIT_RESULTS; i++)
        if (accumulator->registers[i] != register_of(product, position, i))
            return NULL;
    return accumulator && accumulator->type == product->instructions[0]->types[position] ? accumulator : NULL;
}

static void add_accumulator(Planner *planner, const Product *product)
{
    Accumulator fresh = {.type = product->instructions[0]->types[OPERAND_D]};
    for (unsigned i = 0; i < UNIT_RESULTS; i++) {
        fresh.registers[i] = register_of(product, OPERAND_D, i);
        if (!fresh.registers[i] || owner_of(planner, fresh.registers[i]))
            return;
        for (unsigned j = 0; j < i; j++)
            if (fresh.registers[j] == fresh.registers[i])
                return;
    }
    Accumulator *accumulator = ARENA_NEW(planner->arena, Accumulator);
    *accumulator = fresh;
    for (unsigned i = 0; i < UNIT_RESULTS; i++)
        planner->owners[fresh.registers[i]->index] = accumulator;
}

/* Puts the tiles in the order of an accumulator that an earlier product has. */
static void order_tiles(const Planner *planner, Product *product)
{
    Product swapped = {.instructions = {product->instructions[1], product->instructions[0]}};
    if (find_accumulator(planner, &swapped, OPERAND_C) || find_accumulator(planner, &swapped, OPERAND_D)) {
        product->instructions[0] = swapped.instructions[0];
        product->instructions[1] = swapped.instructions[1];
    }
}

static Usage *usage_of(Planner *planner, const Accumulator *accumulator, uint32_t loop)
{
    Usage wanted = {.key = {accumulator, loop}};
    Usage *usage = map_get(&planner->usages, (const char *)&wanted.key, sizeof wanted.key);
    if (usage)
        return usage;
    usage = ARENA_NEW(planner->arena, Usage);
    *usage = wanted;
    *map_slot(&planner->usages, planner->arena, (const char *)&usage->key, sizeof usage->key) = usage;
    return usage;
}

static void mention(Planner *planner, Accumulator *accumulator, bool is_foreign)
{
    if (!accumulator)
        return;
    const FlowBlock *blocks = planner->plan->flow->blocks;
    accumulator->mentions++;
    for (uint32_t loop = blocks[planner->block].loop; loop != FLOW_NONE; loop = blocks[loop].outer_loop) {
        Usage *usage = usage_of(planner, accumulator, loop);
        usage->mentions++;
        usage->is_foreign |= is_foreign;
    }
}

static void mention_as_foreign(void *data, const PtxVariable *variable)
{
    mention(data, owner_of(data, variable), true);
}

static void survey_product(Planner *planner, const Product *product, const PtxInstruction *instruction)
{
    for (unsigned position = 0; position < instruction->operand_count; position++) {
        const PtxOperand *operand = &instruction->operands[position];
        Accumulator *whole = position == OPERAND_D ? product->d : position == OPERAND_C ? product->c : NULL;
        mention(planner, whole, false);
        for (unsigned i = 0; !whole && i < lower_element_count(operand); i++)
            if (lower_element(operand, i).kind == PTX_OPERAND_REGISTER)
                mention_as_foreign(planner, lower_element(operand, i).variable);
    }
}

static void survey_mentions(Planner *planner)
{
    const Flow *flow = planner->plan->flow;
    for (uint32_t i = 0; i < flow->function->instruction_count; i++) {
        const PtxInstruction *instruction = &flow->function->instructions[i];
        planner->block = flow->block_of[i];
        if (planner->block == FLOW_NONE)
            continue;
        if (planner->plan->by_instruction[i]) {
            survey_product(planner, planner->plan->by_instruction[i], instruction);
        } else {
            flow_visit_reads(instruction, mention_as_foreign, planner);
            flow_visit_writes(instruction, mention_as_foreign, planner);
        }
    }
}

/* The loops that hold `inside` but not `outside` are those from the first's innermost up to the one that this gives. */
static uint32_t common_loop(const Flow *flow, uint32_t inside, uint32_t outside)
{
    uint32_t loop = flow->blocks[inside].loop;
    while (loop != FLOW_NONE && !flow_in_loop(flow, outside, loop))
        loop = flow->blocks[loop].outer_loop;
    return loop;
}

static void count_edge(Planner *planner, uint32_t from, uint32_t to)
{
    const ProductPlan *plan = planner->plan;
    const Flow *flow = plan->flow;
    uint32_t last = flow->blocks[from].end - 1;
    bool is_safe = plan->together[from] && !plan->divergence.decisions[last] &&
                   flow->function->instructions[last].opcode != PTX_OP_BRX;
    uint32_t common = common_loop(flow, from, to);
    uint32_t ends[] = {from, to};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        for (uint32_t loop = flow->blocks[ends[i]].loop; loop != common; loop = flow->blocks[loop].outer_loop)
            planner->edges[loop] = is_safe ? planner->edges[loop] + 1 : MAX_LOOP_EDGES + 1;
}

static void survey_edges(Planner *planner)
{
    const Flow *flow = planner->plan->flow;
    planner->edges = ARENA_ARRAY(planner->arena, uint32_t, flow->block_count);
    /* A loop that the function starts with is entered by no edge. */
    planner->edges[0] = MAX_LOOP_EDGES + 1;
    for (uint32_t b = 0; b < flow->block_count; b++)
        for (size_t i = 0; i < flow->blocks[b].successors.count; i++)
            count_edge(planner, b, flow->blocks[b].successors.items[i]);
}

/* The accumulator, if the outermost loop that can around this block now carries it. */
static Accumulator *choose_loop(Planner *planner, Accumulator *accumulator, uint32_t block)
{
    const FlowBlock *blocks = planner->plan->flow->blocks;
    Usage *chosen = NULL;
    for (uint32_t loop = blocks[block].loop; accumulator && loop != FLOW_NONE; loop = blocks[loop].outer_loop) {
        Usage *usage = usage_of(planner, accumulator, loop);
        if (!usage->is_foreign && planner->edges[loop] <= MAX_LOOP_EDGES)
            chosen = usage;
    }
    if (!chosen)
        return NULL;
    if (!chosen->is_carried && chosen->mentions < accumulator->mentions)
        VECTOR_PUSH(planner->arena, &planner->plan->carried[chosen->key.loop], accumulator);
    chosen->is_carried = true;
    for (unsigned i = 0; i < UNIT_RESULTS; i++)
        frame_expect_writes(planner->lowering, accumulator->registers[i]);
    return accumulator;
}

void carry_plan(Lowering *lowering, ProductPlan *plan)
{
    Arena *arena = lowering->ir->arena;
    const Flow *flow = plan->flow;
    Planner planner = {lowering, arena, plan,
                       .owners = ARENA_ARRAY(arena, Accumulator *, flow->function->variable_count)};
    for (size_t i = 0; i < plan->products.count; i++) {
        if (may_have_accumulator(plan->products.items[i])) {
            order_tiles(&planner, plan->products.items[i]);
            add_accumulator(&planner, plan->products.items[i]);
        }
    }
    if (!plan->divergence.decisions || flow->is_irreducible)
        return;
    for (size_t i = 0; i < plan->products.count; i++) {
        Product *product = plan->products.items[i];
        product->c = may_have_accumulator(product) ? find_accumulator(&planner, product, OPERAND_C) : NULL;
        product->d = may_have_accumulator(product) ? find_accumulator(&planner, product, OPERAND_D) : NULL;
    }
    survey_mentions(&planner);
    survey_edges(&planner);
    plan->carried = ARENA_ARRAY(arena, Accumulators, flow->block_count);
    for (size_t i = 0; i < plan->products.count; i++) {
        Product *product = plan->products.items[i];
        product->c = choose_loop(&planner, product->c, flow->block_of[product->position]);
        product->d = choose_loop(&planner, product->d, flow->block_of[product->position]);
    }
}

/* Lowering */

static unsigned part_count(const Lowering *lowering)
{
    return unit_needs_both_warps(lowering) ? 2 : 1;
}

static IrVariable part_of(Lowering *lowering, Accumulator *accumulator, unsigned part)
{
    IrType type = ir_vector_of(lower_type(accumulator->type), UNIT_RESULTS / part_count(lowering));
    if (ir_is_none(accumulator->parts[part].pointer))
        accumulator->parts[part] = ir_variable(lowering->ir, type);
    return accumulator->parts[part];
}

static UnitSums get_sums(Lowering *lowering, Accumulator *accumulator)
{
    UnitSums sums = {.tiles = 2};
    for (unsigned part = 0; part < part_count(lowering); part++)
        sums.parts[part] = ir_get(lowering->ir, part_of(lowering, accumulator, part));
    return sums;
}

static void set_sums(Lowering *lowering, Accumulator *accumulator, UnitSums sums)
{
    for (unsigned part = 0; part < part_count(lowering); part++)
        ir_set(lowering->ir, part_of(lowering, accumulator, part), sums.parts[part]);
}

void carry_read(Lowering *lowering, const Product *product, Tile *tiles)
{
    tiles->keeps_sums = product->d;
    if (!product->c)
        return;
    tiles[0].earlier_sums = tiles[1].earlier_sums = get_sums(lowering, product->c);
    tiles[1].earlier_sums.position = 1;
}

void carry_write(Lowering *lowering, const Product *product, const Tile *tiles)
{
    set_sums(lowering, product->d, tiles->unit_sums);
}

static void enter(Lowering *lowering, Accumulator *accumulator)
{
    Value elements[UNIT_RESULTS];
    for (unsigned i = 0; i < UNIT_RESULTS; i++)
        elements[i] =
            ir_bitcast(lowering->ir, frame_get(lowering, accumulator->registers[i], 0), lower_type(accumulator->type));
    set_sums(lowering, accumulator, unit_sums_from(lowering, elements));
}

static void leave(Lowering *lowering, Accumulator *accumulator)
{
    Value elements[UNIT_RESULTS];
    unit_sums_to(lowering, get_sums(lowering, accumulator), elements);
    for (unsigned i = 0; i < UNIT_RESULTS; i++) {
        const PtxVariable *variable = accumulator->registers[i];
        frame_set(lowering, variable, 0, ir_bitcast(lowering->ir, elements[i], lower_type(variable->type)));
    }
}

void carry_across(Lowering *lowering, const ProductPlan *plan, uint32_t from, uint32_t to)
{
    const FlowBlock *blocks = plan->flow->blocks;
    uint32_t common = common_loop(plan->flow, from, to);
    for (uint32_t loop = blocks[from].loop; loop != common; loop = blocks[loop].outer_loop)
        for (size_t i = 0; i < plan->carried[loop].count; i++)
            leave(lowering, plan->carried[loop].items[i]);
    for (uint32_t loop = blocks[to].loop; loop != common; loop = blocks[loop].outer_loop)
        for (size_t i = 0; i < plan->carried[loop].count; i++)
            enter(lowering, plan->carried[loop].items[i]);
}
