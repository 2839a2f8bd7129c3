/* Lays threads over the points of tensors. */
#pragma once

#include "libs/cudnn/task.h"

Divisor divisor_of(uint32_t value);

bool has_channels_last(const Tensor *tensor);
/* A walk whose points have the tensor's own coordinates, in the order that suits its strides. */
Walk walk_over(Work *work, const Tensor *tensor);
/* The same, with the last axis fastest. */
Walk walk_in_order(Work *work, const Tensor *tensor);

/* The tensors of a kernel's argument. The first has the whole shape, and decides the order. */
#define TENSORS(...)      \
    (Tensor *const[])     \
    {                     \
        __VA_ARGS__, NULL \
    }
#define EPILOGUE_TENSORS(epilogue) \
    &(epilogue).output.tensor, &(epilogue).addends[0].tensor, &(epilogue).addends[1].tensor

/* A walk of as few axes as will do. It rewrites the strides of the tensors to match. */
Walk walk_merging(Work *work, Tensor *const tensors[]);
/* The same for a reduction to the shape of `result`, in blocks that each see the whole of a result. */
Reduction walk_reducing(Work *work, Tensor result, Tensor *const tensors[]);

/* Launches a kernel whose argument starts with the reduction, and splits that if there are few results. */
void reduction_launch_split(Work *work, DnnKernel kernel, cudaDataType type, Reduction *reduction);

/* These fill in the walks of their jobs. */
void launch_combination(Work *work, Combination job);
/* A tensor without data is zeros. */
void launch_copy(Work *work, Tensor from, Output to);
void launch_sum(Work *work, Sum job);
/* Over the axes from AXIS_CHANNEL to `last`; backwards if there is a dy. */
void launch_softmax(Work *work, Softmax job, Axis last);
