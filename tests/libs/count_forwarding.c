/* For bench/forwarding: steps through forwarded calls with the processor's trap flag, and counts. */
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <x86intrin.h>

#include "cublas/types.h"
#include "cuda/driver.h"

enum {
    TRAP_FLAG = 0x100
};

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream stream);
cublasStatus_t cublasSgemm_v2(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const float *,
                              const float *, int, const float *, int, const float *, float *, int);
cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void *,
                            const void *, cudaDataType, int, const void *, cudaDataType, int, const void *, void *,
                            cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                          const void *, const void *, cudaDataType, int, long long, const void *,
                                          cudaDataType, int, long long, const void *, void *, cudaDataType, int,
                                          long long, int, cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasSgemv_v2(cublasHandle_t, cublasOperation_t, int, int, const float *, const float *, int,
                              const float *, int, const float *, float *, int);
cublasStatus_t cublasSaxpy_v2(cublasHandle_t, int, const float *, const float *, int, float *, int);

static volatile unsigned total, in_cublas;

/* A repeated string instruction traps at each repetition, and counts once. */
static void count(int signal, siginfo_t *information, void *context)
{
    (void)signal;
    (void)information;
    static greg_t foreign_frame, previous;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    Dl_info place;
    if (registers[REG_RSP] <= foreign_frame || registers[REG_RIP] == previous ||
        !dladdr((void *)registers[REG_RIP], &place))
        return;
    previous = registers[REG_RIP];
    bool is_foreign = strstr(place.dli_fname, "libamdhip64") || strstr(place.dli_fname, "librocblas");
    foreign_frame = is_foreign ? registers[REG_RSP] : 0;
    total += !is_foreign && !strstr(place.dli_fname, "count_forwarding");
    in_cublas += strstr(place.dli_fname, "libcublas") != NULL;
}

static const char *const names[] = {"Sgemm", "GemmEx", "GemmStridedBatchedEx", "Sgemv", "Saxpy"};

static cublasStatus_t call(cublasHandle_t handle, size_t number)
{
#define SHAPE handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 1, &one
#define HALVES &one, CUDA_R_16F, 1
#define CHOICES CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT_TENSOR_OP
    float one = 1;
    switch (number) {
    case 0:
        return cublasSgemm_v2(SHAPE, &one, 1, &one, 1, &one, &one, 1);
    case 1:
        return cublasGemmEx(SHAPE, HALVES, HALVES, &one, HALVES, CHOICES);
    case 2:
        return cublasGemmStridedBatchedEx(SHAPE, HALVES, 1, HALVES, 1, &one, HALVES, 1, 2, CHOICES);
    case 3:
        return cublasSgemv_v2(handle, CUBLAS_OP_N, 1, 1, &one, &one, 1, &one, 1, &one, &one, 1);
    default:
        return cublasSaxpy_v2(handle, 1, &one, &one, 1, &one, 1);
    }
}

int main(void)
{
    cublasHandle_t handle;
    CUstream stream;
    if (cublasCreate_v2(&handle) || cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) ||
        cublasSetStream_v2(handle, stream))
        return 1;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO}, NULL);
    printf("| call | instructions | in cuBLAS | in the driver |\n|---|--:|--:|--:|\n");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cublasStatus_t first = call(handle, i);
        total = in_cublas = 0;
        __writeeflags(__readeflags() | TRAP_FLAG);
        cublasStatus_t second = call(handle, i);
        __writeeflags(__readeflags() & ~TRAP_FLAG);
        if (first || second)
            return 1;
        printf("| %s | %u | %u | %u |\n", names[i], total, in_cublas, total - in_cublas);
    }
    return 0;
}
