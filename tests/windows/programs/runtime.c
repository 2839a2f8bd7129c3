/* Does the job as nvcc's output does, through NVIDIA's own cudart, which finds and checks the driver for itself. */
#include "base/os.h"
#include "workload.h"

typedef struct Extents {
    unsigned x, y, z;
} Extents;

typedef struct Wrapper {
    int magic, version;
    void *fat_binary, *unused;
} Wrapper;

// NOLINTBEGIN(bugprone-reserved-identifier): NVIDIA's names
void *__cudaRegisterFatBinary(const Wrapper *wrapper);
void __cudaRegisterFunction(void *module, const void *stub, const char *, const char *name, int, void *, void *, void *,
                            void *, void *);
void __cudaRegisterFatBinaryEnd(void *module);
// NOLINTEND(bugprone-reserved-identifier)
int cudaMalloc(void **memory, size_t size);
int cudaMemcpy(void *to, const void *from, size_t size, int kind);
int cudaLaunchKernel(const void *stub, Extents grid, Extents block, void **arguments, size_t shared, void *stream);

int main(void)
{
    static const char stub;
    static Wrapper wrapper = {.magic = 0x466243b1, .version = 1};
    CHECK(os_file_read("squares.fatbin", PTRDIFF_MAX, &wrapper.fat_binary, &(size_t){0}));
    void *module = __cudaRegisterFatBinary(&wrapper);
    __cudaRegisterFunction(module, &stub, "squares", "squares", -1, NULL, NULL, NULL, NULL, NULL);
    __cudaRegisterFatBinaryEnd(module);

    const int device_to_host = 2;
    void *output;
    unsigned values[WORKLOAD_THREADS];
    CHECK(cudaMalloc(&output, sizeof values));
    CHECK(cudaLaunchKernel(&stub, (Extents){1, 1, 1}, (Extents){WORKLOAD_THREADS, 1, 1}, (void *[]){&output}, 0, NULL));
    CHECK(cudaMemcpy(values, output, sizeof values, device_to_host));
    print_sum(values);
    return 0;
}
