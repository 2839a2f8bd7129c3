/* Hands a product on to hipBLASLt, if that has an algorithm for it. */
#include <string.h>

#include "base/locked.h"
#include "cuprite.h"
#include "libs/common/lanes.h"
#include "libs/common/rocm.h"
#include "libs/cublaslt/hipblaslt_abi.h"
#include "libs/cublaslt/matmul.h"

enum {
    REMEMBERED_CHOICES = 1024
};

static struct {
#define HIPBLASLT_FUNCTION(name, ...) hipblasStatus_t (*name)(__VA_ARGS__);
#include "libs/cublaslt/hipblaslt_functions.def"
} hipblaslt;

/* All that the choice of an algorithm depends on. It has no padding, and is compared as bytes. */
typedef struct Problem {
    Layout layouts[4];
    uint64_t workspace_bytes;
    CUdevice device;
    cudaDataType factor_type, bias_type;
    int32_t operations[2];
    uint32_t epilogue;
    uint32_t is_scaled[2];
} Problem;

/* A graph keeps a copy. */
typedef struct Task {
    Problem problem;
    hipblasLtMatmulAlgo_t algorithm;
    double alpha, beta;
    MatmulData data;
    const void *bias, *scales[2];
    void *workspace;
} Task;

typedef struct Choice {
    Problem problem;
    hipblasLtMatmulAlgo_t algorithm;
    bool is_served;
} Choice;

typedef struct Search {
    const Task *task;
    Choice *choice;
} Search;

typedef struct Descriptors {
    hipblasLtMatmulDesc_t description;
    hipblasLtMatrixLayout_t layouts[4];
    hipblasLtMatmulPreference_t preference;
} Descriptors;

static CUresult find(const char *target, Diagnostic *reason)
{
    static const OsImport imports[] = {
#define HIPBLASLT_FUNCTION(name, ...) {"hipblasLt" #name, &hipblaslt.name},
#include "libs/cublaslt/hipblaslt_functions.def"
    };
    static RocmLibrary library = {
        "hipBLASLt", {"libhipblaslt.so.0", "libhipblaslt.so.1"}, imports, COUNT_OF(imports), ""};
    TRY(rocm_load(&library, reason));
    return rocm_find_tensile_kernels(&library, "HIPBLASLT_TENSILE_LIBPATH", "/hipblaslt{,/*}/library", target, reason);
}

static CUresult check(hipblasStatus_t status)
{
    if (status == HIPBLAS_STATUS_SUCCESS)
        return CUDA_SUCCESS;
    return log_failure(status == HIPBLAS_STATUS_ALLOC_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN,
                       "hipBLASLt failed with status %d; set CUPRITE_BLAS=own to do without it", status);
}

#define SET(stem, descriptor, name, value) \
    check(hipblaslt.stem##SetAttribute(descriptor, name, &(value), sizeof(value)))

static CUresult make_layout(const Layout *layout, hipblasLtMatrixLayout_t *made)
{
    TRY(check(
        hipblaslt.MatrixLayoutCreate(made, (hipDataType)layout->type, layout->rows, layout->columns, layout->leading)));
    if (layout->batches == 1)
        return CUDA_SUCCESS;
    TRY(SET(MatrixLayout, *made, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT, layout->batches));
    return SET(MatrixLayout, *made, HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout->batch_stride);
}

static CUresult make_descriptors(const Task *task, Descriptors *made)
{
    const Problem *problem = &task->problem;
    hipblasComputeType_t compute = problem->factor_type == CUDA_R_32F   ? HIPBLAS_COMPUTE_32F
                                   : problem->factor_type == CUDA_R_64F ? HIPBLAS_COMPUTE_64F
                                                                        : HIPBLAS_COMPUTE_32I;
    for (size_t i = 0; i < COUNT_OF(made->layouts); i++)
        TRY(make_layout(&problem->layouts[i], &made->layouts[i]));
    TRY(check(hipblaslt.MatmulDescCreate(&made->description, compute, (hipDataType)problem->factor_type)));
    for (size_t i = 0; i < COUNT_OF(task->scales); i++) {
        TRY(SET(MatmulDesc, made->description, HIPBLASLT_MATMUL_DESC_TRANSA + i, problem->operations[i]));
        if (task->scales[i])
            TRY(SET(MatmulDesc, made->description, HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER + i, task->scales[i]));
    }
    if (problem->epilogue & HIPBLASLT_EPILOGUE_BIAS) {
        TRY(SET(MatmulDesc, made->description, HIPBLASLT_MATMUL_DESC_BIAS_POINTER, task->bias));
        TRY(SET(MatmulDesc, made->description, HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, problem->bias_type));
    }
    return SET(MatmulDesc, made->description, HIPBLASLT_MATMUL_DESC_EPILOGUE, problem->epilogue);
}

static void destroy_descriptors(Descriptors *made)
{
    for (size_t i = 0; i < COUNT_OF(made->layouts) && made->layouts[i]; i++)
        hipblaslt.MatrixLayoutDestroy(made->layouts[i]);
    if (made->description)
        hipblaslt.MatmulDescDestroy(made->description);
    if (made->preference)
        hipblaslt.MatmulPreferenceDestroy(made->preference);
}

static CUresult create_handle(Lane *lane)
{
    return check(hipblaslt.Create(&lane->handle));
}

static Lanes lanes = {create_handle, NULL};

static CUresult run(void *stream, const void *arguments)
{
    const Task *task = arguments;
    const MatmulData *data = &task->data;
    Descriptors made __attribute__((cleanup(destroy_descriptors))) = {0};
    Lane *lane;
    TRY(make_descriptors(task, &made));
    TRY(lanes_take(&lanes, stream, task->problem.device, &lane));
    hipblasStatus_t status =
        hipblaslt.Matmul(lane->handle, made.description, &task->alpha, data->a, made.layouts[0], data->b,
                         made.layouts[1], &task->beta, data->c, made.layouts[2], data->d, made.layouts[3],
                         &task->algorithm, task->workspace, task->problem.workspace_bytes, stream);
    lane_release(lane);
    return check(status);
}

/* hipBLASLt refuses a product that it lacks with one status or another. */
static CUresult search(void *stream, const void *arguments)
{
    (void)stream;
    const Search *asked = arguments;
    const Problem *problem = &asked->task->problem;
    Descriptors made __attribute__((cleanup(destroy_descriptors))) = {0};
    hipblasLtMatmulHeuristicResult_t result = {0};
    int count = 0;
    Lane *lane;
    TRY(make_descriptors(asked->task, &made));
    TRY(check(hipblaslt.MatmulPreferenceCreate(&made.preference)));
    TRY(SET(MatmulPreference, made.preference, HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, problem->workspace_bytes));
    TRY(lanes_take(&lanes, NULL, problem->device, &lane));
    hipblasStatus_t status =
        hipblaslt.MatmulAlgoGetHeuristic(lane->handle, made.description, made.layouts[0], made.layouts[1],
                                         made.layouts[2], made.layouts[3], made.preference, 1, &result, &count);
    lane_release(lane);
    *asked->choice = (Choice){*problem, result.algo, status == HIPBLAS_STATUS_SUCCESS && count > 0};
    return CUDA_SUCCESS;
}

static CUresult choose(Task *task, bool *is_served)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static Choice choices[REMEMBERED_CHOICES];
    Choice *choice = &choices[hash_bytes(&task->problem, sizeof task->problem).low % REMEMBERED_CHOICES];
    LOCKED(&mutex);
    if (memcmp(&choice->problem, &task->problem, sizeof task->problem) != 0)
        TRY(rocm_call_now(search, &(Search){task, choice}));
    task->algorithm = choice->algorithm;
    *is_served = choice->is_served;
    return CUDA_SUCCESS;
}

/* The handle may be cuBLAS's, which knows only of rocBLAS. */
static CUresult is_installed(const Gpu *gpu, bool *forwards)
{
    static const Counterpart counterpart = {"cuBLASLt", "hipBLASLt", "CUPRITE_BLAS", find};
    static _Atomic enum {
        UNKNOWN,
        OWN,
        FORWARDS
    } paths[MOST_DEVICES];
    if (gpu->device < MOST_DEVICES && paths[gpu->device] == UNKNOWN) {
        TRY(gpu_choose_path(gpu, &counterpart, forwards));
        paths[gpu->device] = *forwards ? FORWARDS : OWN;
    }
    *forwards = gpu->device < MOST_DEVICES && paths[gpu->device] == FORWARDS;
    return CUDA_SUCCESS;
}

/* Whether every release of hipBLASLt takes this in the same sense. */
static bool can_express(const char *target, const Matmul *matmul, const Problem *problem)
{
    const Description *description = &matmul->description;
    for (size_t i = 0; i < COUNT_OF(problem->layouts); i++) {
        const Layout *layout = &problem->layouts[i];
        if (layout->order != CUBLASLT_ORDER_COL || layout->batch_mode != CUBLASLT_BATCH_MODE_STRIDED || !layout->rows ||
            !layout->columns || !layout->leading ||
            !rocm_gemm_reaches(target, layout->leading, layout->rows, layout->columns, type_bytes(layout->type)))
            return false;
    }
    return description->pointer_mode == CUBLASLT_POINTER_MODE_HOST && description->factor_type != CUDA_R_16F &&
           !type_is_complex(matmul->d.type) && type_bytes(matmul->d.type) > 1 && !description->scales[SCALE_C] &&
           description->epilogue <= CUBLASLT_EPILOGUE_GELU_BIAS && !description->bias_stride;
}

cublasStatus_t hipblaslt_forward(cublasHandle_t handle, const Matmul *matmul, const MatmulData *data, bool *is_done)
{
    const Description *description = &matmul->description;
    bool forwards;
    BLAS_TRY(blas_status(is_installed(&handle->gpu, &forwards)));
    if (!forwards)
        return CUBLAS_STATUS_SUCCESS;
    Task task = {.problem = {.layouts = {matmul->a, matmul->b, matmul->c, matmul->d},
                             .workspace_bytes = handle->workspace_bytes,
                             .device = handle->gpu.device,
                             .factor_type = description->factor_type,
                             .bias_type = description->bias_type,
                             .epilogue = description->epilogue},
                 .data = *data,
                 .bias = description->bias,
                 .workspace = handle->workspace};
    if (!can_express(handle->gpu.target, matmul, &task.problem))
        return CUBLAS_STATUS_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(task.scales); i++) {
        task.problem.operations[i] = description->operations[i] == CUBLAS_OP_N ? HIPBLAS_OP_N : HIPBLAS_OP_T;
        task.scales[i] = description->scales[SCALE_A + i];
        task.problem.is_scaled[i] = task.scales[i] != NULL;
    }
    if (!data->c) {
        task.data.c = data->d;
        task.problem.layouts[2] = matmul->d;
    }
    memcpy(&task.alpha, data->alpha, type_bytes(description->factor_type));
    memcpy(&task.beta, data->beta, type_bytes(description->factor_type));
    BLAS_TRY(blas_status(choose(&task, is_done)));
    return *is_done ? blas_status(cuprite_enqueue(handle->stream, run, &task, sizeof task)) : CUBLAS_STATUS_SUCCESS;
}
