/* Wraps the user's own NVRTC, so that a program that asks for machine code gets the PTX that it was made from. */
#include <pthread.h>

#include "wrapper.h"

typedef int NvrtcResult;
typedef struct NvrtcProgram NvrtcProgram;

enum {
    NVRTC_SUCCESS = 0,
    NVRTC_ERROR_INTERNAL_ERROR = 11
};

static struct {
    NvrtcResult (*cubin_size)(NvrtcProgram *program, size_t *size);
    NvrtcResult (*ptx_size)(NvrtcProgram *program, size_t *size);
    NvrtcResult (*ptx)(NvrtcProgram *program, char *text);
    bool is_complete;
} original;

WRAPPER_IMPORTER static void import(void)
{
    static const OsImport imports[] = {
        {"nvrtcGetCUBINSize", &original.cubin_size},
        {"nvrtcGetPTXSize", &original.ptx_size},
        {"nvrtcGetPTX", &original.ptx},
    };
    original.is_complete = wrapper_import(imports, COUNT_OF(imports));
}

/* A program that was compiled for a virtual architecture, or to LTO IR, has no machine code and keeps the size 0. */
EXPORTED NvrtcResult nvrtcGetCUBINSize(NvrtcProgram *program, size_t *size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, import);
    if (!original.is_complete)
        return NVRTC_ERROR_INTERNAL_ERROR;
    NvrtcResult result = original.cubin_size(program, size);
    return result == NVRTC_SUCCESS && *size ? original.ptx_size(program, size) : result;
}

EXPORTED NvrtcResult nvrtcGetCUBIN(NvrtcProgram *program, char *image)
{
    size_t size;
    NvrtcResult result = nvrtcGetCUBINSize(program, &size);
    return result == NVRTC_SUCCESS && size ? original.ptx(program, image) : result;
}
