/* Launches a correlation, of which the image, the filter, the window and the epilogue are given. */
#pragma once

#include "libs/cudnn/convolution/convolution.h"
#include "libs/cudnn/walk.h"

/* A tensor as the tiles read it: a dense run of pixels, each with its channels side by side in whole chunks. */
typedef struct Packed {
    const void *data;
    int64_t channels, pixel_stride, group_stride;
} Packed;

/* Copies the tensor to scratch memory, unless it will do as it is. */
Packed pack_image(Work *work, Tensor image);

void correlate_directly(Work *work, Correlation job);
void correlate_in_tiles(Work *work, const Correlation *job, const Packed *image);
/* The job's filter is dy, and its output is the gradient of the forward pass's filter. */
void filter_gradient_in_tiles(Work *work, const Correlation *job, const Packed *image);
