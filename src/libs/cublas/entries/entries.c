/* The exported routines. A row of the tables is a function's name, what it returns and its parameters. The tables are
 * read once for indices of 32 bits and once for 64, and typed.def once more for each element type. */
#include "libs/cublas/gemm.h"

/* __half and __nv_bfloat16, which only C++ has. */
typedef struct Half Half;
typedef struct Brain Brain;

/* clang-format off */
#define TYPE_OF(pointer) _Generic((pointer),                                                                           \
    float *: CUDA_R_32F, const float *: CUDA_R_32F, double *: CUDA_R_64F, const double *: CUDA_R_64F,                  \
    cuComplex *: CUDA_C_32F, const cuComplex *: CUDA_C_32F,                                                            \
    cuDoubleComplex *: CUDA_C_64F, const cuDoubleComplex *: CUDA_C_64F,                                                \
    Half *: CUDA_R_16F, const Half *: CUDA_R_16F, Brain *: CUDA_R_16BF, const Brain *: CUDA_R_16BF,                    \
    int32_t *: CUDA_R_32I, int64_t *: CUDA_R_64F)
/* clang-format on */

/* Parts of a Call */
#define OPERAND(data, step) {data, step, 0, TYPE_OF(data), false}
#define STRIDED(data, step, stride) {data, step, stride, TYPE_OF(data), false}
#define BATCH(array, step) {array, step, 0, TYPE_OF(*(array)), true}
#define TYPED(data, type, step) {data, step, 0, type, false}
#define FACTOR(data) {data, TYPE_OF(data)}
#define FACTORS .alpha = FACTOR(alpha), .beta = FACTOR(beta)
#define BATCHED_CALL(count, ...) (&(Call){.batches = (count), __VA_ARGS__})
#define CALL(...) BATCHED_CALL(1, __VA_ARGS__)

#define PASTE(a, b, c, d) a##b##c##d
#define JOIN(a, b, c, d) PASTE(a, b, c, d)
/* The name is cublas, the prefix, the stem and the suffix of the index width. */
#define PLAIN_ROW(prefix, stem, result, ...)                                      \
    LIBRARY_EXPORT cublasStatus_t JOIN(cublas, prefix, stem, SUFFIX)(__VA_ARGS__) \
    {                                                                             \
        return result;                                                            \
    }
#define ROW(prefix, stem, result, ...) PLAIN_ROW(prefix, stem, result, cublasHandle_t handle, __VA_ARGS__)

#include "products.def"

#define Int int
#define SUFFIX
#define IS_WIDE 0
#include "each_type.def"
#include "untyped.def"
#undef Int
#undef SUFFIX
#undef IS_WIDE

#define Int int64_t
#define SUFFIX _64
#define IS_WIDE 1
#include "each_type.def" // NOLINT(readability-duplicate-include)
#include "untyped.def"   // NOLINT(readability-duplicate-include)
