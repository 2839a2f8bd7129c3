/* Asks NVIDIA's own NVRTC for machine code, as frameworks do. One function is imported, and one is looked up. */
#include <string.h>

#include "base/os.h"
#include "workload.h"

int nvrtcCreateProgram(void **program, const char *source, const char *name, int, void *, void *);
int nvrtcCompileProgram(void *program, int option_count, const char **options);
int nvrtcGetCUBINSize(void *program, size_t *size);

int main(void)
{
    static const char source[] =
        "extern \"C\" __global__ void squares(int *p) { p[threadIdx.x] = threadIdx.x * threadIdx.x; }";
    int (*get_cubin)(void *program, char *image) =
        os_library_symbol(os_library_open("nvrtc64_130_0.dll", OS_LIBRARY_LOAD), "nvrtcGetCUBIN");
    static char image[1 << 16];
    void *program;
    size_t size;
    CHECK(nvrtcCreateProgram(&program, source, "squares.cu", 0, NULL, NULL));
    CHECK(nvrtcCompileProgram(program, 1, (const char *[]){"-arch=sm_86"}));
    CHECK(nvrtcGetCUBINSize(program, &size));
    CHECK(size > sizeof image || get_cubin(program, image));
    CHECK(size != strlen(image) + 1);
    run_workload((Driver){WORKLOAD_FUNCTIONS(WORKLOAD_IMPORT)}, image);
    return 0;
}
