/* Hands transforms on to rocFFT, which compiles its own kernels for any GPU. Those to real numbers stay with us:
 * programs count on cuFFT to ignore what is not Hermitian in their input, and rocFFT leaves the result undefined. */
#include <stdlib.h>
#include <string.h>

#include "base/locked.h"
#include "libs/common/rocm.h"
#include "libs/cufft/plan.h"
#include "libs/cufft/rocfft_abi.h"

static struct {
#define ROCFFT_FUNCTION(name, ...) rocfft_status (*name)(__VA_ARGS__);
#include "libs/cufft/rocfft_functions.def"
} rocfft;

/* rocFFT may overwrite an input that cuFFT leaves alone, so it gets a copy, which follows its work buffer. */
typedef struct Forwarding {
    rocfft_plan plan; /* NULL if rocFFT has refused */
    size_t work_bytes, copied_bytes;
} Forwarding;

typedef struct Planning {
    const Transform *transform;
    Forwarding *forwarding;
} Planning;

/* A graph keeps a copy. */
typedef struct Task {
    Forwarding forwarding;
    void *input, *output, *work;
} Task;

static CUresult check(rocfft_status status)
{
    if (status == rocfft_status_success)
        return CUDA_SUCCESS;
    return log_failure(CUDA_ERROR_UNKNOWN, "rocFFT failed with status %d; set CUPRITE_FFT=own to do without it",
                       status);
}

CUresult rocfft_find(const char *target, Diagnostic *reason)
{
    (void)target;
    static const OsImport imports[] = {
#define ROCFFT_FUNCTION(name, ...) {"rocfft_" #name, &rocfft.name},
#include "libs/cufft/rocfft_functions.def"
    };
    static RocmLibrary library = {"rocFFT", {"librocfft.so.0", "librocfft.so.0"}, imports, COUNT_OF(imports), ""};
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static bool is_set_up;
    LOCKED(&mutex);
    TRY(rocm_load(&library, reason));
    is_set_up = is_set_up || rocfft.setup() == rocfft_status_success;
    return is_set_up ? CUDA_SUCCESS : diagnose(reason, CUDA_ERROR_NOT_FOUND, "rocFFT does not start");
}

static rocfft_status create_plan(const Transform *transform, rocfft_plan_description description, rocfft_plan *plan)
{
    const Shape *shape = transform->shape;
    const Array *input = &transform->input, *output = &transform->output;
    bool is_real = input->form == FORM_REAL;
    rocfft_status status = rocfft.plan_description_set_data_layout(
        description, is_real ? rocfft_array_type_real : rocfft_array_type_complex_interleaved,
        is_real ? rocfft_array_type_hermitian_interleaved : rocfft_array_type_complex_interleaved, NULL, NULL,
        shape->rank, (const size_t *)input->strides, input->strides[BATCH_AXIS], shape->rank,
        (const size_t *)output->strides, output->strides[BATCH_AXIS]);
    if (status != rocfft_status_success)
        return status;
    rocfft_transform_type type = is_real                            ? rocfft_transform_type_real_forward
                                 : transform->sign == CUFFT_FORWARD ? rocfft_transform_type_complex_forward
                                                                    : rocfft_transform_type_complex_inverse;
    return rocfft.plan_create(plan,
                              input->data == output->data ? rocfft_placement_inplace : rocfft_placement_notinplace,
                              type, input->type == CUDA_R_64F ? rocfft_precision_double : rocfft_precision_single,
                              shape->rank, (const size_t *)shape->sizes, shape->sizes[BATCH_AXIS], description);
}

static CUresult make_plan(void *stream, const void *arguments)
{
    (void)stream;
    const Planning *planning = arguments;
    Forwarding *forwarding = planning->forwarding;
    rocfft_plan_description description;
    rocfft_plan plan = NULL;
    TRY(check(rocfft.plan_description_create(&description)));
    rocfft_status status = create_plan(planning->transform, description, &plan);
    rocfft.plan_description_destroy(description);
    if (status == rocfft_status_success)
        status = rocfft.plan_get_work_buffer_size(plan, &forwarding->work_bytes);
    if (status == rocfft_status_success) {
        forwarding->plan = plan;
        return CUDA_SUCCESS;
    }
    log_message(LOG_INFO, "cuFFT runs Cuprite's own kernels for a plan that rocFFT refuses with status %d", status);
    if (plan)
        rocfft.plan_destroy(plan);
    return CUDA_SUCCESS;
}

static size_t span_bytes(const Shape *shape, const Array *array)
{
    int64_t elements = 1;
    for (int axis = 0; axis < AXES; axis++)
        elements += (array_size(shape, array->form, axis) - 1) * array->strides[axis];
    return elements * part_bytes(array->type) * (array->form == FORM_REAL ? 1 : 2);
}

/* Released versions of rocFFT give wrong results for some other layouts, such as real lines an odd distance apart. And
 * it may overwrite its input, whose lines may overlap. */
static bool has_basic_layout(const Transform *transform)
{
    Shape shape = *transform->shape;
    shape.input.is_embedded = shape.output.is_embedded = false;
    Transform basic = shape_transform(&shape, transform->input.data, transform->output.data, transform->sign);
    return memcmp(basic.input.strides, transform->input.strides, sizeof basic.input.strides) == 0 &&
           memcmp(basic.output.strides, transform->output.strides, sizeof basic.output.strides) == 0;
}

/* rocFFT would also compute f16 in f16, and reads real numbers in pairs. */
static bool can_forward(const Transform *transform)
{
    size_t pair = 2 * part_bytes(transform->input.type);
    return transform->output.form != FORM_REAL && pair >= sizeof(cuComplex) && has_basic_layout(transform) &&
           ((uintptr_t)transform->input.data | (uintptr_t)transform->output.data) % pair == 0;
}

CUresult rocfft_prepare(Plan *plan, const Transform *transform, Forwarding **found, size_t *work_bytes)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (!can_forward(transform))
        return CUDA_SUCCESS;
    bool is_in_place = transform->input.data == transform->output.data;
    Forwarding **kept = &plan->forwardings[transform->sign == CUFFT_INVERSE][is_in_place];
    LOCKED(&mutex);
    if (!*kept) {
        *kept = calloc(1, sizeof **kept);
        if (!*kept)
            return CUDA_ERROR_OUT_OF_MEMORY;
        (*kept)->copied_bytes = is_in_place ? 0 : span_bytes(transform->shape, &transform->input);
        TRY(rocm_call_now(make_plan, &(Planning){transform, *kept}));
    }
    *found = (*kept)->plan ? *kept : NULL;
    *work_bytes = align_up((*kept)->work_bytes, WORK_ALIGNMENT) + (*kept)->copied_bytes;
    return CUDA_SUCCESS;
}

static CUresult execute(void *stream, Task task, rocfft_execution_info information)
{
    TRY(check(rocfft.execution_info_set_stream(information, stream)));
    if (task.forwarding.work_bytes)
        TRY(check(rocfft.execution_info_set_work_buffer(information, task.work, task.forwarding.work_bytes)));
    return check(rocfft.execute(task.forwarding.plan, &task.input, &task.output, information));
}

static CUresult run(void *stream, const void *arguments)
{
    rocfft_execution_info information;
    TRY(check(rocfft.execution_info_create(&information)));
    CUresult result = execute(stream, *(const Task *)arguments, information);
    rocfft.execution_info_destroy(information);
    return result;
}

CUresult rocfft_run(const Forwarding *forwarding, const Transform *transform, void *work)
{
    Task task = {*forwarding, transform->input.data, transform->output.data, work};
    if (forwarding->copied_bytes) {
        task.input = (char *)work + align_up(forwarding->work_bytes, WORK_ALIGNMENT);
        TRY(cuMemcpyDtoDAsync_v2((CUdeviceptr)task.input, (CUdeviceptr)transform->input.data, forwarding->copied_bytes,
                                 transform->stream));
    }
    return cuprite_enqueue(transform->stream, run, &task, sizeof task);
}

void rocfft_forget(Plan *plan)
{
    for (size_t i = 0; i < sizeof plan->forwardings / sizeof(Forwarding *); i++) {
        Forwarding *forwarding = plan->forwardings[i / 2][i % 2];
        if (forwarding && forwarding->plan)
            rocfft.plan_destroy(forwarding->plan);
        free(forwarding);
    }
}
