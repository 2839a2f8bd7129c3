/* Loads every module of a program or library, and prints how many there are and the resident bytes that they added. */
#include <stdio.h>
#include <stdlib.h>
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

/* Unlike cudart, this does not promise to preserve the image, so the driver keeps a copy of its PTX. */
static CUresult load(const void *image, size_t size, void *count)
{
    (void)size;
    CUmodule module;
    CUresult result = cuModuleLoadData(&module, image);
    *(unsigned *)count += result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NO_BINARY_FOR_GPU ? CUDA_SUCCESS : result;
}

int main(int argument_count, char **arguments)
{
    void *bytes;
    size_t size;
    if (argument_count != 2 || os_file_read(arguments[1], PTRDIFF_MAX, &bytes, &size) != 0) {
        fputs("usage: module_memory FILE\n", stderr);
        return EXIT_FAILURE;
    }
    session_start();
    unsigned count = 0;
    long before = resident_bytes();
    MUST(image_visit_host_file(bytes, size, load, &count, &(Diagnostic){0}));
    printf("%u %ld\n", count, resident_bytes() - before);
    free(bytes);
    return EXIT_SUCCESS;
}
