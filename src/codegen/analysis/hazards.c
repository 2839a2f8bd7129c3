/* Finding where threads that run in lockstep would not do what CUDA's independent threads do.
 *
 * In lockstep, threads that have branched apart run one side at a time, and come together where the sides join. That
 * serves nearly every kernel. It fails if a thread spins while the one it waits for is held up on another side, and if
 * threads are to meet at two different instructions, or at one instruction on different trips round a loop. It fails
 * too if a barrier is to wait for threads that store something and exit. */
#include <string.h>

#include "codegen/analysis/divergence.h"
#include "codegen/analysis/plan.h"

enum {
    MAX_ARRIVALS = 24
};

/* The meetings that a thread may come to next. Each is twice the instruction's position, plus one if the thread first
 * goes round a loop that has meetings. */
typedef struct Arrivals {
    uint32_t items[MAX_ARRIVALS];
    uint32_t count;
    bool overflowed;
} Arrivals;

typedef struct Search {
    Arena *arena;
    const FunctionPlan *function;
    const Flow *flow;
    unsigned width;
    KernelVariant variant;
    bool *loops_with_meetings; /* for each header */
    Arrivals *arrivals;        /* on entering each block */
    bool *relevant;
    Divergence divergence[2]; /* within a warp, and within a wave of two; worked out when first needed */
} Search;

static const Divergence *divergence_within(Search *search, unsigned group)
{
    Divergence *divergence = &search->divergence[group > WARP_SIZE];
    if (!divergence->decisions)
        *divergence = divergence_analyse(search->arena, search->flow, search->relevant, group, search->variant);
    return divergence;
}

static bool contains(const Arrivals *arrivals, uint32_t item)
{
    for (uint32_t i = 0; i < arrivals->count; i++)
        if (arrivals->items[i] == item)
            return true;
    return false;
}

static bool add_arrival(Arrivals *arrivals, uint32_t item)
{
    if (arrivals->overflowed || contains(arrivals, item))
        return false;
    if (arrivals->count == MAX_ARRIVALS)
        arrivals->overflowed = true;
    else
        arrivals->items[arrivals->count++] = item;
    return true;
}

/* Adds what follows the edge between two blocks, and returns whether that was news. */
static bool add_edge(const Search *search, Arrivals *arrivals, uint32_t from, uint32_t to)
{
    const Arrivals *next = &search->arrivals[to];
    uint32_t next_trip = to <= from && search->loops_with_meetings[to];
    bool changed = next->overflowed && !arrivals->overflowed;
    for (uint32_t i = 0; i < next->count; i++)
        changed |= add_arrival(arrivals, next->items[i] | next_trip);
    arrivals->overflowed |= next->overflowed;
    return changed;
}

static bool add_successors(const Search *search, Arrivals *arrivals, uint32_t block)
{
    const Indices *successors = &search->flow->blocks[block].successors;
    bool changed = false;
    for (size_t i = 0; i < successors->count; i++)
        changed |= add_edge(search, arrivals, block, successors->items[i]);
    return changed;
}

static bool waits(Meeting meeting)
{
    return meeting >= MEETING_ALIGNED;
}

static void find_arrivals(Search *search)
{
    const Flow *flow = search->flow;
    for (uint32_t b = 0; b < flow->block_count; b++) {
        Meeting meeting = search->function->meetings[flow->blocks[b].first];
        if (meeting > MEETING_ALIGNED)
            add_arrival(&search->arrivals[b], flow->blocks[b].first * 2);
        for (uint32_t loop = flow->blocks[b].loop; waits(meeting) && loop != FLOW_NONE;
             loop = flow->blocks[loop].outer_loop)
            search->loops_with_meetings[loop] = true;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = flow->block_count; b-- > 0;) {
            uint32_t first = flow->blocks[b].first;
            if (!waits(search->function->meetings[first]) || flow->function->instructions[first].guard)
                changed |= add_successors(search, &search->arrivals[b], b);
        }
    }
}

static bool same_warp_operation(const PtxInstruction *a, const PtxInstruction *b)
{
    if (a->opcode != b->opcode || a->types[0] != b->types[0])
        return false;
    for (unsigned i = 0; i < a->modifier_count; i++)
        if (!ptx_has(b, a->modifiers[i]))
            return false;
    const PtxOperand *a_mask = &a->operands[a->operand_count - 1];
    const PtxOperand *b_mask = &b->operands[b->operand_count - 1];
    return a_mask->kind != PTX_OPERAND_INTEGER || b_mask->kind != PTX_OPERAND_INTEGER ||
           (uint32_t)a_mask->integer == (uint32_t)b_mask->integer;
}

static bool is_aligned_barrier(const PtxInstruction *instruction)
{
    return instruction->opcode == PTX_OP_BAR || ptx_has(instruction, PTX_MOD_ALIGNED);
}

/* The size of the groups within which threads at these two places must not be apart, or 0 if they do not meet. */
static unsigned meeting_group(const Search *search, uint32_t first, uint32_t second)
{
    const PtxInstruction *a = &search->flow->function->instructions[first];
    const PtxInstruction *b = &search->flow->function->instructions[second];
    Meeting a_meeting = search->function->meetings[first];
    Meeting b_meeting = search->function->meetings[second];
    if (a_meeting == MEETING_CALL || b_meeting == MEETING_CALL)
        return search->function->effects & EFFECT_BARRIER ? search->width : WARP_SIZE;
    if (a_meeting != b_meeting)
        return 0;
    if (a_meeting == MEETING_WARP)
        return same_warp_operation(a, b) ? WARP_SIZE : 0;
    /* A warp is never split between aligned barriers, but the two warps of a wave may be. */
    return search->width == WARP_SIZE && is_aligned_barrier(a) && is_aligned_barrier(b) ? 0 : search->width;
}

/* The same, for a place that only one side comes to and any place that the other does. */
static unsigned conflict_group(const Search *search, const Arrivals *one, const Arrivals *other)
{
    if (one->overflowed && other->count)
        return search->width;
    unsigned group = 0;
    for (uint32_t i = 0; i < one->count; i++)
        for (uint32_t j = 0; j < other->count && !contains(other, one->items[i]); j++)
            group = MAX(group, meeting_group(search, one->items[i] / 2, other->items[j] / 2));
    return group;
}

static bool splits_meeting(Search *search, uint32_t decision, const Arrivals *one, const Arrivals *other)
{
    unsigned group = MAX(conflict_group(search, one, other), conflict_group(search, other, one));
    return group && divergence_within(search, group)->decisions[decision];
}

static const PtxInstruction *find_split_meeting(Search *search, uint32_t b)
{
    const FlowBlock *block = &search->flow->blocks[b];
    const PtxInstruction *instructions = search->flow->function->instructions;
    const PtxInstruction *head = &instructions[block->first];
    Meeting meeting = search->function->meetings[block->first];
    if (meeting > MEETING_ALIGNED && head->guard) {
        Arrivals skipped = {0};
        add_successors(search, &skipped, b);
        if (splits_meeting(search, block->first, &(Arrivals){.items = {block->first * 2}, .count = 1}, &skipped))
            return head;
    }
    if (meeting == MEETING_CALL && search->function->callees[block->first].count > 1 &&
        divergence_within(search, search->width)->decisions[block->first])
        return head;
    Arrivals earlier = {0};
    for (size_t i = 0; i < block->successors.count; i++) {
        Arrivals side = {0};
        add_edge(search, &side, b, block->successors.items[i]);
        if (i && splits_meeting(search, block->end - 1, &side, &earlier))
            return &instructions[block->end - 1];
        add_edge(search, &earlier, b, block->successors.items[i]);
    }
    return NULL;
}

static bool may_release(const PtxInstruction *instruction)
{
    PtxOpcode opcode = instruction->opcode;
    return opcode == PTX_OP_ST || opcode == PTX_OP_ATOM || opcode == PTX_OP_RED || opcode == PTX_OP_MBARRIER ||
           opcode == PTX_OP_CP || opcode == PTX_OP_MULTIMEM || opcode == PTX_OP_CALL;
}

/* The blocks that lead to something that other threads may be waiting for. */
static bool *find_relevant(const Search *search)
{
    const FunctionPlan *function = search->function;
    bool *relevant = ARENA_ARRAY(search->arena, bool, search->flow->block_count);
    for (uint32_t i = 0; i < function->source->instruction_count; i++) {
        bool matters = waits(function->meetings[i]) || function->spins[i] ||
                       ((function->effects & EFFECT_SPINS) && may_release(&function->source->instructions[i]));
        if (matters && search->flow->block_of[i] != FLOW_NONE)
            relevant[search->flow->block_of[i]] = true;
    }
    flow_mark_ancestors(search->arena, search->flow, relevant);
    return relevant;
}

static bool stops_at_barrier(const Search *search, uint32_t b)
{
    uint32_t first = search->flow->blocks[b].first;
    const PtxInstruction *head = &search->flow->function->instructions[first];
    return search->function->meetings[first] == MEETING_BARRIER && !head->guard && !ptx_has(head, PTX_MOD_ARRIVE);
}

/* The blocks from which a thread may do something that others wait for, before a barrier stops it. */
static bool *find_helpful_blocks(const Search *search)
{
    const Flow *flow = search->flow;
    bool *helpful = ARENA_ARRAY(search->arena, bool, flow->block_count);
    bool *is_open = ARENA_ARRAY(search->arena, bool, flow->block_count);
    for (uint32_t b = 0; b < flow->block_count; b++) {
        is_open[b] = !stops_at_barrier(search, b);
        for (uint32_t i = flow->blocks[b].first; is_open[b] && i < flow->blocks[b].end; i++)
            helpful[b] |= may_release(&flow->function->instructions[i]) || waits(search->function->meetings[i]);
    }
    flow_mark_ancestors_within(search->arena, flow, is_open, helpful);
    return helpful;
}

/* Whether one way on from the block leads to a spin, and another to what may end it. */
static bool parts_spinners_from_helpers(const FlowBlock *block, const bool *spinning, const bool *helpful)
{
    size_t spinners = 0, helpers = 0, both = 0;
    for (size_t i = 0; i < block->successors.count; i++) {
        uint32_t successor = block->successors.items[i];
        spinners += spinning[successor];
        helpers += helpful[successor];
        both += spinning[successor] && helpful[successor];
    }
    return spinners * helpers > both;
}

/* A spin is safe if the threads of the wave that it holds up could not end it anyway, as when one thread waits for a
 * semaphore and the others for that thread, at a barrier. */
static const PtxInstruction *find_split_spin(Search *search)
{
    const FunctionPlan *function = search->function;
    const PtxInstruction *instructions = function->source->instructions;
    const Flow *flow = search->flow;
    const Divergence *divergence = divergence_within(search, search->width);
    bool *leads_to_spin = ARENA_ARRAY(search->arena, bool, flow->block_count);
    bool *spins_apart = ARENA_ARRAY(search->arena, bool, flow->block_count);
    for (uint32_t i = 0; i < function->source->instruction_count; i++) {
        if (!function->spins[i])
            continue;
        if (!function->source->is_kernel || divergence->decisions[i])
            return &instructions[i];
        leads_to_spin[flow->block_of[i]] = true;
        spins_apart[flow->block_of[i]] = divergence->split[flow->block_of[i]];
    }
    flow_mark_ancestors(search->arena, flow, leads_to_spin);
    flow_mark_ancestors_within(search->arena, flow, divergence->split, spins_apart);
    const bool *helpful = find_helpful_blocks(search);
    for (uint32_t b = 0; b < flow->block_count; b++) {
        uint32_t last = flow->blocks[b].end - 1;
        bool parts = divergence->decisions[last] && flow->blocks[b].successors.count > 1;
        if (parts && parts_spinners_from_helpers(&flow->blocks[b], spins_apart, helpful))
            return &instructions[last];
        /* Threads that turn away from a spin, with stores still to make, may be held up until it is over. */
        for (size_t i = 0; (parts || divergence->split[b]) && leads_to_spin[b] && i < flow->blocks[b].successors.count;
             i++) {
            uint32_t successor = flow->blocks[b].successors.items[i];
            if (!leads_to_spin[successor] && helpful[successor])
                return &instructions[last];
        }
    }
    return NULL;
}

static bool *find_blocks_before_barriers(const Search *search)
{
    const FunctionPlan *function = search->function;
    bool *before = ARENA_ARRAY(search->arena, bool, search->flow->block_count);
    for (uint32_t b = 0; b < search->flow->block_count; b++) {
        Meeting meeting = function->meetings[search->flow->blocks[b].first];
        before[b] = meeting == MEETING_BARRIER || (meeting == MEETING_CALL && (function->effects & EFFECT_BARRIER));
    }
    flow_mark_ancestors(search->arena, search->flow, before);
    return before;
}

static bool any_successor(const FlowBlock *block, const bool *marked)
{
    for (size_t i = 0; i < block->successors.count; i++)
        if (marked[block->successors.items[i]])
            return true;
    return false;
}

/* The blocks that only threads which have turned away from a barrier come to. The exit of a loop does not count: all
 * threads take it in the end. */
static bool *find_parting_blocks(const Search *search, const bool *before_barrier)
{
    const Flow *flow = search->flow;
    bool *parting = ARENA_ARRAY(search->arena, bool, flow->block_count);
    for (uint32_t b = 1; b < flow->block_count; b++) {
        parting[b] = !before_barrier[b];
        for (size_t i = 0; parting[b] && i < flow->blocks[b].predecessors.count; i++) {
            uint32_t from = flow->blocks[b].predecessors.items[i];
            parting[b] = from >= b || parting[from] ||
                         (flow->blocks[from].loop == FLOW_NONE && any_successor(&flow->blocks[from], before_barrier));
        }
    }
    return parting;
}

static bool writes_shared_memory(const Flow *flow, const FlowBlock *block)
{
    for (uint32_t i = block->first; i < block->end; i++)
        if (may_release(&flow->function->instructions[i]) &&
            flow->function->instructions[i].spaces[0] == PTX_SPACE_SHARED)
            return true;
    return false;
}

/* A barrier waits for the threads that exit instead, whereas in lockstep they may not start until it is over. */
static const PtxInstruction *find_parting_store(Search *search)
{
    const Flow *flow = search->flow;
    const bool *before_barrier = find_blocks_before_barriers(search);
    const bool *parting = find_parting_blocks(search, before_barrier);
    bool *stores = ARENA_ARRAY(search->arena, bool, flow->block_count);
    for (uint32_t b = flow->block_count; b-- > 0;) {
        const FlowBlock *block = &flow->blocks[b];
        bool leads_to_store = any_successor(block, stores);
        stores[b] = parting[b] && (leads_to_store || writes_shared_memory(flow, block));
        if (before_barrier[b] && leads_to_store && divergence_within(search, search->width)->decisions[block->end - 1])
            return &flow->function->instructions[block->end - 1];
    }
    return NULL;
}

const PtxInstruction *plan_find_hazard(Arena *arena, const FunctionPlan *function, unsigned width,
                                       KernelVariant variant)
{
    const Flow *flow = function->flow;
    for (uint32_t i = 0; i < function->source->instruction_count; i++)
        if (flow_is_counted_barrier(&function->source->instructions[i]))
            return &function->source->instructions[i];
    Search search = {
        .arena = arena,
        .function = function,
        .flow = flow,
        .width = variant.block_bound <= WARP_SIZE ? WARP_SIZE : width,
        .variant = variant,
        .loops_with_meetings = ARENA_ARRAY(arena, bool, flow->block_count),
        .arrivals = ARENA_ARRAY(arena, Arrivals, flow->block_count),
    };
    search.relevant = find_relevant(&search);
    find_arrivals(&search);
    const PtxInstruction *hazard = function->effects & EFFECT_SPINS ? find_split_spin(&search) : NULL;
    for (uint32_t b = 0; b < flow->block_count && !hazard; b++)
        hazard = find_split_meeting(&search, b);
    return hazard ? hazard : find_parting_store(&search);
}
