/* Nodes and their attributes. */
#include "libs/cudnn/backend/node.h"

#include <string.h>

Node *node_create(cudnnBackendDescriptorType_t kind)
{
    Node *node = malloc(sizeof *node);
    if (node)
        *node = (Node){.references = 1, .kind = kind};
    return node;
}

Node *node_retain(Node *node)
{
    node->references++;
    return node;
}

static void remove_attribute(Attribute **link)
{
    Attribute *attribute = *link;
    *link = attribute->next;
    for (int64_t i = 0; attribute->type == CUDNN_TYPE_BACKEND_DESCRIPTOR && i < attribute->count; i++)
        node_release(((Node **)attribute->values)[i]);
    free(attribute);
}

void node_release(Node *node)
{
    if (!node || --node->references > 0)
        return;
    while (node->attributes)
        remove_attribute(&node->attributes);
    free(node->plan);
    free(node);
}

size_t attribute_type_bytes(cudnnBackendAttributeType_t type)
{
    switch (type) {
    case CUDNN_TYPE_BOOLEAN:
        return sizeof(bool);
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_DOUBLE:
    case CUDNN_TYPE_VOID_PTR:
    case CUDNN_TYPE_BACKEND_DESCRIPTOR:
        return sizeof(int64_t);
    default:
        return sizeof(int32_t);
    }
}

cudnnStatus_t node_set(Node *node, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t count,
                       const void *values)
{
    size_t bytes = count * attribute_type_bytes(type);
    Attribute *attribute = malloc(sizeof *attribute + bytes), **link = &node->attributes;
    DNN_REQUIRE_OR(attribute, CUDNN_STATUS_ALLOC_FAILED);
    *attribute = (Attribute){.name = name, .type = type, .count = count};
    if (bytes)
        memcpy(attribute->values, values, bytes);
    for (int64_t i = 0; type == CUDNN_TYPE_BACKEND_DESCRIPTOR && i < count; i++)
        node_retain(((Node *const *)values)[i]);
    while (*link && (*link)->name != name)
        link = &(*link)->next;
    if (*link)
        remove_attribute(link);
    attribute->next = *link;
    *link = attribute;
    return CUDNN_STATUS_SUCCESS;
}

const Attribute *node_find(const Node *node, cudnnBackendAttributeName_t name)
{
    const Attribute *attribute = node->attributes;
    while (attribute && attribute->name != name)
        attribute = attribute->next;
    return attribute;
}

int64_t node_count(const Node *node, cudnnBackendAttributeName_t name)
{
    const Attribute *attribute = node_find(node, name);
    return attribute ? attribute->count : 0;
}

int64_t node_integer(const Node *node, cudnnBackendAttributeName_t name, int64_t index)
{
    const Attribute *attribute = node_find(node, name);
    int64_t value = 0;
    if (attribute && index < attribute->count) {
        size_t bytes = attribute_type_bytes(attribute->type);
        memcpy(&value, attribute->values + index * bytes, bytes);
    }
    return value;
}

void *node_pointer(const Node *node, cudnnBackendAttributeName_t name, int64_t index)
{
    return (void *)(intptr_t)node_integer(node, name, index);
}

double node_real(const Node *node, cudnnBackendAttributeName_t name, double otherwise)
{
    const Attribute *attribute = node_find(node, name);
    if (!attribute)
        return otherwise;
    const void *value = attribute->values;
    return attribute->type == CUDNN_TYPE_FLOAT ? *(const float *)value : *(const double *)value;
}

Node *node_child(const Node *node, cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t kind)
{
    Node *child = node_pointer(node, name, 0);
    return child && child->kind == kind ? child : NULL;
}
