/* The part of rocFFT's ABI that we use. tests/libs/stand_ins holds it to rocFFT's header. */
#pragma once

#include <stddef.h>

typedef struct rocfft_plan_t *rocfft_plan;
typedef struct rocfft_plan_description_t *rocfft_plan_description;
typedef struct rocfft_execution_info_t *rocfft_execution_info;

typedef enum rocfft_status {
    rocfft_status_success = 0,
} rocfft_status;

typedef enum rocfft_transform_type {
    rocfft_transform_type_complex_forward = 0,
    rocfft_transform_type_complex_inverse = 1,
    rocfft_transform_type_real_forward = 2,
} rocfft_transform_type;

typedef enum rocfft_precision {
    rocfft_precision_single = 0,
    rocfft_precision_double = 1,
} rocfft_precision;

typedef enum rocfft_result_placement {
    rocfft_placement_inplace = 0,
    rocfft_placement_notinplace = 1,
} rocfft_result_placement;

typedef enum rocfft_array_type {
    rocfft_array_type_complex_interleaved = 0,
    rocfft_array_type_real = 2,
    rocfft_array_type_hermitian_interleaved = 3,
} rocfft_array_type;
