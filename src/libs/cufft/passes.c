/* A transform as passes of our kernel: axis by axis, by Stockham's algorithm where the size has only small factors and
 * otherwise by Bluestein's. A real line is transformed as a complex one. The same code first measures the work area. */
#include "libs/common/kernels.h"
#include "libs/cufft/plan.h"

KERNEL_MODULE(fft);

enum {
    LARGEST_FACTOR = 61,
    LARGEST_SHARED_RADIX = 128 /* of one pass among several, so that a block has runs of neighbours to read */
};

typedef struct Schedule {
    const Transform *transform;
    bool is_measuring;
    char *work;
    size_t used, most_used;
} Schedule;

static size_t element_bytes(const Schedule *schedule)
{
    return schedule->transform->input.type == CUDA_R_64F ? 2 * sizeof(double) : 2 * sizeof(float);
}

static cudaDataType working_type(const Schedule *schedule)
{
    return schedule->transform->input.type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F;
}

static void *take_work(Schedule *schedule, int64_t elements)
{
    size_t offset = schedule->used;
    schedule->used += align_up(elements * element_bytes(schedule), WORK_ALIGNMENT);
    schedule->most_used = MAX(schedule->most_used, schedule->used);
    return schedule->is_measuring ? NULL : schedule->work + offset;
}

/* The pass's lines, one after another in the work area. */
static Lines take_lines(Schedule *schedule, const Pass *pass)
{
    Lines lines = {.stride = 1, .length = pass->size, .type = working_type(schedule)};
    int64_t elements = pass->size;
    for (int axis = 0; axis < OUTER_AXES; axis++) {
        lines.outer_strides[axis] = elements;
        elements *= pass->outer_sizes[axis];
    }
    lines.data = take_work(schedule, elements);
    return lines;
}

static CUresult launch(const Schedule *schedule, Pass pass)
{
    static Kernel kernels[] = {{&fft, "cufft_pass_f32", FFT_THREADS, NULL},
                               {&fft, "cufft_pass_f64", FFT_THREADS, NULL}};
    if (schedule->is_measuring)
        return CUDA_SUCCESS;
    uint32_t group = MIN(BLOCK_BYTES / element_bytes(schedule) / pass.radix, LARGEST_GROUP);
    bool is_one_line = pass.outer_sizes[0] == 1;
    pass.group_bits = 31 - __builtin_clz(group);
    pass.transforms = volume(pass.outer_sizes[0], pass.outer_sizes[1], pass.outer_sizes[2]) * (pass.size / pass.radix);
    pass.reads_along = pass.radix == pass.size && (is_one_line || pass.from.stride < pass.from.outer_strides[0]);
    pass.writes_along = pass.done == 1 && (is_one_line || pass.to.stride < pass.to.outer_strides[0]);
    return kernel_launch(&kernels[working_type(schedule) == CUDA_R_64F],
                         divide_up(pass.transforms, 1 << pass.group_bits), schedule->transform->stream, &pass);
}

static uint32_t choose_radix(const Schedule *schedule, const Pass *pass)
{
    if (pass->size <= BLOCK_BYTES / element_bytes(schedule) / 2)
        return pass->size;
    uint32_t radix = LARGEST_SHARED_RADIX;
    while (pass->size / pass->done % radix)
        radix--;
    return radix;
}

/* `whole` has the ends of the chain of passes. One pass reads all of a line before it writes any, but other lines may
 * be in the way: with `is_staged`, everything is read first. */
static CUresult run_stockham(Schedule *schedule, Pass whole, bool is_staged)
{
    size_t used = schedule->used;
    Lines buffers[2];
    Pass pass = whole;
    pass.done = 1;
    for (unsigned number = 0;; number++) {
        pass.radix = is_staged && number > 0 && pass.done == pass.size ? 1 : choose_radix(schedule, &pass);
        bool is_last = pass.done * pass.radix == pass.size && (number > 0 || !is_staged);
        if (!is_last && number < COUNT_OF(buffers))
            buffers[number] = take_lines(schedule, &pass);
        pass.to = is_last ? whole.to : buffers[number % 2];
        pass.scale = is_last ? whole.scale : 1;
        TRY(launch(schedule, pass));
        if (is_last)
            break;
        pass.from = pass.to;
        pass.filter = NULL;
        pass.done *= pass.radix;
    }
    schedule->used = used;
    return CUDA_SUCCESS;
}

/* With a chirp on the way in and out, the transform is a convolution, which transforms of a power of two can do. */
static CUresult run_bluestein(Schedule *schedule, Pass whole)
{
    size_t used = schedule->used;
    uint32_t length = whole.size, size = UINT32_C(4) << (31 - __builtin_clz(length - 1));
    Pass filter = {.from = {.length = length, .form = FORM_CHIRP, .chirp = -whole.sign},
                   .scale = 1.0 / size,
                   .outer_sizes = {1, 1, 1},
                   .size = size,
                   .sign = CUFFT_FORWARD};
    filter.to = take_lines(schedule, &filter);
    TRY(run_stockham(schedule, filter, false));
    whole.from.chirp = whole.to.chirp = whole.sign;
    whole.size = size;
    Pass forwards = whole, back = whole;
    forwards.sign = CUFFT_FORWARD;
    back.sign = CUFFT_INVERSE;
    back.from = forwards.to = take_lines(schedule, &whole);
    back.filter = filter.to.data;
    TRY(run_stockham(schedule, forwards, false));
    TRY(run_stockham(schedule, back, false));
    schedule->used = used;
    return CUDA_SUCCESS;
}

static bool has_small_factors(uint32_t size)
{
    for (uint32_t factor = 2; factor <= LARGEST_FACTOR; factor++)
        while (size % factor == 0)
            size /= factor;
    return size == 1;
}

/* Whether writing a line of one could spoil another line of the other. */
static bool are_tangled(const Shape *shape, const Array *from, const Array *to)
{
    if (from->data != to->data || !from->data)
        return false;
    int from_parts = from->form == FORM_REAL ? 1 : 2, to_parts = to->form == FORM_REAL ? 1 : 2;
    bool tangled = from->strides[0] != to->strides[0] || (from_parts != to_parts && from->strides[0] != 1);
    for (int axis = 1; axis < AXES; axis++)
        tangled |= shape->sizes[axis] > 1 && from->strides[axis] * from_parts != to->strides[axis] * to_parts;
    return tangled;
}

static Lines lines_of(const Shape *shape, const Array *array, int axis)
{
    return (Lines){.data = array->data,
                   .stride = array->strides[axis],
                   .length = shape->sizes[axis],
                   .type = array->type,
                   .form = axis == 0 ? array->form : FORM_COMPLEX};
}

static CUresult run_axis(Schedule *schedule, int axis, const Array *from, const Array *to)
{
    const Shape *shape = schedule->transform->shape;
    Pass whole = {.from = lines_of(shape, from, axis),
                  .to = lines_of(shape, to, axis),
                  .scale = 1,
                  .outer_sizes = {1, 1, 1},
                  .size = shape->sizes[axis],
                  .sign = schedule->transform->sign};
    for (int other = 0, place = 0; other < AXES; other++) {
        if (other == axis || shape->sizes[other] == 1)
            continue;
        whole.outer_sizes[place] = array_size(shape, from->form, other);
        whole.from.outer_strides[place] = from->strides[other];
        whole.to.outer_strides[place++] = to->strides[other];
    }
    return has_small_factors(whole.size) ? run_stockham(schedule, whole, are_tangled(shape, from, to))
                                         : run_bluestein(schedule, whole);
}

/* The halved axis comes last, and a real output has no room for what comes before. */
static CUresult run_to_real(Schedule *schedule)
{
    const Transform *transform = schedule->transform;
    const Array *from = &transform->input;
    Array middle = {.type = working_type(schedule), .form = FORM_HERMITIAN};
    int64_t elements = 1;
    for (int axis = 0; axis < AXES; axis++) {
        middle.strides[axis] = elements;
        elements *= array_size(transform->shape, FORM_HERMITIAN, axis);
    }
    middle.data = take_work(schedule, transform->shape->rank > 1 ? elements : 0);
    for (int axis = transform->shape->rank - 1; axis > 0; axis--, from = &middle)
        TRY(run_axis(schedule, axis, from, &middle));
    return run_axis(schedule, 0, from, &transform->output);
}

static CUresult run(Schedule *schedule)
{
    const Transform *transform = schedule->transform;
    if (transform->output.form == FORM_REAL)
        return run_to_real(schedule);
    for (int axis = 0; axis < transform->shape->rank; axis++)
        TRY(run_axis(schedule, axis, axis ? &transform->output : &transform->input, &transform->output));
    return CUDA_SUCCESS;
}

size_t passes_work_bytes(const Transform *transform)
{
    Schedule schedule = {.transform = transform, .is_measuring = true};
    run(&schedule);
    return schedule.most_used;
}

CUresult passes_run(const Transform *transform, void *work)
{
    return run(&(Schedule){.transform = transform, .work = work});
}
