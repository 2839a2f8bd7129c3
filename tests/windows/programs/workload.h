/* A small job for the driver, through functions that the program has found in its own way. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "cuda/driver.h"

#define CHECK(call) check(#call, call)

static inline void check(const char *call, int status)
{
    if (status) {
        printf("%s gave %d\n", call, status);
        exit(EXIT_FAILURE);
    }
}

// clang-format off
#define WORKLOAD_FUNCTIONS(F) \
    F(cuInit) F(cuDeviceGetLuid) F(cuCtxCreate_v2) F(cuModuleLoadData) F(cuModuleGetFunction) F(cuMemAlloc_v2) \
    F(cuLaunchKernel) F(cuMemcpyDtoH_v2)
// clang-format on

typedef struct Driver {
#define MEMBER(name) __typeof__(name) *name;
    WORKLOAD_FUNCTIONS(MEMBER)
#undef MEMBER
} Driver;

#define WORKLOAD_IMPORT(name) .name = name,

enum {
    WORKLOAD_THREADS = 100
};

/* Each thread stores the square of its index. */
#define WORKLOAD_PTX                                                                                     \
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry squares(.param .u64 p) {\n"          \
    ".reg .b32 %i, %s; .reg .b64 %p; ld.param.u64 %p, [p]; mov.u32 %i, %tid.x; mul.lo.u32 %s, %i, %i;\n" \
    "mad.wide.u32 %p, %i, 4, %p; st.u32 [%p], %s; ret; }\n"

static inline void print_sum(const unsigned values[WORKLOAD_THREADS])
{
    unsigned sum = 0;
    for (int i = 0; i < WORKLOAD_THREADS; i++)
        sum += values[i];
    printf("sum %u\n", sum);
}

static inline void run_workload(Driver driver, const char *image)
{
    CUcontext context;
    CUmodule module;
    CUfunction function;
    CUdeviceptr output;
    char luid[8];
    unsigned mask, values[WORKLOAD_THREADS];
    CHECK(driver.cuInit(0));
    CHECK(driver.cuDeviceGetLuid(luid, &mask, 0));
    printf("%.8s %u\n", luid, mask);
    CHECK(driver.cuCtxCreate_v2(&context, 0, 0));
    CHECK(driver.cuModuleLoadData(&module, image));
    CHECK(driver.cuModuleGetFunction(&function, module, "squares"));
    CHECK(driver.cuMemAlloc_v2(&output, sizeof values));
    CHECK(driver.cuLaunchKernel(function, 1, 1, 1, WORKLOAD_THREADS, 1, 1, 0, NULL, (void *[]){&output}, NULL));
    CHECK(driver.cuMemcpyDtoH_v2(values, output, sizeof values));
    print_sum(values);
}
