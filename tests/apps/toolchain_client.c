/* Asks NVRTC and nvJitLink for machine code, in the way that its argument names, runs it and prints the result. */
#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define CALLEE "__device__ int answer() { return 42; }"
#define CALLER "extern __device__ int answer(); extern \"C\" __global__ void kernel(int *out) { *out = answer(); }"
#define CHECK(call) check(call, #call)

static char image[1 << 16];
static size_t image_size;

static void check(int result, const char *call)
{
    if (result) {
        fprintf(stderr, "%s gave %d\n", call, result);
        exit(EXIT_FAILURE);
    }
}

static void compile(const char *source, const char *option)
{
    bool is_ir = strcmp(option, "-dlto") == 0;
    nvrtcProgram program;
    CHECK(nvrtcCreateProgram(&program, source, "source.cu", 0, NULL, NULL));
    CHECK(nvrtcCompileProgram(program, 2, (const char *[]){"-arch=sm_86", option}));
    CHECK((is_ir ? nvrtcGetLTOIRSize : nvrtcGetCUBINSize)(program, &image_size));
    CHECK(image_size > sizeof image);
    CHECK((is_ir ? nvrtcGetLTOIR : nvrtcGetCUBIN)(program, image));
    CHECK(nvrtcDestroyProgram(&program));
}

static void add(nvJitLinkHandle linker, const char *source, bool is_ir)
{
    compile(source, is_ir ? "-dlto" : "-rdc=true");
    CHECK(nvJitLinkAddData(linker, is_ir ? NVJITLINK_INPUT_LTOIR : NVJITLINK_INPUT_CUBIN, image, image_size, "input"));
}

static void link_parts(bool caller_is_ir, const char *callee, bool callee_is_ir)
{
    nvJitLinkHandle linker;
    CHECK(nvJitLinkCreate(&linker, caller_is_ir ? 2 : 1, (const char *[]){"-arch=sm_86", "-lto"}));
    add(linker, CALLER, caller_is_ir);
    add(linker, callee, callee_is_ir);
    if (nvJitLinkComplete(linker) != NVJITLINK_SUCCESS) {
        CHECK(nvJitLinkGetErrorLog(linker, image));
        check(1, image);
    }
    CHECK(nvJitLinkGetLinkedCubinSize(linker, &image_size));
    CHECK(image_size > sizeof image);
    CHECK(nvJitLinkGetLinkedCubin(linker, image));
    CHECK(nvJitLinkDestroy(&linker));
}

static int run_kernel(void)
{
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr out;
    int result;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, image));
    CHECK(cuModuleGetFunction(&kernel, module, "kernel"));
    CHECK(cuMemAlloc(&out, sizeof result));
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out}, NULL));
    CHECK(cuMemcpyDtoH(&result, out, sizeof result));
    return result;
}

int main(int count, char **arguments)
{
    CHECK(count != 2);
    const char *way = arguments[1];
    if (strcmp(way, "compile") == 0)
        compile(CALLEE CALLER, "-rdc=false");
    else if (strcmp(way, "incomplete") == 0)
        link_parts(false, "__device__ int another() { return 0; }", false);
    else
        link_parts(strcmp(way, "link") != 0, CALLEE, strcmp(way, "optimise") == 0);
    printf("%d\n", run_kernel());
    return EXIT_SUCCESS;
}
