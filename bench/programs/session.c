/* Setting up a benchmark of launches. */
#include "session.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void *session_parameters[MOST_PARAMETERS];

void session_require(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "%s gave error %d\n", call, result);
    exit(EXIT_FAILURE);
}

CUstream session_start(void)
{
    static uint64_t value[MOST_PADDING / sizeof(uint64_t)];
    for (int i = 0; i < MOST_PARAMETERS; i++)
        session_parameters[i] = value;
    CUcontext context;
    CUstream stream;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

const char *session_empty_ptx(int parameter_count, unsigned padding)
{
    static char text[1024];
    FILE *writer = fmemopen(text, sizeof text, "w");
    fputs(".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry empty(", writer);
    for (int i = 0; i < parameter_count; i++)
        fprintf(writer, "%s.param .u%d p%d", i ? ", " : "", i % 2 ? 32 : 64, i);
    if (padding)
        fprintf(writer, ", .param .align 8 .b8 padding[%u]", padding);
    fputs(") { ret; }\n", writer);
    fclose(writer);
    return text;
}

CUkernel session_empty_kernel(int parameter_count)
{
    CUlibrary library;
    CUkernel kernel;
    MUST(cuLibraryLoadData(&library, session_empty_ptx(parameter_count, 0), NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetKernel(&kernel, library, "empty"));
    return kernel;
}
