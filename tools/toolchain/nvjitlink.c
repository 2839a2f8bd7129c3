/* Wraps the user's own nvJitLink, so that a link gives PTX. NVIDIA's turns LTO IR into PTX; Cuprite's linker joins that
 * with the inputs that have PTX already. Handles are NVIDIA's own, so the functions that are not here work on them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/locked.h"
#include "dispatch/program.h"
#include "image/image.h"
#include "wrapper.h"

typedef struct JitHandle JitHandle;

typedef enum JitResult {
    JIT_SUCCESS = 0,
    JIT_ERROR_INVALID_INPUT = 3,
    JIT_ERROR_PTX_COMPILE = 4,
    JIT_ERROR_INTERNAL = 6
} JitResult;

enum {
    JIT_INPUT_CUBIN = 1,
    JIT_INPUT_PTX = 2
};

typedef struct JitLink {
    JitHandle *handle;
    ProgramLinker *linker;
    bool takes_ir; /* it has the option -lto */
    bool has_ir;
    void *image; /* the linker's, once the link is complete */
    size_t image_size;
    Diagnostic error; /* empty unless the last failure was ours */
} JitLink;

static struct {
    JitResult (*create)(JitHandle **handle, uint32_t count, const char *const *options);
    JitResult (*destroy)(JitHandle **handle);
    JitResult (*add)(JitHandle *handle, int type, const void *bytes, size_t size, const char *name);
    JitResult (*complete)(JitHandle *handle);
    JitResult (*ptx_size)(JitHandle *handle, size_t *size);
    JitResult (*ptx)(JitHandle *handle, char *text);
    JitResult (*log_size)(JitHandle *handle, size_t *size);
    JitResult (*log)(JitHandle *handle, char *text);
    bool is_complete;
} original;

static List links;
static pthread_mutex_t links_lock = PTHREAD_MUTEX_INITIALIZER;

#define JIT_TRY(call)                  \
    do {                               \
        JitResult jit_result = (call); \
        if (jit_result != JIT_SUCCESS) \
            return jit_result;         \
    } while (0)

/* Each function has a name for every minor release, such as __nvJitLinkCreate_12_4, and the later ones a plain one. */
#define TEXT_OF(number) #number
#define RELEASE_NAME(name, major, minor) "__nvJitLink" #name "_" TEXT_OF(major) "_" #minor
#define FIRST_NAME(name) RELEASE_NAME(name, WRAPPED_MAJOR, 0)

WRAPPER_IMPORTER static void import(void)
{
    static const OsImport imports[] = {
        {FIRST_NAME(Create), &original.create},
        {FIRST_NAME(Destroy), &original.destroy},
        {FIRST_NAME(AddData), &original.add},
        {FIRST_NAME(Complete), &original.complete},
        {FIRST_NAME(GetLinkedPtxSize), &original.ptx_size},
        {FIRST_NAME(GetLinkedPtx), &original.ptx},
        {FIRST_NAME(GetErrorLogSize), &original.log_size},
        {FIRST_NAME(GetErrorLog), &original.log},
    };
    original.is_complete = wrapper_import(imports, COUNT_OF(imports));
}

static JitResult find_link(const JitHandle *handle, JitLink **link)
{
    LOCKED(&links_lock);
    for (size_t i = 0; i < links.count; i++) {
        *link = links.items[i];
        if ((*link)->handle == handle)
            return JIT_SUCCESS;
    }
    return JIT_ERROR_INVALID_INPUT;
}

static JitResult list_link(JitHandle *handle, bool takes_ir)
{
    JitLink *link = malloc(sizeof *link);
    if (!link)
        return JIT_ERROR_INTERNAL;
    *link = (JitLink){.handle = handle, .takes_ir = takes_ir};
    LOCKED(&links_lock);
    if (program_linker_create(&link->linker) == CUDA_SUCCESS && list_push(&links, link) == CUDA_SUCCESS)
        return JIT_SUCCESS;
    if (link->linker)
        program_linker_destroy(link->linker);
    free(link);
    return JIT_ERROR_INTERNAL;
}

static bool has_option(uint32_t count, const char *const *options, const char *wanted)
{
    for (uint32_t i = 0; i < count; i++)
        if (options[i] && strcmp(options[i], wanted) == 0)
            return true;
    return false;
}

static JitResult create_for_ptx(JitHandle **handle, uint32_t count, const char *const *options)
{
    const char **more = calloc((size_t)count + 1, sizeof *more);
    if (!more)
        return JIT_ERROR_INTERNAL;
    memcpy(more, options, count * sizeof *more);
    more[count] = "-ptx";
    JitResult result = original.create(handle, count + 1, more);
    free(more);
    return result;
}

/* NVIDIA's may give a handle with a failure, for the sake of its log. */
EXPORTED JitResult nvJitLinkCreate(JitHandle **handle, uint32_t count, const char *const *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, import);
    if (!original.is_complete)
        return JIT_ERROR_INTERNAL;
    if (!handle || (count && !options))
        return JIT_ERROR_INVALID_INPUT;
    bool takes_ir = has_option(count, options, "-lto");
    *handle = NULL;
    JitResult result =
        (takes_ir && !has_option(count, options, "-ptx") ? create_for_ptx : original.create)(handle, count, options);
    if (*handle && list_link(*handle, takes_ir) != JIT_SUCCESS) {
        original.destroy(handle);
        return JIT_ERROR_INTERNAL;
    }
    return result;
}

EXPORTED JitResult nvJitLinkDestroy(JitHandle **handle)
{
    JitLink *link;
    JIT_TRY(find_link(handle ? *handle : NULL, &link));
    LOCKED(&links_lock);
    list_remove(&links, link);
    program_linker_destroy(link->linker);
    free(link);
    return original.destroy(handle);
}

/* The type says little: what our stand-ins made is PTX under the name of a cubin. */
EXPORTED JitResult nvJitLinkAddData(JitHandle *handle, int type, const void *bytes, size_t size, const char *name)
{
    JitLink *link;
    JIT_TRY(find_link(handle, &link));
    if (!bytes || !size)
        return JIT_ERROR_INVALID_INPUT;
    CUresult result = program_linker_add(link->linker, &(ProgramImage){bytes, size, name, false}, &link->error);
    if (result == CUDA_SUCCESS)
        return JIT_SUCCESS;
    if (result == CUDA_ERROR_INVALID_PTX)
        return JIT_ERROR_PTX_COMPILE;
    if (!link->takes_ir || type == JIT_INPUT_CUBIN || type == JIT_INPUT_PTX)
        return JIT_ERROR_INVALID_INPUT;
    link->error.text[0] = '\0';
    JIT_TRY(original.add(handle, type, bytes, size, name));
    link->has_ir = true;
    return JIT_SUCCESS;
}

EXPORTED JitResult nvJitLinkAddFile(JitHandle *handle, int type, const char *path)
{
    JitLink *link;
    JIT_TRY(find_link(handle, &link));
    void *bytes;
    size_t size;
    int error = path ? os_file_read(path, IMAGE_MAX_TEXT_BYTES, &bytes, &size) : EINVAL;
    if (error) {
        diagnose(&link->error, CUDA_ERROR_FILE_NOT_FOUND, "cannot read %s: %s", path ?: "a file", strerror(error));
        return JIT_ERROR_INVALID_INPUT;
    }
    JitResult result = nvJitLinkAddData(handle, type, bytes, size, path);
    free(bytes);
    return result;
}

static JitResult add_optimised_ir(JitLink *link)
{
    size_t size;
    JIT_TRY(original.complete(link->handle));
    JIT_TRY(original.ptx_size(link->handle, &size));
    char *text = calloc(size + 1, 1);
    JitResult result = text ? original.ptx(link->handle, text) : JIT_ERROR_INTERNAL;
    if (result == JIT_SUCCESS)
        result = nvJitLinkAddData(link->handle, JIT_INPUT_PTX, text, size + 1, "LTO IR");
    free(text);
    return result;
}

EXPORTED JitResult nvJitLinkComplete(JitHandle *handle)
{
    JitLink *link;
    JIT_TRY(find_link(handle, &link));
    if (link->has_ir)
        JIT_TRY(add_optimised_ir(link));
    link->has_ir = false;
    CUresult result = program_linker_complete(link->linker, &link->image, &link->image_size, &link->error);
    return result == CUDA_SUCCESS ? JIT_SUCCESS : JIT_ERROR_INTERNAL;
}

EXPORTED JitResult nvJitLinkGetLinkedCubinSize(JitHandle *handle, size_t *size)
{
    JitLink *link;
    JIT_TRY(find_link(handle, &link));
    if (!size || !link->image)
        return JIT_ERROR_INVALID_INPUT;
    *size = link->image_size;
    return JIT_SUCCESS;
}

EXPORTED JitResult nvJitLinkGetLinkedCubin(JitHandle *handle, void *image)
{
    JitLink *link;
    JIT_TRY(find_link(handle, &link));
    if (!image || !link->image)
        return JIT_ERROR_INVALID_INPUT;
    memcpy(image, link->image, link->image_size);
    return JIT_SUCCESS;
}

EXPORTED JitResult nvJitLinkGetLinkedPtxSize(JitHandle *handle, size_t *size)
{
    return nvJitLinkGetLinkedCubinSize(handle, size);
}

EXPORTED JitResult nvJitLinkGetLinkedPtx(JitHandle *handle, char *text)
{
    return nvJitLinkGetLinkedCubin(handle, text);
}

EXPORTED JitResult nvJitLinkGetErrorLogSize(JitHandle *handle, size_t *size)
{
    JitLink *link;
    JIT_TRY(find_link(handle, &link));
    if (!size || !link->error.text[0])
        return original.log_size(handle, size);
    *size = strlen(link->error.text) + 1;
    return JIT_SUCCESS;
}

EXPORTED JitResult nvJitLinkGetErrorLog(JitHandle *handle, char *text)
{
    JitLink *link;
    JIT_TRY(find_link(handle, &link));
    if (!text || !link->error.text[0])
        return original.log(handle, text);
    memcpy(text, link->error.text, strlen(link->error.text) + 1);
    return JIT_SUCCESS;
}

// clang-format off
#define ALIAS(name, minor) \
    EXPORTED __typeof__(nvJitLink##name) name##minor __asm__(RELEASE_NAME(name, WRAPPED_MAJOR, minor)) \
        __attribute__((alias("nvJitLink" #name)));
#define ALIASES(name) \
    ALIAS(name, 0) ALIAS(name, 1) ALIAS(name, 2) ALIAS(name, 3) ALIAS(name, 4) \
    ALIAS(name, 5) ALIAS(name, 6) ALIAS(name, 7) ALIAS(name, 8) ALIAS(name, 9)
// clang-format on

ALIASES(Create)
ALIASES(Destroy)
ALIASES(AddData)
ALIASES(AddFile)
ALIASES(Complete)
ALIASES(GetLinkedCubinSize)
ALIASES(GetLinkedCubin)
ALIASES(GetLinkedPtxSize)
ALIASES(GetLinkedPtx)
ALIASES(GetErrorLogSize)
ALIASES(GetErrorLog)
