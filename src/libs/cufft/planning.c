/* The many ways to describe a transform, each of which makes a plan or only asks for the size of its work area. */
#include "libs/cufft/plan.h"

/* Sizes as the caller has them, outermost first, in an array of either width. */
typedef struct Sizes {
    const void *items;
    bool is_wide;
} Sizes;

typedef struct Layout {
    Sizes embedding;
    int64_t stride, distance;
} Layout;

typedef struct Request {
    int rank;
    Sizes sizes;
    Layout input, output;
    int64_t batches;
    cufftType type;
    const cudaDataType *types; /* in the place of `type`: of the input, the output and the arithmetic */
} Request;

static void reverse(Sizes sizes, int rank, int64_t *reversed)
{
    for (int i = 0; i < rank; i++)
        reversed[rank - 1 - i] = sizes.is_wide ? ((const long long *)sizes.items)[i] : ((const int *)sizes.items)[i];
}

static Side embedded(const Layout *layout, int rank)
{
    Side side = {.is_embedded = true, .stride = layout->stride, .distance = layout->distance};
    reverse(layout->embedding, rank, side.embedding);
    return side;
}

static bool is_complex(cudaDataType type)
{
    return type == CUDA_C_16F || type == CUDA_C_16BF || type == CUDA_C_32F || type == CUDA_C_64F;
}

static cufftResult describe(const Request *request, Shape *shape)
{
    FFT_REQUIRE(request->rank >= 1 && request->rank <= MOST_RANK, CUFFT_INVALID_SIZE);
    FFT_REQUIRE(request->sizes.items, CUFFT_INVALID_VALUE);
    *shape = (Shape){.rank = request->rank, .sizes = {1, 1, 1, request->batches}};
    reverse(request->sizes, request->rank, shape->sizes);
    if (request->input.embedding.items && request->output.embedding.items) {
        shape->input = embedded(&request->input, request->rank);
        shape->output = embedded(&request->output, request->rank);
    }
    if (!request->types)
        return shape_set_types(shape, request->type);
    shape->input.type = request->types[0];
    shape->output.type = request->types[1];
    FFT_REQUIRE(request->types[2] == shape->input.type || request->types[2] == shape->output.type, CUFFT_INVALID_TYPE);
    FFT_REQUIRE(is_complex(shape->input.type) || is_complex(shape->output.type), CUFFT_INVALID_TYPE);
    return CUFFT_SUCCESS;
}

static cufftResult make(cufftHandle handle, const Request *request, size_t *work_bytes)
{
    Shape shape;
    FFT_TRY(describe(request, &shape));
    return plan_make(handle, &shape, work_bytes);
}

static cufftResult create_and_make(cufftHandle *handle, const Request *request)
{
    FFT_TRY(cufftCreate(handle));
    cufftResult status = make(*handle, request, NULL);
    if (status != CUFFT_SUCCESS) {
        cufftDestroy(*handle);
        *handle = 0;
    }
    return status;
}

static cufftResult estimate(const Request *request, size_t *work_bytes)
{
    Shape shape;
    FFT_REQUIRE(work_bytes, CUFFT_INVALID_VALUE);
    FFT_TRY(describe(request, &shape));
    FFT_TRY(shape_check(&shape));
    *work_bytes = shape_work_bytes(&shape);
    return CUFFT_SUCCESS;
}

static cufftResult get_size(cufftHandle handle, const Request *request, size_t *work_bytes)
{
    FFT_TRY(plan_find(handle, &(Plan *){NULL}));
    return estimate(request, work_bytes);
}

#define ENTRY(name, result, ...)                        \
    LIBRARY_EXPORT cufftResult cufft##name(__VA_ARGS__) \
    {                                                   \
        return result;                                  \
    }
#define ON_A_HANDLE(prefix, form, request, ...)                                                          \
    ENTRY(prefix##MakePlan##form, make(handle, &(request), work_bytes), cufftHandle handle, __VA_ARGS__) \
    ENTRY(prefix##GetSize##form, get_size(handle, &(request), work_bytes), cufftHandle handle, __VA_ARGS__)
#define EVERY_WAY(form, request, ...)                                                        \
    ON_A_HANDLE(, form, request, __VA_ARGS__, size_t *work_bytes)                            \
    ENTRY(Plan##form, create_and_make(handle, &(request)), cufftHandle *handle, __VA_ARGS__) \
    ENTRY(Estimate##form, estimate(&(request), work_bytes), __VA_ARGS__, size_t *work_bytes)

#define SIZES(array) {array, sizeof *(array) > sizeof(int)}
#define BASIC(dimensions, count, ...) \
    ((Request){.rank = (dimensions), .sizes = {(int[]){__VA_ARGS__}, false}, .batches = (count), .type = type})
#define ADVANCED(...)                                           \
    ((Request){rank,                                            \
               SIZES(sizes),                                    \
               {SIZES(input), input_stride, input_distance},    \
               {SIZES(output), output_stride, output_distance}, \
               batches,                                         \
               __VA_ARGS__})
#define LAYOUT(Int, side) Int *side, Int side##_stride, Int side##_distance

/* NOLINTBEGIN(readability-non-const-parameter): the types are NVIDIA's */
EVERY_WAY(1d, BASIC(1, batches, x), int x, cufftType type, int batches)
EVERY_WAY(2d, BASIC(2, 1, x, y), int x, int y, cufftType type)
EVERY_WAY(3d, BASIC(3, 1, x, y, z), int x, int y, int z, cufftType type)
EVERY_WAY(Many, ADVANCED(type, NULL), int rank, int *sizes, LAYOUT(int, input), LAYOUT(int, output), cufftType type,
          int batches)
ON_A_HANDLE(, Many64, ADVANCED(type, NULL), int rank, long long *sizes, LAYOUT(long long, input),
            LAYOUT(long long, output), cufftType type, long long batches, size_t *work_bytes)
ON_A_HANDLE(Xt, Many, ADVANCED(0, (cudaDataType[]){input_type, output_type, computed_type}), int rank, long long *sizes,
            LAYOUT(long long, input), cudaDataType input_type, LAYOUT(long long, output), cudaDataType output_type,
            long long batches, size_t *work_bytes, cudaDataType computed_type)
/* NOLINTEND(readability-non-const-parameter) */
