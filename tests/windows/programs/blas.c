/* Multiplies two matrices with cuBLAS, and counts the GPUs with NVML. */
#include "workload.h"

int cublasCreate_v2(void **handle);
int cublasSgemm_v2(void *handle, int, int, int m, int n, int k, const float *alpha, CUdeviceptr a, int, CUdeviceptr b,
                   int, const float *beta, CUdeviceptr c, int);
int nvmlInit_v2(void);
int nvmlDeviceGetCount_v2(unsigned *count);

int main(void)
{
    float matrices[3][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    const size_t step = sizeof matrices[0];
    void *handle;
    CUdeviceptr device;
    unsigned count;
    CHECK(cublasCreate_v2(&handle));
    CHECK(cuMemAlloc_v2(&device, sizeof matrices));
    CHECK(cuMemcpyHtoD_v2(device, matrices, sizeof matrices));
    CHECK(cublasSgemm_v2(handle, 0, 0, 2, 2, 2, &(float){1}, device, 2, device + step, 2, &(float){0},
                         device + 2 * step, 2));
    CHECK(cuMemcpyDtoH_v2(matrices, device, sizeof matrices));
    CHECK(nvmlInit_v2());
    CHECK(nvmlDeviceGetCount_v2(&count));
    printf("%g %g %g %g on %u GPU\n", matrices[2][0], matrices[2][1], matrices[2][2], matrices[2][3], count);
    return 0;
}
