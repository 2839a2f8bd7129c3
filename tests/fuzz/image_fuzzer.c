/* Reads arbitrary bytes as an image in each way that Cuprite can be given one. */
#undef NDEBUG /* the assertions are the test */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/os_memory.h"
#include "image/image.h"

enum {
    MAX_INPUT_BYTES = 1 << 20,
    /* Decoding allocates what the header claims, which the sanitizer takes long to set up. */
    MAX_DECODED_BYTES = 1 << 22
};

static void check_part(const ImagePtx *ptx)
{
    assert(ptx->text_bytes <= IMAGE_MAX_TEXT_BYTES);
    char *text;
    size_t length;
    Diagnostic diagnostic;
    if (ptx->text_bytes > MAX_DECODED_BYTES || image_decode(ptx, &text, &length, &diagnostic) != CUDA_SUCCESS)
        return;
    assert(length <= ptx->text_bytes && strlen(text) == length);
    free(text);
}

static CUresult read_image(const void *bytes, size_t size, void *data)
{
    (void)data;
    Image image;
    Diagnostic diagnostic = {0};
    if (image_open(bytes, size, &image, &diagnostic) != CUDA_SUCCESS) {
        assert(diagnostic.text[0]);
        return CUDA_SUCCESS;
    }
    assert(image.part_count);
    for (size_t i = 0; i < image.part_count; i++)
        check_part(&image.parts[i]);
    image_close(&image);
    return CUDA_SUCCESS;
}

/* The sanitizer cannot see into the decompressors, so the input is also read from pages that cannot be
 * written, and that have nothing readable after them. Those pages are all that an image of unknown size can reach. */
static const void *copy_before_a_gap(const uint8_t *bytes, size_t size)
{
    const size_t gap = (size_t)1 << 40;
    static char *pages;
    if (!pages)
        pages = os_pages_reserve(MAX_INPUT_BYTES + gap, OS_PAGE_BYTES, NULL);
    assert(pages);
    size_t used = align_up(size, OS_PAGE_BYTES);
    char *end = pages + MAX_INPUT_BYTES;
    os_pages_protect(end - used, used, OS_ACCESS_WRITE);
    memcpy(end - size, bytes, size);
    os_pages_protect(end - used, used, OS_ACCESS_READ);
    return end - size;
}

static void read_file(const void *bytes, size_t size)
{
    Diagnostic diagnostic;
    if (image_is_host_file(bytes, size))
        image_visit_host_file(bytes, size, read_image, NULL, &diagnostic);
    else
        read_image(bytes, size, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* A wrapper holds pointers, so it is made here and never taken from the input. */
    const uint32_t wrapper_magic = 0x466243b1;
    if (size > MAX_INPUT_BYTES ||
        (size >= sizeof wrapper_magic && !memcmp(bytes, &wrapper_magic, sizeof wrapper_magic)))
        return -1;
    read_file(bytes, size);

    const void *copy = copy_before_a_gap(bytes, size);
    read_file(copy, size);
    read_image(copy, IMAGE_SIZE_UNKNOWN, NULL);
    const void *objects[] = {copy, copy, NULL};
    const struct {
        uint32_t magic;
        uint32_t version;
        const void *fat_binary;
        const void *objects;
    } wrapper = {wrapper_magic, 2, copy, objects};
    read_image(&wrapper, IMAGE_SIZE_UNKNOWN, NULL);
    return 0;
}
