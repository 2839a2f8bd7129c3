/* Does the job through NVIDIA's own cudart, which finds and checks the driver for itself. */
#include "workload.h"

typedef struct Extents {
    unsigned x, y, z;
} Extents;

int cudaMalloc(void **memory, size_t size);
int cudaMemcpy(void *to, const void *from, size_t size, int kind);
int cudaLibraryLoadData(void **library, const void *code, void *, void *, unsigned, void *, void *, unsigned);
int cudaLibraryGetKernel(void **kernel, void *library, const char *name);
int cudaLaunchKernel(const void *kernel, Extents grid, Extents block, void **arguments, size_t shared, void *stream);

int main(void)
{
    const int device_to_host = 2;
    void *output, *library, *kernel;
    unsigned values[WORKLOAD_THREADS];
    CHECK(cudaMalloc(&output, sizeof values));
    CHECK(cudaLibraryLoadData(&library, WORKLOAD_PTX, NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cudaLibraryGetKernel(&kernel, library, "squares"));
    CHECK(
        cudaLaunchKernel(kernel, (Extents){1, 1, 1}, (Extents){WORKLOAD_THREADS, 1, 1}, (void *[]){&output}, 0, NULL));
    CHECK(cudaMemcpy(values, output, sizeof values, device_to_host));
    print_sum(values);
    return 0;
}
