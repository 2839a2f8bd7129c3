/* The comgr engine: ROCm's code object manager, loaded at run time. It links every AMDGPU object, and can compile too.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/os.h"
#include "base/settings.h"
#include "codegen/engine/comgr_abi.h"
#include "codegen/engine/engine.h"
#include "codegen/engine/pins.h"

#define ROCM OS_CHOOSE("ROCm", "HIP SDK")
#define COMGR_PACKAGE OS_CHOOSE("ROCm's comgr", "the HIP SDK")
#define LLVM_REMEDY OS_CHOOSE(", or set CUPRITE_ENGINE=llvm", "")
#define COMMON_OPTIONS "-nogpulib", "-mcode-object-version=5", "-mllvm", ENGINE_LLVM_OPTION

static struct {
#define MEMBER(result, name, parameters) result(*name) parameters;
    COMGR_FUNCTIONS(MEMBER)
#undef MEMBER
    bool is_version_3;
    CUresult result;
    Diagnostic problem;
} comgr;

static bool open_path(const char *path, void *library)
{
    return (*(void **)library = os_library_open(path, OS_LIBRARY_ISOLATED));
}

/* The HIP SDK puts its own release in the name. The display driver's copy has the plain one. */
static void *open_library(void)
{
    static const char *const names[] = {OS_CHOOSE("libamd_comgr.so.3", "amd_comgr_3.dll"),
                                        OS_CHOOSE("libamd_comgr.so.2", "amd_comgr_2.dll")};
    const char *chosen = setting_path("CUPRITE_COMGR");
    if (chosen)
        return os_library_open(chosen, OS_LIBRARY_ISOLATED);
    char folder[OS_PATH_BYTES];
    setting_rocm_folder(folder, sizeof folder);
    void *library = NULL;
    if (OS_IS_WINDOWS)
        os_path_find(folder, "amd_comgr*.dll", open_path, &library);
    for (size_t i = 0; i < COUNT_OF(names) && !library; i++)
        if (!os_path_find(folder, names[i], open_path, &library))
            open_path(names[i], &library);
    return library;
}

static void load(void)
{
    static const OsImport imports[] = {
#define IMPORT(result, name, parameters) {"amd_comgr_" #name, &comgr.name},
        COMGR_FUNCTIONS(IMPORT)
#undef IMPORT
    };
    void *library = open_library();
    const char *lacking = library ? os_library_import(library, imports, COUNT_OF(imports)) : NULL;
    if (!library || lacking) {
        comgr.result = diagnose(&comgr.problem, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                                "cannot load comgr (%s%s); install " COMGR_PACKAGE ", or set CUPRITE_COMGR to its path",
                                lacking ? "it lacks " : "", lacking ? lacking : os_library_error());
        return;
    }
    size_t major;
    size_t minor;
    comgr.get_version(&major, &minor);
    comgr.is_version_3 = major >= 3;
    if (major > 3)
        comgr.result = diagnose(&comgr.problem, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                                "comgr %zu is newer than Cuprite knows; set CUPRITE_COMGR to version 2 or 3", major);
}

static CUresult require_comgr(Compilation *compilation)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (comgr.result != CUDA_SUCCESS)
        *compilation->diagnostic = comgr.problem;
    return comgr.result;
}

typedef struct Step {
    const char *verb;
    int action;
    int input_kind;
    const char *input_name;
    int output_kind;
    const char *const *options; /* for clang; none for the linker */
    size_t option_count;
} Step;

typedef struct Handles {
    ComgrHandle info;
    ComgrHandle data;
    ComgrHandle inputs;
    ComgrHandle outputs;
} Handles;

static bool take_output(Arena *arena, ComgrHandle outputs, int kind, Bytes *bytes)
{
    ComgrHandle data;
    if (comgr.action_data_get_data(outputs, kind, 0, &data) != COMGR_STATUS_SUCCESS)
        return false;
    size_t size;
    char *copy = comgr.get_data(data, &size, NULL) == COMGR_STATUS_SUCCESS ? arena_alloc(arena, size + 1) : NULL;
    bool taken = copy && comgr.get_data(data, &size, copy) == COMGR_STATUS_SUCCESS;
    comgr.release_data(data);
    if (taken)
        *bytes = (Bytes){copy, size};
    return taken;
}

static bool set_processor(ComgrHandle info, const char *processor)
{
    char name[64];
    snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%s", processor);
    return comgr.action_info_set_isa_name(info, name) == COMGR_STATUS_SUCCESS;
}

static CUresult configure(Compilation *compilation, const Step *step, ComgrHandle info)
{
    const char *processor = compilation->target->name;
    /* The linker does not care which processor it is told of, so an old comgr can link for a new one. */
    bool links = step->output_kind == COMGR_DATA_KIND_EXECUTABLE;
    if (!set_processor(info, processor) && !(links && set_processor(info, "gfx900")))
        return diagnose(compilation->diagnostic, CUDA_ERROR_NO_BINARY_FOR_GPU,
                        "this comgr does not know %s; install a newer " ROCM LLVM_REMEDY, processor);
    if (!links &&
        (comgr.action_info_set_language(info, comgr.is_version_3 ? COMGR3_LANGUAGE_LLVM_IR : COMGR2_LANGUAGE_LLVM_IR) ||
         comgr.action_info_set_option_list(info, step->options, step->option_count)))
        return diagnose(compilation->diagnostic, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                        "this comgr cannot compile LLVM IR; install " ROCM " 6.3 or newer" LLVM_REMEDY);
    return CUDA_SUCCESS;
}

static CUresult perform(Compilation *compilation, const Step *step, Handles *handles)
{
    if (comgr.create_action_info(&handles->info) || comgr.action_info_set_logging(handles->info, true) ||
        comgr.create_data_set(&handles->inputs) || comgr.create_data_set(&handles->outputs) ||
        comgr.create_data(step->input_kind, &handles->data) ||
        comgr.set_data(handles->data, compilation->bytes.size, compilation->bytes.data) ||
        comgr.set_data_name(handles->data, step->input_name) || comgr.data_set_add(handles->inputs, handles->data))
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(configure(compilation, step, handles->info));
    if (comgr.do_action(step->action, handles->info, handles->inputs, handles->outputs) == COMGR_STATUS_SUCCESS &&
        take_output(compilation->arena, handles->outputs, step->output_kind, &compilation->bytes))
        return CUDA_SUCCESS;
    Bytes log = {"", 0};
    take_output(compilation->arena, handles->outputs, COMGR_DATA_KIND_LOG, &log);
    return diagnose(compilation->diagnostic, CUDA_ERROR_INVALID_PTX,
                    "comgr could not %s the kernel for %s; it needs a temporary folder that it can write in, and "
                    "otherwise please report this\n%s",
                    step->verb, compilation->target->name, log.data);
}

/* comgr answers a handle that was never created with an error, and does nothing else. */
static CUresult run_step(Compilation *compilation, Step step)
{
    Handles handles = {0};
    CUresult result = perform(compilation, &step, &handles);
    comgr.destroy_data_set(handles.outputs);
    comgr.destroy_data_set(handles.inputs);
    comgr.release_data(handles.data);
    comgr.destroy_action_info(handles.info);
    return result;
}

/* The optimiser's result is asked for as text, to be pinned. The second step must then run only the back end, and at
 * the level that llvm.c explains. */
CUresult comgr_compile(Compilation *compilation)
{
    static const char *const optimising[] = {COMMON_OPTIONS, "-O3", "-fno-unroll-loops", "-fno-slp-vectorize", "-S"};
    static const char *const generating[] = {COMMON_OPTIONS, "-O2", "-Xclang", "-disable-llvm-passes"};
    TRY(require_comgr(compilation));
    TRY(run_step(compilation, (Step){"optimise", COMGR_ACTION_COMPILE_SOURCE_TO_BC, COMGR_DATA_KIND_SOURCE, "kernel.ll",
                                     COMGR_DATA_KIND_BC, optimising, COUNT_OF(optimising)}));
    if (!strstr(compilation->bytes.data, "\ntarget triple = "))
        return diagnose(compilation->diagnostic, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                        "this comgr does not print LLVM IR; install another " ROCM LLVM_REMEDY);
    TRY(arena_run(compilation->arena, pins_insert, compilation));
    int generate =
        comgr.is_version_3 ? COMGR3_ACTION_CODEGEN_BC_TO_RELOCATABLE : COMGR2_ACTION_CODEGEN_BC_TO_RELOCATABLE;
    return run_step(compilation, (Step){"compile", generate, COMGR_DATA_KIND_BC, "optimised.ll",
                                        COMGR_DATA_KIND_RELOCATABLE, generating, COUNT_OF(generating)});
}

CUresult comgr_link(Compilation *compilation)
{
    TRY(require_comgr(compilation));
    int link = comgr.is_version_3 ? COMGR3_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE
                                  : COMGR2_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE;
    return run_step(compilation,
                    (Step){"link", link, COMGR_DATA_KIND_RELOCATABLE, "kernel.o", COMGR_DATA_KIND_EXECUTABLE, NULL, 0});
}
