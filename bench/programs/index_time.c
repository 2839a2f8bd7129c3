/* Times checking and indexing the PTX of a program or library, beside zstd's decompression of the same text, on one
 * core. Prints the bytes of text and the two times in processor seconds. Given a folder, it saves each text there
 * instead. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zstd.h>

#include "base/os.h"
#include "image/image.h"
#include "ptx/index.h"

typedef struct Totals {
    const char *folder;
    unsigned modules;
    size_t bytes;
    double indexing;
    double decompressing;
    Diagnostic diagnostic;
} Totals;

static double seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* The text is decompressed over itself, so that no page of it is new. */
static CUresult time_zstd(char *text, size_t size, Totals *totals)
{
    size_t bound = ZSTD_compressBound(size);
    void *packed = malloc(bound);
    if (!packed)
        return diagnose(&totals->diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    size_t packed_size = ZSTD_compress(packed, bound, text, size, ZSTD_CLEVEL_DEFAULT);
    double start = seconds();
    size_t unpacked_size = ZSTD_decompress(text, size, packed, packed_size);
    totals->decompressing += seconds() - start;
    free(packed);
    return unpacked_size == size ? CUDA_SUCCESS : diagnose(&totals->diagnostic, CUDA_ERROR_UNKNOWN, "zstd failed");
}

static CUresult time_text(char *text, size_t size, Totals *totals)
{
    TRY(time_zstd(text, size, totals));
    PtxIndex *index;
    double start = seconds();
    TRY(ptx_index_build("module", text, size, &index, &totals->diagnostic));
    totals->indexing += seconds() - start;
    totals->bytes += size;
    free(index);
    return CUDA_SUCCESS;
}

static CUresult save_text(const char *text, size_t size, Totals *totals)
{
    char path[OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%03u.ptx", totals->folder, totals->modules++);
    if (os_file_replace(path, text, size, "", 0))
        return diagnose(&totals->diagnostic, CUDA_ERROR_OPERATING_SYSTEM, "cannot write %s", path);
    return CUDA_SUCCESS;
}

static CUresult visit_module(const void *bytes, size_t size, void *data)
{
    Totals *totals = data;
    Image image;
    CUresult result = image_open(bytes, size, &image, &totals->diagnostic);
    if (result != CUDA_SUCCESS)
        return result == CUDA_ERROR_NO_BINARY_FOR_GPU ? CUDA_SUCCESS : result;
    char *text;
    size_t length;
    result = image_decode(image.parts, &text, &length, &totals->diagnostic);
    image_close(&image);
    TRY(result);
    result = totals->folder ? save_text(text, length, totals) : time_text(text, length, totals);
    free(text);
    return result;
}

int main(int argument_count, char **arguments)
{
    void *bytes;
    size_t size;
    if (argument_count < 2 || os_file_read(arguments[1], PTRDIFF_MAX, &bytes, &size) != 0) {
        fputs("usage: index_time FILE [FOLDER]\n", stderr);
        return EXIT_FAILURE;
    }
    Totals totals = {.folder = arguments[2]};
    CUresult result = image_is_host_file(bytes, size)
                          ? image_visit_host_file(bytes, size, visit_module, &totals, &totals.diagnostic)
                          : visit_module(bytes, size, &totals);
    free(bytes);
    if (result != CUDA_SUCCESS)
        fprintf(stderr, "%s\n", totals.diagnostic.text);
    else
        printf("%zu %.4f %.4f\n", totals.bytes, totals.indexing, totals.decompressing);
    return result != CUDA_SUCCESS;
}
