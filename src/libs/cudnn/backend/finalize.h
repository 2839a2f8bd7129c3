/* Checks a node that has all the attributes it needs, and derives the rest. */
#pragma once

#include "libs/cudnn/backend/node.h"

cudnnStatus_t node_finalize(Node *node);
cudnnStatus_t node_execute(cudnnHandle_t handle, const Node *execution_plan, const Node *variant_pack);
