/* The PTX of an image: finding it, keeping it and hashing it. */
#include "dispatch/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"

CUresult source_out_of_memory(Diagnostic *diagnostic)
{
    return diagnose(diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "out of memory while loading a module");
}

/* Only what was chosen is copied: other targets are most of a fat binary. */
static CUresult copy_parts(Source *source, Diagnostic *diagnostic)
{
    ImagePtx *machine_code = &source->image.machine_code;
    size_t size = 1 + machine_code->size;
    for (size_t i = 0; i < source->image.part_count; i++)
        size += source->image.parts[i].size;
    char *copy = source->storage = malloc(size);
    if (!copy)
        return source_out_of_memory(diagnostic);
    for (ImagePtx *part = source->image.parts; part < source->image.parts + source->image.part_count; part++) {
        part->bytes = memcpy(copy, part->bytes, part->size);
        copy += part->size;
    }
    if (machine_code->size)
        machine_code->bytes = memcpy(copy, machine_code->bytes, machine_code->size);
    return CUDA_SUCCESS;
}

/* Whoever has one of these from its makers cannot be asked to rebuild it. */
static const struct {
    const char *library;
    const char *build;
} builds_with_ptx[] = {
    {"torch_cuda", "pytorch=2.10.0=cuda129*"},
    {"tensorflow", "tensorflow=2.14=cuda118*"},
    {"ggml-cuda", "llama.cpp=7880=cuda129*"},
};

/* An image without a name is called after the program or library that holds it. */
static CUresult explain_want_of_ptx(const void *bytes, const Diagnostic *cause, Diagnostic *diagnostic)
{
    char path[OS_PATH_BYTES];
    if (!os_library_holding(bytes, path))
        return diagnose(diagnostic, CUDA_ERROR_NO_BINARY_FOR_GPU, "%s", cause->text);
    const char *file = strrchr(path, '/') ?: path;
    for (size_t i = 0; i < COUNT_OF(builds_with_ptx); i++)
        if (strstr(file, builds_with_ptx[i].library))
            return diagnose(diagnostic, CUDA_ERROR_NO_BINARY_FOR_GPU,
                            "%s holds NVIDIA machine code but no PTX, which is what Cuprite translates; install a "
                            "build that has it, such as conda-forge's '%s' (see docs/applications.md)",
                            path, builds_with_ptx[i].build);
    return diagnose(diagnostic, CUDA_ERROR_NO_BINARY_FOR_GPU, "%s: %s", path, cause->text);
}

static CUresult open_bytes(const char *name, const void *bytes, size_t size, bool preserved, Source *source,
                           Diagnostic *diagnostic)
{
    *source = (Source){.name = strdup(name ? name : "module")};
    if (!source->name)
        return source_out_of_memory(diagnostic);
    Image image;
    Diagnostic cause;
    CUresult result = image_open(bytes, size, &image, &cause);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU && !name)
        return explain_want_of_ptx(bytes, &cause, diagnostic);
    if (result != CUDA_SUCCESS)
        return diagnose(diagnostic, result, "%s%s%s", name ? name : "", name ? ": " : "", cause.text);
    source->image = image;
    return preserved ? CUDA_SUCCESS : copy_parts(source, diagnostic);
}

CUresult source_open(const ProgramImage *image, Source *source, Diagnostic *diagnostic)
{
    size_t size = image->size ? image->size : IMAGE_SIZE_UNKNOWN;
    return open_bytes(image->name, image->bytes, size, image->preserved, source, diagnostic);
}

CUresult source_open_file(const char *path, Source *source, Diagnostic *diagnostic)
{
    *source = (Source){0};
    void *bytes;
    size_t size;
    int error = os_file_read(path, IMAGE_MAX_TEXT_BYTES, &bytes, &size);
    if (error == ENOMEM)
        return source_out_of_memory(diagnostic);
    if (error == EFBIG)
        return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE,
                        "%s is larger than 1 GiB, which is Cuprite's limit; split it into several modules", path);
    if (error)
        return diagnose(diagnostic, CUDA_ERROR_FILE_NOT_FOUND, "cannot read %s: %s", path, strerror(error));
    CUresult result = open_bytes(path, bytes, size, false, source, diagnostic);
    free(bytes);
    return result;
}

void source_close(Source *source)
{
    if (source->image.parts)
        image_close(&source->image);
    free(source->storage);
    free(source->name);
}

Hash source_hash(const Source *source)
{
    Hash hash = {0};
    for (const ImagePtx *part = source->image.parts; part < source->image.parts + source->image.part_count; part++) {
        uint64_t form[] = {part->encoding, part->text_bytes};
        hash = hash_append(hash_append(hash, form, sizeof form), part->bytes, part->size);
    }
    return hash;
}
