/* Modules. */
#include "driver/code/module.h"

#include "driver/texture/texture.h"

static CUresult list_variables(const Module *module, bool managed, Memory **listed)
{
    InstanceRange storage = instance_storage(module->instance, managed);
    if (!storage.size || *listed)
        return CUDA_SUCCESS;
    Memory memory = {.range = {storage.address, storage.size},
                     .place = managed ? MEMORY_MANAGED : MEMORY_ON_DEVICE,
                     .origin = MEMORY_OF_MODULE,
                     .device = module->context->device,
                     .context = managed ? NULL : module->context};
    return memory_add(&memory, listed);
}

static void delete_module(Module *module)
{
    for (uint32_t number = 0; number < program_kernel_count(module->library->program); number++) {
        Function *function = module->functions[number];
        if (function) {
            free(function->legacy);
            handle_delete(function);
        }
    }
    references_destroy(&module->references, module->context->active);
    if (module->variables)
        memory_destroy(module->variables);
    instance_destroy(module->instance);
    handle_delete(module);
}

static void forget_functions_in_primary(Library *library, const Device *device)
{
    for (uint32_t number = 0; library->kernels && number < program_kernel_count(library->program); number++)
        if (library->kernels[number])
            library->kernels[number]->devices[device->ordinal].in_primary = NULL;
}

void module_destroy(Module *module)
{
    Library *library = module->library;
    resource_detach(&module->resource, module->context);
    pthread_mutex_lock(&library->lock);
    list_remove(&library->modules, module);
    if (module->context->is_primary)
        forget_functions_in_primary(library, module->context->device);
    pthread_mutex_unlock(&library->lock);
    delete_module(module);
    if (library->is_private)
        library_destroy(library);
}

static void destroy_resource(Resource *resource)
{
    module_destroy(CONTAINER_OF(resource, Module, resource));
}

/* Takes the instance over. */
static CUresult create_module(Library *library, Context *context, Instance *instance, Module **created)
{
    Module *module =
        handle_new(HANDLE_MODULE, sizeof *module + program_kernel_count(library->program) * sizeof(Function *));
    if (!module) {
        instance_destroy(instance);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    module->context = context;
    module->library = library;
    module->instance = instance;
    if (list_variables(module, false, &module->variables) ||
        list_variables(module, true, &library->managed_variables) || list_push(&library->modules, module)) {
        delete_module(module);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    resource_attach(&module->resource, context, destroy_resource);
    *created = module;
    return CUDA_SUCCESS;
}

CUresult library_module(Library *library, Context *context, const JitOptions *options, Module **module)
{
    LOCKED(&library->lock);
    for (size_t i = 0; i < library->modules.count; i++) {
        *module = library->modules.items[i];
        if ((*module)->context == context)
            return CUDA_SUCCESS;
    }
    Instance *instance;
    Diagnostic diagnostic;
    TRY(jit_report(options, instance_create(context->runtime, library->program, &instance, &diagnostic), &diagnostic));
    return create_module(library, context, instance, module);
}

/* Loading. Either the image or the path is given. */

static CUresult load(CUmodule *handle, const void *image, const char *path, const JitOptions *options)
{
    Context *context;
    TRY(context_for_work(&context));
    REQUIRE(handle && (image || path));
    Program *program;
    Diagnostic diagnostic;
    CUresult result = image ? program_open(&(ProgramImage){.bytes = image}, &program, &diagnostic)
                            : program_open_file(path, &program, &diagnostic);
    if (result != CUDA_SUCCESS)
        return jit_report(options, result, &diagnostic);

    Library *library;
    Module *module;
    TRY(library_create(program, &library));
    library->is_private = true;
    result = library_module(library, context, options, &module);
    if (result == CUDA_SUCCESS)
        *handle = module->handle;
    else
        library_destroy(library);
    return result;
}

CUresult api_cuModuleLoad(CUmodule *handle, const char *path)
{
    return load(handle, NULL, path, &(JitOptions){0});
}

CUresult api_cuModuleLoadData(CUmodule *handle, const void *image)
{
    return load(handle, image, NULL, &(JitOptions){0});
}

CUresult api_cuModuleLoadFatBinary(CUmodule *handle, const void *image)
{
    return api_cuModuleLoadData(handle, image);
}

CUresult api_cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count, CUjit_option *names, void **values)
{
    JitOptions options;
    TRY(jit_read_options(count, names, values, &options));
    return load(handle, image, NULL, &options);
}

static CUresult module_from_handle(CUmodule handle, Module **module)
{
    return (*module = handle_find(HANDLE_MODULE, handle)) ? context_fault((*module)->context)
                                                          : CUDA_ERROR_INVALID_HANDLE;
}

CUresult api_cuModuleUnload(CUmodule handle)
{
    Module *module;
    TRY(module_from_handle(handle, &module));
    REQUIRE_OR(module->library->is_private, CUDA_ERROR_NOT_PERMITTED);
    TRY(context_wait(module->context));
    module_destroy(module);
    return CUDA_SUCCESS;
}

CUresult api_cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    REQUIRE(mode);
    *mode = CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}

/* Symbols */

CUresult kernel_number(const Library *library, const char *name, uint32_t *number)
{
    REQUIRE(name && *name);
    return program_find_kernel(library->program, name, number) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult module_function(Module *module, uint32_t number, Function **found)
{
    LOCKED(&module->library->lock);
    if (!module->functions[number]) {
        Kernel *kernel;
        Function *function;
        TRY(instance_kernel(module->instance, number, &kernel));
        TRY_NEW_HANDLE(function, HANDLE_FUNCTION);
        function->context = module->context;
        function->module = module;
        function->number = number;
        function->kernel = kernel;
        function->settings = FUNCTION_DEFAULT_SETTINGS;
        function_apply_settings(function);
        module->functions[number] = function;
    }
    *found = module->functions[number];
    return CUDA_SUCCESS;
}

CUresult api_cuModuleGetFunction(CUfunction *function_handle, CUmodule handle, const char *name)
{
    Module *module;
    uint32_t number;
    Function *function;
    REQUIRE(function_handle);
    TRY(module_from_handle(handle, &module));
    TRY(kernel_number(module->library, name, &number));
    TRY(module_function(module, number, &function));
    kernel_anticipate(function->kernel);
    *function_handle = function->handle;
    return CUDA_SUCCESS;
}

CUresult api_cuModuleGetFunctionCount(unsigned *count, CUmodule handle)
{
    Module *module;
    REQUIRE(count);
    TRY(module_from_handle(handle, &module));
    *count = program_kernel_count(module->library->program);
    return CUDA_SUCCESS;
}

CUresult api_cuModuleEnumerateFunctions(CUfunction *functions, unsigned capacity, CUmodule handle)
{
    Module *module;
    REQUIRE(functions);
    TRY(module_from_handle(handle, &module));
    for (uint32_t number = 0; number < MIN(capacity, program_kernel_count(module->library->program)); number++) {
        Function *function;
        TRY(module_function(module, number, &function));
        functions[number] = function->handle;
    }
    return CUDA_SUCCESS;
}

CUresult module_variable(const Module *module, const char *name, InstanceRange *range)
{
    uint32_t number;
    REQUIRE(kernel_number(module->library, name, &number) == CUDA_ERROR_NOT_FOUND);
    return instance_variable(module->instance, name, range) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult api_cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name)
{
    Module *module;
    InstanceRange range;
    TRY(module_from_handle(handle, &module));
    REQUIRE(address || size);
    TRY(module_variable(module, name, &range));
    GIVE(address, range.address);
    GIVE(size, range.size);
    return CUDA_SUCCESS;
}
