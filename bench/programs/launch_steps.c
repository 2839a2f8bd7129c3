/* Counts Cuprite's instructions and its calls to HIP in one launch of each kind. Prints the rows of a table. */
#include <stdio.h>

#include "cuprite.h"
#include "session.h"
#include "steps.h"

enum {
    GRAPH_KERNELS = 20,
    WARMING_ROUNDS = 3
};

static CUfunction function;
static CUstream stream;
static CUgraphExec executable;

static void launch(void)
{
    MUST(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, session_parameters, NULL));
}

static CUresult do_nothing(void *native_stream, const void *arguments)
{
    (void)native_stream;
    (void)arguments;
    return CUDA_SUCCESS;
}

static void enqueue(void)
{
    MUST(cuprite_enqueue(stream, do_nothing, NULL, 0));
}

static void launch_graph(void)
{
    MUST(cuGraphLaunch(executable, stream));
}

static void report(const char *name, void (*call)(void))
{
    for (int round = 0; round < WARMING_ROUNDS; round++)
        call();
    Steps steps = steps_count(call, "cuda");
    MUST(cuCtxSynchronize());
    printf("| %s | %u | %u |\n", name, steps.total, steps.hip_calls);
}

static void capture_graph(void)
{
    CUgraph graph;
    MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < GRAPH_KERNELS; i++)
        launch();
    MUST(cuStreamEndCapture(stream, &graph));
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
}

int main(void)
{
    CUstream own = stream = session_start();
    CUkernel kernel = session_empty_kernel(4);
    MUST(cuKernelGetFunction(&function, kernel));
    report("`cuLaunchKernel`, 4 parameters", launch);
    stream = NULL;
    report("the same on the default stream", launch);
    function = (CUfunction)kernel;
    report("the same with a `CUkernel`, as cudart does", launch);
    stream = own;
    MUST(cuKernelGetFunction(&function, session_empty_kernel(MOST_PARAMETERS)));
    report("`cuLaunchKernel`, 16 parameters", launch);
    report("`cuprite_enqueue`", enqueue);
    capture_graph();
    report("`cuGraphLaunch`, 20 kernels", launch_graph);
    return 0;
}
