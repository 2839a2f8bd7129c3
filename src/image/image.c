/* Tells the kinds of image apart, and reads the two simple ones: PTX text and cudart's wrapper. */
#include <ctype.h>
#include <elf.h>
#include <stdlib.h>

#include "image/formats.h"

#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct Wrapper {
    char magic[4];
    uint32_t version;
    const char *fat_binary;
    const char *objects; /* WRAPPER_LINKED: the fat binaries that were linked, as pointers that end with NULL */
} Wrapper;

enum {
    WRAPPER_PLAIN = 1,
    WRAPPER_LINKED = 2
};

static ImageSpan unsized(const char *bytes)
{
    return (ImageSpan){bytes, IMAGE_SIZE_UNKNOWN};
}

static CUresult too_large(Diagnostic *diagnostic)
{
    return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE,
                    "the image holds more than 1 GiB of PTX, which is Cuprite's limit; split it into several modules");
}

static CUresult add_part(Image *image, ImagePtx ptx, Diagnostic *diagnostic)
{
    if (ptx.text_bytes > IMAGE_MAX_TEXT_BYTES || ptx.size > IMAGE_MAX_TEXT_BYTES)
        return too_large(diagnostic);
    ImagePtx *parts = realloc(image->parts, (image->part_count + 1) * sizeof *parts);
    if (!parts)
        return diagnose(diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "out of memory while reading an image");
    image->parts = parts;
    parts[image->part_count++] = ptx;
    return CUDA_SUCCESS;
}

/* PTX text */

/* Text ends at a NUL, or at its size if that is known. */
static CUresult measure_text(ImageSpan *text, Diagnostic *diagnostic)
{
    for (size_t length = 0; length <= IMAGE_MAX_TEXT_BYTES;) {
        size_t step = MIN(OS_PAGE_BYTES - ((uintptr_t)text->bytes + length) % OS_PAGE_BYTES, text->size - length);
        if (!span_holds(*text, length, step))
            return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE,
                            "the image runs into memory that cannot be read; PTX text must end with a NUL");
        size_t found = step ? strnlen(text->bytes + length, step) : 0;
        length += found;
        if (found < step || length == text->size) {
            text->size = length;
            return CUDA_SUCCESS;
        }
    }
    return too_large(diagnostic);
}

static ImageSpan skip(ImageSpan text, size_t size)
{
    return (ImageSpan){text.bytes + size, text.size - size};
}

static ImageSpan skip_past(ImageSpan text, const char *end)
{
    while (text.size && !span_starts_with(text, end))
        text = skip(text, 1);
    return skip(text, MIN(text.size, strlen(end)));
}

/* Text whose lines end in CR alone is taken for PTX, so that the parser can say what is wrong with it. */
static bool begins_with_version(ImageSpan text)
{
    const char *line_end = text.size && memchr(text.bytes, '\n', text.size - 1) ? "\n" : "\r";
    while (text.size) {
        if (isspace((unsigned char)text.bytes[0]))
            text = skip(text, 1);
        else if (span_starts_with(text, "//") || span_starts_with(text, "#"))
            text = skip_past(text, line_end);
        else if (span_starts_with(text, "/*"))
            text = skip_past(skip(text, 2), "*/");
        else
            break;
    }
    return span_starts_with(text, ".version");
}

static CUresult find_text(ImageSpan text, ImagePtx *ptx, Diagnostic *diagnostic)
{
    TRY(measure_text(&text, diagnostic));
    if (span_starts_with(text, BYTE_ORDER_MARK))
        return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE,
                        "the image starts with a byte order mark, which PTX does not allow; save it without one");
    if (span_starts_with(text, "\xff\xfe") || span_starts_with(text, "\xfe\xff"))
        return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE, "the image is UTF-16 text; save PTX as ASCII or UTF-8");
    if (!begins_with_version(text))
        return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE,
                        "the image is not a fat binary, a cubin or PTX, which begins with .version; make one with nvcc "
                        "-ptx or nvcc -fatbin");
    *ptx = (ImagePtx){text.bytes, text.size, text.size, IMAGE_ENCODING_PLAIN, 0};
    return CUDA_SUCCESS;
}

/* Images of one part */

static const struct {
    const char *magic;
    CUresult (*find_ptx)(ImageSpan span, ImagePtx *ptx, Diagnostic *diagnostic);
} formats[] = {
    [IMAGE_KIND_PTX] = {NULL, find_text},
    [IMAGE_KIND_FAT_BINARY] = {FAT_BINARY_MAGIC, fat_binary_find_ptx},
    [IMAGE_KIND_CUBIN] = {ELFMAG, cubin_find_ptx},
};

static ImageKind recognise(ImageSpan span)
{
    for (size_t kind = 0; kind < COUNT_OF(formats); kind++)
        if (formats[kind].magic && span_starts_with(span, formats[kind].magic))
            return (ImageKind)kind;
    return IMAGE_KIND_PTX;
}

bool image_is_one(const void *bytes, size_t size)
{
    ImageSpan span = {bytes, size};
    if (span_starts_with(span, BYTE_ORDER_MARK))
        span = skip(span, strlen(BYTE_ORDER_MARK));
    return recognise(span) != IMAGE_KIND_PTX || begins_with_version(span);
}

static CUresult open_part(ImageSpan span, ImageKind kind, Image *image, Diagnostic *diagnostic)
{
    ImagePtx ptx;
    image->kind = kind;
    TRY(formats[kind].find_ptx(span, &ptx, diagnostic));
    if (kind == IMAGE_KIND_FAT_BINARY && !image->part_count)
        image->machine_code = fat_binary_find_cubin(span);
    return add_part(image, ptx, diagnostic);
}

/* cudart's wrapper */

static CUresult open_objects(ImageSpan objects, Image *image, Diagnostic *diagnostic)
{
    for (size_t offset = 0;; offset += sizeof(void *)) {
        const char *object;
        if (!span_read(objects, offset, &object, sizeof object))
            return image_damaged(diagnostic, "fat binary's wrapper", "its list of objects cannot be read");
        if (!object)
            return CUDA_SUCCESS;
        if (!fat_binary_is_empty(unsized(object)))
            TRY(open_part(unsized(object), IMAGE_KIND_FAT_BINARY, image, diagnostic));
    }
}

static CUresult open_wrapper(ImageSpan span, Image *image, Diagnostic *diagnostic)
{
    Wrapper wrapper;
    if (!span_read(span, 0, &wrapper, sizeof wrapper) ||
        (wrapper.version != WRAPPER_PLAIN && wrapper.version != WRAPPER_LINKED))
        return image_damaged(diagnostic, "fat binary's wrapper", "its version is neither 1 nor 2");
    /* nvlink's own output is machine code: the PTX stays with the objects that went into it. */
    if (wrapper.version == WRAPPER_LINKED && wrapper.objects)
        TRY(open_objects(unsized(wrapper.objects), image, diagnostic));
    if (image->part_count)
        return CUDA_SUCCESS;
    return open_part(unsized(wrapper.fat_binary), IMAGE_KIND_FAT_BINARY, image, diagnostic);
}

CUresult image_open(const void *bytes, size_t size, Image *image, Diagnostic *diagnostic)
{
    ImageSpan span = {bytes, size};
    *image = (Image){0};
    CUresult result = size == IMAGE_SIZE_UNKNOWN && span_starts_with(span, WRAPPER_MAGIC)
                          ? open_wrapper(span, image, diagnostic)
                          : open_part(span, recognise(span), image, diagnostic);
    if (result != CUDA_SUCCESS)
        image_close(image);
    return result;
}

void image_close(Image *image)
{
    free(image->parts);
    *image = (Image){0};
}
