/* The part of rocBLAS's ABI that we use, as of ROCm 6 and 7. tests/abi compares it with rocBLAS's headers. */
#pragma once

#include <stdint.h>

typedef struct _rocblas_handle *rocblas_handle; // NOLINT(bugprone-reserved-identifier)
typedef struct ihipStream_t *hipStream_t;
typedef int32_t rocblas_int;
typedef int64_t rocblas_stride;

typedef enum rocblas_status {
    rocblas_status_success = 0,
    rocblas_status_not_implemented = 2,
    rocblas_status_invalid_pointer = 3,
    rocblas_status_memory_error = 5,
    rocblas_status_perf_degraded = 7,
} rocblas_status;

typedef enum rocblas_operation {
    rocblas_operation_none = 111,
    rocblas_operation_transpose = 112,
    rocblas_operation_conjugate_transpose = 113,
} rocblas_operation;

typedef enum rocblas_fill {
    rocblas_fill_upper = 121,
    rocblas_fill_lower = 122,
} rocblas_fill;

typedef enum rocblas_diagonal {
    rocblas_diagonal_non_unit = 131,
    rocblas_diagonal_unit = 132,
} rocblas_diagonal;

typedef enum rocblas_side {
    rocblas_side_left = 141,
    rocblas_side_right = 142,
} rocblas_side;

typedef enum rocblas_datatype {
    rocblas_datatype_f16_r = 150,
    rocblas_datatype_f32_r = 151,
    rocblas_datatype_f64_r = 152,
    rocblas_datatype_f32_c = 154,
    rocblas_datatype_f64_c = 155,
    rocblas_datatype_i8_r = 160,
    rocblas_datatype_i32_r = 162,
    rocblas_datatype_bf16_r = 168,
} rocblas_datatype;

typedef enum rocblas_pointer_mode {
    rocblas_pointer_mode_host = 0,
    rocblas_pointer_mode_device = 1,
} rocblas_pointer_mode;

typedef enum rocblas_atomics_mode {
    rocblas_atomics_not_allowed = 0,
} rocblas_atomics_mode;

typedef enum rocblas_gemm_algo {
    rocblas_gemm_algo_standard = 0,
} rocblas_gemm_algo;
