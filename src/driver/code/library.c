/* Libraries and their kernels. Loading a library reads none of its PTX: cudart loads every one that a program has. */
#include "driver/code/module.h"

CUresult library_create(Program *program, Library **created)
{
    Library *library = handle_new(HANDLE_LIBRARY, sizeof *library);
    if (!library) {
        program_release(program);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    library->program = program;
    pthread_mutex_init(&library->lock, NULL);
    *created = library;
    return CUDA_SUCCESS;
}

void library_destroy(Library *library)
{
    for (uint32_t number = 0; library->kernels && number < program_kernel_count(library->program); number++)
        if (library->kernels[number])
            handle_delete(library->kernels[number]);
    free(library->kernels);
    list_free(&library->modules);
    if (library->managed_variables)
        memory_destroy(library->managed_variables);
    program_release(library->program);
    pthread_mutex_destroy(&library->lock);
    handle_delete(library);
}

typedef struct LibraryOptions {
    JitOptions jit;
    bool preserved;
} LibraryOptions;

static CUresult read_library_options(const CUlibraryOption *names, unsigned count, LibraryOptions *options)
{
    REQUIRE(!count || names);
    options->preserved = false;
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(names[i] < CU_LIBRARY_NUM_OPTIONS);
        options->preserved |= names[i] == CU_LIBRARY_BINARY_IS_PRESERVED;
    }
    return CUDA_SUCCESS;
}

/* An application that asks for the error log can have it only now. */
static CUresult finish_loading(CUresult result, Program *program, const JitOptions *options, Diagnostic *diagnostic,
                               CUlibrary *handle)
{
    if (result == CUDA_SUCCESS && options->errors.text && (result = program_prepare(program, diagnostic)))
        program_release(program);
    TRY(jit_report(options, result, diagnostic));
    Library *library;
    TRY(library_create(program, &library));
    *handle = library->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuLibraryLoadData(CUlibrary *handle, const void *image, CUjit_option *jit_names, void **jit_values,
                               unsigned jit_count, CUlibraryOption *names, void **values, unsigned count)
{
    LibraryOptions options;
    REQUIRE(handle && image && (values || !count));
    TRY(jit_read_options(jit_count, jit_names, jit_values, &options.jit));
    TRY(read_library_options(names, count, &options));
    Program *program = NULL;
    Diagnostic diagnostic;
    CUresult result =
        program_open(&(ProgramImage){.bytes = image, .preserved = options.preserved}, &program, &diagnostic);
    return finish_loading(result, program, &options.jit, &diagnostic, handle);
}

CUresult api_cuLibraryLoadFromFile(CUlibrary *handle, const char *path, CUjit_option *jit_names, void **jit_values,
                                   unsigned jit_count, CUlibraryOption *names, void **values, unsigned count)
{
    LibraryOptions options;
    REQUIRE(handle && path && (values || !count));
    TRY(jit_read_options(jit_count, jit_names, jit_values, &options.jit));
    TRY(read_library_options(names, count, &options));
    REQUIRE(!options.preserved);
    Program *program = NULL;
    Diagnostic diagnostic;
    CUresult result = program_open_file(path, &program, &diagnostic);
    return finish_loading(result, program, &options.jit, &diagnostic, handle);
}

static Module *any_module(Library *library)
{
    LOCKED(&library->lock);
    return library->modules.count ? library->modules.items[0] : NULL;
}

CUresult api_cuLibraryUnload(CUlibrary handle)
{
    Library *library = handle_find(HANDLE_LIBRARY, handle);
    REQUIRE_OR(library, CUDA_ERROR_INVALID_HANDLE);
    for (Module *module; (module = any_module(library));) {
        context_wait(module->context);
        module_destroy(module);
    }
    library_destroy(library);
    return CUDA_SUCCESS;
}

/* A framework is hundreds of libraries, which all have the same to say if it was built without PTX. */
static bool is_news(const char *message)
{
    static _Atomic uint64_t last;
    uint64_t hash = hash_short(message, strlen(message));
    return atomic_exchange(&last, hash) != hash;
}

/* A library without usable code says so once, however many of its kernels are asked for. */
static CUresult prepared_library(CUlibrary handle, Library **library)
{
    Diagnostic diagnostic;
    REQUIRE_OR(*library = handle_find(HANDLE_LIBRARY, handle), CUDA_ERROR_INVALID_HANDLE);
    CUresult result = program_prepare((*library)->program, &diagnostic);
    if (result != CUDA_SUCCESS && !atomic_exchange(&(*library)->has_reported_failure, true) && is_news(diagnostic.text))
        log_message(LOG_ERROR, "%s", diagnostic.text);
    return result;
}

static CUresult current_module(CUlibrary handle, Module **module)
{
    Library *library;
    Context *context;
    TRY(prepared_library(handle, &library));
    TRY(context_for_work(&context));
    return library_module(library, context, &(JitOptions){0}, module);
}

CUresult api_cuLibraryGetModule(CUmodule *module_handle, CUlibrary handle)
{
    Module *module;
    REQUIRE(module_handle);
    TRY(current_module(handle, &module));
    *module_handle = module->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary handle, const char *name)
{
    Module *module;
    TRY(current_module(handle, &module));
    return api_cuModuleGetGlobal_v2(address, size, module->handle, name);
}

/* For questions that need no context in CUDA but a module here: the current context if it is on that device, or else
 * the primary one, which then stays active. */
static CUresult context_on_device(CUdevice ordinal, Context **context)
{
    CUcontext primary;
    if (context_current(context) == CUDA_SUCCESS && (*context)->device->ordinal == ordinal)
        return CUDA_SUCCESS;
    TRY(primary_context_handle(&primary, ordinal));
    if (context_from_handle(primary, context) != CUDA_SUCCESS)
        TRY(api_cuDevicePrimaryCtxRetain(&primary, ordinal));
    return context_from_handle(primary, context);
}

CUresult api_cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary handle, const char *name)
{
    Library *library;
    Context *context;
    Module *module;
    InstanceRange range;
    REQUIRE(address || size);
    TRY(prepared_library(handle, &library));
    if (context_current(&context) != CUDA_SUCCESS)
        TRY(context_on_device(0, &context));
    TRY(library_module(library, context, &(JitOptions){0}, &module));
    TRY(module_variable(module, name, &range));
    REQUIRE_OR(range.managed, CUDA_ERROR_NOT_FOUND);
    GIVE(address, range.address);
    GIVE(size, range.size);
    return CUDA_SUCCESS;
}

/* Kernels */

static CUresult kernel_handle(Library *library, uint32_t number, CUkernel *handle)
{
    LOCKED(&library->lock);
    if (!library->kernels)
        library->kernels = calloc(program_kernel_count(library->program), sizeof(LibraryKernel *));
    REQUIRE_OR(library->kernels, CUDA_ERROR_OUT_OF_MEMORY);
    if (!library->kernels[number]) {
        LibraryKernel *kernel = handle_new(HANDLE_KERNEL, sizeof *kernel + device_count * sizeof *kernel->devices);
        REQUIRE_OR(kernel, CUDA_ERROR_OUT_OF_MEMORY);
        kernel->library = library;
        kernel->number = number;
        for (CUdevice ordinal = 0; ordinal < device_count; ordinal++)
            kernel->devices[ordinal].settings = FUNCTION_DEFAULT_SETTINGS;
        library->kernels[number] = kernel;
    }
    *handle = library->kernels[number]->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuLibraryGetKernel(CUkernel *kernel, CUlibrary handle, const char *name)
{
    Library *library;
    uint32_t number;
    REQUIRE(kernel);
    TRY(prepared_library(handle, &library));
    TRY(kernel_number(library, name, &number));
    return kernel_handle(library, number, kernel);
}

CUresult api_cuLibraryGetKernelCount(unsigned *count, CUlibrary handle)
{
    Library *library;
    REQUIRE(count);
    TRY(prepared_library(handle, &library));
    *count = program_kernel_count(library->program);
    return CUDA_SUCCESS;
}

CUresult api_cuLibraryEnumerateKernels(CUkernel *kernels, unsigned capacity, CUlibrary handle)
{
    Library *library;
    REQUIRE(kernels);
    TRY(prepared_library(handle, &library));
    for (uint32_t number = 0; number < MIN(capacity, program_kernel_count(library->program)); number++)
        TRY(kernel_handle(library, number, &kernels[number]));
    return CUDA_SUCCESS;
}

static CUresult kernel_from_handle(CUkernel handle, LibraryKernel **kernel)
{
    return (*kernel = handle_find(HANDLE_KERNEL, handle)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static ProgramKernel describe(const LibraryKernel *kernel)
{
    return program_kernel(kernel->library->program, kernel->number);
}

CUresult kernel_function(LibraryKernel *kernel, Context *context, Function **function)
{
    if ((*function = function_if_known((CUfunction)kernel->handle, context)))
        return CUDA_SUCCESS;
    Module *module;
    TRY(library_module(kernel->library, context, &(JitOptions){0}, &module));
    TRY(module_function(module, kernel->number, function));
    if (context->is_primary)
        kernel->devices[context->device->ordinal].in_primary = *function;
    return CUDA_SUCCESS;
}

CUkernel function_kernel(CUfunction handle)
{
    const Function *function = handle_find(HANDLE_FUNCTION, handle);
    if (!function)
        return NULL;
    Library *library = function->module->library;
    LOCKED(&library->lock);
    return library->kernels && library->kernels[function->number] ? library->kernels[function->number]->handle : NULL;
}

CUresult api_cuKernelGetFunction(CUfunction *function_handle, CUkernel handle)
{
    LibraryKernel *kernel;
    Function *function;
    REQUIRE(function_handle);
    TRY(kernel_from_handle(handle, &kernel));
    TRY(function_from_handle((CUfunction)handle, NULL, &function));
    kernel_anticipate(function->kernel);
    *function_handle = function->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuKernelGetLibrary(CUlibrary *library, CUkernel handle)
{
    LibraryKernel *kernel;
    REQUIRE(library);
    TRY(kernel_from_handle(handle, &kernel));
    *library = kernel->library->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuKernelGetName(const char **name, CUkernel handle)
{
    LibraryKernel *kernel;
    REQUIRE(name);
    TRY(kernel_from_handle(handle, &kernel));
    *name = describe(kernel).name;
    return CUDA_SUCCESS;
}

CUresult api_cuKernelGetParamInfo(CUkernel handle, size_t index, size_t *offset, size_t *size)
{
    LibraryKernel *kernel;
    TRY(kernel_from_handle(handle, &kernel));
    ProgramKernel description = describe(kernel);
    return parameter_layout(&description, index, offset, size);
}

CUresult api_cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle, CUdevice ordinal)
{
    LibraryKernel *kernel;
    Context *context;
    Function *function;
    TRY(kernel_from_handle(handle, &kernel));
    TRY(context_on_device(ordinal, &context));
    TRY(kernel_function(kernel, context, &function));
    return function_attribute(function, attribute, value);
}

CUresult api_cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle, CUdevice ordinal)
{
    LibraryKernel *kernel;
    Device *device;
    TRY(kernel_from_handle(handle, &kernel));
    TRY(device_from_ordinal(ordinal, &device));
    Library *library = kernel->library;
    ProgramKernel description = describe(kernel);
    LOCKED(&library->lock);
    TRY(function_change_settings(&description, attribute, value, &kernel->devices[ordinal].settings));
    for (size_t i = 0; i < library->modules.count; i++) {
        Module *module = library->modules.items[i];
        if (module->functions[kernel->number])
            function_apply_settings(module->functions[kernel->number]);
    }
    return CUDA_SUCCESS;
}

CUresult api_cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache preference, CUdevice ordinal)
{
    LibraryKernel *kernel;
    Device *device;
    TRY(kernel_from_handle(handle, &kernel));
    TRY(device_from_ordinal(ordinal, &device));
    REQUIRE(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
    return CUDA_SUCCESS;
}
