/* The engine that hands a convolution on to MIOpen. That computes only the bare sums, so an epilogue follows as a
 * kernel of ours. */
#include "cuprite.h"
#include "libs/cudnn/convolution/miopen.h"
#include "libs/cudnn/walk.h"

static void list_operands(const Convolution *convolution, Tensor operands[MIOPEN_OPERANDS])
{
    Pass pass = convolution->pass;
    operands[0] = pass == PASS_FORWARD ? convolution->w : convolution->y;
    operands[1] = pass == PASS_BACKWARD_DATA ? convolution->w : convolution->x;
    operands[2] = convolution->epilogue.output.tensor;
}

static bool is_scaled(const Epilogue *epilogue)
{
    return epilogue->scale.wide != 1 || epilogue->output.alpha.wide != 1;
}

static bool is_bare(const Epilogue *epilogue)
{
    return !is_scaled(epilogue) && epilogue->output.beta.wide == 0 && epilogue->addends[0].factor.wide == 0 &&
           epilogue->addends[1].factor.wide == 0 && epilogue->activation.kind == ACTIVATION_IDENTITY;
}

/* MIOpen tells the layout from the strides, so even an axis of size 1 gets the one that the order gives it. */
static bool describe_tensors(const Tensor operands[MIOPEN_OPERANDS], const Axis order[AXES], MiopenProblem *problem)
{
    for (size_t i = 0; i < MIOPEN_OPERANDS; i++) {
        const Tensor *tensor = &operands[i];
        int64_t bytes = volume(tensor_count(tensor), type_bytes(tensor->type), 1);
        if (bytes > INT32_MAX || !tensor_is_aligned_and_dense(tensor, order))
            return false;
        problem->tensors[i].bytes = bytes;
        for (int j = 0, stride = 1; j < AXES; stride *= tensor->sizes[order[j++]]) {
            Axis axis = order[j];
            if (axis == AXIS_GROUP || (axis == AXIS_DEPTH && problem->spatial_rank < SPATIAL_AXES))
                continue;
            int place = axis == AXIS_BATCH ? 0 : axis == AXIS_CHANNEL ? 1 : 2 + problem->spatial_rank - (AXES - axis);
            problem->tensors[i].sizes[place] = tensor->sizes[axis];
            problem->tensors[i].strides[place] = stride;
        }
    }
    return true;
}

/* One spatial axis becomes the second of two. */
static bool describe_geometry(const Geometry *geometry, MiopenProblem *problem)
{
    problem->spatial_rank = MAX(geometry->rank, 2);
    problem->groups = geometry->groups;
    problem->strides[0] = problem->dilations[0] = 1;
    for (int i = 0; i < geometry->rank; i++) {
        int place = problem->spatial_rank - geometry->rank + i;
        problem->paddings[place] = geometry->paddings[i];
        problem->strides[place] = geometry->strides[i];
        problem->dilations[place] = geometry->dilations[i];
        if (geometry->end_paddings[i] != geometry->paddings[i])
            return false;
    }
    return geometry->mode == CUDNN_CROSS_CORRELATION;
}

/* The call gets no solution for what MIOpen cannot express. A sum in f16 could overflow before it was scaled. */
static cudnnStatus_t prepare(cudnnHandle_t handle, const Convolution *convolution, MiopenCall *call)
{
    cudaDataType type = convolution->x.type;
    Tensor operands[MIOPEN_OPERANDS];
    MiopenProblem *problem = &call->problem;
    *call = (MiopenCall){.problem = {.device = handle->gpu.device, .pass = convolution->pass}};
    if (!handle->has_miopen || type == CUDA_R_64F || (type == CUDA_R_16F && is_scaled(&convolution->epilogue)))
        return CUDNN_STATUS_SUCCESS;
    problem->type = type == CUDA_R_32F ? miopenFloat : type == CUDA_R_16F ? miopenHalf : miopenBFloat16;
    list_operands(convolution, operands);
    for (size_t i = 0; i < MIOPEN_OPERANDS; i++)
        call->operands[i] = operands[i].data;
    if (!describe_geometry(&convolution->geometry, problem) ||
        !(describe_tensors(operands, natural_order, problem) ||
          describe_tensors(operands, channels_last_order, problem)))
        return CUDNN_STATUS_SUCCESS;
    DNN_TRY(dnn_status(gpu_enter(&handle->gpu)));
    return dnn_status(miopen_choose(call));
}

/* The addresses, which the engine was chosen without, may yet rule MIOpen out. */
static void convolve_with_miopen(Work *work, const void *problem)
{
    const Convolution *convolution = problem;
    const Epilogue *epilogue = &convolution->epilogue;
    MiopenCall call;
    work_fail(work, prepare(work->handle, convolution, &call));
    if (!call.solution.solution_id) {
        convolve_with_own_kernels(work, problem);
        return;
    }
    Tensor sums = epilogue->output.tensor;
    if (call.solution.workspace_size)
        call.workspace = work_take(work, call.solution.workspace_size, 1);
    if (!is_bare(epilogue))
        call.operands[2] = sums.data = work_take(work, tensor_count(&sums), type_bytes(sums.type));
    if (!work->is_rehearsal && work->status == CUDNN_STATUS_SUCCESS)
        work->status = dnn_status(cuprite_enqueue(work->handle->stream, miopen_run, &call, sizeof call));
    if (!is_bare(epilogue))
        launch_combination(work, (Combination){.first = sums, .count = 1, .epilogue = *epilogue});
}

/* Some solutions of every pass add atomically, and MIOpen does not say which. */
cudnnStatus_t miopen_engine(cudnnHandle_t handle, const Convolution *convolution, Engine *engine)
{
    MiopenCall call;
    DNN_TRY(prepare(handle, convolution, &call));
    miopenConvAlgorithm_t algorithm = call.solution.algorithm;
    *engine = (Engine){.task = call.solution.solution_id ? convolve_with_miopen : NULL,
                       .notes = 1 << CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC |
                                (algorithm == miopenConvolutionAlgoFFT) << CUDNN_NUMERICAL_NOTE_FFT |
                                (algorithm == miopenConvolutionAlgoWinograd) << CUDNN_NUMERICAL_NOTE_WINOGRAD};
    return CUDNN_STATUS_SUCCESS;
}
