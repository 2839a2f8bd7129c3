/* Executable graphs. One is a sorted clone whose kernels are compiled and whose parameters are packed. A launch puts
 * its nodes into the stream's queue one after another, which is among the orders that the edges allow. A queue copies
 * what it is given, and a replay is renewed only while it is idle, so changing the graph never disturbs a launch that
 * is pending. */
#include "driver/graph/graph.h"
#include "driver/graph/memory.h"
#include "driver/graph/replay.h"
#include "driver/stream/marker.h"
#include "driver/stream/stream.h"

typedef struct Executable {
    CUgraphExec handle;
    uint64_t flags;
    pthread_mutex_t lock;
    Graph *graph;
    Replay *replay;
    bool has_changed; /* since the replay was made */
    /* The end of the latest launch is at the bookmark if there is one, and otherwise at the marker. A bookmark saves a
     * call, but another stream that has to wait for it also waits for what has come after it. */
    Marker latest_launch;
    Bookmark bookmark;
    uint64_t first_stream_id;
    bool changes_streams;
} Executable;

static CUresult executable_from_handle(CUgraphExec handle, Executable **executable)
{
    REQUIRE(*executable = handle_find(HANDLE_EXECUTABLE, handle));
    return CUDA_SUCCESS;
}

/* Instantiating */

static CUresult prepare_graph(Graph *graph, CUgraphNode *culprit);

static CUresult prepare_work(const Work *work, CUgraphNode *culprit)
{
    if (work->kind == WORK_CHILD)
        return prepare_graph(work->child, culprit);
    return work->kind == WORK_KERNEL ? launch_prepare(&work->kernel.launch) : CUDA_SUCCESS;
}

static CUresult prepare_graph(Graph *graph, CUgraphNode *culprit)
{
    *culprit = NULL;
    TRY(graph_sort(graph));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = graph->nodes.items[i];
        *culprit = node->original;
        TRY(prepare_work(&node->kept.work, culprit));
    }
    *culprit = NULL;
    return CUDA_SUCCESS;
}

static CUresult prepared_clone(const Graph *graph, Graph **clone, CUgraphNode *culprit)
{
    TRY(graph_clone(graph, clone));
    (*clone)->is_owned = true;
    CUresult result = prepare_graph(*clone, culprit);
    if (result != CUDA_SUCCESS)
        graph_destroy(*clone);
    return result;
}

static CUresult instantiate(CUgraphExec *handle, Graph *graph, uint64_t flags, CUgraphNode *culprit)
{
    Context *context;
    Executable *executable;
    TRY(context_for_work(&context));
    REQUIRE(handle && flags < 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    REQUIRE_OR(!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH), unsupported("launching a graph from a kernel"));
    REQUIRE_OR(!graph->has_memory_nodes || !handle_find(HANDLE_EXECUTABLE, graph->executable),
               CUDA_ERROR_NOT_SUPPORTED);
    TRY_NEW_HANDLE(executable, HANDLE_EXECUTABLE);
    CUresult result = prepared_clone(graph, &executable->graph, culprit);
    if (result != CUDA_SUCCESS) {
        handle_delete(executable);
        return result;
    }
    executable->flags = flags & ~CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    pthread_mutex_init(&executable->lock, NULL);
    *handle = executable->handle;
    if (graph->has_memory_nodes)
        graph->executable = executable->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuGraphInstantiateWithParams(CUgraphExec *handle, CUgraph graph_handle,
                                          CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    Graph *graph;
    REQUIRE(parameters);
    parameters->hErrNode_out = NULL;
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    TRY(graph_from_handle(graph_handle, &graph));
    CUresult result = instantiate(handle, graph, parameters->flags, &parameters->hErrNode_out);
    if (result == CUDA_SUCCESS)
        parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    else if (graph_sort(graph) == CUDA_ERROR_INVALID_VALUE)
        parameters->result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    return result;
}

CUresult api_cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags)
{
    REQUIRE(!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
    return api_cuGraphInstantiateWithParams(handle, graph, &(CUDA_GRAPH_INSTANTIATE_PARAMS){.flags = flags});
}

CUresult api_cuGraphInstantiate_v2(CUgraphExec *handle, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_size)
{
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters = {0};
    CUresult result = api_cuGraphInstantiateWithParams(handle, graph, &parameters);
    GIVE(culprit, parameters.hErrNode_out);
    if (log_size)
        GIVE(log, '\0');
    return result;
}

CUresult api_cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t *flags)
{
    Executable *executable;
    REQUIRE(flags);
    TRY(executable_from_handle(handle, &executable));
    *flags = executable->flags;
    return CUDA_SUCCESS;
}

/* Destroying */

static bool lends_to_launches(const Graph *graph)
{
    bool lends = graph->has_memory_nodes || graph->holds.count;
    for (size_t i = 0; i < graph->nodes.count && !lends; i++) {
        const Work *work = &((const Node *)graph->nodes.items[i])->kept.work;
        lends = work->kind == WORK_CHILD && lends_to_launches(work->child);
    }
    return lends;
}

static void destroy_graph_later(void *graph)
{
    graph_destroy(graph);
}

static bool is_idle(Executable *executable)
{
    return marker_set_after(&executable->latest_launch, &executable->bookmark) == CUDA_SUCCESS &&
           marker_is_passed(&executable->latest_launch);
}

/* Destroys the object when the launches so far have ended. If that cannot be arranged, it lasts. */
static void destroy_when_idle(Executable *executable, void (*destroy)(void *object), void *object)
{
    Marker copy = {0};
    if (is_idle(executable))
        destroy(object);
    else if (!executable->bookmark.context && marker_copy(&copy, &executable->latest_launch) == CUDA_SUCCESS)
        marker_defer(&copy, destroy, object);
    marker_free(&copy);
}

/* Memory and user objects must outlast the launches. */
static void retire_graph(Executable *executable, Graph *graph)
{
    if (lends_to_launches(graph))
        destroy_when_idle(executable, destroy_graph_later, graph);
    else
        graph_destroy(graph);
}

CUresult api_cuGraphExecDestroy(CUgraphExec handle)
{
    Executable *executable;
    TRY(executable_from_handle(handle, &executable));
    retire_graph(executable, executable->graph);
    if (executable->replay)
        destroy_when_idle(executable, replay_destroy, executable->replay);
    marker_free(&executable->latest_launch);
    pthread_mutex_destroy(&executable->lock);
    handle_delete(executable);
    return CUDA_SUCCESS;
}

/* Launching */

static CUresult run_on_another_device(const Work *work, Context *context, Stream *stream)
{
    Stream *detour;
    TRY(stream_create(context, CU_STREAM_NON_BLOCKING, 0, &detour));
    stream_end(stream, CUDA_SUCCESS);
    CUresult result = stream_follow(detour, stream);
    if (result == CUDA_SUCCESS)
        result = work_run(work, detour);
    if (stream_end(detour, result) == CUDA_SUCCESS)
        result = stream_follow(stream, detour);
    stream_retire(detour);
    return result;
}

static CUresult run_graph(const Graph *graph, Stream *stream);

static CUresult run_node(const Node *node, Stream *stream)
{
    const Work *work = &node->kept.work;
    if (node->disabled)
        return CUDA_SUCCESS;
    if (work->kind == WORK_CHILD)
        return run_graph(work->child, stream);
    if (work->kind == WORK_ALLOCATE || work->kind == WORK_FREE)
        return graph_memory_run(work);
    TRY(kept_work_check(&node->kept));
    Context *context = stream->context;
    if (node->kept.context && node->kept.context != context->handle)
        TRY(context_from_handle(node->kept.context, &context));
    return context->device == stream->context->device ? work_run(work, stream)
                                                      : run_on_another_device(work, context, stream);
}

static CUresult run_graph(const Graph *graph, Stream *stream)
{
    for (size_t i = 0; i < graph->order.count; i++)
        TRY(run_node(graph->order.items[i], stream));
    return CUDA_SUCCESS;
}

static bool has_unfreed_memory(const Graph *graph)
{
    for (size_t i = 0; graph->has_memory_nodes && i < graph->nodes.count; i++) {
        const Work *work = &((const Node *)graph->nodes.items[i])->kept.work;
        if ((work->kind == WORK_ALLOCATE && graph_memory_is_allocated(work->memory)) ||
            (work->kind == WORK_CHILD && has_unfreed_memory(work->child)))
            return true;
    }
    return false;
}

static CUresult find_for_launch(CUgraphExec handle, CUstream stream_handle, Executable **executable, Stream **stream)
{
    TRY(executable_from_handle(handle, executable));
    TRY(stream_from_handle(stream_handle, stream));
    return stream_forbid_capture(*stream);
}

/* NULL if the nodes are to run one by one. The memory of a graph's own is not there until its nodes run. */
static const Replay *usable_replay(Executable *executable, const Context *context)
{
    if (!executable->has_changed && replay_is_current(executable->replay, context))
        return executable->replay;
    if (!dispatch_backend->graph_create || executable->graph->has_memory_nodes ||
        (executable->replay && !is_idle(executable)))
        return NULL;
    replay_renew(&executable->replay, executable->graph, context);
    executable->has_changed = false;
    return executable->replay;
}

/* Launches of one executable graph never overlap. */
static CUresult follow_latest_launch(Executable *executable, const Stream *stream)
{
    if (!executable->first_stream_id)
        executable->first_stream_id = stream->id;
    executable->changes_streams |= stream->id != executable->first_stream_id;
    if (!executable->changes_streams)
        return CUDA_SUCCESS;
    TRY(marker_set_after(&executable->latest_launch, &executable->bookmark));
    return marker_await(&executable->latest_launch, stream);
}

static CUresult mark_end_of_launch(Executable *executable, Stream *stream, const Replay *replay)
{
    if (replay && replay_is_whole(replay) && !executable->changes_streams && !executable->graph->holds.count) {
        stream_end(stream, CUDA_SUCCESS);
        executable->bookmark = bookmark_at_end(stream);
        return CUDA_SUCCESS;
    }
    TRY(stream_end(stream, marker_set(&executable->latest_launch, stream)));
    executable->bookmark = (Bookmark){0};
    return CUDA_SUCCESS;
}

CUresult api_cuGraphLaunch(CUgraphExec handle, CUstream stream_handle)
{
    Executable *executable;
    Stream *stream;
    TRY(find_for_launch(handle, stream_handle, &executable, &stream));
    LOCKED(&executable->lock);
    REQUIRE(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH ||
            !has_unfreed_memory(executable->graph));
    TRY(stream_begin(stream));
    TRY(follow_latest_launch(executable, stream));
    const Replay *replay = usable_replay(executable, stream->context);
    CUresult result = replay ? replay_run(replay, stream, run_node) : run_graph(executable->graph, stream);
    TRY(mark_end_of_launch(executable, stream, replay));
    return result;
}

/* Instantiating has loaded everything. */
CUresult api_cuGraphUpload(CUgraphExec handle, CUstream stream_handle)
{
    Executable *executable;
    Stream *stream;
    return find_for_launch(handle, stream_handle, &executable, &stream);
}

/* Updating. The nodes of two graphs are paired by rank. */

static const Node *node_at_rank(const Graph *graph, size_t rank)
{
    return graph->order.items[rank];
}

static CUgraphExecUpdateResultInfo compare_graphs(const Graph *old, const Graph *changed);

static CUgraphExecUpdateResultInfo compare_nodes(const Node *old, const Node *changed)
{
    CUgraphExecUpdateResultInfo verdict = {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, changed->original, NULL};
    if (old->incoming.count != changed->incoming.count)
        return verdict;
    for (size_t i = 0; i < old->incoming.count; i++) {
        const Node *from = ((const Edge *)changed->incoming.items[i])->from;
        verdict.errorFromNode = from->original;
        if (from->rank != ((const Edge *)old->incoming.items[i])->from->rank)
            return verdict;
    }
    const Work *before = &old->kept.work;
    const Work *after = &changed->kept.work;
    verdict.errorFromNode = NULL;
    if (before->kind != after->kind)
        verdict.result = CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    else if (before->kind == WORK_KERNEL && before->kernel.launch.cooperative != after->kernel.launch.cooperative)
        verdict.result = CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
    else
        verdict =
            before->kind == WORK_CHILD ? compare_graphs(before->child, after->child) : (CUgraphExecUpdateResultInfo){0};
    return verdict;
}

static CUgraphExecUpdateResultInfo compare_graphs(const Graph *old, const Graph *changed)
{
    CUgraphExecUpdateResultInfo verdict = {0};
    if (old->order.count != changed->order.count)
        verdict.result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t rank = 0; rank < old->order.count && !verdict.result; rank++)
        verdict = compare_nodes(node_at_rank(old, rank), node_at_rank(changed, rank));
    return verdict;
}

/* The application goes on naming the nodes of the graph that it instantiated. */
static void inherit_identities(const Graph *old, Graph *changed)
{
    for (size_t rank = 0; rank < old->order.count; rank++) {
        const Node *before = node_at_rank(old, rank);
        Node *after = changed->order.items[rank];
        after->original = before->original;
        after->disabled = before->disabled;
        if (before->kept.work.kind == WORK_CHILD)
            inherit_identities(before->kept.work.child, after->kept.work.child);
    }
}

static CUresult replace_graph(Executable *executable, Graph **place, const Graph *source,
                              CUgraphExecUpdateResultInfo *verdict)
{
    Graph *changed;
    *verdict = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    TRY(prepared_clone(source, &changed, &verdict->errorNode));
    *verdict = compare_graphs(*place, changed);
    if (verdict->result != CU_GRAPH_EXEC_UPDATE_SUCCESS) {
        graph_destroy(changed);
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    inherit_identities(*place, changed);
    retire_graph(executable, *place);
    *place = changed;
    executable->has_changed = true;
    return CUDA_SUCCESS;
}

static bool is_same_launch(const Work *a, const Work *b)
{
    const Launch *first = &a->kernel.launch;
    const Launch *second = &b->kernel.launch;
    return a->kind == WORK_KERNEL && a->kernel.function == b->kernel.function &&
           memcmp(first->grid, second->grid, sizeof first->grid) == 0 &&
           memcmp(first->block, second->block, sizeof first->block) == 0 &&
           first->dynamic_shared_bytes == second->dynamic_shared_bytes &&
           memcmp(first->buffer, second->buffer, first->buffer_bytes) == 0;
}

/* Most updates change a few nodes of a graph that lends nothing to its launches, and need no clone. */
static bool can_update_in_place(const Graph *graph, Graph *source)
{
    if (lends_to_launches(graph) || lends_to_launches(source) || graph_sort(source) != CUDA_SUCCESS ||
        source->order.count != graph->order.count)
        return false;
    for (size_t rank = 0; rank < source->order.count; rank++) {
        const Node *old = node_at_rank(graph, rank);
        const Node *node = node_at_rank(source, rank);
        if (node->kept.work.kind == WORK_CHILD || compare_nodes(old, node).result || kept_work_check(&node->kept))
            return false;
        if (!is_same_launch(&old->kept.work, &node->kept.work) && prepare_work(&node->kept.work, NULL))
            return false;
    }
    return true;
}

static CUresult update_in_place(Executable *executable, const Graph *source)
{
    for (size_t rank = 0; rank < source->order.count; rank++) {
        KeptWork *kept = &((Node *)executable->graph->order.items[rank])->kept;
        const KeptWork *wanted = &node_at_rank(source, rank)->kept;
        if (is_same_launch(&kept->work, &wanted->work))
            continue;
        executable->has_changed = true;
        TRY(kept_work_set(kept, &wanted->work, wanted->context));
    }
    return CUDA_SUCCESS;
}

CUresult api_cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph source_handle, CUgraphExecUpdateResultInfo *verdict)
{
    Executable *executable;
    Graph *source;
    REQUIRE(verdict);
    TRY(executable_from_handle(handle, &executable));
    TRY(graph_from_handle(source_handle, &source));
    LOCKED(&executable->lock);
    if (!can_update_in_place(executable->graph, source))
        return replace_graph(executable, &executable->graph, source, verdict);
    CUresult result = update_in_place(executable, source);
    *verdict =
        (CUgraphExecUpdateResultInfo){.result = result ? CU_GRAPH_EXEC_UPDATE_ERROR : CU_GRAPH_EXEC_UPDATE_SUCCESS};
    return result;
}

CUresult api_cuGraphExecUpdate(CUgraphExec handle, CUgraph source, CUgraphNode *culprit,
                               CUgraphExecUpdateResult *outcome)
{
    CUgraphExecUpdateResultInfo verdict = {.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    CUresult result = api_cuGraphExecUpdate_v2(handle, source, &verdict);
    GIVE(culprit, verdict.errorNode);
    GIVE(outcome, verdict.result);
    return result;
}

/* Single nodes, which may be in a child graph */

static Node *find_node(const Graph *graph, CUgraphNode original)
{
    Node *found = graph_find_clone(graph, original);
    for (size_t i = 0; !found && i < graph->nodes.count; i++) {
        const Work *work = &((const Node *)graph->nodes.items[i])->kept.work;
        if (work->kind == WORK_CHILD)
            found = find_node(work->child, original);
    }
    return found;
}

CUresult api_cuGraphExecNodeSetParams(CUgraphExec handle, CUgraphNode original, CUgraphNodeParams *parameters)
{
    Executable *executable;
    Work work;
    CUcontext context;
    TRY(executable_from_handle(handle, &executable));
    TRY(work_from_parameters(parameters, &work, &context));
    LOCKED(&executable->lock);
    Node *node = find_node(executable->graph, original);
    REQUIRE(node && node->kept.work.kind == work.kind);
    executable->has_changed = true;
    if (work.kind != WORK_CHILD)
        return node_set_work(node, &work, context);
    CUgraphExecUpdateResultInfo verdict;
    return replace_graph(executable, &node->kept.work.child, work.child, &verdict);
}

/* Reads the switch into `was`, and sets it if `wanted` is given. */
static CUresult exchange_enabled(CUgraphExec handle, CUgraphNode original, const unsigned *wanted, unsigned *was)
{
    Executable *executable;
    TRY(executable_from_handle(handle, &executable));
    LOCKED(&executable->lock);
    Node *node = find_node(executable->graph, original);
    REQUIRE(node && was && work_node_type(&node->kept.work) <= CU_GRAPH_NODE_TYPE_MEMSET);
    *was = !node->disabled;
    if (wanted) {
        node->disabled = !*wanted;
        executable->has_changed = true;
    }
    return CUDA_SUCCESS;
}

CUresult api_cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode node, unsigned enabled)
{
    return exchange_enabled(handle, node, &enabled, &(unsigned){0});
}

CUresult api_cuGraphNodeGetEnabled(CUgraphExec handle, CUgraphNode node, unsigned *enabled)
{
    return exchange_enabled(handle, node, NULL, enabled);
}
