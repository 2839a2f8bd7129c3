/* The kernel of runtime.c. */
extern "C" __global__ void squares(unsigned *values)
{
    values[threadIdx.x] = threadIdx.x * threadIdx.x;
}
