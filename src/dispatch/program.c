/* Programs. The text of a module is many times the size of its image and is needed only to compile, so a program keeps
 * the image and the index, and decodes the text again when a kernel is missing from the cache. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/os.h"
#include "dispatch/cache.h"
#include "dispatch/placeholder.h"
#include "dispatch/private.h"
#include "dispatch/progress.h"
#include "dispatch/source.h"
#include "dispatch/trace.h"
#include "ptx/bounds.h"

/* A module that has had one kernel compiled is likely to have more. This much text is kept for them, in all. */
enum {
    KEPT_TEXT_BYTES = 16 << 20
};

struct Program {
    atomic_uint references;
    Source source;
    char *no_code_reason; /* for an image without PTX */
    _Atomic(const PtxIndex *) index;
    bool is_new;
    ManagedStorage managed;

    pthread_mutex_t lock; /* for preparing, and for the text */
    char *text;
    size_t text_size;
    bool keeps_text;
    size_t counted_bytes; /* its part of kept_text_bytes */
};

static atomic_size_t kept_text_bytes;

/* Takes over a source that was opened with this result. */
static CUresult create(CUresult result, Source *source, Program **created, Diagnostic *diagnostic)
{
    bool has_no_code = result == CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (result != CUDA_SUCCESS && !has_no_code) {
        source_close(source);
        return result;
    }
    Program *program = calloc(1, sizeof *program);
    if (!program || (has_no_code && !(program->no_code_reason = strdup(diagnostic->text)))) {
        free(program);
        source_close(source);
        return source_out_of_memory(diagnostic);
    }
    program->references = 1;
    program->source = *source;
    pthread_mutex_init(&program->lock, NULL);
    pthread_mutex_init(&program->managed.lock, NULL);
    *created = program;
    return CUDA_SUCCESS;
}

CUresult program_open(const ProgramImage *image, Program **program, Diagnostic *diagnostic)
{
    Source source;
    uint64_t start = os_nanoseconds();
    CUresult result = source_open(image, &source, diagnostic);
    progress_count_since(start);
    return create(result, &source, program, diagnostic);
}

CUresult program_open_file(const char *path, Program **program, Diagnostic *diagnostic)
{
    Source source;
    return create(source_open_file(path, &source, diagnostic), &source, program, diagnostic);
}

void program_retain(Program *program)
{
    atomic_fetch_add(&program->references, 1);
}

void program_release(Program *program)
{
    if (atomic_fetch_sub(&program->references, 1) != 1)
        return;
    allocation_free(&program->managed.memory);
    free(program->managed.addresses);
    atomic_fetch_sub(&kept_text_bytes, program->counted_bytes);
    free(program->text);
    free((void *)program->index);
    free(program->no_code_reason);
    source_close(&program->source);
    pthread_mutex_destroy(&program->managed.lock);
    pthread_mutex_destroy(&program->lock);
    free(program);
}

void program_keep_text(Program *program)
{
    program->keeps_text = true;
}

static CUresult obtain_text(Program *program, Diagnostic *diagnostic)
{
    const Source *source = &program->source;
    if (program->text)
        return CUDA_SUCCESS;
    char *text;
    log_message(LOG_DEBUG, "decoding the PTX of %s", source->name);
    TRY(source->image.part_count == 1 ? image_decode(source->image.parts, &text, &program->text_size, diagnostic)
                                      : program_linker_join(source, &text, &program->text_size, diagnostic));
    program->text = text;
    return CUDA_SUCCESS;
}

static void drop_text(Program *program)
{
    if (program->keeps_text)
        return;
    /* Freeing a large block whole would make glibc keep later ones, the application's too, in its heap. */
    free(realloc(program->text, 1) ?: program->text);
    program->text = NULL;
}

static void keep_text_if_there_is_room(Program *program)
{
    if (program->keeps_text)
        return;
    program->keeps_text =
        atomic_fetch_add(&kept_text_bytes, program->text_size) + program->text_size <= KEPT_TEXT_BYTES;
    if (program->keeps_text)
        program->counted_bytes = program->text_size;
    else
        atomic_fetch_sub(&kept_text_bytes, program->text_size);
}

/* An index also stands for the verdict that its module is valid, so it is good only for the front end that made it. */
static Hash key_of_index(const Program *program)
{
    return hash_append(source_hash(&program->source), FRONT_END_IDENTITY, strlen(FRONT_END_IDENTITY));
}

static bool load_index(Program *program, Hash key)
{
    void *bytes;
    size_t size;
    if (!cache_load(key, &bytes, &size))
        return false;
    program->index = ptx_index_open(bytes, size);
    if (!program->index)
        free(bytes);
    return program->index;
}

static CUresult obtain_index(Program *program, Diagnostic *diagnostic)
{
    Hash key = key_of_index(program);
    if (load_index(program, key))
        return CUDA_SUCCESS;
    TRY(obtain_text(program, diagnostic));
    PtxIndex *index;
    uint64_t start = os_nanoseconds();
    CUresult result = ptx_index_build(program->source.name, program->text, program->text_size, &index, diagnostic);
    trace_event("module", program->source.name, start, (TraceField[]){{"ptx", result ? program->text : NULL}, {0}});
    drop_text(program);
    if (result != CUDA_SUCCESS)
        return result == CUDA_ERROR_OUT_OF_MEMORY ? source_out_of_memory(diagnostic) : result;
    cache_store(key, index, index->size);
    program->is_new = true;
    program->index = index;
    return CUDA_SUCCESS;
}

CUresult program_prepare(Program *program, Diagnostic *diagnostic)
{
    if (program->index)
        return CUDA_SUCCESS;
    if (program->no_code_reason)
        return diagnose(diagnostic, CUDA_ERROR_NO_BINARY_FOR_GPU, "%s", program->no_code_reason);
    uint64_t start = os_nanoseconds();
    pthread_mutex_lock(&program->lock);
    CUresult result = program->index ? CUDA_SUCCESS : obtain_index(program, diagnostic);
    pthread_mutex_unlock(&program->lock);
    progress_count_since(start);
    return result;
}

static CUresult cut_slice(Program *program, uint32_t number, Arena *arena, const char **slice, size_t *size,
                          Diagnostic *diagnostic)
{
    const PtxIndex *index = program->index;
    TRY(obtain_text(program, diagnostic));
    if (program->text_size != index->text_size)
        return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE,
                        "%s: the image has changed since it was loaded; load it without promising to preserve it",
                        program->source.name);
    keep_text_if_there_is_room(program);
    CUresult result = ptx_index_slice(index, ptx_index_kernel(index, number), program->source.name, program->text,
                                      arena, slice, size);
    return result == CUDA_SUCCESS ? result : source_out_of_memory(diagnostic);
}

CUresult program_slice(Program *program, uint32_t number, Arena *arena, const char **slice, size_t *size,
                       Diagnostic *diagnostic)
{
    pthread_mutex_lock(&program->lock);
    CUresult result = cut_slice(program, number, arena, slice, size, diagnostic);
    drop_text(program);
    pthread_mutex_unlock(&program->lock);
    TRY(result);
    if (*size > PTX_MAX_SLICE_BYTES)
        return diagnose(diagnostic, CUDA_ERROR_NOT_SUPPORTED,
                        "kernel %.1500s reaches more than %d MiB of PTX, which is Cuprite's limit",
                        program_kernel(program, number).name, PTX_MAX_SLICE_BYTES >> 20);
    return placeholder_refuse(&program->source, *slice, *size, arena, diagnostic);
}

const PtxIndex *program_index(const Program *program)
{
    return program->index;
}

bool program_is_new(const Program *program)
{
    return program->is_new;
}

ManagedStorage *program_managed_storage(Program *program)
{
    return &program->managed;
}

uint32_t program_kernel_count(const Program *program)
{
    return program_index(program)->kernel_count;
}

bool program_find_kernel(const Program *program, const char *name, uint32_t *number)
{
    const PtxIndexKernel *kernel = ptx_index_find_kernel(program->index, name);
    if (kernel)
        *number = kernel - ptx_index_kernel(program->index, 0);
    return kernel;
}

static uint32_t threads_of(const uint32_t extents[3])
{
    uint32_t threads = extents[0] ? 1 : KERNEL_MAX_BLOCK_THREADS;
    for (int axis = 0; axis < 3; axis++)
        threads = MIN((uint64_t)threads * MAX(extents[axis], 1), KERNEL_MAX_BLOCK_THREADS);
    return threads;
}

ProgramKernel program_kernel(const Program *program, uint32_t number)
{
    const PtxIndex *index = program->index;
    const PtxIndexKernel *kernel = ptx_index_kernel(index, number);
    ProgramKernel description = {
        .name = ptx_index_kernel_name(index, kernel),
        .parameters = ptx_index_parameters(index, kernel),
        .parameter_count = kernel->parameter_count,
        .parameter_bytes = kernel->parameter_bytes,
        .static_shared_bytes = kernel->static_shared_bytes,
        .constant_bytes = index->constant_end - index->constant_begin,
        .max_block_threads = MIN(threads_of(kernel->max_threads), threads_of(kernel->required_threads)),
        .ptx_target = index->target,
    };
    for (int axis = 0; kernel->required_threads[0] && axis < 3; axis++)
        description.required_threads[axis] = MAX(kernel->required_threads[axis], 1);
    return description;
}
