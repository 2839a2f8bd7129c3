/* A stand-in for hipBLASLt, whose header is C++. */
#include <hipblaslt/hipblaslt.h>

#include <cmath>
#include <type_traits>

#include "stand_in.h"

#define HIPBLASLT_FUNCTION(name, ...) \
    static_assert(std::is_same_v<decltype(hipblasLt##name), hipblasStatus_t(__VA_ARGS__)>, #name " has another type");
#include "libs/cublaslt/hipblaslt_functions.def"

namespace
{

constexpr uint8_t ALGORITHM = 0xa5;

struct Layout {
    hipDataType type;
    uint64_t rows, columns;
    int64_t leading;
    int32_t batches = 1;
    int64_t stride = 0;

    size_t at(size_t batch, size_t row, size_t column, hipblasOperation_t operation = HIPBLAS_OP_N) const
    {
        return batch * stride + (operation == HIPBLAS_OP_N ? column * leading + row : row * leading + column);
    }

    Array fetch(const void *address, hipStream_t stream) const
    {
        return array_fetch(address, type, at(batches - 1, rows - 1, columns - 1) + 1, stream);
    }
};

struct Description {
    hipDataType factor_type, bias_type = HIPBLASLT_DATATYPE_INVALID;
    hipblasOperation_t operations[2] = {HIPBLAS_OP_N, HIPBLAS_OP_N};
    hipblasLtEpilogue_t epilogue = HIPBLASLT_EPILOGUE_DEFAULT;
    const void *bias = nullptr, *scales[2] = {};
};

template <typename Field> hipblasStatus_t set(Field &field, const void *value, size_t bytes)
{
    DEMAND(bytes == sizeof field);
    memcpy(&field, value, bytes);
    return HIPBLAS_STATUS_SUCCESS;
}

double activate(hipblasLtEpilogue_t epilogue, double x)
{
    if (epilogue & HIPBLASLT_EPILOGUE_GELU)
        return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
    return epilogue & HIPBLASLT_EPILOGUE_RELU ? std::max(x, 0.0) : x;
}

} // namespace

hipblasStatus_t hipblasLtCreate(hipblasLtHandle_t *handle)
{
    *handle = &stand_in;
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatrixLayoutCreate(hipblasLtMatrixLayout_t *layout, hipDataType type, uint64_t rows,
                                            uint64_t columns, int64_t leading)
{
    DEMAND(rows && columns && leading >= (int64_t)rows);
    *layout = (hipblasLtMatrixLayout_t) new Layout{type, rows, columns, leading};
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatrixLayoutDestroy(hipblasLtMatrixLayout_t layout)
{
    delete (Layout *)layout;
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatrixLayoutSetAttribute(hipblasLtMatrixLayout_t layout, hipblasLtMatrixLayoutAttribute_t name,
                                                  const void *value, size_t bytes)
{
    if (name == HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT)
        return set(((Layout *)layout)->batches, value, bytes);
    DEMAND(name == HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
    return set(((Layout *)layout)->stride, value, bytes);
}

hipblasStatus_t hipblasLtMatmulDescCreate(hipblasLtMatmulDesc_t *description, hipblasComputeType_t compute,
                                          hipDataType type)
{
    DEMAND((compute == HIPBLAS_COMPUTE_32F && type == HIP_R_32F) ||
           (compute == HIPBLAS_COMPUTE_64F && type == HIP_R_64F) ||
           (compute == HIPBLAS_COMPUTE_32I && type == HIP_R_32I));
    *description = (hipblasLtMatmulDesc_t) new Description{type};
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatmulDescDestroy(hipblasLtMatmulDesc_t description)
{
    delete (Description *)description;
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatmulDescSetAttribute(hipblasLtMatmulDesc_t description, hipblasLtMatmulDescAttributes_t name,
                                                const void *value, size_t bytes)
{
    Description &it = *(Description *)description;
    switch (name) {
    case HIPBLASLT_MATMUL_DESC_TRANSA:
    case HIPBLASLT_MATMUL_DESC_TRANSB:
        return set(it.operations[name == HIPBLASLT_MATMUL_DESC_TRANSB], value, bytes);
    case HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER:
    case HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER:
        return set(it.scales[name == HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER], value, bytes);
    case HIPBLASLT_MATMUL_DESC_BIAS_POINTER:
        return set(it.bias, value, bytes);
    case HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE:
        return set(it.bias_type, value, bytes);
    default:
        DEMAND(name == HIPBLASLT_MATMUL_DESC_EPILOGUE);
        return set(it.epilogue, value, bytes);
    }
}

hipblasStatus_t hipblasLtMatmulPreferenceCreate(hipblasLtMatmulPreference_t *preference)
{
    *preference = new hipblasLtMatmulPreferenceOpaque_t{};
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatmulPreferenceDestroy(hipblasLtMatmulPreference_t preference)
{
    delete preference;
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatmulPreferenceSetAttribute(hipblasLtMatmulPreference_t preference,
                                                      hipblasLtMatmulPreferenceAttributes_t name, const void *value,
                                                      size_t bytes)
{
    DEMAND(name == HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
    return set(preference->data[0], value, bytes);
}

/* The algorithm takes all the workspace that it is offered. */
hipblasStatus_t hipblasLtMatmulAlgoGetHeuristic(hipblasLtHandle_t, hipblasLtMatmulDesc_t, hipblasLtMatrixLayout_t,
                                                hipblasLtMatrixLayout_t, hipblasLtMatrixLayout_t,
                                                hipblasLtMatrixLayout_t, hipblasLtMatmulPreference_t preference,
                                                int most, hipblasLtMatmulHeuristicResult_t results[], int *count)
{
    DEMAND(most > 0);
    results[0] = {};
    memset(results[0].algo.data, ALGORITHM, sizeof results[0].algo.data);
    results[0].algo.max_workspace_bytes = results[0].workspaceSize = preference->data[0];
    *count = !stand_in.refuses;
    stand_in.plans++;
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatmul(hipblasLtHandle_t, hipblasLtMatmulDesc_t description, const void *alpha, const void *A,
                                hipblasLtMatrixLayout_t Adesc, const void *B, hipblasLtMatrixLayout_t Bdesc,
                                const void *beta, const void *C, hipblasLtMatrixLayout_t Cdesc, void *D,
                                hipblasLtMatrixLayout_t Ddesc, const hipblasLtMatmulAlgo_t *algorithm, void *workspace,
                                size_t workspace_bytes, hipStream_t stream)
{
    const Description &it = *(Description *)description;
    const Layout &a = *(Layout *)Adesc, &b = *(Layout *)Bdesc, &c = *(Layout *)Cdesc, &d = *(Layout *)Ddesc;
    DEMAND(algorithm->data[sizeof algorithm->data - 1] == ALGORITHM &&
           algorithm->max_workspace_bytes <= workspace_bytes);
    if (stand_in.fails)
        return HIPBLAS_STATUS_ALLOC_FAILED;
    spoil(workspace, workspace_bytes, stream);
    double factor = array_get({it.factor_type, 0, (void *)alpha}, 0),
           c_factor = array_get({it.factor_type, 0, (void *)beta}, 0);
    for (const void *scale : it.scales) {
        float value = 1;
        if (scale)
            copy(&value, scale, sizeof value, stream);
        factor *= value;
    }
    Array as = a.fetch(A, stream), bs = b.fetch(B, stream), cs = c.fetch(C, stream), ds = d.fetch(D, stream), bias = {};
    if (it.epilogue & HIPBLASLT_EPILOGUE_BIAS)
        bias = array_fetch(it.bias, it.bias_type, d.rows, stream);
    for (size_t number = 0; number < d.batches * d.columns * d.rows; number++) {
        size_t row = number % d.rows, column = number / d.rows % d.columns, batch = number / d.rows / d.columns;
        double sum = 0;
        for (size_t k = 0; k < (it.operations[0] == HIPBLAS_OP_N ? a.columns : a.rows); k++)
            sum += array_get(as, a.at(batch, row, k, it.operations[0])) *
                   array_get(bs, b.at(batch, k, column, it.operations[1]));
        sum = factor * sum + (c_factor ? c_factor * array_get(cs, c.at(batch, row, column)) : 0);
        array_set(ds, d.at(batch, row, column),
                  activate(it.epilogue, bias.elements ? sum + array_get(bias, row) : sum));
    }
    array_return(ds, D, stream);
    for (Array array : {as, bs, cs, bias})
        free(array.elements);
    stand_in.runs++;
    return HIPBLAS_STATUS_SUCCESS;
}
