/* Replays. Some applications update their graph before every launch, so an update costs the back end only the launches
 * that differ. Any other difference needs a new graph of the back end, which is slow to make. It is made only once the
 * steps have kept their form for two launches in a row; until then they run one by one. */
#include "driver/graph/replay.h"

#include "dispatch/ordinary.h"
#include "driver/memory/memory.h"
#include "driver/stream/stream.h"

enum {
    /* HIP keeps the arguments of every change until the graph is destroyed. */
    CHANGES_PER_STEP = 64,
    /* Above this many bits, the %gridid of a step has a number that belongs to its executable graph. */
    POSITION_BITS = 32
};

typedef struct Run {
    size_t first;
    size_t count;
    BackendGraph *graph; /* NULL: its steps run one by one */
    size_t changes;
} Run;

struct Replay {
    Arena arena;
    const Graph *graph;
    CUcontext context;
    int device;
    uint64_t era;
    uint64_t id;
    bool is_postponed; /* a run is waiting for its graph */
    VECTOR(const Node *) nodes;
    VECTOR(BackendStep) steps;    /* one for each node */
    VECTOR(CUfunction) functions; /* the same; unlike the address of its code, a handle is not soon used again */
    VECTOR(Run) runs;
};

/* Describing */

static bool is_plain_copy(const BackendCopy *copy)
{
    return copy->width && copy->height == 1 && copy->depth == 1 && memory_holding(copy->to.address, copy->width) &&
           memory_holding(copy->from.address, copy->width);
}

static BackendStep describe_launch(Replay *replay, const Launch *launch)
{
    BackendStep step = {.kind = BACKEND_STEP_LAUNCH};
    char *arguments = arena_alloc(&replay->arena, launch_argument_bytes(launch));
    uint64_t grid_id = replay->id << POSITION_BITS | replay->steps.count;
    return launch_describe(launch, grid_id, arguments, &step.launch) ? step : (BackendStep){0};
}

static BackendStep describe(Replay *replay, const KeptWork *kept)
{
    const Work *work = &kept->work;
    if (kept->context != replay->context || kept_work_check(kept) != CUDA_SUCCESS)
        return (BackendStep){0};
    if (work->kind == WORK_KERNEL)
        return describe_launch(replay, &work->kernel.launch);
    if (work->kind == WORK_COPY && is_plain_copy(&work->copy.plan))
        return (BackendStep){BACKEND_STEP_COPY, .copy = work->copy.plan};
    if (work->kind == WORK_FILL && work->fill.width && work->fill.height == 1)
        return (BackendStep){BACKEND_STEP_FILL, .fill = work->fill};
    return (BackendStep){0};
}

static void add_step(Replay *replay, const Node *node)
{
    BackendStep step = describe(replay, &node->kept);
    size_t position = replay->steps.count;
    if (!position || !step.kind || !replay->steps.items[position - 1].kind)
        VECTOR_PUSH(&replay->arena, &replay->runs, (Run){.first = position});
    replay->runs.items[replay->runs.count - 1].count++;
    VECTOR_PUSH(&replay->arena, &replay->nodes, node);
    VECTOR_PUSH(&replay->arena, &replay->steps, step);
    VECTOR_PUSH(&replay->arena, &replay->functions,
                step.kind == BACKEND_STEP_LAUNCH ? node->kept.work.kernel.function : NULL);
}

static void add_steps(Replay *replay, const Graph *graph)
{
    for (size_t i = 0; i < graph->order.count; i++) {
        const Node *node = graph->order.items[i];
        if (node->disabled || node->kept.work.kind == WORK_NOTHING)
            continue;
        if (node->kept.work.kind == WORK_CHILD)
            add_steps(replay, node->kept.work.child);
        else
            add_step(replay, node);
    }
}

/* A step that can fault changes the code that the steps before it need when they run again. */
static void describe_all(void *data)
{
    Replay *replay = data;
    for (int pass = 0; pass < 2 && (!pass || replay->era != ordinary_era); pass++) {
        replay->era = ordinary_era;
        replay->nodes.count = replay->functions.count = replay->steps.count = replay->runs.count = 0;
        add_steps(replay, replay->graph);
    }
}

/* Comparing */

static bool have_one_form(const BackendStep *a, const BackendStep *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == BACKEND_STEP_COPY)
        return memcmp(&a->copy, &b->copy, sizeof a->copy) == 0;
    if (a->kind == BACKEND_STEP_FILL)
        return memcmp(&a->fill, &b->fill, sizeof a->fill) == 0;
    return a->launch.kernel == b->launch.kernel;
}

/* NULL unless the old replay has a run of the same form in the same place. */
static Run *like_run(const Replay *old, const Replay *replay, size_t number)
{
    const Run *run = &replay->runs.items[number];
    Run *like = number < old->runs.count ? &old->runs.items[number] : NULL;
    if (!like || like->count != run->count || old->context != replay->context)
        return NULL;
    for (size_t i = 0; i < run->count; i++)
        if (old->functions.items[like->first + i] != replay->functions.items[run->first + i] ||
            !have_one_form(&old->steps.items[like->first + i], &replay->steps.items[run->first + i]))
            return NULL;
    return like;
}

/* The argument block has the launch's extents too. */
static bool apply_changes(Run *run, const BackendStep *before, const BackendStep *after)
{
    for (size_t i = 0; i < run->count; i++) {
        const BackendLaunch *launch = &after[i].launch;
        if (after[i].kind != BACKEND_STEP_LAUNCH ||
            memcmp(before[i].launch.arguments, launch->arguments, launch->argument_bytes) == 0)
            continue;
        if (++run->changes > CHANGES_PER_STEP * run->count ||
            dispatch_backend->graph_change(run->graph, i, launch) != CUDA_SUCCESS)
            return false;
    }
    return true;
}

static void provide_graph(Replay *replay, const Replay *old, size_t number)
{
    Run *run = &replay->runs.items[number];
    const BackendStep *steps = &replay->steps.items[run->first];
    Run *like = old ? like_run(old, replay, number) : NULL;
    if (old && !like) {
        replay->is_postponed = true;
    } else if (like && like->graph && apply_changes(like, &old->steps.items[like->first], steps)) {
        run->graph = like->graph;
        run->changes = like->changes;
        like->graph = NULL;
    } else if (dispatch_backend->graph_create(replay->device, steps, run->count, &run->graph) != CUDA_SUCCESS) {
        run->graph = NULL;
    }
}

/* The whole */

static Replay *create(const Replay *old, const Graph *graph, const Context *context)
{
    Replay *replay = malloc(sizeof *replay);
    if (!replay)
        return NULL;
    *replay = (Replay){.graph = graph,
                       .context = context->handle,
                       .device = context->device->index,
                       .id = old ? old->id : unique_id()};
    if (arena_run(&replay->arena, describe_all, replay) == CUDA_SUCCESS)
        return replay;
    replay_destroy(replay);
    return NULL;
}

void replay_renew(Replay **replay, const Graph *graph, const Context *context)
{
    Replay *old = *replay;
    *replay = create(old, graph, context);
    for (size_t i = 0; *replay && i < (*replay)->runs.count; i++)
        if ((*replay)->runs.items[i].count > 1)
            provide_graph(*replay, old, i);
    replay_destroy(old);
}

bool replay_is_current(const Replay *replay, const Context *context)
{
    return replay && replay->era == ordinary_era && replay->context == context->handle && !replay->is_postponed;
}

bool replay_is_whole(const Replay *replay)
{
    return replay->runs.count == 1 &&
           (replay->runs.items->graph || (replay->steps.count == 1 && replay->steps.items->kind));
}

CUresult replay_run(const Replay *replay, Stream *stream, NodeRunner *run_node)
{
    for (const Run *run = replay->runs.items; run != replay->runs.items + replay->runs.count; run++) {
        if (run->graph)
            TRY(dispatch_backend->graph_launch(stream->queue, run->graph));
        for (size_t i = 0; !run->graph && i < run->count; i++)
            TRY(run_node(replay->nodes.items[run->first + i], stream));
    }
    return CUDA_SUCCESS;
}

void replay_destroy(void *replay)
{
    Replay *doomed = replay;
    if (!doomed)
        return;
    for (size_t i = 0; i < doomed->runs.count; i++)
        if (doomed->runs.items[i].graph)
            dispatch_backend->graph_destroy(doomed->runs.items[i].graph);
    arena_free(&doomed->arena);
    free(doomed);
}
