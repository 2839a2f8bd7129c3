/* Launches each kernel and prints the result. It is built with machine code alone, and with PTX for a target that
 * leaves the work out. */
#include <cstdio>
#include <initializer_list>

static __device__ void work(float *values)
{
#if __CUDA_ARCH__ >= 800
#pragma unroll
    for (int i = 1; i < 64; i++)
        values[i] = sinf(values[i - 1]);
#endif
}

extern "C" __global__ void silent(float *values)
{
    work(values);
}

extern "C" __global__ void apologetic(float *values)
{
#if __CUDA_ARCH__ < 800
    printf("this kernel needs sm_%d\n", 80);
#endif
    work(values);
}

extern "C" __global__ void empty(float *)
{
}

extern "C" __global__ void greeting(float *)
{
    printf("hello from %d\n", threadIdx.x);
}

int main()
{
    float *values;
    cudaMalloc(&values, 64 * sizeof *values);
    for (auto kernel : {silent, apologetic, empty, greeting}) {
        kernel<<<1, 1>>>(values);
        cudaError_t result = cudaGetLastError();
        cudaDeviceSynchronize();
        puts(cudaGetErrorName(result));
    }
}
