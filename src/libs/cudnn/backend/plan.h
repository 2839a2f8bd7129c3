/* The graphs that we can run: a convolution, and after a forward one up to two sums and then an activation. */
#pragma once

#include "libs/cudnn/backend/node.h"
#include "libs/cudnn/convolution/convolution.h"

typedef struct Plan {
    Convolution convolution;
    int64_t x, w, y, addends[2]; /* the tensors' ids */
    int addend_count;
    Engines engines;
} Plan;

/* CUDNN_STATUS_NOT_SUPPORTED for any other graph. */
cudnnStatus_t plan_recognise(const Node *graph, Plan *plan);
cudnnStatus_t plan_run(cudnnHandle_t handle, const Plan *plan, int engine, const Node *variant_pack);
