/* Describes a call by the names of its parameters' types, so that a new entry point needs nothing here. */
#include "driver/call_trace.h"

#include <inttypes.h>

#include "base/os.h"
#include "base/os_memory.h"
#include "base/text.h"
#include "dispatch/trace.h"
#include "driver/code/module.h"
#include "driver/process.h"

typedef struct Call {
    const CallArgument *arguments;
    size_t count;
    CUresult result;
    Arena arena;
    Text text;
} Call;

/* The pointers whose target is shown too, which is mostly what the call gave back. */
static const struct {
    const char *type;
    CallArgument target;
} outputs[] = {
#define OUTPUT(type)                  \
    {                                 \
        #type " *",                   \
        {                             \
            #type, NULL, sizeof(type) \
        }                             \
    }
    OUTPUT(int),
    OUTPUT(unsigned),
    OUTPUT(size_t),
    OUTPUT(CUdevice),
    OUTPUT(CUdeviceptr),
    OUTPUT(CUcontext),
    OUTPUT(CUmodule),
    OUTPUT(CUlibrary),
    OUTPUT(CUfunction),
    OUTPUT(CUkernel),
    OUTPUT(CUstream),
    OUTPUT(CUevent),
    OUTPUT(CUgraph),
    OUTPUT(CUgraphNode),
    OUTPUT(CUgraphExec),
    OUTPUT(CUmemoryPool),
    {"void **", {"void *", NULL, sizeof(void *)}},
#undef OUTPUT
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void append_value(Call *call, CallArgument argument)
{
    uint64_t bits = 0;
    memcpy(&bits, argument.value, MIN(argument.size, sizeof bits));
    if (argument.size > sizeof bits)
        text_format(&call->text, &call->arena, "{%s}", argument.type);
    else if (strcmp(argument.type, "int") == 0 || strcmp(argument.type, "CUdevice") == 0)
        text_format(&call->text, &call->arena, "%d", (int)bits);
    else if (strcmp(argument.type, "float") != 0 &&
             (argument.size < sizeof bits || strcmp(argument.type, "size_t") == 0))
        text_format(&call->text, &call->arena, "%" PRIu64, bits);
    else
        text_format(&call->text, &call->arena, "0x%" PRIx64, bits);
}

static void append_target(Call *call, const char *type, const void *pointer)
{
    if (strcmp(type, "const char *") == 0 && os_is_readable(pointer, 1))
        text_format(&call->text, &call->arena, " '%s'", (const char *)pointer);
    for (size_t i = 0; call->result == CUDA_SUCCESS && i < COUNT_OF(outputs); i++) {
        CallArgument target = {outputs[i].target.type, pointer, outputs[i].target.size};
        if (strcmp(type, outputs[i].type) == 0 && os_is_readable(pointer, target.size)) {
            text_format(&call->text, &call->arena, " -> ");
            append_value(call, target);
        }
    }
}

static void describe_arguments(void *data)
{
    Call *call = data;
    for (size_t i = 0; i < call->count; i++) {
        const CallArgument *argument = &call->arguments[i];
        text_format(&call->text, &call->arena, "%s", i ? ", " : "");
        append_value(call, *argument);
        if (strchr(argument->type, '*'))
            append_target(call, argument->type, *(const void *const *)argument->value);
    }
}

static const Kernel *launched_kernel(const char *symbol, const CallArgument *arguments, size_t count)
{
    for (size_t i = 0; process_state == CUDA_SUCCESS && starts_with(symbol, "cuLaunch") && i < count; i++) {
        Function *function;
        if (strcmp(arguments[i].type, "CUfunction") == 0 &&
            function_from_handle(*(const CUfunction *)arguments[i].value, NULL, &function) == CUDA_SUCCESS)
            return function->kernel;
    }
    return NULL;
}

/* Only a launch that waits for its kernel knows whose fault it was, and later ones just repeat the error. */
static bool is_first_fault(CUresult result)
{
    static atomic_bool has_faulted;
    bool is_fault = result >= CUDA_ERROR_ILLEGAL_ADDRESS && result <= CUDA_ERROR_LAUNCH_FAILED &&
                    result != CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    return is_fault && process_launches_block && !atomic_exchange(&has_faulted, true);
}

/* After a fault the kernel could no longer be looked up. */
void call_trace_begin(TracedCall *call, const char *symbol, const CallArgument *arguments)
{
    *call = (TracedCall){.symbol = symbol};
    for (; arguments[call->count].value; call->count++)
        call->arguments[call->count] = arguments[call->count];
    call->kernel = launched_kernel(symbol, arguments, call->count);
    call->start = os_nanoseconds();
}

void call_trace_end(const TracedCall *traced, CUresult result)
{
    const char *symbol = traced->symbol;
    const Kernel *kernel = traced->kernel;
    Call call = {.arguments = traced->arguments, .count = traced->count, .result = result};
    arena_run(&call.arena, describe_arguments, &call);
    const TraceField fields[] = {{"call", symbol},
                                 {"arguments", text_string(&call.text)},
                                 {"result", result_name(result)},
                                 {"ptx", kernel && is_first_fault(result) ? kernel_source(kernel, &call.arena) : NULL},
                                 {0}};
    bool is_copy = starts_with(symbol, "cuMemcpy") || starts_with(symbol, "cuMemset");
    if (kernel)
        trace_event("launch", kernel_description(kernel)->name, traced->start, fields);
    else
        trace_event(is_copy ? "copy" : "call", symbol, traced->start, fields);
    arena_free(&call.arena);
}
