/* The way from a graph to its engines, their configurations and an execution plan. An engine has no knobs. */
#include "libs/cudnn/backend/finalize.h"

#include "libs/cudnn/backend/plan.h"

static cudnnStatus_t set_integer(Node *node, cudnnBackendAttributeName_t name, int64_t value)
{
    return node_set(node, name, CUDNN_TYPE_INT64, 1, &value);
}

static cudnnStatus_t finalize_tensor(const Node *tensor)
{
    int64_t rank = node_count(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS);
    DNN_REQUIRE(node_count(tensor, CUDNN_ATTR_TENSOR_STRIDES) == rank);
    for (int64_t i = 0; i < rank; i++)
        DNN_REQUIRE(node_integer(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS, i) > 0 &&
                    node_integer(tensor, CUDNN_ATTR_TENSOR_STRIDES, i) >= 0);
    return CUDNN_STATUS_SUCCESS;
}

/* A graph that we cannot run is no error. It has no engines, so that the caller can take another way. */
static cudnnStatus_t finalize_graph(Node *graph)
{
    Plan plan;
    cudnnStatus_t status = plan_recognise(graph, &plan);
    if (status == CUDNN_STATUS_NOT_SUPPORTED)
        return set_integer(graph, CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, 0);
    DNN_TRY(status);
    DNN_TRY(set_integer(graph, CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, plan.engines.count));
    graph->plan = malloc(sizeof plan);
    DNN_REQUIRE_OR(graph->plan, CUDNN_STATUS_ALLOC_FAILED);
    *graph->plan = plan;
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t find_engine(const Node *engine, const Plan **plan, int *index)
{
    const Node *graph = node_child(engine, CUDNN_ATTR_ENGINE_OPERATION_GRAPH, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    int64_t asked = node_integer(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, 0);
    DNN_REQUIRE(graph && asked >= 0);
    DNN_SUPPORT(graph->plan && asked < graph->plan->engines.count);
    *plan = graph->plan;
    *index = asked;
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t finalize_engine(Node *engine)
{
    const Plan *plan;
    int index;
    DNN_TRY(find_engine(engine, &plan, &index));
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_WINOGRAD + 1];
    int count = 0;
    for (cudnnBackendNumericalNote_t note = 0; note < COUNT_OF(notes); note++)
        if (plan->engines.items[index].notes & 1 << note)
            notes[count++] = note;
    return node_set(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, count, notes);
}

static cudnnStatus_t fill_configuration(Node *graph, int64_t index, Node *engine, Node *configuration)
{
    DNN_REQUIRE_OR(engine && configuration, CUDNN_STATUS_ALLOC_FAILED);
    DNN_TRY(node_set(engine, CUDNN_ATTR_ENGINE_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, (void *)&graph));
    DNN_TRY(set_integer(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, index));
    DNN_TRY(node_finalize(engine));
    DNN_TRY(node_set(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, (void *)&engine));
    return node_finalize(configuration);
}

/* The fallback is the last engine. */
static cudnnStatus_t finalize_heuristics(Node *heuristics)
{
    Node *graph =
        node_child(heuristics, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    DNN_REQUIRE(graph);
    if (!graph->plan)
        return CUDNN_STATUS_SUCCESS;
    Node *configurations[COUNT_OF(graph->plan->engines.items)] = {0};
    int engines = graph->plan->engines.count;
    int count = node_integer(heuristics, CUDNN_ATTR_ENGINEHEUR_MODE, 0) == CUDNN_HEUR_MODE_FALLBACK ? 1 : engines;
    cudnnStatus_t status = CUDNN_STATUS_SUCCESS;
    for (int i = 0; i < count && status == CUDNN_STATUS_SUCCESS; i++) {
        Node *engine = node_create(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
        configurations[i] = node_create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
        status = fill_configuration(graph, engines - count + i, engine, configurations[i]);
        node_release(engine);
    }
    if (status == CUDNN_STATUS_SUCCESS)
        status = node_set(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, count,
                          (void *)configurations);
    for (int i = 0; i < count; i++)
        node_release(configurations[i]);
    return status;
}

static cudnnStatus_t find_configured_engine(const Node *configuration, const Plan **plan, int *index)
{
    DNN_REQUIRE(configuration);
    const Node *engine = node_child(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    DNN_REQUIRE(engine);
    DNN_SUPPORT(node_count(configuration, CUDNN_ATTR_ENGINECFG_KNOB_CHOICES) == 0);
    return find_engine(engine, plan, index);
}

static const Node *configuration_of(const Node *execution_plan)
{
    return node_child(execution_plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
}

static cudnnStatus_t set_workspace_size(Node *node, cudnnBackendAttributeName_t name, const Node *configuration)
{
    const Plan *plan;
    int index;
    DNN_TRY(find_configured_engine(configuration, &plan, &index));
    return set_integer(node, name, plan->engines.items[index].workspace_bytes);
}

static cudnnStatus_t derive(Node *node)
{
    switch (node->kind) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR:
        return finalize_tensor(node);
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
        return finalize_graph(node);
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR:
        return finalize_heuristics(node);
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR:
        return finalize_engine(node);
#if LIBRARY_MAJOR != 8
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR:
        return set_workspace_size(node, CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE, node);
#endif
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
        return set_workspace_size(node, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, configuration_of(node));
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR:
        DNN_REQUIRE(node_count(node, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS) ==
                    node_count(node, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS));
        return CUDNN_STATUS_SUCCESS;
    default:
        return CUDNN_STATUS_SUCCESS;
    }
}

cudnnStatus_t node_finalize(Node *node)
{
    DNN_TRY(derive(node));
    node->is_final = true;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t node_execute(cudnnHandle_t handle, const Node *execution_plan, const Node *variant_pack)
{
    const Plan *plan;
    int index;
    DNN_TRY(find_configured_engine(configuration_of(execution_plan), &plan, &index));
    DNN_SUPPORT(!variant_pack->is_unfamiliar);
    return plan_run(handle, plan, index, variant_pack);
}
