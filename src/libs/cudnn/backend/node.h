/* What a descriptor of the backend API holds. Once final, a node never changes, and those that refer to it share it. */
#pragma once

#include "libs/cudnn/dnn.h"

typedef struct Attribute {
    struct Attribute *next;
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count;
    _Alignas(8) char values[]; /* descriptors as their nodes */
} Attribute;

typedef struct Node {
    _Atomic int references;
    cudnnBackendDescriptorType_t kind;
    bool is_final;
    bool is_unfamiliar; /* it was given an attribute that we do not know, so no engine may run it */
    Attribute *attributes;
    struct Plan *plan; /* of a graph that has engines */
} Node;

/* NULL without memory. */
Node *node_create(cudnnBackendDescriptorType_t kind);
Node *node_retain(Node *node);
void node_release(Node *node);

size_t attribute_type_bytes(cudnnBackendAttributeType_t type);
cudnnStatus_t node_set(Node *node, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t count,
                       const void *values);
const Attribute *node_find(const Node *node, cudnnBackendAttributeName_t name);

/* These give 0, NULL or `otherwise` for an attribute that is not set. */
int64_t node_count(const Node *node, cudnnBackendAttributeName_t name);
int64_t node_integer(const Node *node, cudnnBackendAttributeName_t name, int64_t index);
void *node_pointer(const Node *node, cudnnBackendAttributeName_t name, int64_t index);
double node_real(const Node *node, cudnnBackendAttributeName_t name, double otherwise);
/* NULL also for a node of another kind. */
Node *node_child(const Node *node, cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t kind);
