/* The work of a node: making it from CUDA's parameters, and keeping a copy of it. */
#include "driver/code/launch.h"
#include "driver/graph/graph.h"
#include "driver/graph/memory.h"
#include "driver/memory/copy.h"
#include "driver/stream/event.h"

CUgraphNodeType work_node_type(const Work *work)
{
    static const CUgraphNodeType types[] = {
        [WORK_NOTHING] = CU_GRAPH_NODE_TYPE_EMPTY,      [WORK_KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,
        [WORK_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,        [WORK_FILL] = CU_GRAPH_NODE_TYPE_MEMSET,
        [WORK_HOST] = CU_GRAPH_NODE_TYPE_HOST,          [WORK_NATIVE] = CU_GRAPH_NODE_TYPE_HOST,
        [WORK_WORDS] = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, [WORK_RECORD] = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
        [WORK_WAIT] = CU_GRAPH_NODE_TYPE_WAIT_EVENT,    [WORK_CHILD] = CU_GRAPH_NODE_TYPE_GRAPH,
        [WORK_ALLOCATE] = CU_GRAPH_NODE_TYPE_MEM_ALLOC, [WORK_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE,
    };
    return types[work->kind];
}

/* Keeping */

/* Points `field` at the kept work's own copy of that many bytes. */
#define KEEP(kept, field, bytes) \
    (((kept)->storage = malloc(MAX(bytes, 1))) && ((field) = memcpy((kept)->storage, (field) ?: (void *)"", bytes)))

/* The storage is a pointer to each parameter, for cuGraphKernelNodeGetParams, and then the parameters. */
static CUresult keep_launch(KeptWork *kept)
{
    Launch *launch = &kept->work.kernel.launch;
    const ProgramKernel *kernel = kernel_description(launch->kernel);
    size_t pointer_bytes = align_up(kernel->parameter_count * sizeof(void *), _Alignof(max_align_t));
    TRY(launch_check(launch));
    void **pointers = kept->storage = malloc(pointer_bytes + kernel->parameter_bytes + 1);
    REQUIRE_OR(pointers, CUDA_ERROR_OUT_OF_MEMORY);
    char *buffer = (char *)pointers + pointer_bytes;
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        pointers[i] = buffer + kernel->parameters[i].offset;
    launch_pack(launch, buffer);
    kernel_expect(launch->kernel, launch->block, launch->dynamic_shared_bytes);
    return CUDA_SUCCESS;
}

static CUresult take_ownership(KeptWork *kept)
{
    Work *work = &kept->work;
    bool has_memory = true;
    switch (work->kind) {
    case WORK_KERNEL:
        return keep_launch(kept);
    case WORK_COPY:
        has_memory = KEEP(kept, work->copy.description, sizeof *work->copy.description);
        break;
    case WORK_NATIVE:
        has_memory = KEEP(kept, work->native.arguments, work->native.argument_bytes);
        break;
    case WORK_WORDS:
        has_memory = KEEP(kept, work->words.operations, work->words.count * sizeof *work->words.operations);
        break;
    case WORK_CHILD:
        TRY(graph_clone(work->child, &work->child));
        work->child->is_owned = true;
        break;
    case WORK_ALLOCATE:
    case WORK_FREE:
        graph_memory_retain(work->memory);
        break;
    default:
        break;
    }
    return has_memory ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult kept_work_set(KeptWork *kept, const Work *work, CUcontext context)
{
    KeptWork copy = {.work = *work, .context = context};
    TRY(take_ownership(&copy));
    kept_work_free(kept);
    *kept = copy;
    return CUDA_SUCCESS;
}

void kept_work_free(KeptWork *kept)
{
    if (kept->work.kind == WORK_CHILD)
        graph_destroy(kept->work.child);
    else if (kept->work.kind == WORK_ALLOCATE || kept->work.kind == WORK_FREE)
        graph_memory_release(kept->work.memory);
    free(kept->storage);
}

CUresult kept_work_check(const KeptWork *kept)
{
    bool is_stale = kept->work.kind == WORK_KERNEL && !handle_find(HANDLE_FUNCTION, kept->work.kernel.function);
    return is_stale ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

/* From parameters */

static CUresult kernel_from_parameters(const CUDA_KERNEL_NODE_PARAMS *parameters, Work *work, CUcontext *handle)
{
    Context *context = NULL;
    CUfunction function = parameters->func ? parameters->func : (CUfunction)parameters->kern;
    REQUIRE(function);
    if (!parameters->func)
        TRY(context_from_handle(parameters->ctx, &context));
    *work = (Work){.kind = WORK_KERNEL,
                   .kernel.launch = {.grid = {parameters->gridDimX, parameters->gridDimY, parameters->gridDimZ},
                                     .block = {parameters->blockDimX, parameters->blockDimY, parameters->blockDimZ},
                                     .dynamic_shared_bytes = parameters->sharedMemBytes}};
    TRY(kernel_work_bind(&work->kernel, function, &context, parameters->kernelParams, parameters->extra));
    *handle = context->handle;
    return CUDA_SUCCESS;
}

static CUresult event_from_parameters(WorkKind kind, CUevent handle, Work *work, CUcontext *context)
{
    Event *event;
    REQUIRE(event = handle_find(HANDLE_EVENT, handle));
    *work = (Work){.kind = kind, .event = handle};
    *context = event->context->handle;
    return CUDA_SUCCESS;
}

static CUresult child_from_parameters(const CUDA_CHILD_GRAPH_NODE_PARAMS *parameters, Work *work)
{
    *work = (Work){.kind = WORK_CHILD};
    TRY(graph_from_handle(parameters->graph, &work->child));
    REQUIRE(parameters->ownership <= CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE);
    REQUIRE_OR(parameters->ownership || !work->child->has_memory_nodes, CUDA_ERROR_NOT_SUPPORTED);
    return CUDA_SUCCESS;
}

static CUresult name_context(CUcontext given, CUcontext *handle)
{
    Context *context;
    TRY(context_from_handle(given, &context));
    *handle = context->handle;
    return CUDA_SUCCESS;
}

CUresult work_from_parameters(const CUgraphNodeParams *parameters, Work *work, CUcontext *context)
{
    REQUIRE(parameters && !parameters->reserved2);
    REQUIRE(!parameters->reserved0[0] && !parameters->reserved0[1] && !parameters->reserved0[2]);
    *work = (Work){0};
    *context = NULL;
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return kernel_from_parameters(&parameters->kernel, work, context);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        TRY(name_context(parameters->memcpy.copyCtx, context));
        return copy_plan(&parameters->memcpy.copyParams, work);
    case CU_GRAPH_NODE_TYPE_MEMSET: {
        CUDA_MEMSET_NODE_PARAMS fill;
        TRY(name_context(parameters->memset.ctx, context));
        return fill_plan(memcpy(&fill, &parameters->memset, sizeof fill), work);
    }
    case CU_GRAPH_NODE_TYPE_HOST:
        REQUIRE(parameters->host.fn);
        *work = (Work){.kind = WORK_HOST, .host = {.function = parameters->host.fn, .data = parameters->host.userData}};
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return child_from_parameters(&parameters->graph, work);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return event_from_parameters(WORK_WAIT, parameters->eventWait.event, work, context);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return event_from_parameters(WORK_RECORD, parameters->eventRecord.event, work, context);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        REQUIRE(parameters->memOp.flags == 0);
        TRY(name_context(parameters->memOp.ctx, context));
        *work = (Work){.kind = WORK_WORDS, .words = {parameters->memOp.paramArray, parameters->memOp.count}};
        return word_work_check(&work->words);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return unsupported("a conditional node or an external semaphore in a graph");
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

/* A kernel node keeps its attributes. */
CUresult node_set_work(Node *node, const Work *work, CUcontext context)
{
    const Work *old = &node->kept.work;
    Work changed = *work;
    REQUIRE(work->kind == old->kind);
    if (work->kind == WORK_KERNEL) {
        changed.kernel.launch.cooperative = old->kernel.launch.cooperative;
        changed.kernel.hints = old->kernel.hints;
    }
    return kept_work_set(&node->kept, &changed, context);
}
