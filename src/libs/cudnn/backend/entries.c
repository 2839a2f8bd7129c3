/* The functions of the backend API. A descriptor of any kind takes any attribute, so that every graph can be built and
 * asked for its engines. */
#include <string.h>

#include "libs/cudnn/backend/finalize.h"

enum {
    MOST_VALUES = 4096
};

/* Getting a descriptor from an attribute puts another node in the caller's. */
typedef struct Descriptor {
    Node *node;
} Descriptor;

typedef enum Use {
    USE_ONE,
    USE_OPTIONAL,
    USE_SOME,
    USE_ANY,
    USE_DERIVED
} Use;

typedef struct Rule {
    cudnnBackendAttributeName_t name;
    cudnnBackendDescriptorType_t kind;
    cudnnBackendAttributeType_t type;
    Use use;
} Rule;

static const Rule rules[] = {
#define ATTRIBUTE(name, number, kind, type, use) \
    {CUDNN_ATTR_##name, CUDNN_BACKEND_##kind##_DESCRIPTOR, CUDNN_TYPE_##type, USE_##use},
#include "cudnn/attributes.def"
};

static const Rule *find_rule(cudnnBackendAttributeName_t name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].name == name)
            return &rules[i];
    return NULL;
}

static Node *node_of(cudnnBackendDescriptor_t descriptor)
{
    return descriptor ? ((Descriptor *)descriptor)->node : NULL;
}

LIBRARY_EXPORT cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                                          cudnnBackendDescriptor_t *created)
{
    DNN_REQUIRE(created);
    DNN_SUPPORT((int)kind >= 0);
    Descriptor *descriptor = malloc(sizeof *descriptor);
    Node *node = descriptor ? node_create(kind) : NULL;
    if (!node) {
        free(descriptor);
        return CUDNN_STATUS_ALLOC_FAILED;
    }
    descriptor->node = node;
    *created = descriptor;
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor)
{
    node_release(node_of(descriptor));
    free(descriptor);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t set_children(Node *node, cudnnBackendAttributeName_t name, int64_t count,
                                  const cudnnBackendDescriptor_t *descriptors)
{
    Node *children[MOST_VALUES];
    for (int64_t i = 0; i < count; i++) {
        children[i] = node_of(descriptors[i]);
        DNN_REQUIRE(children[i] && children[i]->is_final);
    }
    return node_set(node, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, count, (void *)children);
}

LIBRARY_EXPORT cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                                      cudnnBackendAttributeName_t name,
                                                      cudnnBackendAttributeType_t type, int64_t count,
                                                      const void *values)
{
    Node *node = node_of(descriptor);
    const Rule *rule = find_rule(name);
    DNN_REQUIRE(node && !node->is_final && count >= 0 && (values || count == 0));
    if (!rule) {
        node->is_unfamiliar = true;
        return CUDNN_STATUS_SUCCESS;
    }
    DNN_REQUIRE(rule->kind == node->kind && rule->use != USE_DERIVED);
    DNN_REQUIRE(type == rule->type || (type == CUDNN_TYPE_FLOAT && rule->type == CUDNN_TYPE_DOUBLE));
    DNN_REQUIRE(count == 1 || rule->use == USE_SOME || rule->use == USE_ANY);
    DNN_SUPPORT(count <= MOST_VALUES);
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR)
        return set_children(node, name, count, (const cudnnBackendDescriptor_t *)values);
    return node_set(node, name, type, count, values);
}

static cudnnStatus_t get_children(Node *const *children, int64_t count, Descriptor *const *descriptors)
{
    for (int64_t i = 0; i < count; i++) {
        DNN_REQUIRE(descriptors[i] && descriptors[i]->node->kind == children[i]->kind);
        Node *before = descriptors[i]->node;
        descriptors[i]->node = node_retain(children[i]);
        node_release(before);
    }
    return CUDNN_STATUS_SUCCESS;
}

/* Without room for any values, the count is of all that there are. */
LIBRARY_EXPORT cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                                      cudnnBackendAttributeName_t name,
                                                      cudnnBackendAttributeType_t type, int64_t requested,
                                                      int64_t *count, void *values)
{
    const Node *node = node_of(descriptor);
    const Rule *rule = find_rule(name);
    DNN_REQUIRE(node && node->is_final && requested >= 0);
    DNN_SUPPORT(rule);
    const Attribute *attribute = node_find(node, name);
    DNN_REQUIRE(rule->kind == node->kind && type == (attribute ? attribute->type : rule->type));
    int64_t available = node_count(node, name), given = values ? MIN(available, requested) : 0;
    GIVE(count, values && requested ? given : available);
    if (!attribute || given == 0)
        return CUDNN_STATUS_SUCCESS;
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR)
        return get_children((Node *const *)attribute->values, given, (Descriptor *const *)values);
    memcpy(values, attribute->values, given * attribute_type_bytes(type));
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor)
{
    Node *node = node_of(descriptor);
    DNN_REQUIRE(node);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        bool is_needed = rules[i].kind == node->kind && (rules[i].use == USE_ONE || rules[i].use == USE_SOME);
        if (is_needed && node_count(node, rules[i].name) == 0)
            return dnn_refuse(node->is_unfamiliar ? CUDNN_STATUS_NOT_SUPPORTED : CUDNN_STATUS_BAD_PARAM, __func__,
                              "every attribute that has no default");
    }
    return node->is_final ? CUDNN_STATUS_SUCCESS : node_finalize(node);
}

static bool is_final(const Node *node, cudnnBackendDescriptorType_t kind)
{
    return node && node->is_final && node->kind == kind;
}

LIBRARY_EXPORT cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t execution_plan,
                                                 cudnnBackendDescriptor_t variant_pack)
{
    DNN_REQUIRE(is_final(node_of(execution_plan), CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) &&
                is_final(node_of(variant_pack), CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR));
    return node_execute(handle, node_of(execution_plan), node_of(variant_pack));
}
