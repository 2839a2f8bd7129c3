/* A stand-in for rocFFT. It spoils its input, as the real one may. */
#include <complex.h>
#include <math.h>
#include <stddef.h>

/* It uses size_t without declaring it. */
#include <rocfft/rocfft.h>

#include "stand_in.h"

#define ROCFFT_FUNCTION(name, ...)                                                                      \
    _Static_assert(__builtin_types_compatible_p(__typeof__(rocfft_##name), rocfft_status(__VA_ARGS__)), \
                   #name " has another type");
#include "libs/cufft/rocfft_functions.def"

enum {
    WORK_BYTES = 1000,
    BATCH = 3 /* the axis */
};

/* The input is first. */
struct rocfft_plan_description_t {
    rocfft_array_type forms[2];
    size_t strides[2][4];
};

struct rocfft_plan_t {
    struct rocfft_plan_description_t layout;
    size_t sizes[2][4];
    bool is_in_place;
    int sign;
    hipDataType type;
};

struct rocfft_execution_info_t {
    hipStream_t stream;
    void *work;
    size_t work_bytes;
};

static bool is_set_up;

rocfft_status rocfft_setup(void)
{
    is_set_up = true;
    return rocfft_status_success;
}

rocfft_status rocfft_plan_description_create(rocfft_plan_description *description)
{
    *description = calloc(1, sizeof **description);
    return rocfft_status_success;
}

rocfft_status rocfft_plan_description_destroy(rocfft_plan_description description)
{
    free(description);
    return rocfft_status_success;
}

rocfft_status rocfft_plan_description_set_data_layout(rocfft_plan_description description,
                                                      rocfft_array_type in_array_type, rocfft_array_type out_array_type,
                                                      const size_t *in_offsets, const size_t *out_offsets,
                                                      size_t in_strides_size, const size_t *in_strides,
                                                      size_t in_distance, size_t out_strides_size,
                                                      const size_t *out_strides, size_t out_distance)
{
    DEMAND(!in_offsets && !out_offsets && in_strides_size <= BATCH && out_strides_size == in_strides_size);
    DEMAND(in_distance && out_distance);
    *description = (struct rocfft_plan_description_t){{in_array_type, out_array_type},
                                                      {{[BATCH] = in_distance}, {[BATCH] = out_distance}}};
    memcpy(description->strides[0], in_strides, in_strides_size * sizeof *in_strides);
    memcpy(description->strides[1], out_strides, out_strides_size * sizeof *out_strides);
    return rocfft_status_success;
}

rocfft_status rocfft_plan_create(rocfft_plan *plan, rocfft_result_placement placement,
                                 rocfft_transform_type transform_type, rocfft_precision precision, size_t dimensions,
                                 const size_t *lengths, size_t number_of_transforms,
                                 rocfft_plan_description description)
{
    bool is_real = transform_type == rocfft_transform_type_real_forward;
    DEMAND(is_set_up && transform_type != rocfft_transform_type_real_inverse && precision != rocfft_precision_half);
    DEMAND(description->forms[0] == (is_real ? rocfft_array_type_real : rocfft_array_type_complex_interleaved));
    DEMAND(description->forms[1] ==
           (is_real ? rocfft_array_type_hermitian_interleaved : rocfft_array_type_complex_interleaved));
    if (stand_in.refuses)
        return rocfft_status_failure;
    *plan = malloc(sizeof **plan);
    **plan = (struct rocfft_plan_t){.layout = *description,
                                    .is_in_place = placement == rocfft_placement_inplace,
                                    .sign = transform_type == rocfft_transform_type_complex_inverse ? 1 : -1,
                                    .type = precision == rocfft_precision_double ? HIP_R_64F : HIP_R_32F};
    for (size_t axis = 0; axis <= BATCH; axis++) {
        size_t size = axis == BATCH ? number_of_transforms : axis < dimensions ? lengths[axis] : 1;
        (*plan)->sizes[0][axis] = size;
        (*plan)->sizes[1][axis] = is_real && axis == 0 ? size / 2 + 1 : size;
    }
    stand_in.plans++;
    return rocfft_status_success;
}

rocfft_status rocfft_plan_destroy(rocfft_plan plan)
{
    free(plan);
    return rocfft_status_success;
}

rocfft_status rocfft_plan_get_work_buffer_size(rocfft_plan plan, size_t *size_in_bytes)
{
    DEMAND(plan);
    *size_in_bytes = WORK_BYTES;
    return rocfft_status_success;
}

rocfft_status rocfft_execution_info_create(rocfft_execution_info *info)
{
    *info = calloc(1, sizeof **info);
    return rocfft_status_success;
}

rocfft_status rocfft_execution_info_destroy(rocfft_execution_info info)
{
    free(info);
    return rocfft_status_success;
}

rocfft_status rocfft_execution_info_set_work_buffer(rocfft_execution_info info, void *work_buffer, size_t size_in_bytes)
{
    info->work = work_buffer;
    info->work_bytes = size_in_bytes;
    return rocfft_status_success;
}

rocfft_status rocfft_execution_info_set_stream(rocfft_execution_info info, void *stream)
{
    info->stream = stream;
    return rocfft_status_success;
}

static size_t count_of(rocfft_plan plan, int side)
{
    return plan->sizes[side][0] * plan->sizes[side][1] * plan->sizes[side][2] * plan->sizes[side][BATCH];
}

static size_t parts_of(rocfft_plan plan, int side)
{
    return plan->layout.forms[side] == rocfft_array_type_real ? 1 : 2;
}

/* Gives the offset of the element's real part. */
static size_t locate(rocfft_plan plan, int side, size_t number, size_t point[4])
{
    size_t offset = 0;
    for (int axis = 0; axis <= BATCH; number /= plan->sizes[side][axis++]) {
        point[axis] = number % plan->sizes[side][axis];
        offset += point[axis] * plan->layout.strides[side][axis];
    }
    return offset * parts_of(plan, side);
}

static Array fetch(rocfft_plan plan, int side, const void *address, hipStream_t stream)
{
    size_t last = locate(plan, side, count_of(plan, side) - 1, (size_t[4]){0});
    return array_fetch(address, plan->type, last + parts_of(plan, side), stream);
}

static double complex transform_at(rocfft_plan plan, Array input, const size_t to[4])
{
    size_t each = count_of(plan, 0) / plan->sizes[0][BATCH], from[4];
    double complex sum = 0;
    for (size_t i = 0; i < each; i++) {
        size_t offset = locate(plan, 0, to[BATCH] * each + i, from);
        double turns = 0;
        for (int axis = 0; axis < BATCH; axis++)
            turns += (double)(from[axis] * to[axis] % plan->sizes[0][axis]) / plan->sizes[0][axis];
        sum += (array_get(input, offset) + I * (parts_of(plan, 0) == 2 ? array_get(input, offset + 1) : 0)) *
               cexp(I * (plan->sign * 2 * M_PI * turns));
    }
    return sum;
}

rocfft_status rocfft_execute(rocfft_plan plan, void *in_buffer[], void *out_buffer[], rocfft_execution_info info)
{
    void *to = plan->is_in_place ? in_buffer[0] : out_buffer[0];
    DEMAND(info->work_bytes >= WORK_BYTES && (plan->is_in_place || to != in_buffer[0]));
    if (stand_in.fails)
        return rocfft_status_failure;
    spoil(info->work, info->work_bytes, info->stream);
    Array input = fetch(plan, 0, in_buffer[0], info->stream), output = fetch(plan, 1, to, info->stream);
    spoil(in_buffer[0], input.bytes, info->stream);
    for (size_t i = 0, point[4]; i < count_of(plan, 1); i++) {
        size_t offset = locate(plan, 1, i, point);
        double complex value = transform_at(plan, input, point);
        array_set(output, offset, creal(value));
        array_set(output, offset + 1, cimag(value));
    }
    array_return(output, to, info->stream);
    free(input.elements);
    stand_in.runs++;
    return rocfft_status_success;
}
