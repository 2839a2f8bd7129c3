/* Loads MIOpen, has it find the best solution of a problem, and runs that. */
#include "libs/cudnn/convolution/miopen.h"

#include <string.h>

#include "base/hash.h"
#include "base/locked.h"
#include "libs/common/lanes.h"
#include "libs/common/rocm.h"

enum {
    BUCKETS = 1024,
    TRIAL_ALIGNMENT = 256,
    /* MIOpen's reference kernels, with a loop for each output, by Pass. Its databases keep these ids fixed. */
    FIRST_NAIVE_SOLUTION = 85
};

static struct {
#define MIOPEN_FUNCTION(name, ...) miopenStatus_t (*name)(__VA_ARGS__);
#define MIOPEN_PASSES(name, before, after, ...) miopenStatus_t (*name[PASSES])(__VA_ARGS__);
#include "libs/cudnn/convolution/miopen_functions.def"
} miopen;

/* MIOpen calls rocBLAS, which aborts the process on a GPU that it has no kernels for. */
CUresult miopen_find(const char *target, Diagnostic *reason)
{
    static const OsImport imports[] = {
#define MIOPEN_FUNCTION(name, ...) {"miopen" #name, &miopen.name},
#define MIOPEN_PASSES(name, before, after, ...)                                     \
    {"miopen" #before "Forward" #after, &miopen.name[PASS_FORWARD]},                \
        {"miopen" #before "BackwardData" #after, &miopen.name[PASS_BACKWARD_DATA]}, \
        {"miopen" #before "BackwardWeights" #after, &miopen.name[PASS_BACKWARD_FILTER]},
#include "libs/cudnn/convolution/miopen_functions.def"
    };
    static RocmLibrary library = {"MIOpen", {"libMIOpen.so.1", "libMIOpen.so.1"}, imports, COUNT_OF(imports), ""};
    TRY(rocm_load(&library, reason));
    return rocm_find_rocblas(NULL, 0, target, reason);
}

static CUresult check(miopenStatus_t status)
{
    if (status == miopenStatusSuccess)
        return CUDA_SUCCESS;
    return log_failure(status == miopenStatusAllocFailed ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN,
                       "MIOpen failed with status %d; set CUPRITE_DNN=own to do without it", status);
}

/* MIOpen writes to a descriptor even as it reads it, so threads cannot share one. */
typedef struct Session {
    Lane *lane;
    miopenTensorDescriptor_t tensors[MIOPEN_OPERANDS];
    miopenConvolutionDescriptor_t geometry;
} Session;

static CUresult create_handle(Lane *lane)
{
    return check(miopen.CreateWithStream((miopenHandle_t *)&lane->handle, lane->stream));
}

static CUresult session_open(const MiopenProblem *problem, void *stream, Session *session)
{
    static Lanes lanes = {create_handle, NULL};
    for (size_t i = 0; i < MIOPEN_OPERANDS; i++) {
        TRY(check(miopen.CreateTensorDescriptor(&session->tensors[i])));
        TRY(check(miopen.SetTensorDescriptor(session->tensors[i], problem->type, 2 + problem->spatial_rank,
                                             problem->tensors[i].sizes, problem->tensors[i].strides)));
    }
    TRY(check(miopen.CreateConvolutionDescriptor(&session->geometry)));
    TRY(check(miopen.InitConvolutionNdDescriptor(session->geometry, problem->spatial_rank, problem->paddings,
                                                 problem->strides, problem->dilations, miopenConvolution)));
    TRY(check(miopen.SetConvolutionGroupCount(session->geometry, problem->groups)));
    return lanes_take(&lanes, stream, problem->device, &session->lane);
}

static void session_close(Session *session)
{
    if (session->lane)
        lane_release(session->lane);
    if (session->geometry)
        miopen.DestroyConvolutionDescriptor(session->geometry);
    for (size_t i = 0; i < MIOPEN_OPERANDS && session->tensors[i]; i++)
        miopen.DestroyTensorDescriptor(session->tensors[i]);
}

#define SESSION(problem, stream)                                   \
    Session session __attribute__((cleanup(session_close))) = {0}; \
    TRY(session_open(problem, stream, &session))
#define SHAPES session.lane->handle, session.tensors[0], session.tensors[1], session.geometry, session.tensors[2]
#define OPERANDS(call, first, second)                                                               \
    session.lane->handle, session.tensors[first], (call)->operands[first], session.tensors[second], \
        (call)->operands[second], session.geometry, session.tensors[2], (call)->operands[2]

CUresult miopen_run(void *stream, const void *arguments)
{
    const MiopenCall *call = arguments;
    SESSION(&call->problem, stream);
    return check(miopen.run[call->problem.pass](OPERANDS(call, 0, 1), call->workspace, call->solution.workspace_size,
                                                call->solution.solution_id));
}

/* The steps of a search are each a CupriteWork, of a pointer to a MiopenCall. They use HIP's default stream. MIOpen
 * refuses a problem with one status or another, and then the step that follows finds nothing. */

static CUresult measure_search(UNUSED void *stream, const void *arguments)
{
    MiopenCall *call = *(MiopenCall *const *)arguments;
    SESSION(&call->problem, NULL);
    if (miopen.measure_search[call->problem.pass](SHAPES, &call->solution.workspace_size) != miopenStatusSuccess)
        call->solution.workspace_size = 0;
    return CUDA_SUCCESS;
}

/* The times go to MIOpen's database. This alone of the forward functions takes x before w. */
static CUresult time_solutions(UNUSED void *stream, const void *arguments)
{
    const MiopenCall *call = *(MiopenCall *const *)arguments;
    int first = call->problem.pass == PASS_FORWARD;
    SESSION(&call->problem, NULL);
    miopen.search[call->problem.pass](OPERANDS(call, first, !first), 1, &(int){0}, &(miopenConvAlgoPerf_t){0},
                                      call->workspace, call->solution.workspace_size, false);
    return CUDA_SUCCESS;
}

static CUresult take_best(UNUSED void *stream, const void *arguments)
{
    MiopenCall *call = *(MiopenCall *const *)arguments;
    Pass pass = call->problem.pass;
    miopenConvSolution_t best = {0};
    size_t count = 0;
    SESSION(&call->problem, NULL);
    if (miopen.rank[pass](SHAPES, 1, &count, &best) == miopenStatusSuccess && count > 0 &&
        best.solution_id != FIRST_NAIVE_SOLUTION + pass &&
        miopen.compile[pass](SHAPES, best.solution_id) == miopenStatusSuccess)
        call->solution = best;
    else
        log_message(LOG_INFO, "cuDNN runs Cuprite's own kernels for a convolution that MIOpen has no fast one for");
    return CUDA_SUCCESS;
}

/* The caller's operands may not exist yet. Without memory for others, MIOpen estimates the times. */
static CUresult hold_trial(MiopenCall trial)
{
    size_t offsets[MIOPEN_OPERANDS + 1] = {0};
    CUdeviceptr memory;
    for (size_t i = 0; i < MIOPEN_OPERANDS; i++)
        offsets[i + 1] = offsets[i] + align_up(trial.problem.tensors[i].bytes, TRIAL_ALIGNMENT);
    TRY(rocm_call_now(measure_search, &(MiopenCall *){&trial}));
    CUresult result = cuMemAlloc_v2(&memory, offsets[MIOPEN_OPERANDS] + trial.solution.workspace_size);
    if (result != CUDA_SUCCESS)
        return result == CUDA_ERROR_OUT_OF_MEMORY ? CUDA_SUCCESS : result;
    for (size_t i = 0; i < MIOPEN_OPERANDS; i++)
        trial.operands[i] = (void *)(memory + offsets[i]);
    trial.workspace = trial.solution.workspace_size ? (void *)(memory + offsets[MIOPEN_OPERANDS]) : NULL;
    result = rocm_call_now(time_solutions, &(MiopenCall *){&trial});
    CUresult freed = cuMemFree_v2(memory);
    return result != CUDA_SUCCESS ? result : freed;
}

/* The caller may be capturing a graph, which otherwise forbids allocation. */
static CUresult search(MiopenCall *call)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    TRY(cuThreadExchangeStreamCaptureMode(&mode));
    CUresult result = hold_trial(*call);
    TRY(cuThreadExchangeStreamCaptureMode(&mode));
    return result != CUDA_SUCCESS ? result : rocm_call_now(take_best, &call);
}

/* A choice stays, because the caller has sized its workspace by it. */
typedef struct Choice {
    struct Choice *next;
    MiopenProblem problem;
    miopenConvSolution_t solution;
} Choice;

CUresult miopen_choose(MiopenCall *call)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static Choice *buckets[BUCKETS];
    Choice **bucket = &buckets[hash_short(&call->problem, sizeof call->problem) % BUCKETS];
    LOCKED(&mutex);
    for (const Choice *choice = *bucket; choice; choice = choice->next) {
        if (memcmp(&choice->problem, &call->problem, sizeof call->problem) == 0) {
            call->solution = choice->solution;
            return CUDA_SUCCESS;
        }
    }
    call->solution = (miopenConvSolution_t){0};
    TRY(search(call));
    Choice *choice = malloc(sizeof *choice);
    if (!choice)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *choice = (Choice){*bucket, call->problem, call->solution};
    *bucket = choice;
    return CUDA_SUCCESS;
}
