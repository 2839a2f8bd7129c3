/* cuprite selftest: the libraries. Inputs are small whole numbers, so a product's sums are exact in any order. */
#include <math.h>
#include <string.h>

#include "command.h"
#include "cublas/types.h"
#include "cufft/types.h"
#include "product.h"
#include "selftest.h"

typedef struct Array {
    cudaDataType type;
    size_t count;
    double *values;
    CUdeviceptr device;
} Array;

static size_t element_bytes(cudaDataType type)
{
    if (type == CUDA_R_16F)
        return sizeof(uint16_t);
    return type == CUDA_R_64F ? sizeof(double) : sizeof(float);
}

/* The value is a whole number from -4 to 4. */
static void store(cudaDataType type, void *elements, size_t index, double value)
{
    static const uint16_t halves[] = {0, 0x3c00, 0x4000, 0x4200, 0x4400};
    if (type == CUDA_R_16F)
        ((uint16_t *)elements)[index] = halves[(int)fabs(value)] | (value < 0 ? 0x8000 : 0);
    else if (type == CUDA_R_64F)
        ((double *)elements)[index] = value;
    else
        ((float *)elements)[index] = (float)value;
}

static double load(cudaDataType type, const void *elements, size_t index)
{
    if (type != CUDA_R_16F)
        return type == CUDA_R_64F ? ((const double *)elements)[index] : ((const float *)elements)[index];
    uint16_t bits = ((const uint16_t *)elements)[index];
    int exponent = bits >> 10 & 31;
    return ldexp((bits & 1023) + (exponent ? 1024 : 0), MAX(exponent, 1) - 25) * (bits >> 15 ? -1 : 1);
}

/* Makes up an array, and puts it on the device. */
static CUresult invent(cudaDataType type, size_t count, Array *array, Diagnostic *diagnostic)
{
    static uint64_t drawn;
    size_t size = count * element_bytes(type);
    void *elements = arena_alloc(&command_arena, size);
    *array = (Array){type, count, ARENA_ARRAY(&command_arena, double, count), 0};
    for (size_t i = 0; i < count; i++, drawn++) {
        array->values[i] = (double)(hash_short(&drawn, sizeof drawn) % 9) - 4;
        store(type, elements, i, array->values[i]);
    }
    TRY(product_explain(product.cuMemAlloc_v2(&array->device, size), diagnostic));
    return product_explain(product.cuMemcpyHtoD_v2(array->device, elements, size), diagnostic);
}

/* Judges a library's call, which was to leave the array's values on the device. */
static Verdict judge(int status, int unsupported, const Array *array, double tolerance, Diagnostic *diagnostic)
{
    if (status) {
        diagnose(diagnostic, CUDA_ERROR_UNKNOWN, "the library gave status %d; CUPRITE_LOG=info shows why", status);
        return status == unsupported ? VERDICT_UNSUPPORTED : VERDICT_ERROR;
    }
    size_t size = array->count * element_bytes(array->type);
    void *elements = arena_alloc(&command_arena, size);
    if (product_explain(product.cuMemcpyDtoH_v2(elements, array->device, size), diagnostic) != CUDA_SUCCESS)
        return VERDICT_ERROR;
    for (size_t i = 0; i < array->count; i++) {
        double value = load(array->type, elements, i);
        if (!(fabs(value - array->values[i]) <= tolerance)) {
            diagnose(diagnostic, CUDA_SUCCESS, "element %zu is %g, not %g; %s", i, value, array->values[i],
                     product_library_choice());
            return VERDICT_INCORRECT;
        }
    }
    diagnose(diagnostic, CUDA_SUCCESS, "%s", product_library_choice());
    return VERDICT_PASS;
}

/* The sizes fill several tiles, and end within one. */
static Verdict check_gemm(const Check *check, Diagnostic *diagnostic)
{
    const int m = 136, n = 72, k = 104;
    int (*gemm)(void *handle, int, int, int m, int n, int k, const void *alpha, CUdeviceptr a, int, int, CUdeviceptr b,
                int, int, const void *beta, CUdeviceptr c, int, int, int compute_type, int algorithm);
    cudaDataType type = check->variant;
    cudaDataType sum_type = type == CUDA_R_64F ? type : CUDA_R_32F;
    void *handle;
    Array a, b, c;
    if (product_open_library(PRODUCT_CUBLAS, &(OsImport){"cublasGemmEx", &gemm}, 1, &handle, diagnostic) ||
        invent(type, m * k, &a, diagnostic) || invent(type, k * n, &b, diagnostic) ||
        invent(sum_type, m * n, &c, diagnostic))
        return VERDICT_ERROR;
    for (int column = 0; column < n; column++)
        for (int row = 0; row < m; row++)
            for (int i = 0; i < k; i++)
                c.values[column * m + row] += a.values[row * k + i] * b.values[column * k + i];
    const void *one = type == CUDA_R_64F ? (const void *)&(double){1} : &(float){1};
    int status = gemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, one, a.device, type, k, b.device, type, k, one,
                      c.device, sum_type, m, type == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, -1);
    return judge(status, CUBLAS_STATUS_NOT_SUPPORTED, &c, 0, diagnostic);
}

/* cuDNN's numbers, which are the same in each release. */
enum {
    DNN_NCHW = 0,
    DNN_FLOAT = 0,
    DNN_HALF = 2,
    DNN_CROSS_CORRELATION = 1,
    DNN_PREFERRED_ALGORITHM = 1, /* the one that may go to MIOpen */
    DNN_NOT_SUPPORTED = 3000
};

/* Filters of 3 by 3, over an image with a border of zeros. The sums stay within what f16 holds exactly. */
enum {
    CHANNELS = 8,
    FILTERS = 24,
    SIDE = 13,
    TAPS = 3
};

static struct {
    int (*create_tensor)(void **);
    int (*create_filter)(void **);
    int (*create_geometry)(void **);
    int (*set_tensor)(void *, int format, int type, int n, int c, int h, int w);
    int (*set_filter)(void *, int type, int format, int k, int c, int h, int w);
    int (*set_geometry)(void *, int, int, int, int, int, int, int mode, int type);
    int (*forward)(void *handle, const float *alpha, void *, CUdeviceptr x, void *, CUdeviceptr w, void *geometry,
                   int algorithm, void *workspace, size_t, const float *beta, void *, CUdeviceptr y);
} dnn;

static int convolve(void *handle, int type, const Array *x, const Array *w, const Array *y)
{
    void *input, *output, *filter, *geometry;
    int status = dnn.create_tensor(&input) ?: dnn.create_tensor(&output);
    status = status ?: dnn.create_filter(&filter) ?: dnn.create_geometry(&geometry);
    status = status ?: dnn.set_tensor(input, DNN_NCHW, type, 1, CHANNELS, SIDE, SIDE);
    status = status ?: dnn.set_tensor(output, DNN_NCHW, type, 1, FILTERS, SIDE, SIDE);
    status = status ?: dnn.set_filter(filter, type, DNN_NCHW, FILTERS, CHANNELS, TAPS, TAPS);
    status = status ?: dnn.set_geometry(geometry, 1, 1, 1, 1, 1, 1, DNN_CROSS_CORRELATION, DNN_FLOAT);
    return status
               ?: dnn.forward(handle, &(float){1}, input, x->device, filter, w->device, geometry,
                              DNN_PREFERRED_ALGORITHM, NULL, 0, &(float){0}, output, y->device);
}

static double correlate(const double *image, const double *filter, int row, int column)
{
    double sum = 0;
    for (int tap = 0; tap < CHANNELS * TAPS * TAPS; tap++) {
        int y = row + tap / TAPS % TAPS - 1;
        int x = column + tap % TAPS - 1;
        if (y >= 0 && y < SIDE && x >= 0 && x < SIDE)
            sum += filter[tap] * image[(tap / (TAPS * TAPS) * SIDE + y) * SIDE + x];
    }
    return sum;
}

static Verdict check_convolution(const Check *check, Diagnostic *diagnostic)
{
    static const OsImport imports[] = {
        {"cudnnCreateTensorDescriptor", &dnn.create_tensor},
        {"cudnnCreateFilterDescriptor", &dnn.create_filter},
        {"cudnnCreateConvolutionDescriptor", &dnn.create_geometry},
        {"cudnnSetTensor4dDescriptor", &dnn.set_tensor},
        {"cudnnSetFilter4dDescriptor", &dnn.set_filter},
        {"cudnnSetConvolution2dDescriptor", &dnn.set_geometry},
        {"cudnnConvolutionForward", &dnn.forward},
    };
    const int filter_size = CHANNELS * TAPS * TAPS;
    cudaDataType type = check->variant;
    void *handle;
    Array x, w, y;
    if (product_open_library(PRODUCT_CUDNN, imports, COUNT_OF(imports), &handle, diagnostic) ||
        invent(type, CHANNELS * SIDE * SIDE, &x, diagnostic) || invent(type, FILTERS * filter_size, &w, diagnostic) ||
        invent(type, FILTERS * SIDE * SIDE, &y, diagnostic))
        return VERDICT_ERROR;
    for (int i = 0; i < (int)y.count; i++)
        y.values[i] = correlate(x.values, w.values + i / (SIDE * SIDE) * filter_size, i / SIDE % SIDE, i % SIDE);
    int status = convolve(handle, type == CUDA_R_16F ? DNN_HALF : DNN_FLOAT, &x, &w, &y);
    /* MIOpen may take a transform, which rounds. */
    return judge(status, DNN_NOT_SUPPORTED, &y, 0.25, diagnostic);
}

/* Each array holds a real part and then an imaginary one. */
static void transform(const double *input, double *output, int size)
{
    for (int frequency = 0; frequency < size; frequency++, output += 2) {
        output[0] = output[1] = 0;
        for (int i = 0; i < size; i++) {
            double angle = -2 * M_PI * (i * frequency % size) / size;
            output[0] += input[2 * i] * cos(angle) - input[2 * i + 1] * sin(angle);
            output[1] += input[2 * i] * sin(angle) + input[2 * i + 1] * cos(angle);
        }
    }
}

/* The size has each small prime as a factor. */
static Verdict check_fft(const Check *check, Diagnostic *diagnostic)
{
    const int size = 420, batches = 3;
    int (*make_plan)(cufftHandle *, int size, cufftType, int batches);
    int (*execute)(cufftHandle, CUdeviceptr input, CUdeviceptr output, int direction);
    cudaDataType type = check->variant;
    bool is_double = type == CUDA_R_64F;
    const OsImport imports[] = {{"cufftPlan1d", &make_plan}, {is_double ? "cufftExecZ2Z" : "cufftExecC2C", &execute}};
    Array x, y;
    if (product_open_library(PRODUCT_CUFFT, imports, COUNT_OF(imports), &(void *){0}, diagnostic) ||
        invent(type, 2 * size * batches, &x, diagnostic) || invent(type, x.count, &y, diagnostic))
        return VERDICT_ERROR;
    for (size_t start = 0; start < x.count; start += 2 * size)
        transform(x.values + start, y.values + start, size);
    cufftHandle plan;
    int status = make_plan(&plan, size, is_double ? CUFFT_Z2Z : CUFFT_C2C, batches);
    status = status ?: execute(plan, x.device, y.device, CUFFT_FORWARD);
    return judge(status, CUFFT_NOT_SUPPORTED, &y, is_double ? 1e-11 : 1e-3, diagnostic);
}

const Check selftest_library_checks[] = {
    {"gemm/f16", check_gemm, CUDA_R_16F},
    {"gemm/f32", check_gemm, CUDA_R_32F},
    {"gemm/f64", check_gemm, CUDA_R_64F},
    {"convolution/f16", check_convolution, CUDA_R_16F},
    {"convolution/f32", check_convolution, CUDA_R_32F},
    {"fft/f32", check_fft, CUDA_R_32F},
    {"fft/f64", check_fft, CUDA_R_64F},
    {0},
};
