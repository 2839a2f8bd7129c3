/* The loss of connectionist temporal classification, for inputs that are yet to go through a softmax. */
#include "libs/cudnn/walk.h"

enum {
    DEFAULT_MOST_LABELS = 256
};

struct cudnnCTCLossStruct {
    cudnnLossNormalizationMode_t normalization;
    bool skips_misfits;
    int most_labels;
};

DESCRIPTOR_LIFETIME(CTCLoss, .most_labels = DEFAULT_MOST_LABELS)

LIBRARY_EXPORT cudnnStatus_t cudnnSetCTCLossDescriptor_v8(cudnnCTCLossDescriptor_t loss, cudnnDataType_t type,
                                                          cudnnLossNormalizationMode_t normalization,
                                                          cudnnNanPropagation_t gradients, int most_labels)
{
    DNN_REQUIRE(loss && normalization <= CUDNN_LOSS_NORMALIZATION_SOFTMAX && most_labels >= 0);
    DNN_SUPPORT((type == CUDNN_DATA_FLOAT || type == CUDNN_DATA_DOUBLE) && most_labels < INT32_MAX / 2);
    *loss = (struct cudnnCTCLossStruct){normalization, gradients == CUDNN_PROPAGATE_NAN, most_labels};
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnSetCTCLossDescriptorEx(cudnnCTCLossDescriptor_t loss, cudnnDataType_t type,
                                                         cudnnLossNormalizationMode_t normalization,
                                                         cudnnNanPropagation_t gradients)
{
    return cudnnSetCTCLossDescriptor_v8(loss, type, normalization, gradients, DEFAULT_MOST_LABELS);
}

#if LIBRARY_MAJOR != 8
LIBRARY_EXPORT cudnnStatus_t cudnnSetCTCLossDescriptor_v9(cudnnCTCLossDescriptor_t loss, cudnnDataType_t type,
                                                          cudnnLossNormalizationMode_t normalization,
                                                          cudnnCTCGradMode_t gradients, int most_labels)
{
    return cudnnSetCTCLossDescriptor_v8(loss, type, normalization, (cudnnNanPropagation_t)gradients, most_labels);
}
#endif

typedef struct Loss {
    Tensor inputs;
    Alignment job;
    bool labels_are_on_host;
    int64_t label_total;
} Loss;

static void align(Work *work, const void *problem)
{
    const Loss *loss = problem;
    Alignment job = loss->job;
    int samples = loss->inputs.sizes[AXIS_WIDTH];
    int64_t entries = volume(samples, loss->inputs.sizes[AXIS_BATCH], job.most_states);
    if (loss->labels_are_on_host) {
        job.labels = work_upload(work, job.labels, loss->label_total);
        job.label_counts = work_upload(work, job.label_counts, samples);
        job.step_counts = work_upload(work, job.step_counts, samples);
    }
    job.logarithms = work_take_like(work, loss->inputs);
    job.forwards = work_take(work, entries, type_bytes(loss->inputs.type));
    job.backwards = work_take(work, entries, type_bytes(loss->inputs.type));
    launch_softmax(work, (Softmax){.x = loss->inputs, .is_logarithmic = true, .output = output_plain(job.logarithms)},
                   AXIS_CHANNEL);
    work_launch_threads(work, KERNEL_align_labels, loss->inputs.type, (int64_t)samples * BLOCK_THREADS, &job);
}

static cudnnStatus_t describe(cudnnCTCLossDescriptor_t descriptor, cudnnTensorDescriptor_t inputs, Loss *loss)
{
    DNN_REQUIRE(descriptor && inputs && inputs->rank == 3);
    DNN_SUPPORT(descriptor->normalization == CUDNN_LOSS_NORMALIZATION_SOFTMAX);
    DNN_TRY(tensor_describe(inputs, NULL, &loss->inputs));
    DNN_SUPPORT(loss->inputs.type == type_computed(loss->inputs.type));
    tensor_swap(&loss->inputs, AXIS_CHANNEL, AXIS_WIDTH);
    loss->job.skips_misfits = descriptor->skips_misfits;
    loss->job.most_states = 2 * descriptor->most_labels + 1;
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t check_labels_on_host(Loss *loss)
{
    Alignment *job = &loss->job;
    DNN_REQUIRE(job->labels && job->label_counts && job->step_counts);
    loss->labels_are_on_host = true;
    job->most_states = 1;
    for (int i = 0; i < loss->inputs.sizes[AXIS_WIDTH]; i++) {
        DNN_REQUIRE(job->step_counts[i] > 0 && job->step_counts[i] <= loss->inputs.sizes[AXIS_BATCH]);
        DNN_REQUIRE(job->label_counts[i] >= 0 && job->label_counts[i] < INT32_MAX / 2);
        job->most_states = MAX(job->most_states, 2 * job->label_counts[i] + 1);
        loss->label_total += job->label_counts[i];
    }
    for (int64_t i = 0; i < loss->label_total; i++)
        DNN_REQUIRE(job->labels[i] > 0 && job->labels[i] < loss->inputs.sizes[AXIS_CHANNEL]);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t bind(const void *inputs, cudnnTensorDescriptor_t gradient_shape, void *gradients, Loss *loss)
{
    Alignment *job = &loss->job;
    DNN_REQUIRE(inputs && job->costs && job->labels && job->label_counts && job->step_counts);
    loss->inputs.data = (void *)inputs;
    if (!gradients)
        return CUDNN_STATUS_SUCCESS;
    DNN_TRY(tensor_open(gradient_shape, gradients, &job->gradients));
    tensor_swap(&job->gradients, AXIS_CHANNEL, AXIS_WIDTH);
    DNN_REQUIRE(tensor_same_shape(&job->gradients, &loss->inputs) && job->gradients.type == loss->inputs.type);
    return CUDNN_STATUS_SUCCESS;
}

LIBRARY_EXPORT cudnnStatus_t cudnnCTCLoss(cudnnHandle_t handle, cudnnTensorDescriptor_t input_shape, const void *inputs,
                                          const int labels[], const int label_counts[], const int step_counts[],
                                          void *costs, cudnnTensorDescriptor_t gradient_shape, void *gradients,
                                          UNUSED cudnnCTCLossAlgo_t algorithm, cudnnCTCLossDescriptor_t descriptor,
                                          void *workspace, size_t workspace_bytes)
{
    Loss loss = {.job = {.labels = labels, .label_counts = label_counts, .step_counts = step_counts, .costs = costs}};
    DNN_TRY(describe(descriptor, input_shape, &loss));
    DNN_TRY(check_labels_on_host(&loss));
    DNN_TRY(bind(inputs, gradient_shape, gradients, &loss));
    return task_run(handle, align, &loss, (Workspace){workspace, workspace_bytes});
}

LIBRARY_EXPORT cudnnStatus_t cudnnCTCLoss_v8(cudnnHandle_t handle, UNUSED cudnnCTCLossAlgo_t algorithm,
                                             cudnnCTCLossDescriptor_t descriptor, cudnnTensorDescriptor_t input_shape,
                                             const void *inputs, const int labels[], const int label_counts[],
                                             const int step_counts[], void *costs,
                                             cudnnTensorDescriptor_t gradient_shape, void *gradients,
                                             size_t workspace_bytes, void *workspace)
{
    Loss loss = {.job = {.labels = labels, .label_counts = label_counts, .step_counts = step_counts, .costs = costs}};
    DNN_TRY(describe(descriptor, input_shape, &loss));
    DNN_TRY(bind(inputs, gradient_shape, gradients, &loss));
    return task_run(handle, align, &loss, (Workspace){workspace, workspace_bytes});
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetCTCLossWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t input_shape,
                                                          UNUSED cudnnTensorDescriptor_t gradient_shape,
                                                          const int *labels, const int *label_counts,
                                                          const int *step_counts, UNUSED cudnnCTCLossAlgo_t algorithm,
                                                          cudnnCTCLossDescriptor_t descriptor, size_t *bytes)
{
    Loss loss = {.job = {.labels = labels, .label_counts = label_counts, .step_counts = step_counts}};
    DNN_TRY(describe(descriptor, input_shape, &loss));
    DNN_TRY(check_labels_on_host(&loss));
    return task_measure(handle, align, &loss, bytes);
}

LIBRARY_EXPORT cudnnStatus_t cudnnGetCTCLossWorkspaceSize_v8(cudnnHandle_t handle, UNUSED cudnnCTCLossAlgo_t algorithm,
                                                             cudnnCTCLossDescriptor_t descriptor,
                                                             cudnnTensorDescriptor_t input_shape,
                                                             UNUSED cudnnTensorDescriptor_t gradient_shape,
                                                             size_t *bytes)
{
    Loss loss = {0};
    DNN_TRY(describe(descriptor, input_shape, &loss));
    return task_measure(handle, align, &loss, bytes);
}
