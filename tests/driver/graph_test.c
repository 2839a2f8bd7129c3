/* Graphs across devices and streams, what they keep alive, and work of our own libraries in them. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cuprite.h"
#include "support.h"

static CUgraph new_graph(void)
{
    CUgraph graph;
    OK(cuGraphCreate(&graph, 0));
    return graph;
}

static CUgraphExec instantiate(CUgraph graph, unsigned flags)
{
    CUgraphExec executable;
    OK(cuGraphInstantiateWithFlags(&executable, graph, flags));
    return executable;
}

TEST(nodes_on_two_devices_keep_their_order)
{
    CUcontext other;
    void *host;
    OK(cuMemAllocHost_v2(&host, sizeof(unsigned)));
    CUdeviceptr word = (uintptr_t)memset(host, 0, sizeof(unsigned));
    OK(cuCtxCreate_v2(&other, 0, 1));
    CUfunction remote = load_kernel(digit_ptx, "digit", &(CUmodule){0});
    OK(cuCtxPopCurrent_v2(NULL));
    CUgraph graph = new_graph();
    CUgraphNode first = add_digit_node(graph, NULL, digit, word, 1);
    add_digit_node(graph, add_digit_node(graph, first, remote, word, 2), digit, word, 3);
    CUgraphExec executable = instantiate(graph, 0);
    OK(cuGraphLaunch(executable, NULL));
    OK(cuGraphLaunch(executable, NULL));
    assert_int_equal(read_word(word), 123123);
    OK(cuCtxDestroy_v2(other));
}

TEST(launches_in_different_streams_do_not_overlap)
{
    atomic_bool open = false;
    CUstream first = new_stream();
    CUstream second = new_stream();
    CUdeviceptr word = new_word();
    CUgraph graph = new_graph();
    add_digit_node(graph, NULL, digit, word, 1);
    CUgraphExec executable = instantiate(graph, 0);
    hold(first, &open);
    OK(launch(digit, first, word, 5));
    OK(cuGraphLaunch(executable, first));
    OK(cuGraphLaunch(executable, second));
    usleep(20000);
    open = true;
    assert_int_equal(read_word(word), 511);
}

static CUgraph two_digits(CUfunction function, CUdeviceptr word, unsigned second)
{
    CUgraph graph = new_graph();
    add_digit_node(graph, add_digit_node(graph, NULL, function, word, 1), function, word, second);
    return graph;
}

static void update(CUgraphExec executable, CUgraph graph)
{
    OK(cuGraphExecUpdate_v2(executable, graph, &(CUgraphExecUpdateResultInfo){0}));
    OK(cuGraphDestroy(graph));
}

TEST(each_launch_sees_the_latest_update)
{
    CUstream stream = new_stream();
    CUdeviceptr word = new_word();
    CUfunction functions[] = {digit, load_kernel(digit_ptx, "digit", &(CUmodule){0})};
    CUgraphExec executable = instantiate(two_digits(digit, word, 0), 0);
    for (unsigned round = 0; round < 300; round++) {
        update(executable, two_digits(functions[round > 200 && round % 7 < 3], word, round % 10));
        OK(cuMemsetD32Async(word, 0, 1, stream));
        OK(cuGraphLaunch(executable, stream));
        assert_int_equal(read_word(word), 10 + round % 10);
    }
}

TEST(a_pending_launch_is_not_disturbed)
{
    atomic_bool open = false;
    CUstream first = new_stream();
    CUstream second = new_stream();
    CUdeviceptr word = new_word();
    CUgraphExec executable = instantiate(two_digits(digit, word, 2), 0);
    hold(first, &open);
    OK(cuGraphLaunch(executable, first));
    OK(cuStreamDestroy_v2(first));
    OK(cuGraphLaunch(executable, second));
    update(executable, two_digits(digit, word, 3));
    OK(cuGraphLaunch(executable, second));
    OK(cuGraphExecDestroy(executable));
    open = true;
    assert_int_equal(read_word(word), 121213);
}

TEST(a_launch_fails_once_its_module_is_unloaded)
{
    CUmodule module;
    CUgraphExec executable = instantiate(two_digits(load_kernel(digit_ptx, "digit", &module), new_word(), 2), 0);
    OK(cuGraphLaunch(executable, NULL));
    OK(cuModuleUnload(module));
    FAILS(cuGraphLaunch(executable, NULL), INVALID_HANDLE);
}

static void set_flag(void *flag)
{
    *(atomic_bool *)flag = true;
}

TEST(a_user_object_outlives_a_pending_launch)
{
    static atomic_bool destroyed;
    atomic_bool open = false;
    CUuserObject object;
    CUstream stream = new_stream();
    CUgraph graph = new_graph();
    OK(cuUserObjectCreate(&object, &destroyed, set_flag, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    OK(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    CUgraphExec executable = instantiate(graph, 0);
    hold(stream, &open);
    OK(cuGraphLaunch(executable, stream));
    OK(cuGraphDestroy(graph));
    OK(cuGraphExecDestroy(executable));
    usleep(20000);
    bool destroyed_early = destroyed;
    open = true;
    OK(cuCtxSynchronize());
    for (int i = 0; i < 10000 && !destroyed; i++)
        usleep(1000);
    assert_true(destroyed && !destroyed_early);
}

TEST(unfreed_graph_memory_outlives_its_graph_and_blocks_a_relaunch)
{
    CUgraph graph;
    CUdeviceptr word;
    CUstream stream = new_stream();
    OK(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuMemAllocAsync(&word, sizeof(unsigned), stream));
    OK(cuMemsetD32Async(word, 42, 1, stream));
    OK(cuStreamEndCapture(stream, &graph));
    CUgraphExec executable = instantiate(graph, 0);
    OK(cuGraphLaunch(executable, stream));
    FAILS(cuGraphLaunch(executable, stream), INVALID_VALUE);
    OK(cuMemFreeAsync(word, stream));
    OK(cuGraphLaunch(executable, stream));
    OK(cuGraphExecDestroy(executable));
    OK(cuGraphDestroy(graph));
    assert_int_equal(read_word(word), 42);
    OK(cuMemFree_v2(word));
    FAILS(cuMemFree_v2(word), INVALID_VALUE);
}

TEST(a_captured_launch_survives_a_lower_shared_limit)
{
    CUgraph graph;
    CUstream stream = new_stream();
    CUdeviceptr word = new_word();
    CUfunction function = load_kernel(digit_ptx, "digit", &(CUmodule){0});
    OK(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 4096, stream, (void *[]){&word, &(unsigned){7}}, NULL));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 16));
    OK(cuGraphLaunch(instantiate(graph, 0), stream));
    assert_int_equal(read_word(word), 7);
}

TEST(a_moved_child_and_its_nodes_stay_reachable)
{
    CUdeviceptr word = new_word();
    CUgraph parent = new_graph();
    CUgraph child = new_graph();
    CUgraphNode inner = add_digit_node(child, add_digit_node(child, NULL, digit, word, 1), digit, word, 2);
    CUgraphNodeParams moved = {CU_GRAPH_NODE_TYPE_GRAPH, .graph = {child, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE}};
    OK(cuGraphAddNode(&(CUgraphNode){0}, parent, NULL, 0, &moved));
    FAILS(cuGraphDestroy(child), INVALID_VALUE);
    CUlaunchAttributeValue value = {.priority = -2};
    OK(cuGraphKernelNodeSetAttribute(inner, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
    OK(cuGraphKernelNodeGetAttribute(inner, CU_LAUNCH_ATTRIBUTE_PRIORITY, memset(&value, 0, sizeof value)));
    assert_int_equal(value.priority, -2);
    CUgraphExec executable = instantiate(parent, 0);
    OK(cuGraphLaunch(executable, NULL));
    OK(cuGraphNodeSetEnabled(executable, inner, false));
    OK(cuGraphExecUpdate_v2(executable, parent, &(CUgraphExecUpdateResultInfo){0}));
    OK(cuGraphLaunch(executable, NULL));
    assert_int_equal(read_word(word), 121);
}

static int native_total;

static CUresult add_to_total(void *native_stream, const void *amount)
{
    native_total += *(const int *)amount;
    return native_stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

TEST(work_of_a_library_runs_at_each_launch_with_its_own_arguments)
{
    const char *backend;
    CUgraph graph;
    CUstream stream = new_stream();
    int amount = 3;
    OK(cuprite_device_target(0, &backend, NULL));
    if (strcmp(backend, "cpu") == 0) {
        FAILS(cuprite_enqueue(stream, add_to_total, &amount, sizeof amount), NOT_SUPPORTED);
        return;
    }
    OK(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuprite_enqueue(stream, add_to_total, &amount, sizeof amount));
    OK(cuStreamEndCapture(stream, &graph));
    amount = 100;
    OK(cuprite_enqueue(stream, add_to_total, &amount, sizeof amount));
    CUgraphExec executable = instantiate(graph, 0);
    OK(cuGraphLaunch(executable, stream));
    OK(cuGraphLaunch(executable, stream));
    assert_int_equal(native_total, 106);
}

TEST(a_drawing_has_the_kernels_and_edges)
{
    char path[64];
    char text[1024] = "";
    CUgraph graph = new_graph();
    add_digit_node(graph, add_digit_node(graph, NULL, digit, 0, 1), digit, 0, 2);
    FILE *file = tmpfile();
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    OK(cuGraphDebugDotPrint(graph, path, 1));
    assert_true(fread(text, 1, sizeof text - 1, file));
    fclose(file);
    assert_true(strstr(text, "digraph") && strstr(text, "digit") && strstr(text, " -> "));
    FAILS(cuGraphDebugDotPrint(graph, "/dev/null/graph.dot", 0), OPERATING_SYSTEM);
}

RUN_TESTS(cmocka_unit_test(nodes_on_two_devices_keep_their_order),
          cmocka_unit_test(launches_in_different_streams_do_not_overlap),
          cmocka_unit_test(each_launch_sees_the_latest_update), cmocka_unit_test(a_pending_launch_is_not_disturbed),
          cmocka_unit_test(a_launch_fails_once_its_module_is_unloaded),
          cmocka_unit_test(a_user_object_outlives_a_pending_launch),
          cmocka_unit_test(unfreed_graph_memory_outlives_its_graph_and_blocks_a_relaunch),
          cmocka_unit_test(a_captured_launch_survives_a_lower_shared_limit),
          cmocka_unit_test(a_moved_child_and_its_nodes_stay_reachable),
          cmocka_unit_test(work_of_a_library_runs_at_each_launch_with_its_own_arguments),
          cmocka_unit_test(a_drawing_has_the_kernels_and_edges))
