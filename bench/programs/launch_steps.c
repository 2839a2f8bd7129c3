/* Counts Cuprite's instructions and its calls to HIP in one launch of each kind. Prints the rows of a table. */
#include <stdint.h>
#include <stdio.h>

#include "cuprite.h"
#include "session.h"
#include "steps.h"

enum {
    GRAPH_KERNELS = 20,
    CHANGED_KERNELS = 2,
    WARMING_ROUNDS = 3
};

static CUfunction function;
static CUstream stream;
static CUgraphExec executable;
static CUgraph update;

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
    MUST(cuprite_enqueue(stream, do_nothing, &function, sizeof(CUfunction)));
}

static void launch_graph(void)
{
    MUST(cuGraphLaunch(executable, stream));
}

static void print_row(const char *name, void (*call)(void))
{
    MUST(cuCtxSynchronize());
    Steps steps = steps_count(call, "cuda");
    printf("| %s | %u | %u |\n", name, steps.total, steps.hip_calls);
}

static void report(const char *name, void (*call)(void))
{
    for (int round = 0; round < WARMING_ROUNDS; round++)
        call();
    print_row(name, call);
}

static CUgraph capture_graph(void)
{
    CUgraph graph;
    MUST(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < GRAPH_KERNELS; i++) {
        static uint64_t token;
        session_parameters[0] = i < CHANGED_KERNELS ? &token : session_parameters[1];
        token++;
        launch();
    }
    MUST(cuStreamEndCapture(stream, &graph));
    return graph;
}

static void update_and_launch_graph(void)
{
    MUST(cuGraphExecUpdate_v2(executable, update, &(CUgraphExecUpdateResultInfo){0}));
    launch_graph();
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
    MUST(cuGraphInstantiateWithFlags(&executable, capture_graph(), 0));
    report("`cuGraphLaunch`, 20 kernels", launch_graph);
    update = capture_graph();
    print_row("`cuGraphExecUpdate` that changes 2 of them, and a launch", update_and_launch_graph);
    return 0;
}
