/* Making descriptors, and their attributes. Values are checked when a descriptor is used. */
#include "libs/cublaslt/descriptors.h"

#include <stdlib.h>
#include <string.h>

/* Our one algorithm meets any preference. */
typedef struct Preference {
    uint64_t workspace_bytes, implementations;
    uint32_t search, reductions, alignments[4];
    float waves;
    uint32_t withdrawn[5];
} Preference;

typedef struct Attribute {
    uint8_t offset, size;
} Attribute;

#define FIELD(Type, field) {offsetof(Type, field), sizeof(((Type *)0)->field)}

static const Attribute layout_attributes[] = {
#define LAYOUT(name, field) [CUBLASLT_MATRIX_LAYOUT_##name] = FIELD(Layout, field)
    LAYOUT(TYPE, type),
    LAYOUT(ORDER, order),
    LAYOUT(ROWS, rows),
    LAYOUT(COLS, columns),
    LAYOUT(LD, leading),
    LAYOUT(BATCH_COUNT, batches),
    LAYOUT(STRIDED_BATCH_OFFSET, batch_stride),
    LAYOUT(PLANE_OFFSET, plane_offset),
    LAYOUT(BATCH_MODE, batch_mode),
};

static const Attribute description_attributes[] = {
#define DESCRIPTION(name, field) [CUBLASLT_MATMUL_DESC_##name] = FIELD(Description, field)
#define SCALE(name, place) \
    DESCRIPTION(name##_SCALE_POINTER, scales[place]), DESCRIPTION(name##_SCALE_MODE, scale_modes[place])
    DESCRIPTION(COMPUTE_TYPE, compute),
    DESCRIPTION(SCALE_TYPE, factor_type),
    DESCRIPTION(POINTER_MODE, pointer_mode),
    DESCRIPTION(TRANSA, operations[0]),
    DESCRIPTION(TRANSB, operations[1]),
    DESCRIPTION(TRANSC, operations[2]),
    DESCRIPTION(FILL_MODE, fill),
    DESCRIPTION(EPILOGUE, epilogue),
    DESCRIPTION(BIAS_POINTER, bias),
    DESCRIPTION(BIAS_BATCH_STRIDE, bias_stride),
    DESCRIPTION(BIAS_DATA_TYPE, bias_type),
    DESCRIPTION(EPILOGUE_AUX_POINTER, auxiliary),
    DESCRIPTION(EPILOGUE_AUX_LD, auxiliary_leading),
    DESCRIPTION(EPILOGUE_AUX_BATCH_STRIDE, auxiliary_stride),
    DESCRIPTION(EPILOGUE_AUX_DATA_TYPE, auxiliary_type),
    DESCRIPTION(EPILOGUE_AUX_AMAX_POINTER, auxiliary_largest),
    DESCRIPTION(ALPHA_VECTOR_BATCH_STRIDE, alpha_stride),
    DESCRIPTION(SM_COUNT_TARGET, multiprocessor_target),
    DESCRIPTION(AMAX_D_POINTER, largest),
    DESCRIPTION(FAST_ACCUM, sums_fast),
    SCALE(A, SCALE_A),
    SCALE(B, SCALE_B),
    SCALE(C, SCALE_C),
    SCALE(D, SCALE_D),
    SCALE(EPILOGUE_AUX, SCALE_AUXILIARY),
    SCALE(D_OUT, SCALE_OUT),
};

static const Attribute transformation_attributes[] = {
#define TRANSFORMATION(name, field) [CUBLASLT_MATRIX_TRANSFORM_DESC_##name] = FIELD(Transformation, field)
    TRANSFORMATION(SCALE_TYPE, factor_type),
    TRANSFORMATION(POINTER_MODE, pointer_mode),
    TRANSFORMATION(TRANSA, operations[0]),
    TRANSFORMATION(TRANSB, operations[1]),
};

static const Attribute preference_attributes[] = {
#define PREFERENCE(name, field) [CUBLASLT_MATMUL_PREF_##name] = FIELD(Preference, field)
    PREFERENCE(SEARCH_MODE, search),
    PREFERENCE(MAX_WORKSPACE_BYTES, workspace_bytes),
    PREFERENCE(REDUCTION_SCHEME_MASK, reductions),
    PREFERENCE(MIN_ALIGNMENT_A_BYTES, alignments[0]),
    PREFERENCE(MIN_ALIGNMENT_B_BYTES, alignments[1]),
    PREFERENCE(MIN_ALIGNMENT_C_BYTES, alignments[2]),
    PREFERENCE(MIN_ALIGNMENT_D_BYTES, alignments[3]),
    PREFERENCE(MAX_WAVES_COUNT, waves),
    PREFERENCE(IMPL_MASK, implementations),
    /* Only release 11 has these. */
    [2] = FIELD(Preference, withdrawn[0]),
    [4] = FIELD(Preference, withdrawn[1]),
    [10] = FIELD(Preference, withdrawn[2]),
    [11] = FIELD(Preference, withdrawn[3]),
    [13] = FIELD(Preference, withdrawn[4]),
};

static const Attribute algorithm_attributes[] = {
#define ALGORITHM(name, field) [CUBLASLT_ALGO_CONFIG_##name] = FIELD(Algorithm, field)
    ALGORITHM(ID, id),
    ALGORITHM(TILE_ID, tile),
    ALGORITHM(SPLITK_NUM, splits),
    ALGORITHM(REDUCTION_SCHEME, reduction),
    ALGORITHM(CTA_SWIZZLING, swizzling),
    ALGORITHM(CUSTOM_OPTION, option),
    ALGORITHM(STAGES_ID, stages),
    ALGORITHM(INNER_SHAPE_ID, inner_shape),
    ALGORITHM(CLUSTER_SHAPE_ID, cluster_shape),
};

static cublasStatus_t set(void *descriptor, Attribute attribute, const void *value, size_t size)
{
    BLAS_REQUIRE(descriptor && value && attribute.size && size == attribute.size);
    memcpy((char *)descriptor + attribute.offset, value, size);
    return CUBLAS_STATUS_SUCCESS;
}

/* A size of 0 asks for the size. */
static cublasStatus_t get(const void *descriptor, Attribute attribute, void *value, size_t size, size_t *written)
{
    BLAS_REQUIRE(descriptor && attribute.size && (size ? value && size == attribute.size : written != NULL));
    if (size)
        memcpy(value, (const char *)descriptor + attribute.offset, size);
    if (written)
        *written = attribute.size;
    return CUBLAS_STATUS_SUCCESS;
}

#define FIND(table, name) ((name) < COUNT_OF(table) ? (table)[name] : (Attribute){0})
#define ATTRIBUTES(stem, Changed, Read, Name, table)                                                                 \
    LIBRARY_EXPORT cublasStatus_t cublasLt##stem##SetAttribute(Changed descriptor, Name name, const void *value,     \
                                                               size_t size)                                          \
    {                                                                                                                \
        return set(descriptor, FIND(table, name), value, size);                                                      \
    }                                                                                                                \
    LIBRARY_EXPORT cublasStatus_t cublasLt##stem##GetAttribute(Read descriptor, Name name, void *value, size_t size, \
                                                               size_t *written)                                      \
    {                                                                                                                \
        return get(descriptor, FIND(table, name), value, size, written);                                             \
    }

static cublasStatus_t fill(void *descriptor, size_t room, const void *initial, size_t size)
{
    BLAS_REQUIRE(descriptor);
    if (room < size)
        return CUBLAS_STATUS_ALLOC_FAILED;
    memcpy(descriptor, initial, size);
    return CUBLAS_STATUS_SUCCESS;
}

/* A descriptor starts as `initial`, which may use the further parameters. */
#define DESCRIPTOR(stem, Name, table, initial, ...)                                                                   \
    ATTRIBUTES(stem, cublasLt##stem##_t, cublasLt##stem##_t, Name, table)                                             \
    LIBRARY_EXPORT cublasStatus_t cublasLt##stem##Init_internal(cublasLt##stem##_t descriptor, size_t room,           \
                                                                ##__VA_ARGS__)                                        \
    {                                                                                                                 \
        return fill(descriptor, room, &(initial), sizeof(initial));                                                   \
    }                                                                                                                 \
    LIBRARY_EXPORT cublasStatus_t cublasLt##stem##Create(cublasLt##stem##_t *created, ##__VA_ARGS__)                  \
    {                                                                                                                 \
        BLAS_REQUIRE(created);                                                                                        \
        *created = calloc(1, sizeof **created);                                                                       \
        return *created ? fill(*created, sizeof **created, &(initial), sizeof(initial)) : CUBLAS_STATUS_ALLOC_FAILED; \
    }                                                                                                                 \
    LIBRARY_EXPORT cublasStatus_t cublasLt##stem##Destroy(cublasLt##stem##_t descriptor)                              \
    {                                                                                                                 \
        free(descriptor);                                                                                             \
        return CUBLAS_STATUS_SUCCESS;                                                                                 \
    }

DESCRIPTOR(MatrixLayout, cublasLtMatrixLayoutAttribute_t, layout_attributes,
           ((Layout){.type = type, .rows = rows, .columns = columns, .leading = leading, .batches = 1}),
           cudaDataType type, uint64_t rows, uint64_t columns, int64_t leading)
DESCRIPTOR(MatmulDesc, cublasLtMatmulDescAttributes_t, description_attributes,
           ((Description){.compute = compute,
                          .factor_type = factor_type,
                          .bias_type = TYPE_NOT_SET,
                          .auxiliary_type = TYPE_NOT_SET,
                          .fill = CUBLAS_FILL_MODE_FULL,
                          .epilogue = CUBLASLT_EPILOGUE_DEFAULT}),
           cublasComputeType_t compute, cudaDataType factor_type)
DESCRIPTOR(MatrixTransformDesc, cublasLtMatrixTransformDescAttributes_t, transformation_attributes,
           ((Transformation){.factor_type = factor_type}), cudaDataType factor_type)
DESCRIPTOR(MatmulPreference, cublasLtMatmulPreferenceAttributes_t, preference_attributes,
           ((Preference){.implementations = UINT64_MAX,
                         .reductions = CUBLASLT_REDUCTION_SCHEME_MASK,
                         .alignments = {256, 256, 256, 256}}))
ATTRIBUTES(MatmulAlgoConfig, cublasLtMatmulAlgo_t *, const cublasLtMatmulAlgo_t *, cublasLtMatmulAlgoConfigAttributes_t,
           algorithm_attributes)

cublasStatus_t layout_check(const Layout *layout)
{
    BLAS_REQUIRE(layout && (layout->rows | layout->columns | layout->batches) >= 0);
    BLAS_REQUIRE(layout->order <= CUBLASLT_ORDER_COL32_2R_4R4 &&
                 layout->batch_mode <= CUBLASLT_BATCH_MODE_POINTER_ARRAY);
    BLAS_SUPPORT(layout->order <= CUBLASLT_ORDER_ROW && !layout->plane_offset);
    /* With 0, every column is the same. */
    BLAS_REQUIRE(!layout->leading ||
                 layout->leading >= (layout->order == CUBLASLT_ORDER_ROW ? layout->columns : layout->rows));
    return CUBLAS_STATUS_SUCCESS;
}

Matrix layout_view(const Layout *layout, const void *data, cublasOperation_t operation)
{
    bool is_indirect = layout->batch_mode == CUBLASLT_BATCH_MODE_POINTER_ARRAY;
    Operand operand = {data, layout->leading, is_indirect || layout->batches == 1 ? 0 : layout->batch_stride,
                       layout->type, is_indirect};
    return view_apply(view_matrix(&operand, layout->order == CUBLASLT_ORDER_ROW ? CUBLAS_OP_T : CUBLAS_OP_N),
                      operation);
}

bool layout_has_shape(const Layout *layout, cublasOperation_t operation, int64_t rows, int64_t columns)
{
    return operation == CUBLAS_OP_N ? layout->rows == rows && layout->columns == columns
                                    : layout->rows == columns && layout->columns == rows;
}
