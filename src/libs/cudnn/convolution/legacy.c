/* The legacy functions for convolution. One algorithm of each pass stands for the preferred engine, and every other for
 * our own kernels. */
#include <string.h>

#include "libs/cudnn/activation.h"
#include "libs/cudnn/convolution/convolution.h"

/* The passes' structures differ only in the name of the algorithm's type. */
typedef cudnnConvolutionFwdAlgoPerf_t Performance;

static const struct {
    int preferred, own, count;
} algorithms[] = {
    [PASS_FORWARD] = {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM,
                      CUDNN_CONVOLUTION_FWD_ALGO_COUNT},
    [PASS_BACKWARD_DATA] = {CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, CUDNN_CONVOLUTION_BWD_DATA_ALGO_1,
                            CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT},
    [PASS_BACKWARD_FILTER] = {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1,
                              CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT},
};

/* The arguments of a call, by the names that they have in the forward pass. */
typedef struct Call {
    cudnnHandle_t handle;
    Pass pass;
    cudnnConvolutionDescriptor_t geometry;
    cudnnTensorDescriptor_t x_shape, y_shape;
    cudnnFilterDescriptor_t w_shape;
    const void *x, *w, *y;
    Workspace workspace;
} Call;

static cudnnStatus_t describe(const Call *call, Convolution *convolution)
{
    DNN_REQUIRE(call->handle && call->w_shape);
    return convolution_describe(call->pass, call->geometry, call->x_shape, &call->w_shape->description, call->y_shape,
                                convolution);
}

static cudnnStatus_t open_call(const Call *call, Convolution *convolution)
{
    DNN_TRY(describe(call, convolution));
    return convolution_bind(convolution, call->x, call->w, call->y);
}

static cudnnStatus_t choose_engine(cudnnHandle_t handle, const Convolution *convolution, int algorithm, Engine *engine)
{
    Engines engines;
    DNN_REQUIRE(algorithm >= 0 && algorithm < algorithms[convolution->pass].count);
    if (algorithm != algorithms[convolution->pass].preferred)
        return convolution_own_engine(handle, convolution, engine);
    DNN_TRY(convolution_engines(handle, convolution, &engines));
    *engine = engines.items[0];
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t run(const Call *call, const Convolution *convolution, int algorithm)
{
    Engine engine;
    DNN_TRY(choose_engine(call->handle, convolution, algorithm, &engine));
    return task_run(call->handle, engine.task, convolution, call->workspace);
}

static cudnnStatus_t convolve(const Call *call, int algorithm, const void *alpha, const void *beta)
{
    Convolution convolution;
    Output *output = &convolution.epilogue.output;
    DNN_TRY(open_call(call, &convolution));
    DNN_TRY(output_open(output->tensor, alpha, beta, output));
    return run(call, &convolution, algorithm);
}

static cudnnStatus_t workspace_size(const Call *call, int algorithm, size_t *bytes)
{
    Convolution convolution;
    Engine engine;
    DNN_REQUIRE(bytes);
    DNN_TRY(describe(call, &convolution));
    DNN_TRY(choose_engine(call->handle, &convolution, algorithm, &engine));
    *bytes = engine.workspace_bytes;
    return CUDNN_STATUS_SUCCESS;
}

/* The first run may have to compile the kernels. */
static cudnnStatus_t time_between(const Call *call, int algorithm, CUevent begin, CUevent end, float *milliseconds)
{
    Convolution convolution;
    DNN_TRY(open_call(call, &convolution));
    DNN_TRY(run(call, &convolution, algorithm));
    DNN_TRY(dnn_status(cuEventRecord(begin, call->handle->stream)));
    DNN_TRY(run(call, &convolution, algorithm));
    DNN_TRY(dnn_status(cuEventRecord(end, call->handle->stream)));
    DNN_TRY(dnn_status(cuEventSynchronize(end)));
    return dnn_status(cuEventElapsedTime_v2(milliseconds, begin, end));
}

static cudnnStatus_t time_algorithm(const Call *call, Performance *performance)
{
    CUevent events[2] = {0};
    cudnnStatus_t status = CUDNN_STATUS_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(events) && status == CUDNN_STATUS_SUCCESS; i++)
        status = dnn_status(cuEventCreate(&events[i], 0));
    if (status == CUDNN_STATUS_SUCCESS)
        status = time_between(call, performance->algo, events[0], events[1], &performance->time);
    for (size_t i = 0; i < COUNT_OF(events) && events[i]; i++)
        cuEventDestroy_v2(events[i]);
    return status;
}

typedef struct Ranking {
    int requested;
    int *returned;
    void *results;
} Ranking;

static cudnnStatus_t assess(const Call *call, int algorithm, bool is_timed, Performance *performance)
{
    Convolution convolution;
    Engine engine;
    DNN_TRY(describe(call, &convolution));
    DNN_TRY(choose_engine(call->handle, &convolution, algorithm, &engine));
    bool varies = engine.notes & 1 << CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC;
    *performance = (Performance){.algo = algorithm,
                                 .time = -1,
                                 .memory = engine.workspace_bytes,
                                 .determinism = varies ? CUDNN_NON_DETERMINISTIC : CUDNN_DETERMINISTIC,
                                 .mathType = call->geometry->math};
    return is_timed ? time_algorithm(call, performance) : CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t rank(const Call *call, bool is_timed, Ranking ranking)
{
    Performance preferred, own;
    DNN_REQUIRE(ranking.requested > 0 && ranking.returned && ranking.results);
    DNN_TRY(assess(call, algorithms[call->pass].preferred, is_timed, &preferred));
    DNN_TRY(assess(call, algorithms[call->pass].own, is_timed, &own));
    const Performance ranked[] = {own.time < preferred.time ? own : preferred,
                                  own.time < preferred.time ? preferred : own};
    *ranking.returned = MIN(ranking.requested, (int)COUNT_OF(ranked));
    memcpy(ranking.results, ranked, *ranking.returned * sizeof *ranked);
    return CUDNN_STATUS_SUCCESS;
}

typedef struct Trial {
    Call call;
    Ranking ranking;
} Trial;

static void rank_in_scratch(Work *work, const void *problem)
{
    Trial trial = *(const Trial *)problem;
    trial.call.x = work_take(work, description_bytes(trial.call.x_shape), 1);
    trial.call.w = work_take(work, description_bytes(&trial.call.w_shape->description), 1);
    trial.call.y = work_take(work, description_bytes(trial.call.y_shape), 1);
    if (!work->is_rehearsal)
        work_fail(work, rank(&trial.call, true, trial.ranking));
}

static cudnnStatus_t rank_without_data(const Call *call, Ranking ranking)
{
    DNN_TRY(describe(call, &(Convolution){0}));
    return task_run(call->handle, rank_in_scratch, &(Trial){*call, ranking}, (Workspace){0});
}

#define SHAPE_OF_x cudnnTensorDescriptor_t
#define SHAPE_OF_y cudnnTensorDescriptor_t
#define SHAPE_OF_w cudnnFilterDescriptor_t
#define SHAPES(a, b, c) \
    SHAPE_OF_##a a##_shape, SHAPE_OF_##b b##_shape, cudnnConvolutionDescriptor_t geometry, SHAPE_OF_##c c##_shape
#define INPUTS(a, b) \
    SHAPE_OF_##a a##_shape, const void *a, SHAPE_OF_##b b##_shape, const void *b, cudnnConvolutionDescriptor_t geometry
#define RANKING(Short) int requested, int *returned, cudnnConvolution##Short##AlgoPerf_t *results
#define CALL(pass, ...) &(Call){handle, pass, geometry, x_shape, y_shape, w_shape, __VA_ARGS__}
#define CALL_OF_SHAPES(pass) CALL(pass, NULL, NULL, NULL, {0})
#define CALL_WITH_DATA(pass) CALL(pass, x, w, y, {workspace, workspace_bytes})

/* The functions of the pass that makes c of a and b. */
#define PASS(pass, Name, Short, a, b, c)                                                                        \
    LIBRARY_EXPORT cudnnStatus_t cudnnConvolution##Name(                                                        \
        cudnnHandle_t handle, const void *alpha, INPUTS(a, b), cudnnConvolution##Short##Algo_t algorithm,       \
        void *workspace, size_t workspace_bytes, const void *beta, SHAPE_OF_##c c##_shape, void *c)             \
    {                                                                                                           \
        return convolve(CALL_WITH_DATA(pass), algorithm, alpha, beta);                                          \
    }                                                                                                           \
    LIBRARY_EXPORT cudnnStatus_t cudnnGetConvolution##Name##WorkspaceSize(                                      \
        cudnnHandle_t handle, SHAPES(a, b, c), cudnnConvolution##Short##Algo_t algorithm, size_t *bytes)        \
    {                                                                                                           \
        return workspace_size(CALL_OF_SHAPES(pass), algorithm, bytes);                                          \
    }                                                                                                           \
    LIBRARY_EXPORT cudnnStatus_t cudnnGetConvolution##Name##AlgorithmMaxCount(cudnnHandle_t handle, int *count) \
    {                                                                                                           \
        DNN_REQUIRE(handle && count);                                                                           \
        *count = algorithms[pass].count;                                                                        \
        return CUDNN_STATUS_SUCCESS;                                                                            \
    }                                                                                                           \
    LIBRARY_EXPORT cudnnStatus_t cudnnGetConvolution##Name##Algorithm_v7(cudnnHandle_t handle, SHAPES(a, b, c), \
                                                                         RANKING(Short))                        \
    {                                                                                                           \
        return rank(CALL_OF_SHAPES(pass), false, (Ranking){requested, returned, results});                      \
    }                                                                                                           \
    LIBRARY_EXPORT cudnnStatus_t cudnnFindConvolution##Name##Algorithm(cudnnHandle_t handle, SHAPES(a, b, c),   \
                                                                       RANKING(Short))                          \
    {                                                                                                           \
        return rank_without_data(CALL_OF_SHAPES(pass), (Ranking){requested, returned, results});                \
    }                                                                                                           \
    LIBRARY_EXPORT cudnnStatus_t cudnnFindConvolution##Name##AlgorithmEx(                                       \
        cudnnHandle_t handle, INPUTS(a, b), SHAPE_OF_##c c##_shape, void *c, RANKING(Short), void *workspace,   \
        size_t workspace_bytes)                                                                                 \
    {                                                                                                           \
        return rank(CALL_WITH_DATA(pass), true, (Ranking){requested, returned, results});                       \
    }

PASS(PASS_FORWARD, Forward, Fwd, x, w, y)
PASS(PASS_BACKWARD_DATA, BackwardData, BwdData, w, y, x)
PASS(PASS_BACKWARD_FILTER, BackwardFilter, BwdFilter, x, y, w)

LIBRARY_EXPORT cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void *alpha, INPUTS(x, w), cudnnConvolutionFwdAlgo_t algorithm, void *workspace,
    size_t workspace_bytes, const void *z_factor, cudnnTensorDescriptor_t z_shape, const void *z,
    cudnnTensorDescriptor_t bias_shape, const void *bias, cudnnActivationDescriptor_t activation,
    cudnnTensorDescriptor_t y_shape, void *y)
{
    const Call *call = CALL_WITH_DATA(PASS_FORWARD);
    Convolution convolution;
    Epilogue *epilogue = &convolution.epilogue;
    DNN_REQUIRE(alpha && z_factor);
    DNN_TRY(open_call(call, &convolution));
    DNN_TRY(tensor_open_like(&convolution.y, z_shape, z, &epilogue->addends[0].tensor));
    DNN_TRY(tensor_open(bias_shape, bias, &epilogue->addends[1].tensor));
    DNN_REQUIRE(tensor_spreads_to(&epilogue->addends[1].tensor, &convolution.y));
    DNN_TRY(activation_open(activation, &epilogue->activation));
    epilogue->scale = factor_read(alpha, convolution.y.type);
    epilogue->addends[0].factor = factor_read(z_factor, convolution.y.type);
    epilogue->addends[1].factor = factor_of(1);
    return run(call, &convolution, algorithm);
}
