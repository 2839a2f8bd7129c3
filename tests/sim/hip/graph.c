/* Graphs, as far as Cuprite uses them: one chain of nodes, whose launch makes each node's own call. Changing or
 * destroying one while a launch is pending stops the test, since not every release of HIP allows it. */
#include "gpu/code_object.h"
#include "hip/queue.h"

#include <stdlib.h>
#include <string.h>

struct hipGraphNode {
    size_t position;
    hipKernelNodeParams kernel; /* it is a launch if this has a function */
    void *arguments;
    hipMemsetParams fill; /* it is a fill if this has an element size; a copy uses the address and the width */
    const void *source;
};

struct ihipGraph {
    hipGraphNode_t *nodes;
    size_t count;
};

struct hipGraphExec {
    struct ihipGraph copy;
    Device *device;
    Ticket latest_launch;
};

static size_t argument_bytes(const hipKernelNodeParams *kernel)
{
    return ((const Kernel *)kernel->func)->arguments[0].size;
}

/* Cuprite's kernels have one parameter. */
static void keep_kernel(hipGraphNode_t node, const hipKernelNodeParams *kernel)
{
    void *arguments = memcpy(sim_allocate(argument_bytes(kernel)), kernel->kernelParams[0], argument_bytes(kernel));
    node->kernel = *kernel;
    node->kernel.kernelParams = &node->arguments;
    node->arguments = arguments;
}

static hipGraphNode_t append(hipGraph_t graph, struct hipGraphNode contents)
{
    hipGraphNode_t node = memcpy(sim_allocate(sizeof *node), &contents, sizeof *node);
    node->position = graph->count;
    if (contents.kernel.func)
        keep_kernel(node, &contents.kernel);
    graph->nodes = sim_resize(graph->nodes, (graph->count + 1) * sizeof(hipGraphNode_t));
    return graph->nodes[graph->count++] = node;
}

static hipError_t add_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *before, size_t count,
                           struct hipGraphNode contents)
{
    REQUIRE(node && graph && count == MIN(graph->count, 1), hipErrorInvalidValue);
    REQUIRE(!count || *before == graph->nodes[graph->count - 1], hipErrorNotSupported);
    *node = append(graph, contents);
    return hipSuccess;
}

static void free_nodes(hipGraph_t graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        free(graph->nodes[i]->arguments);
        free(graph->nodes[i]);
    }
    free(graph->nodes);
}

hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags)
{
    ENTER();
    REQUIRE(graph && !flags, hipErrorInvalidValue);
    *graph = sim_allocate(sizeof **graph);
    return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph)
{
    ENTER();
    REQUIRE(graph, hipErrorInvalidValue);
    free_nodes(graph);
    free(graph);
    return hipSuccess;
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *before, size_t count,
                                 const hipKernelNodeParams *kernel)
{
    ENTER();
    REQUIRE(kernel && kernel->func && kernel->kernelParams && !kernel->extra, hipErrorInvalidValue);
    return add_node(node, graph, before, count, (struct hipGraphNode){.kernel = *kernel});
}

hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *before, size_t count,
                                   void *to, const void *from, size_t size, hipMemcpyKind kind)
{
    ENTER();
    REQUIRE(to && from && size && kind == hipMemcpyDefault, hipErrorInvalidValue);
    return add_node(node, graph, before, count,
                    (struct hipGraphNode){.fill = {.dst = to, .width = size}, .source = from});
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *before, size_t count,
                                 const hipMemsetParams *fill)
{
    ENTER();
    REQUIRE(fill && fill->width && fill->height == 1 && fill->elementSize, hipErrorInvalidValue);
    return add_node(node, graph, before, count, (struct hipGraphNode){.fill = *fill});
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *executable, hipGraph_t graph, unsigned long long flags)
{
    ENTER();
    REQUIRE(executable && graph && !flags, hipErrorInvalidValue);
    *executable = sim_allocate(sizeof **executable);
    (*executable)->device = device_current();
    for (size_t i = 0; i < graph->count; i++)
        append(&(*executable)->copy, *graph->nodes[i]);
    return hipSuccess;
}

static void require_idle(hipGraphExec_t executable, const char *function)
{
    if (ticket_query(executable->latest_launch) == hipErrorNotReady)
        sim_stop("%s: a launch of the graph is pending", function);
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t original,
                                           const hipKernelNodeParams *kernel)
{
    ENTER();
    REQUIRE(executable && original && kernel && original->position < executable->copy.count, hipErrorInvalidValue);
    hipGraphNode_t node = executable->copy.nodes[original->position];
    REQUIRE(kernel->func == node->kernel.func, hipErrorNotSupported);
    require_idle(executable, __func__);
    free(node->arguments);
    keep_kernel(node, kernel);
    return hipSuccess;
}

static hipError_t run_node(const struct hipGraphNode *node, hipStream_t stream)
{
    const hipKernelNodeParams *kernel = &node->kernel;
    const hipMemsetParams *fill = &node->fill;
    if (kernel->func)
        return hipModuleLaunchKernel(kernel->func, kernel->gridDim.x, kernel->gridDim.y, kernel->gridDim.z,
                                     kernel->blockDim.x, kernel->blockDim.y, kernel->blockDim.z, kernel->sharedMemBytes,
                                     stream, kernel->kernelParams, NULL);
    switch (fill->elementSize) {
    case 0:
        return hipMemcpyAsync(fill->dst, node->source, fill->width, hipMemcpyDefault, stream);
    case 1:
        return hipMemsetD8Async(fill->dst, (unsigned char)fill->value, fill->width, stream);
    case 2:
        return hipMemsetD16Async(fill->dst, (unsigned short)fill->value, fill->width, stream);
    default:
        return hipMemsetD32Async(fill->dst, (int)fill->value, fill->width, stream);
    }
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream)
{
    ENTER();
    REQUIRE(executable && stream, hipErrorInvalidValue);
    REQUIRE(stream->device == executable->device, hipErrorInvalidDevice);
    for (size_t i = 0; i < executable->copy.count; i++)
        HIP_TRY(run_node(executable->copy.nodes[i], stream));
    executable->latest_launch = (Ticket){stream->queue, stream->last_number};
    return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable)
{
    ENTER();
    REQUIRE(executable, hipErrorInvalidValue);
    require_idle(executable, __func__);
    free_nodes(&executable->copy);
    free(executable);
    return hipSuccess;
}
