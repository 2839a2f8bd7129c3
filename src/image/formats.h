/* What the readers of the image formats share. */
#pragma once

#include <elf.h>
#include <string.h>

#include "base/os_memory.h"
#include "image/image.h"

#define FAT_BINARY_MAGIC "\x50\xed\x55\xba"
#define IMAGE_REBUILD_ADVICE "rebuild with PTX, for example with nvcc -gencode arch=compute_86,code=compute_86"

/* Bytes that may be fewer than their own headers claim. */
typedef struct ImageSpan {
    const char *bytes;
    size_t size; /* or IMAGE_SIZE_UNKNOWN: then they end where readable memory does */
} ImageSpan;

static inline bool span_holds(ImageSpan span, uint64_t offset, uint64_t size)
{
    if (span.size != IMAGE_SIZE_UNKNOWN)
        return offset <= span.size && size <= span.size - offset;
    return offset <= UINTPTR_MAX - (uintptr_t)span.bytes &&
           os_is_readable((const void *)((uintptr_t)span.bytes + offset), size);
}

static inline bool span_read(ImageSpan span, uint64_t offset, void *to, size_t size)
{
    if (!span_holds(span, offset, size))
        return false;
    memcpy(to, span.bytes + offset, size);
    return true;
}

/* Reads no further than the first difference: the span may be a shorter string. */
static inline bool span_starts_with(ImageSpan span, const char *prefix)
{
    return span_holds(span, 0, strlen(prefix)) && strncmp(span.bytes, prefix, strlen(prefix)) == 0;
}

static inline CUresult image_damaged(Diagnostic *diagnostic, const char *what, const char *how)
{
    return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE, "the %s is damaged: %s; rebuild or reinstall it", what, how);
}

/* The size that the fat binary's header claims, once its last byte is known to exist. */
CUresult fat_binary_measure(ImageSpan span, size_t *size, Diagnostic *diagnostic);
/* True for a sound fat binary without entries, as a source file without device code can have. */
bool fat_binary_is_empty(ImageSpan span);
CUresult fat_binary_find_ptx(ImageSpan span, ImagePtx *ptx, Diagnostic *diagnostic);
/* Empty if there is none. */
ImagePtx fat_binary_find_cubin(ImageSpan span);
CUresult cubin_find_ptx(ImageSpan span, ImagePtx *ptx, Diagnostic *diagnostic);
/* True also for one that cannot be read. */
bool cubin_has_code(ImageSpan span);

bool elf_read_header(ImageSpan span, Elf64_Ehdr *header);
/* False if the file is damaged. An absent section is found empty. */
bool elf_find_section(ImageSpan span, const char *name, ImageSpan *found);
