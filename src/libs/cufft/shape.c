/* From what the caller says of a transform to the strides of its arrays. */
#include "libs/common/kernels.h"
#include "libs/cufft/plan.h"

enum {
    LONGEST_AXIS = 1 << 30
};

#define MOST_ELEMENTS (INT64_C(1) << 48)

static cudaDataType real_part(cudaDataType type)
{
    switch (type) {
    case CUDA_C_16F:
        return CUDA_R_16F;
    case CUDA_C_16BF:
        return CUDA_R_16BF;
    case CUDA_C_32F:
        return CUDA_R_32F;
    case CUDA_C_64F:
        return CUDA_R_64F;
    default:
        return type;
    }
}

static Form form_of(const Side *side, const Side *other)
{
    return real_part(side->type) == side->type     ? FORM_REAL
           : real_part(other->type) == other->type ? FORM_HERMITIAN
                                                   : FORM_COMPLEX;
}

cufftResult shape_set_types(Shape *shape, cufftType type)
{
    bool is_double = type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D;
    FFT_REQUIRE(is_double || type == CUFFT_C2C || type == CUFFT_R2C || type == CUFFT_C2R, CUFFT_INVALID_TYPE);
    cudaDataType complex = is_double ? CUDA_C_64F : CUDA_C_32F;
    shape->input.type = type == CUFFT_R2C || type == CUFFT_D2Z ? real_part(complex) : complex;
    shape->output.type = type == CUFFT_C2R || type == CUFFT_Z2D ? real_part(complex) : complex;
    return CUFFT_SUCCESS;
}

/* The outermost embedding is never used. */
static cufftResult check_side(const Shape *shape, const Side *side, Form form)
{
    if (!side->is_embedded)
        return CUFFT_SUCCESS;
    FFT_REQUIRE(side->stride > 0 && side->distance >= 0, CUFFT_INVALID_VALUE);
    int64_t reach = side->stride;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = array_size(shape, form, axis), room = axis == shape->rank - 1 ? size : side->embedding[axis];
        FFT_REQUIRE(room >= size, CUFFT_INVALID_VALUE);
        reach = volume(reach, room, 1);
    }
    FFT_REQUIRE(MAX(reach, volume(side->distance, shape->sizes[BATCH_AXIS] - 1, 1)) <= MOST_ELEMENTS,
                CUFFT_INVALID_SIZE);
    return CUFFT_SUCCESS;
}

cufftResult shape_check(const Shape *shape)
{
    const Side *input = &shape->input, *output = &shape->output;
    cudaDataType part = real_part(input->type);
    FFT_REQUIRE(part == real_part(output->type) && (input->type != part || output->type != part), CUFFT_INVALID_TYPE);
    int64_t elements = 1;
    for (int axis = 0; axis < AXES; axis++) {
        FFT_REQUIRE(shape->sizes[axis] > 0, CUFFT_INVALID_SIZE);
        FFT_REQUIRE(shape->sizes[axis] <= (axis == BATCH_AXIS ? UINT32_MAX : LONGEST_AXIS), CUFFT_NOT_SUPPORTED);
        elements = volume(elements, shape->sizes[axis], 1);
    }
    FFT_REQUIRE(elements <= MOST_ELEMENTS, CUFFT_INVALID_SIZE);
    FFT_TRY(check_side(shape, input, form_of(input, output)));
    return check_side(shape, output, form_of(output, input));
}

/* In the basic layout, a real array that is transformed in place has room for the complex one in each line. */
static Array array_of(const Shape *shape, const Side *side, Form form, void *data, bool is_in_place)
{
    Array array = {data, real_part(side->type), form, {0}};
    int64_t stride = side->is_embedded ? side->stride : 1;
    for (int axis = 0; axis < MOST_RANK; axis++) {
        array.strides[axis] = stride;
        if (side->is_embedded && axis < shape->rank - 1)
            stride *= side->embedding[axis];
        else if (axis == 0 && form == FORM_REAL && is_in_place)
            stride *= 2 * array_size(shape, FORM_HERMITIAN, 0);
        else
            stride *= array_size(shape, form, axis);
    }
    array.strides[BATCH_AXIS] = side->is_embedded && shape->sizes[BATCH_AXIS] > 1 ? side->distance : stride;
    return array;
}

/* The direction of a real transform follows from its types. */
Transform shape_transform(const Shape *shape, void *input, void *output, int sign)
{
    Form from = form_of(&shape->input, &shape->output), to = form_of(&shape->output, &shape->input);
    return (Transform){.shape = shape,
                       .input = array_of(shape, &shape->input, from, input, input == output),
                       .output = array_of(shape, &shape->output, to, output, input == output),
                       .sign = from == FORM_REAL ? CUFFT_FORWARD
                               : to == FORM_REAL ? CUFFT_INVERSE
                                                 : sign};
}

size_t shape_work_bytes(const Shape *shape)
{
    char places[2];
    Transform transform = shape_transform(shape, &places[0], &places[1], CUFFT_FORWARD);
    return passes_work_bytes(&transform);
}
