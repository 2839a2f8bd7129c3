/* What a program built by "clang -x hip" calls, so that the benchmarks can run native HIP beside Cuprite. It serves one
 * thread, one device and the null stream, and finishes each call before it returns. */
#include "hip/queue.h"

#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct {
    uint32_t x, y, z;
} Extent;

typedef struct {
    uint32_t magic;
    uint32_t version;
    const char *bundle;
} BundleWrapper;

/* From clang's "Offload Bundler" document. The entry's name follows it. */
typedef struct {
    uint64_t offset;
    uint64_t size;
    uint64_t name_length;
} BundleEntry;

typedef struct Function {
    const void *stub;
    hipFunction_t function;
    struct Function *next;
} Function;

static Function *functions;
static struct {
    Extent grid;
    Extent block;
    size_t shared_bytes;
} configuration;

static hipStream_t null_stream(void)
{
    static hipStream_t stream;
    if (!stream && hipStreamCreateWithPriority(&stream, 0, 0) != hipSuccess)
        sim_stop("there is no GPU for the null stream");
    return stream;
}

static hipError_t finish(hipError_t submitted)
{
    HIP_TRY(submitted);
    return hipStreamSynchronize(null_stream());
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): clang chooses these names

EXPORTED hipModule_t __hipRegisterFatBinary(const BundleWrapper *wrapper)
{
    const char *next = wrapper->bundle + strlen("__CLANG_OFFLOAD_BUNDLE__");
    uint64_t count;
    memcpy(&count, next, sizeof count);
    next += sizeof count;
    for (BundleEntry entry; count--; next += sizeof entry + entry.name_length) {
        memcpy(&entry, next, sizeof entry);
        hipModule_t module;
        if (entry.size && hipModuleLoadData(&module, wrapper->bundle + entry.offset) == hipSuccess)
            return module;
    }
    sim_stop("the program has no code for this GPU");
}

EXPORTED void __hipUnregisterFatBinary(hipModule_t module)
{
    hipModuleUnload(module);
}

EXPORTED void __hipRegisterFunction(hipModule_t module, const void *stub, const char *name)
{
    Function *added = sim_allocate(sizeof *added);
    *added = (Function){.stub = stub, .next = functions};
    if (hipModuleGetFunction(&added->function, module, name) != hipSuccess)
        sim_stop("the program has no kernel %s", name);
    functions = added;
}

/* Only the host's access to a variable needs this, and there is none here. */
EXPORTED void __hipRegisterVar(void)
{
}

EXPORTED hipError_t __hipPushCallConfiguration(Extent grid, Extent block, size_t shared_bytes, hipStream_t stream)
{
    if (stream)
        sim_stop("a native program may use only the null stream");
    configuration.grid = grid;
    configuration.block = block;
    configuration.shared_bytes = shared_bytes;
    return hipSuccess;
}

EXPORTED hipError_t __hipPopCallConfiguration(Extent *grid, Extent *block, size_t *shared_bytes, hipStream_t *stream)
{
    *grid = configuration.grid;
    *block = configuration.block;
    *shared_bytes = configuration.shared_bytes;
    *stream = null_stream();
    return hipSuccess;
}

// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

EXPORTED hipError_t hipLaunchKernel(const void *stub, Extent grid, Extent block, void **parameters, size_t shared_bytes,
                                    hipStream_t stream)
{
    const Function *found = functions;
    while (found && found->stub != stub)
        found = found->next;
    hipError_t error = hipModuleLaunchKernel(found ? found->function : NULL, grid.x, grid.y, grid.z, block.x, block.y,
                                             block.z, (unsigned)shared_bytes, stream, parameters, NULL);
    /* The syntax <<<>>> drops the result. */
    if (error != hipSuccess)
        api_set_fault(error);
    return finish(error);
}

EXPORTED hipError_t hipGetLastError(void)
{
    return api_fault();
}

EXPORTED hipError_t hipDeviceSynchronize(void)
{
    return finish(hipSuccess);
}

EXPORTED hipError_t hipEventCreate(hipEvent_t *event)
{
    return hipEventCreateWithFlags(event, 0);
}

EXPORTED hipError_t hipEventRecord_spt(hipEvent_t event, hipStream_t stream)
{
    return finish(hipEventRecord(event, stream ? stream : null_stream()));
}

EXPORTED hipError_t hipMallocPitch(void **memory, size_t *pitch, size_t width, size_t height)
{
    *pitch = roundup(width, 256);
    return hipMalloc(memory, *pitch * height);
}

EXPORTED hipError_t hipMemset(void *to, int value, size_t size)
{
    return finish(hipMemsetD8Async(to, (unsigned char)value, size, null_stream()));
}

/* The direction follows from the addresses. */
EXPORTED hipError_t hipMemcpy(void *to, const void *from, size_t size)
{
    return finish(hipMemcpyAsync(to, from, size, hipMemcpyDefault, null_stream()));
}

EXPORTED hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                                size_t height)
{
    return finish(hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, hipMemcpyDefault, null_stream()));
}
