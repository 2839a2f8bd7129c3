/* Loads every module of a program or library, and prints how many there are and the resident bytes that they added.
 * Unless the images are preserved, as cudart's are, the driver keeps a copy of their PTX. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "image/image.h"
#include "session.h"

static long resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        exit(EXIT_FAILURE);
    fclose(file);
    char *second;
    strtol(line, &second, 10);
    return strtol(second, NULL, 10) * sysconf(_SC_PAGESIZE);
}

typedef struct Loading {
    bool is_preserved;
    unsigned count;
} Loading;

static CUresult load(const void *image, size_t size, void *data)
{
    (void)size;
    Loading *loading = data;
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    CUlibrary library;
    CUmodule module;
    TRY(cuLibraryLoadData(&library, image, NULL, NULL, 0, &option, (void *[]){NULL}, loading->is_preserved));
    CUresult result = cuLibraryGetModule(&module, library);
    loading->count += result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NO_BINARY_FOR_GPU ? CUDA_SUCCESS : result;
}

int main(int argument_count, char **arguments)
{
    void *bytes;
    size_t size;
    if (argument_count != 3 || os_file_read(arguments[1], PTRDIFF_MAX, &bytes, &size) != 0) {
        fputs("usage: module_memory FILE preserved|copied\n", stderr);
        return EXIT_FAILURE;
    }
    session_start();
    Loading loading = {.is_preserved = strcmp(arguments[2], "preserved") == 0};
    long before = resident_bytes();
    MUST(image_visit_host_file(bytes, size, load, &loading, &(Diagnostic){0}));
    printf("%u %ld\n", loading.count, resident_bytes() - before);
    free(bytes);
    return EXIT_SUCCESS;
}
