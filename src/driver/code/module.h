/* Loaded code. A library is a program and belongs to no context; a module is a library in one context. A kernel and a
 * function are the same for one entry of the program. cuModuleLoad makes a library that only its module can reach. */
#pragma once

#include "dispatch/kernel.h"
#include "driver/code/jit.h"
#include "driver/memory/memory.h"

/* What the application may set on a function. A shared limit of -1 is the default. */
typedef struct FunctionSettings {
    int shared_limit;
    int carveout;
} FunctionSettings;

#define FUNCTION_DEFAULT_SETTINGS ((FunctionSettings){-1, CU_SHAREDMEM_CARVEOUT_DEFAULT})

typedef struct Library {
    CUlibrary handle;
    Program *program;
    bool is_private;
    atomic_bool has_reported_failure;

    pthread_mutex_t lock; /* also for the functions of its modules */
    List modules;
    struct LibraryKernel **kernels; /* by number, made on demand */
    Memory *managed_variables;
} Library;

typedef struct LibraryKernel {
    CUkernel handle;
    Library *library;
    uint32_t number;
    struct {
        FunctionSettings settings;
        _Atomic(struct Function *) in_primary; /* spares most launches the search */
    } devices[];
} LibraryKernel;

typedef struct Module {
    CUmodule handle;
    Context *context;
    Resource resource;
    Library *library;
    Instance *instance;
    Memory *variables;
    List references;              /* of texture/reference.c */
    struct Function *functions[]; /* by number, made on demand */
} Module;

/* The state of the launch calls from before CUDA 4. */
typedef struct LegacyLaunch LegacyLaunch;

typedef struct Function {
    CUfunction handle;
    Context *context;
    Module *module;
    uint32_t number;
    Kernel *kernel;
    FunctionSettings settings; /* those made on it, which outrank those made on its library's kernel */
    _Atomic int carveout;
    LegacyLaunch *legacy;
} Function;

/* Takes the program over. */
CUresult library_create(Program *program, Library **created);
/* Its modules must be gone. */
void library_destroy(Library *library);
/* The library's module in a context, made on first use. A failure has been reported through `options`. */
CUresult library_module(Library *library, Context *context, const JitOptions *options, Module **module);

/* None of its work may be pending. */
void module_destroy(Module *module);
CUresult module_function(Module *module, uint32_t number, Function **found);
CUresult module_variable(const Module *module, const char *name, InstanceRange *range);
CUresult kernel_number(const Library *library, const char *name, uint32_t *number);

/* The function that a handle means in `context`, if that takes no search. A CUkernel will do for the handle. */
static ALWAYS_INLINE Function *function_if_known(CUfunction handle, const Context *context)
{
    const LibraryKernel *kernel = handle_find(HANDLE_KERNEL, handle);
    if (!kernel)
        return handle_find(HANDLE_FUNCTION, handle);
    return context->is_primary ? kernel->devices[context->device->ordinal].in_primary : NULL;
}

/* A CUkernel will do for the handle, and means its function in `context`, or in the current one if that is NULL. */
CUresult function_from_handle(CUfunction handle, Context *context, Function **function);
CUresult kernel_function(LibraryKernel *kernel, Context *context, Function **function);
/* The reverse; NULL if nobody has asked for the kernel, or the handle is stale. */
CUkernel function_kernel(CUfunction handle);

CUresult function_attribute(Function *function, CUfunction_attribute attribute, int *value);
CUresult function_change_settings(const ProgramKernel *kernel, CUfunction_attribute attribute, int value,
                                  FunctionSettings *settings);
/* Puts the function's settings and its kernel's into effect. The library is locked. */
void function_apply_settings(Function *function);
CUresult parameter_layout(const ProgramKernel *kernel, size_t index, size_t *offset, size_t *size);
