/* A stand-in for MIOpen's convolutions. Like the real one on RDNA, it has only its naive kernels for a volume with
 * its channels last. It offers Winograd's method for a problem that it has not just timed. */
/* The header uses this structure's name as only C++ allows. */
typedef struct miopenTensorArgument_t miopenTensorArgument_t;
#include <miopen/miopen.h>

#include "stand_in.h"

#define CHECK(name, ...)                                                                        \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), miopenStatus_t(__VA_ARGS__)), \
                   #name " has another type");
#define MIOPEN_FUNCTION(name, ...) CHECK(miopen##name, __VA_ARGS__)
#define MIOPEN_PASSES(name, before, after, ...)             \
    CHECK(miopen##before##Forward##after, __VA_ARGS__)      \
    CHECK(miopen##before##BackwardData##after, __VA_ARGS__) \
    CHECK(miopen##before##BackwardWeights##after, __VA_ARGS__)
#include "libs/cudnn/convolution/miopen_functions.def"

enum {
    X,
    W,
    Y
};

enum {
    WORKSPACE_BYTES = 1000,
    FIRST_SOLUTION = 100
};

typedef struct Handle {
    hipStream_t stream;
    bool has_timed;
} Handle;

/* Both have three spatial axes here, of which the first may be made up. */
typedef struct Tensor {
    hipDataType type;
    int rank, sizes[5], strides[5];
    size_t count;
    bool has_channels_first, has_channels_last;
} Tensor;

typedef struct Geometry {
    int rank, paddings[3], strides[3], dilations[3], groups;
} Geometry;

typedef struct Problem {
    Handle *handle;
    const Geometry *geometry;
    int output;
    const Tensor *tensors[3];
    const void *data[3];
} Problem;

/* The simulator has no default stream. */
miopenStatus_t miopenCreateWithStream(miopenHandle_t *handle, miopenAcceleratorQueue_t streamID)
{
    if (!streamID)
        DEMAND(hipStreamCreateWithPriority(&streamID, hipStreamNonBlocking, 0) == hipSuccess);
    *handle = malloc(sizeof(Handle));
    *(Handle *)*handle = (Handle){.stream = streamID};
    return miopenStatusSuccess;
}

miopenStatus_t miopenCreateTensorDescriptor(miopenTensorDescriptor_t *tensorDesc)
{
    *tensorDesc = calloc(1, sizeof(Tensor));
    return miopenStatusSuccess;
}

miopenStatus_t miopenDestroyTensorDescriptor(miopenTensorDescriptor_t tensorDesc)
{
    free(tensorDesc);
    return miopenStatusSuccess;
}

static bool is_dense(const Tensor *tensor, const int fastest_first[5])
{
    for (int i = 0, stride = 1; i < 5; stride *= tensor->sizes[fastest_first[i++]])
        if (tensor->strides[fastest_first[i]] != stride && !(fastest_first[i] == 2 && tensor->rank == 4))
            return false;
    return true;
}

miopenStatus_t miopenSetTensorDescriptor(miopenTensorDescriptor_t tensorDesc, miopenDataType_t dataType, int nbDims,
                                         const int *dimsA, const int *stridesA)
{
    DEMAND((nbDims == 4 || nbDims == 5) &&
           (dataType == miopenFloat || dataType == miopenHalf || dataType == miopenBFloat16));
    hipDataType type = dataType == miopenFloat ? HIP_R_32F : dataType == miopenHalf ? HIP_R_16F : HIP_R_16BF;
    Tensor *tensor = (Tensor *)tensorDesc;
    *tensor = (Tensor){.type = type, .rank = nbDims, .sizes[2] = 1, .count = 1};
    for (int i = 0; i < nbDims; i++) {
        int axis = i < 2 ? i : i + 5 - nbDims;
        tensor->count *= tensor->sizes[axis] = dimsA[i];
        tensor->strides[axis] = stridesA[i];
    }
    tensor->has_channels_first = is_dense(tensor, (int[]){4, 3, 2, 1, 0});
    tensor->has_channels_last = is_dense(tensor, (int[]){1, 4, 3, 2, 0});
    return miopenStatusSuccess;
}

miopenStatus_t miopenCreateConvolutionDescriptor(miopenConvolutionDescriptor_t *convDesc)
{
    *convDesc = calloc(1, sizeof(Geometry));
    return miopenStatusSuccess;
}

miopenStatus_t miopenDestroyConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc)
{
    free(convDesc);
    return miopenStatusSuccess;
}

miopenStatus_t miopenInitConvolutionNdDescriptor(miopenConvolutionDescriptor_t convDesc, int spatialDim,
                                                 const int *padA, const int *strideA, const int *dilationA,
                                                 miopenConvolutionMode_t c_mode)
{
    DEMAND((spatialDim == 2 || spatialDim == 3) && c_mode == miopenConvolution);
    Geometry *geometry = (Geometry *)convDesc;
    *geometry = (Geometry){spatialDim, {0}, {1}, {1}, 1};
    for (int i = 0; i < spatialDim; i++) {
        geometry->paddings[i + 3 - spatialDim] = padA[i];
        geometry->strides[i + 3 - spatialDim] = strideA[i];
        geometry->dilations[i + 3 - spatialDim] = dilationA[i];
    }
    return miopenStatusSuccess;
}

miopenStatus_t miopenSetConvolutionGroupCount(miopenConvolutionDescriptor_t convDesc, int groupCount)
{
    ((Geometry *)convDesc)->groups = groupCount;
    return miopenStatusSuccess;
}

static bool has_channels_first(Problem problem)
{
    return problem.tensors[X]->has_channels_first && problem.tensors[W]->has_channels_first &&
           problem.tensors[Y]->has_channels_first;
}

static void check(Problem problem)
{
    const Tensor *x = problem.tensors[X], *w = problem.tensors[W], *y = problem.tensors[Y];
    const Geometry *geometry = problem.geometry;
    DEMAND(has_channels_first(problem) || (x->has_channels_last && w->has_channels_last && y->has_channels_last));
    DEMAND(x->rank == geometry->rank + 2 && w->rank == x->rank && y->rank == x->rank);
    DEMAND(x->sizes[0] == y->sizes[0] && w->sizes[0] == y->sizes[1] && x->sizes[1] == w->sizes[1] * geometry->groups);
    for (int i = 0; i < 3; i++) {
        int room = x->sizes[2 + i] + 2 * geometry->paddings[i] - (w->sizes[2 + i] - 1) * geometry->dilations[i];
        DEMAND(y->sizes[2 + i] == (room - 1) / geometry->strides[i] + 1);
    }
}

static void locate(const Tensor *tensor, size_t offset, int point[5])
{
    for (int i = 0; i < 5; i++)
        point[i] = tensor->sizes[i] == 1 ? 0 : offset / tensor->strides[i] % tensor->sizes[i];
}

/* Adds to the output the products that a tap of the filter has with the elements of y. */
static void apply_tap(Problem problem, const Array arrays[3], size_t tap_offset, double *sums)
{
    const Tensor *x = problem.tensors[X], *w = problem.tensors[W], *y = problem.tensors[Y];
    const Geometry *geometry = problem.geometry;
    int tap[5], output = problem.output;
    locate(w, tap_offset, tap);
    int channel = tap[0] / (w->sizes[0] / geometry->groups) * w->sizes[1] + tap[1];
    for (size_t position = 0; position < y->count / y->sizes[1]; position++) {
        size_t offsets[] = {channel * x->strides[1], tap_offset, tap[0] * y->strides[1]}, rest = position;
        bool is_inside = true;
        for (int axis = 4; axis >= 2; rest /= y->sizes[axis--]) {
            int along = rest % y->sizes[axis], i = axis - 2;
            int under = along * geometry->strides[i] + tap[axis] * geometry->dilations[i] - geometry->paddings[i];
            is_inside &= under >= 0 && under < x->sizes[axis];
            offsets[X] += under * x->strides[axis];
            offsets[Y] += along * y->strides[axis];
        }
        offsets[X] += rest * x->strides[0];
        offsets[Y] += rest * y->strides[0];
        int a = (output + 1) % 3, b = (output + 2) % 3;
        if (is_inside)
            sums[offsets[output]] += array_get(arrays[a], offsets[a]) * array_get(arrays[b], offsets[b]);
    }
}

static miopenStatus_t measure(Problem problem, size_t *bytes)
{
    check(problem);
    problem.handle->has_timed = false;
    *bytes = 2 * WORKSPACE_BYTES;
    return miopenStatusSuccess;
}

static miopenStatus_t search(Problem problem, int *count, miopenConvAlgoPerf_t *best, void *workspace, size_t bytes)
{
    const Tensor *output = problem.tensors[problem.output];
    check(problem);
    DEMAND(bytes == 2 * WORKSPACE_BYTES);
    spoil(workspace, bytes, problem.handle->stream);
    spoil((void *)problem.data[problem.output], output->count * element_bytes(output->type), problem.handle->stream);
    *count = 1;
    *best = (miopenConvAlgoPerf_t){.memory = WORKSPACE_BYTES};
    problem.handle->has_timed = true;
    stand_in.plans++;
    return miopenStatusSuccess;
}

/* The filter's gradient needs no workspace. */
static miopenConvSolution_t solution_of(Problem problem)
{
    static const uint64_t naive[] = {[Y] = 85, [X] = 86, [W] = 87};
    bool is_naive = problem.geometry->rank == 3 && !has_channels_first(problem);
    check(problem);
    return (miopenConvSolution_t){
        .workspace_size = problem.output == W ? 0 : WORKSPACE_BYTES,
        .solution_id = is_naive ? naive[problem.output] : (uint64_t)FIRST_SOLUTION + problem.output,
        .algorithm = problem.handle->has_timed ? miopenConvolutionAlgoGEMM : miopenConvolutionAlgoWinograd};
}

static miopenStatus_t rank(Problem problem, size_t most, size_t *count, miopenConvSolution_t *solutions)
{
    DEMAND(most > 0);
    *solutions = solution_of(problem);
    *count = !stand_in.refuses;
    return miopenStatusSuccess;
}

static miopenStatus_t compile(Problem problem, uint64_t id)
{
    DEMAND(id == solution_of(problem).solution_id);
    return miopenStatusSuccess;
}

static miopenStatus_t run(Problem problem, void *workspace, size_t bytes, uint64_t id)
{
    hipStream_t stream = problem.handle->stream;
    int output = problem.output;
    Array arrays[3];
    DEMAND(id == solution_of(problem).solution_id && bytes >= solution_of(problem).workspace_size &&
           !workspace == !bytes);
    if (stand_in.fails)
        return miopenStatusAllocFailed;
    spoil(workspace, bytes, stream);
    for (int i = 0; i < 3; i++)
        arrays[i] = array_fetch(problem.data[i], problem.tensors[i]->type, problem.tensors[i]->count, stream);
    double *sums = calloc(problem.tensors[output]->count, sizeof *sums);
    for (size_t tap = 0; tap < problem.tensors[W]->count; tap++)
        apply_tap(problem, arrays, tap, sums);
    for (size_t i = 0; i < problem.tensors[output]->count; i++)
        array_set(arrays[output], i, sums[i]);
    array_return(arrays[output], (void *)problem.data[output], stream);
    free(arrays[(output + 1) % 3].elements);
    free(arrays[(output + 2) % 3].elements);
    free(sums);
    stand_in.runs++;
    return miopenStatusSuccess;
}

/* The parameters have the header's names, which clang-tidy holds them to, and the names say which tensor is which. */
#define AT_x X
#define AT_dx X
#define AT_w W
#define AT_dw W
#define AT_y Y
#define AT_dy Y
#define SHAPE(a) miopenTensorDescriptor_t a##Desc
#define SHAPES(a, b, c) miopenHandle_t handle, SHAPE(a), SHAPE(b), miopenConvolutionDescriptor_t convDesc, SHAPE(c)
#define OPERANDS(a, b, c)                                                                                            \
    miopenHandle_t handle, SHAPE(a), const void *a, SHAPE(b), const void *b, miopenConvolutionDescriptor_t convDesc, \
        SHAPE(c), void *c
#define OF_SHAPES(a, b, c, ...)                                                                                       \
    ((Problem){(Handle *)handle, (Geometry *)convDesc, AT_##c,                                                        \
               .tensors = {[AT_##a] = (Tensor *)a##Desc, [AT_##b] = (Tensor *)b##Desc, [AT_##c] = (Tensor *)c##Desc}, \
               __VA_ARGS__})
#define OF_OPERANDS(a, b, c) OF_SHAPES(a, b, c, .data = {[AT_##a] = a, [AT_##b] = b, [AT_##c] = c})

#define PASS(Pass, a, b, c, searched_first, searched_second)                                                    \
    miopenStatus_t miopenConvolution##Pass##GetWorkSpaceSize(SHAPES(a, b, c), size_t *workSpaceSize)            \
    {                                                                                                           \
        return measure(OF_SHAPES(a, b, c), workSpaceSize);                                                      \
    }                                                                                                           \
    miopenStatus_t miopenFindConvolution##Pass##Algorithm(                                                      \
        OPERANDS(searched_first, searched_second, c), int requestAlgoCount, int *returnedAlgoCount,             \
        miopenConvAlgoPerf_t *perfResults, void *workSpace, size_t workSpaceSize, bool exhaustiveSearch)        \
    {                                                                                                           \
        DEMAND(requestAlgoCount > 0 && !exhaustiveSearch);                                                      \
        return search(OF_OPERANDS(a, b, c), returnedAlgoCount, perfResults, workSpace, workSpaceSize);          \
    }                                                                                                           \
    miopenStatus_t miopenConvolution##Pass##GetSolution(SHAPES(a, b, c), size_t maxSolutionCount,               \
                                                        size_t *solutionCount, miopenConvSolution_t *solutions) \
    {                                                                                                           \
        return rank(OF_SHAPES(a, b, c), maxSolutionCount, solutionCount, solutions);                            \
    }                                                                                                           \
    miopenStatus_t miopenConvolution##Pass##CompileSolution(SHAPES(a, b, c), uint64_t solution_id)              \
    {                                                                                                           \
        return compile(OF_SHAPES(a, b, c), solution_id);                                                        \
    }                                                                                                           \
    miopenStatus_t miopenConvolution##Pass##Immediate(OPERANDS(a, b, c), void *workSpace, size_t workSpaceSize, \
                                                      uint64_t solution_id)                                     \
    {                                                                                                           \
        return run(OF_OPERANDS(a, b, c), workSpace, workSpaceSize, solution_id);                                \
    }

PASS(Forward, w, x, y, x, w)
PASS(BackwardData, dy, w, dx, dy, w)
PASS(BackwardWeights, dy, x, dw, dy, x)
