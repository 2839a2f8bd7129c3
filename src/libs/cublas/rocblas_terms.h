/* The terms that the rows of rocblas_functions.def are written in. */
#pragma once

/* clang-format off */
/* PREFIXES(X, stem, ...) gives X(the type's place, name, T, R, ...) for each function. */
#define IN_REAL(X, s, d, ...) X(0, s, float, float, __VA_ARGS__) X(1, d, double, double, __VA_ARGS__)
#define IN_COMPLEX(X, c, z, ...) \
    X(2, c, rocblas_float_complex, float, __VA_ARGS__) X(3, z, rocblas_double_complex, double, __VA_ARGS__)
#define REAL(X, stem, ...) IN_REAL(X, s##stem, d##stem, __VA_ARGS__)
#define COMPLEX(X, stem, ...) IN_COMPLEX(X, c##stem, z##stem, __VA_ARGS__)
#define ALL(X, stem, ...) REAL(X, stem, __VA_ARGS__) COMPLEX(X, stem, __VA_ARGS__)
#define UNCONJUGATED(X, stem, ...) REAL(X, stem, __VA_ARGS__) COMPLEX(X, stem##u, __VA_ARGS__)
#define MIXED(X, stem, ...) IN_COMPLEX(X, cs##stem, zd##stem, __VA_ARGS__)
#define REAL_RESULT(X, stem, ...) REAL(X, stem, __VA_ARGS__) IN_COMPLEX(X, sc##stem, dz##stem, __VA_ARGS__)
#define POSITION(X, stem, ...) IN_REAL(X, is##stem, id##stem, __VA_ARGS__) IN_COMPLEX(X, ic##stem, iz##stem, __VA_ARGS__)
#define ANY(X, name, ...) X(0, name, void, void, __VA_ARGS__)

/* Arguments, from `call`, `alpha` and `beta` */
#define INT(field) (rocblas_int)call->field
#define M INT(m)
#define N INT(n)
#define K INT(k)
#define BATCHES INT(batches)
#define OPERATION (rocblas_operation)(rocblas_operation_none + call->operation)
#define B_OPERATION (rocblas_operation)(rocblas_operation_none + call->b_operation)
#define SIDE (rocblas_side)(rocblas_side_left + call->side)
#define FILL (rocblas_fill)(rocblas_fill_lower - call->fill)
#define TRIANGLE FILL, OPERATION, (rocblas_diagonal)(rocblas_diagonal_non_unit + call->diagonal)
#define ALPHA(Type) (const Type *)alpha
#define BETA(Type) (const Type *)beta
#define DATA(Type, operand) (Type *)call->operand.data
#define TYPE(operand) datatype(call->operand.type)
#define STRIDE(operand) (rocblas_stride)call->operand.stride
#define IN(operand) DATA(const T, operand), INT(operand.step)
#define OUT(operand) DATA(T, operand), INT(operand.step)
#define ARRAY(Type, operand) DATA(Type *const, operand), INT(operand.step)
#define TYPED(Type, operand) DATA(Type, operand), TYPE(operand), INT(operand.step)
#define COMPUTED TYPE(alpha)
#define SINGLE (rocblas_datatype)rocblas_datatype_f32_r
#define PRODUCT(Beta) ALPHA(T), IN(a), IN(b), BETA(Beta), OUT(c)
#define GEMM_HEAD OPERATION, B_OPERATION, M, N, K, ALPHA(void)
#define GEMM_B DATA(const void, b), TYPE(a), INT(b.step)
#define GEMM_TAIL COMPUTED, (rocblas_gemm_algo)rocblas_gemm_algo_standard, (int32_t)0, (uint32_t)0

/* The type of the function that takes a handle and up to 32 such arguments. */
#define SIGNATURE(...) __typeof__(rocblas_status(rocblas_handle RESCAN(RESCAN(TYPES(__VA_ARGS__)))))
#define TYPES(first, ...) , __typeof__(first) __VA_OPT__(MORE_TYPES NO_ARGUMENTS(__VA_ARGS__))
#define MORE_TYPES() TYPES
#define NO_ARGUMENTS ()
#define RESCAN(...) RESCAN_4(RESCAN_4(RESCAN_4(RESCAN_4(__VA_ARGS__))))
#define RESCAN_4(...) RESCAN_1(RESCAN_1(RESCAN_1(__VA_ARGS__)))
#define RESCAN_1(...) __VA_ARGS__
/* clang-format on */
