/* Graphs. Each is one chain of nodes, which HIP turns into ready-made packets for a single hardware queue. */
#include <stdlib.h>

#include "hip_backend/objects.h"

struct BackendGraph {
    int device;
    hipGraph_t graph; /* its nodes name those of the executable graph */
    hipGraphExec_t executable;
    hipGraphNode_t nodes[];
};

static CUresult note_failure(const char *function, CUresult result)
{
    if (result != CUDA_SUCCESS)
        log_message(LOG_INFO, "%s failed, which may make a graph's launches slower", function);
    return result;
}

#define GRAPH_CALL(function, ...) note_failure(#function, HIP_CALL(function, __VA_ARGS__))

static hipKernelNodeParams kernel_parameters(const BackendLaunch *launch)
{
    return (hipKernelNodeParams){
        .func = launch->kernel->function,
        .gridDim = {launch->grid[0], launch->grid[1], launch->grid[2]},
        .blockDim = {launch->block[0], launch->block[1], launch->block[2]},
        .sharedMemBytes = launch->shared_bytes,
        .kernelParams = (void **)&launch->arguments,
    };
}

static CUresult add_node(BackendGraph *graph, const BackendStep *step, size_t position)
{
    hipGraphNode_t *node = &graph->nodes[position];
    const hipGraphNode_t *before = position ? node - 1 : NULL;
    size_t count = before != NULL;
    if (step->kind == BACKEND_STEP_LAUNCH) {
        hipKernelNodeParams launch = kernel_parameters(&step->launch);
        return GRAPH_CALL(hipGraphAddKernelNode, node, graph->graph, before, count, &launch);
    }
    if (step->kind == BACKEND_STEP_COPY)
        return GRAPH_CALL(hipGraphAddMemcpyNode1D, node, graph->graph, before, count, pointer_to(step->copy.to.address),
                          pointer_to(step->copy.from.address), step->copy.width, hipMemcpyDefault);
    hipMemsetParams fill = {
        .dst = pointer_to(step->fill.address),
        .elementSize = step->fill.element_bytes,
        .height = 1,
        .value = step->fill.value,
        .width = step->fill.width,
    };
    return GRAPH_CALL(hipGraphAddMemsetNode, node, graph->graph, before, count, &fill);
}

/* A call that fails may leave a stale handle. */
static CUresult build(BackendGraph *graph, const BackendStep *steps, size_t count)
{
    hipGraph_t chain;
    hipGraphExec_t executable;
    TRY(hip_device_enter(graph->device));
    TRY(GRAPH_CALL(hipGraphCreate, &chain, 0));
    graph->graph = chain;
    for (size_t i = 0; i < count; i++)
        TRY(add_node(graph, &steps[i], i));
    TRY(GRAPH_CALL(hipGraphInstantiateWithFlags, &executable, chain, 0));
    graph->executable = executable;
    return CUDA_SUCCESS;
}

CUresult hip_graph_create(int device, const BackendStep *steps, size_t count, BackendGraph **graph)
{
    if (!hip_functions.hipGraphCreate)
        return CUDA_ERROR_NOT_SUPPORTED;
    BackendGraph *created = calloc(1, sizeof *created + count * sizeof(hipGraphNode_t));
    if (!created)
        return CUDA_ERROR_OUT_OF_MEMORY;
    created->device = device;
    CUresult result = build(created, steps, count);
    if (result == CUDA_SUCCESS)
        *graph = created;
    else
        hip_graph_destroy(created);
    return result;
}

CUresult hip_graph_change(BackendGraph *graph, size_t step, const BackendLaunch *launch)
{
    hipKernelNodeParams parameters = kernel_parameters(launch);
    TRY(hip_device_enter(graph->device));
    return GRAPH_CALL(hipGraphExecKernelNodeSetParams, graph->executable, graph->nodes[step], &parameters);
}

CUresult hip_graph_launch(BackendQueue *queue, BackendGraph *graph)
{
    TRY(hip_device_enter(queue->device));
    return HIP_CALL(hipGraphLaunch, graph->executable, queue->stream);
}

void hip_graph_destroy(BackendGraph *graph)
{
    if (graph->executable)
        GRAPH_CALL(hipGraphExecDestroy, graph->executable);
    if (graph->graph)
        GRAPH_CALL(hipGraphDestroy, graph->graph);
    free(graph);
}
