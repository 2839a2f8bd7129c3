/* Gathering modules. A program keeps only its compressed PTX and its index, so all of an application's fit in memory.
 */
#include "modules.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/locked.h"
#include "report.h"
#include "scan.h"

typedef struct Source {
    Modules *modules;
    const char *path;
    bool was_named;
    const char *root; /* the path that was named */
} Source;

static bool is_json;

void modules_begin_report(bool as_json)
{
    is_json = as_json;
    report_open(as_json);
    report_begin_list("failures");
}

/* The file is NULL where the cause names it, and the kernel where the whole module failed. */
static void complain(const char *path, const char *kernel, const char *cause)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCKED(&mutex);
    int length = (int)strcspn(cause, "\n");
    if (!is_json) {
        printf("%s%s%s%s%.*s\n", path ? path : "", path ? ": " : "", kernel ? kernel : "", kernel ? ": " : "", length,
               cause);
        fflush(stdout);
        return;
    }
    report_begin_object(NULL);
    if (path)
        report_text("file", "%s", path);
    if (kernel)
        report_text("kernel", "%s", kernel);
    report_text("error", "%.*s", length, cause);
    report_end();
}

static void report_failure(Modules *modules, const char *path, const char *cause)
{
    complain(path, NULL, cause);
    modules->failed++;
}

static CUresult add_module(const void *bytes, size_t size, void *data)
{
    const Source *source = data;
    Module module = {.path = source->path};
    Diagnostic diagnostic;
    /* A NUL stands in for an empty file, since a size of 0 means an unknown one. */
    ProgramImage image = {size ? bytes : "", MAX(size, 1), source->path, false};
    if (program_open(&image, &module.program, &diagnostic) == CUDA_SUCCESS) {
        VECTOR_PUSH(&command_arena, &source->modules->found, module);
    } else {
        complain(NULL, NULL, diagnostic.text);
        source->modules->failed++;
    }
    return CUDA_SUCCESS;
}

static void add_file(Source *source)
{
    OsMapping file;
    Diagnostic cause;
    int error = scan_map_file(source->path, &file);
    if (error) {
        report_failure(source->modules, source->path, strerror(error));
        return;
    }
    if (!image_is_host_file(file.bytes, file.size)) {
        if (source->was_named || scan_is_named_as_image(source->path))
            add_module(file.bytes, file.size, source);
    } else if (image_visit_host_file(file.bytes, file.size, add_module, source, &cause) != CUDA_SUCCESS) {
        report_failure(source->modules, source->path, cause.text);
    }
    os_mapping_close(file);
}

static void add_source(Source *source, OsPathKind kind);

static void add_entry(const char *name, OsPathKind kind, void *data)
{
    const Source *folder = data;
    const char *path = arena_format(&command_arena, "%s/%s", folder->path, name);
    if (kind == OS_PATH_OTHER && scan_links_out(folder->root, path))
        kind = OS_PATH_FILE;
    if (kind != OS_PATH_OTHER && !scan_is_replaced(name))
        add_source(&(Source){folder->modules, path, false, folder->root}, kind);
}

static void add_source(Source *source, OsPathKind kind)
{
    int error = kind == OS_PATH_FOLDER ? os_directory_list(source->path, add_entry, source) : 0;
    if (error)
        report_failure(source->modules, source->path, strerror(error));
    else if (kind == OS_PATH_OTHER)
        report_failure(source->modules, source->path, "neither a file nor a folder");
    else if (kind == OS_PATH_FILE)
        add_file(source);
}

typedef struct Indexing {
    Module *modules;
    atomic_size_t failed;
    atomic_size_t without_ptx;
} Indexing;

static void index_module(size_t number, void *data)
{
    Indexing *indexing = data;
    Module *module = &indexing->modules[number];
    Diagnostic diagnostic;
    CUresult result = program_prepare(module->program, &diagnostic);
    if (result == CUDA_SUCCESS) {
        program_keep_text(module->program);
        return;
    }
    /* nvcc's device link step leaves a module without PTX in nearly every program. */
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
        indexing->without_ptx++;
    } else {
        complain(NULL, NULL, diagnostic.text);
        indexing->failed++;
    }
    program_release(module->program);
    module->program = NULL;
}

Modules modules_gather(char *const *paths, unsigned threads)
{
    Modules modules = {0};
    for (; *paths; paths++) {
        OsPathKind kind;
        int error = os_path_kind(*paths, &kind);
        if (error)
            report_failure(&modules, *paths, strerror(error));
        else
            add_source(&(Source){&modules, *paths, true, *paths}, kind);
    }
    Indexing indexing = {.modules = modules.found.items};
    run_in_parallel(modules.found.count, threads, index_module, &indexing);
    modules.failed += indexing.failed;
    modules.without_ptx = indexing.without_ptx;
    size_t kept = 0;
    for (size_t i = 0; i < modules.found.count; i++)
        if (modules.found.items[i].program)
            modules.found.items[kept++] = modules.found.items[i];
    modules.found.count = kept;
    return modules;
}

void modules_finish_summary(const Modules *modules)
{
    if (modules->failed)
        printf("; modules that did not load: %zu", modules->failed);
    if (modules->without_ptx)
        printf("; modules without PTX: %zu", modules->without_ptx);
    putchar('\n');
}

void modules_finish_report(const Modules *modules)
{
    report_number("modules_that_did_not_load", modules->failed);
    report_number("modules_without_ptx", modules->without_ptx);
    report_close();
}

bool modules_report_kernel(const char *path, const char *name, CUresult result, const Diagnostic *diagnostic)
{
    static atomic_bool has_given_up;
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND) {
        if (!atomic_exchange(&has_given_up, true))
            command_error(COMMAND_FAILED, "%s", diagnostic->text);
        return true;
    }
    complain(path, name, diagnostic->text);
    return false;
}

typedef struct Shift {
    size_t count;
    void (*work)(size_t number, void *data);
    void *data;
    atomic_size_t next;
} Shift;

static void *take_turns(void *data)
{
    Shift *shift = data;
    for (size_t number; (number = shift->next++) < shift->count;)
        shift->work(number, shift->data);
    return NULL;
}

void run_in_parallel(size_t count, unsigned threads, void (*work)(size_t number, void *data), void *data)
{
    Shift shift = {.count = count, .work = work, .data = data};
    pthread_t *helpers = ARENA_ARRAY(&command_arena, pthread_t, threads);
    unsigned started = 0;
    while (started + 1 < MIN(threads, count) && pthread_create(&helpers[started], NULL, take_turns, &shift) == 0)
        started++;
    take_turns(&shift);
    while (started)
        pthread_join(helpers[--started], NULL);
}
