/* Recognises the graphs that we can run, and runs them. */
#include "libs/cudnn/backend/plan.h"

#include <float.h>
#include <math.h>

/* A pass's kind of operation, and its attributes by the names that they have in the forward pass. */
typedef struct PassNames {
    cudnnBackendDescriptorType_t kind;
    cudnnBackendAttributeName_t alpha, beta, geometry, x, w, y;
} PassNames;

#define PASS_NAMES(kind, prefix, x, w, y)                                                                            \
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_ALPHA,     \
     CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_BETA,        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_CONV_DESC, \
     CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##x,         CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##w,       \
     CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##y}

static const PassNames passes[] = {
    [PASS_FORWARD] = PASS_NAMES(FORWARD, FORWARD, X, W, Y),
    [PASS_BACKWARD_DATA] = PASS_NAMES(BACKWARD_DATA, BWD_DATA, DX, W, DY),
    [PASS_BACKWARD_FILTER] = PASS_NAMES(BACKWARD_FILTER, BWD_FILTER, X, DW, DY),
};

static const Node *tensor_of(const Node *operation, cudnnBackendAttributeName_t name)
{
    return node_child(operation, name, CUDNN_BACKEND_TENSOR_DESCRIPTOR);
}

static int64_t id_of(const Node *tensor)
{
    return node_integer(tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, 0);
}

static bool is_virtual(const Node *tensor)
{
    return node_integer(tensor, CUDNN_ATTR_TENSOR_IS_VIRTUAL, 0);
}

/* Of a tensor in device memory. */
static cudnnStatus_t describe(const Node *tensor, TensorDescription *description, int64_t *id)
{
    DNN_REQUIRE(tensor);
    DNN_SUPPORT(!tensor->is_unfamiliar && !is_virtual(tensor) &&
                !node_integer(tensor, CUDNN_ATTR_TENSOR_IS_BY_VALUE, 0));
    DNN_SUPPORT(node_integer(tensor, CUDNN_ATTR_TENSOR_VECTOR_COUNT, 0) <= 1 &&
                !node_integer(tensor, CUDNN_ATTR_TENSOR_REORDERING_MODE, 0));
    DNN_SUPPORT(node_count(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS) <= CUDNN_DIM_MAX);
    description->type = node_integer(tensor, CUDNN_ATTR_TENSOR_DATA_TYPE, 0);
    description->rank = node_count(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS);
    for (int i = 0; i < description->rank; i++) {
        description->sizes[i] = node_integer(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS, i);
        description->strides[i] = node_integer(tensor, CUDNN_ATTR_TENSOR_STRIDES, i);
    }
    *id = id_of(tensor);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t read_geometry(const Node *node, Geometry *geometry)
{
    DNN_REQUIRE(node);
    int64_t rank = node_integer(node, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 0);
    DNN_SUPPORT(!node->is_unfamiliar && rank > 0 && rank <= SPATIAL_AXES);
    *geometry = (Geometry){.rank = rank,
                           .mode = node_integer(node, CUDNN_ATTR_CONVOLUTION_CONV_MODE, 0),
                           .compute_type = node_integer(node, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, 0)};
    for (int i = 0; i < rank; i++) {
        geometry->paddings[i] = node_integer(node, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, i);
        geometry->end_paddings[i] = node_integer(node, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, i);
        geometry->strides[i] = node_integer(node, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, i);
        geometry->dilations[i] = node_integer(node, CUDNN_ATTR_CONVOLUTION_DILATIONS, i);
    }
    return CUDNN_STATUS_SUCCESS;
}

/* `y_tensor` is the operation's own, or the one at the end of the operations that follow it. */
static cudnnStatus_t read_convolution(const Node *operation, Pass pass, const Node *y_tensor, Plan *plan)
{
    const PassNames *names = &passes[pass];
    TensorDescription x = {0}, w = {0}, y;
    Geometry geometry;
    DNN_TRY(read_geometry(node_child(operation, names->geometry, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR), &geometry));
    DNN_TRY(describe(tensor_of(operation, names->x), &x, &plan->x));
    DNN_TRY(describe(tensor_of(operation, names->w), &w, &plan->w));
    DNN_TRY(describe(y_tensor, &y, &plan->y));
    DNN_SUPPORT(x.rank == geometry.rank + 2 && w.rank == x.rank);
    geometry.groups = MIN(x.sizes[1] / w.sizes[1], INT32_MAX);
    return convolution_describe(pass, &geometry, &x, &w, &y, &plan->convolution);
}

static void scale_epilogue(Epilogue *epilogue, double factor)
{
    epilogue->scale = factor_of(epilogue->scale.wide * factor);
    for (size_t i = 0; i < COUNT_OF(epilogue->addends); i++)
        epilogue->addends[i].factor = factor_of(epilogue->addends[i].factor.wide * factor);
}

static cudnnStatus_t read_addend(const Node *tensor, double factor, Plan *plan)
{
    TensorDescription description;
    DNN_SUPPORT(plan->addend_count < (int)COUNT_OF(plan->addends));
    Addend *addend = &plan->convolution.epilogue.addends[plan->addend_count];
    DNN_TRY(describe(tensor, &description, &plan->addends[plan->addend_count++]));
    DNN_TRY(tensor_describe(&description, NULL, &addend->tensor));
    DNN_SUPPORT(description.rank == plan->convolution.geometry.rank + 2 &&
                tensor_spreads_to(&addend->tensor, &plan->convolution.y));
    addend->factor = factor_of(factor);
    return CUDNN_STATUS_SUCCESS;
}

static Activation read_relu(const Node *pointwise)
{
    double upper = node_real(pointwise, CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, INFINITY);
    return (Activation){
        .kind = ACTIVATION_RELU,
        .propagates_nan = node_integer(pointwise, CUDNN_ATTR_POINTWISE_NAN_PROPAGATION, 0),
        .lower = factor_of(node_real(pointwise, CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, 0)),
        .upper = factor_of(upper >= FLT_MAX ? INFINITY : upper),
        .coefficient = factor_of(node_real(pointwise, CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0)),
    };
}

static cudnnStatus_t read_activation(const Node *pointwise, Activation *activation)
{
    switch (node_integer(pointwise, CUDNN_ATTR_POINTWISE_MODE, 0)) {
    case CUDNN_POINTWISE_IDENTITY:
        break;
    case CUDNN_POINTWISE_RELU_FWD:
        *activation = read_relu(pointwise);
        break;
    case CUDNN_POINTWISE_TANH_FWD:
        activation->kind = ACTIVATION_TANH;
        break;
    case CUDNN_POINTWISE_SIGMOID_FWD:
        activation->kind = ACTIVATION_SIGMOID;
        break;
    case CUDNN_POINTWISE_ELU_FWD:
        activation->kind = ACTIVATION_ELU;
        activation->coefficient = factor_of(node_real(pointwise, CUDNN_ATTR_POINTWISE_ELU_ALPHA, 1));
        break;
    case CUDNN_POINTWISE_SWISH_FWD:
        activation->kind = ACTIVATION_SWISH;
        activation->coefficient = factor_of(node_real(pointwise, CUDNN_ATTR_POINTWISE_SWISH_BETA, 1));
        break;
    default:
        return dnn_refuse(CUDNN_STATUS_NOT_SUPPORTED, "a graph", "a sum or an activation after its convolution");
    }
    return CUDNN_STATUS_SUCCESS;
}

static bool reads(const Node *operation, cudnnBackendAttributeName_t name, const Node *tensor)
{
    const Node *operand = tensor_of(operation, name);
    return operand && id_of(operand) == id_of(tensor);
}

/* Adds to the epilogue an operation on `value`, which is what it has made so far. */
static cudnnStatus_t read_pointwise(const Node *operation, const Node *value, Plan *plan)
{
    Epilogue *epilogue = &plan->convolution.epilogue;
    const Node *pointwise =
        node_child(operation, CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
    DNN_REQUIRE(pointwise);
    DNN_SUPPORT(!pointwise->is_unfamiliar && epilogue->activation.kind == ACTIVATION_IDENTITY);
    bool is_second = !reads(operation, CUDNN_ATTR_OPERATION_POINTWISE_XDESC, value);
    const double factors[] = {node_real(operation, CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1),
                              node_real(operation, CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1)};
    scale_epilogue(epilogue, factors[is_second]);
    if (node_integer(pointwise, CUDNN_ATTR_POINTWISE_MODE, 0) != CUDNN_POINTWISE_ADD) {
        DNN_SUPPORT(!is_second);
        return read_activation(pointwise, &epilogue->activation);
    }
    const Node *other =
        tensor_of(operation, is_second ? CUDNN_ATTR_OPERATION_POINTWISE_XDESC : CUDNN_ATTR_OPERATION_POINTWISE_BDESC);
    return read_addend(other, factors[!is_second], plan);
}

enum {
    LONGEST_CHAIN = 8
};

/* The operations in the order in which each reads the result of the one before. */
typedef struct Chain {
    Pass pass;
    int length;
    const Node *operations[LONGEST_CHAIN], *results[LONGEST_CHAIN];
} Chain;

static void start_chain(const Node *operation, Chain *chain)
{
    for (Pass pass = 0; pass < COUNT_OF(passes); pass++)
        if (operation->kind == passes[pass].kind)
            *chain = (Chain){pass, 1, {operation}, {tensor_of(operation, passes[pass].y)}};
}

static bool extend_chain(const Node *graph, Chain *chain)
{
    const Node *last = chain->results[chain->length - 1];
    for (int64_t i = 0; last && is_virtual(last) && i < node_count(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS); i++) {
        const Node *operation = node_pointer(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, i);
        if (reads(operation, CUDNN_ATTR_OPERATION_POINTWISE_XDESC, last) ||
            reads(operation, CUDNN_ATTR_OPERATION_POINTWISE_BDESC, last)) {
            chain->operations[chain->length] = operation;
            chain->results[chain->length++] = tensor_of(operation, CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
            return true;
        }
    }
    return false;
}

static cudnnStatus_t find_chain(const Node *graph, Chain *chain)
{
    int64_t count = node_count(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS);
    DNN_SUPPORT(!graph->is_unfamiliar && count <= LONGEST_CHAIN);
    for (int64_t i = 0; i < count; i++) {
        const Node *operation = node_pointer(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, i);
        DNN_SUPPORT(!operation->is_unfamiliar);
        start_chain(operation, chain);
    }
    DNN_SUPPORT(chain->length > 0);
    while (chain->length < count)
        DNN_SUPPORT(chain->pass == PASS_FORWARD && extend_chain(graph, chain));
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t plan_recognise(const Node *graph, Plan *plan)
{
    Chain chain = {0};
    *plan = (Plan){0};
    DNN_TRY(find_chain(graph, &chain));
    DNN_TRY(read_convolution(chain.operations[0], chain.pass, chain.results[chain.length - 1], plan));
    Epilogue *epilogue = &plan->convolution.epilogue;
    epilogue->scale = factor_of(node_real(chain.operations[0], passes[chain.pass].alpha, 1));
    epilogue->output.beta = factor_of(node_real(chain.operations[0], passes[chain.pass].beta, 0));
    DNN_SUPPORT(chain.length == 1 || epilogue->output.beta.wide == 0);
    for (int i = 1; i < chain.length; i++)
        DNN_TRY(read_pointwise(chain.operations[i], chain.results[i - 1], plan));
    cudnnHandle_t handle = node_pointer(graph, CUDNN_ATTR_OPERATIONGRAPH_HANDLE, 0);
    return convolution_engines(handle, &plan->convolution, &plan->engines);
}

static void *data_of(const Node *variant_pack, int64_t id)
{
    for (int64_t i = 0; i < node_count(variant_pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS); i++)
        if (node_integer(variant_pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, i) == id)
            return node_pointer(variant_pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, i);
    return NULL;
}

cudnnStatus_t plan_run(cudnnHandle_t handle, const Plan *plan, int engine, const Node *variant_pack)
{
    Convolution convolution = plan->convolution;
    DNN_TRY(convolution_bind(&convolution, data_of(variant_pack, plan->x), data_of(variant_pack, plan->w),
                             data_of(variant_pack, plan->y)));
    for (int i = 0; i < plan->addend_count; i++) {
        Addend *addend = &convolution.epilogue.addends[i];
        addend->tensor.data = data_of(variant_pack, plan->addends[i]);
        DNN_REQUIRE(addend->tensor.data || addend->factor.wide == 0);
    }
    const Engine *chosen = &plan->engines.items[engine];
    Workspace workspace = {node_pointer(variant_pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 0), chosen->workspace_bytes};
    return task_run(handle, chosen->task, &convolution, workspace);
}
