/* What src/libs/cublas assumes about rocBLAS. */
#include "facts.h"

#ifdef VENDOR_HEADERS
#include <rocblas/rocblas.h>

#include "libs/cublas/blas.h"
#include "libs/cublas/rocblas_terms.h"

rocblas_datatype datatype(cudaDataType type);

#define CHECK(name, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(rocblas_##name), __VA_ARGS__), #name " has another type");
#define CHECK_TYPED(place, name, Element, Real, ...)                     \
    static inline void check_##name(Call *call, void *alpha, void *beta) \
    {                                                                    \
        __attribute__((unused)) typedef Element T;                       \
        __attribute__((unused)) typedef Real R;                          \
        (void)alpha, (void)beta;                                         \
        CHECK(name, SIGNATURE(__VA_ARGS__))                              \
    }
#define ROCBLAS_FUNCTION(name, ...) CHECK(name, rocblas_status(__VA_ARGS__))
#define ROCBLAS_ROW(routine, variant, PREFIXES, ...) PREFIXES(CHECK_TYPED, __VA_ARGS__)
#include "libs/cublas/rocblas_functions.def"
#else
#include "libs/cublas/rocblas_abi.h"
#endif

int main(void)
{
    FACT_TYPE(rocblas_int);
    FACT_TYPE(rocblas_stride);
#include "rocblas_facts.inc"
    return 0;
}
