/* cuprite doctor: says whether programs can run on this machine and, for each problem, what to do.
 *
 * The driver itself is started, so the verdict is the one that a program would get. Its messages already name causes
 * and remedies; what the kernel shows adds those that HIP cannot tell apart. */
#include <string.h>

#include "base/log.h"
#include "base/settings.h"
#include "cache.h"
#include "command.h"
#include "compile.h"
#include "doctor_kernel.h"
#include "isolate.h"
#include "product.h"
#include "report.h"
#include "survey.h"

typedef enum Severity {
    SEVERITY_ERROR, /* programs will not run */
    SEVERITY_WARNING
} Severity;

typedef struct Problem {
    Severity severity;
    const char *text; /* the cause and, after the first "; ", the remedy */
} Problem;

/* The GPUs that came after HIP 6.0, by the first release that AMD supports them in. */
static const struct {
    const char *target;
    int release;
} newer_gpus[] = {
    {"gfx1150", 604}, {"gfx1151", 604}, {"gfx1200", 604}, {"gfx1201", 604}, {"gfx950", 700},
};

static VECTOR(Problem) problems;

PRINTF_LIKE(2) static void note(Severity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Problem problem = {severity, arena_vformat(&command_arena, format, arguments)};
    va_end(arguments);
    for (size_t i = 0; i < problems.count; i++)
        if (strcmp(problems.items[i].text, problem.text) == 0)
            return;
    VECTOR_PUSH(&command_arena, &problems, problem);
}

static int oldest_hip_for(const char *target)
{
    for (size_t i = 0; i < COUNT_OF(newer_gpus); i++)
        if (strcmp(newer_gpus[i].target, target) == 0)
            return newer_gpus[i].release;
    return 600;
}

static void check_hip_release(const Survey *survey, Severity severity, const char *target)
{
    int has = survey->hip_release;
    int needs = oldest_hip_for(target);
    if (has && has < needs)
        note(severity, "HIP %d.%d is too old for %s; install " OS_CHOOSE("ROCm", "the HIP SDK") " %d.%d or newer",
             has / 100, has % 100, target, needs / 100, needs % 100);
}

/* A GPU that HIP has found outweighs the kernel's files, which WSL and some containers lack. */
static void check_start(const Survey *survey, const char *root)
{
    static const char *const backends[] = {"hip", NULL};
    Diagnostic ignored;
    bool wants_hip = setting_choice("CUPRITE_BACKEND", backends, &(int){0}, &ignored) == CUDA_SUCCESS;
    bool has_failed = survey->result != CUDA_SUCCESS;
    KernelFindings kernel = {.has_usable_gpu = true};
    if (wants_hip && !OS_IS_WINDOWS)
        kernel = doctor_examine_kernel(root);
    if (kernel.obstacle && (has_failed || kernel.targets.count))
        note(has_failed && !kernel.has_usable_gpu ? SEVERITY_ERROR : SEVERITY_WARNING, "%s", kernel.obstacle);
    bool lacks_only_gpu = survey->result == CUDA_ERROR_NO_DEVICE && survey->hip_path[0] && !kernel.has_usable_gpu;
    if (has_failed && !lacks_only_gpu)
        note(SEVERITY_ERROR, "%s", survey->failure.text);
    for (size_t i = 0; has_failed && i < kernel.targets.count; i++)
        check_hip_release(survey, SEVERITY_ERROR, kernel.targets.items[i]);
}

static CUresult compile_sample(const char *target, Diagnostic *diagnostic)
{
    static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n.entry sample() { ret; }\n";
    Program *program;
    TRY(compiler_open(diagnostic));
    TRY(program_open(&(ProgramImage){ptx, sizeof ptx, "sample", true}, &program, diagnostic));
    CompileOptions options = {.target = target, .engine = compiler_engine()};
    CUresult result = program_prepare(program, diagnostic);
    if (result == CUDA_SUCCESS)
        result = compile_kernels(&options, program, 0, 1, &command_arena, &(CodegenJob){0}, diagnostic);
    program_release(program);
    return result;
}

typedef struct LibraryReply {
    CUresult result;
    Diagnostic text;
} LibraryReply;

static void probe_library(JobRequest request, void *data)
{
    LibraryReply *reply = data;
    reply->result = product_enter(request.device, &reply->text);
    if (reply->result == CUDA_SUCCESS)
        reply->result = product_open_library(request.number, NULL, 0, &(void *){0}, &reply->text);
    if (reply->result == CUDA_SUCCESS)
        diagnose(&reply->text, CUDA_SUCCESS, "%s", product_library_choice());
}

const Job library_job = {sizeof(LibraryReply), probe_library};

static void report_libraries(int device)
{
    report_begin_list("libraries");
    for (int number = 0; number < PRODUCT_LIBRARY_COUNT; number++) {
        LibraryReply reply;
        if (isolate_run(&library_job, (JobRequest){device, number}, SURVEY_SECONDS, &reply, &reply.text) !=
            CUDA_SUCCESS)
            note(SEVERITY_WARNING, "%s did not start on device %d (%s); repair the installation of AMD's libraries",
                 product_libraries[number].name, device, reply.text.text);
        else if (reply.result != CUDA_SUCCESS)
            note(SEVERITY_WARNING, "%s", reply.text.text);
        else if (reply.text.text[0])
            report_text(NULL, "%s", reply.text.text);
    }
    report_end();
}

/* Programs take device 0, so trouble with another is only a warning. */
static void report_device(const Survey *survey, int ordinal)
{
    const SurveyedDevice *device = &survey->devices[ordinal];
    Severity severity = ordinal == 0 ? SEVERITY_ERROR : SEVERITY_WARNING;
    Diagnostic diagnostic;
    bool compiles = compile_sample(device->target, &diagnostic) == CUDA_SUCCESS;
    if (!compiles)
        note(severity, "%s", diagnostic.text);
    check_hip_release(survey, severity, device->target);
    if (!device->is_integrated && survey->devices[0].is_integrated)
        note(SEVERITY_WARNING, "device 0, which programs take, is the integrated GPU; set CUDA_VISIBLE_DEVICES=%d",
             ordinal);
    report_begin_object(NULL);
    report_number("device", ordinal);
    survey_report_device(device);
    report_flag("compiles", compiles);
    report_libraries(ordinal);
    report_end();
}

static void note_driver_path(const char *path, void *reply)
{
    if (strstr(strrchr(path, '/'), OS_CHOOSE("libcuda.so", "nvcuda.dll")))
        snprintf(reply, OS_PATH_BYTES, "%s", path);
}

/* Asks for the driver as a program would that was not started by `cuprite run`. */
static void find_rival(JobRequest request, void *reply)
{
    (void)request;
    void *driver = os_library_open(PRODUCT_DRIVER, OS_LIBRARY_SYSTEM);
    if (driver && !os_library_symbol(driver, "cuprite_device_target"))
        os_library_visit(note_driver_path, reply);
}

const Job rival_job = {OS_PATH_BYTES, find_rival};

static void check_rival(void)
{
    char path[OS_PATH_BYTES];
    Diagnostic ignored;
    if (isolate_run(&rival_job, (JobRequest){0}, SURVEY_SECONDS, path, &ignored) == CUDA_SUCCESS && path[0])
        note(SEVERITY_WARNING,
             "programs find another CUDA driver, %s, before Cuprite; start them with 'cuprite run -- PROGRAM'", path);
}

static void note_cache_trouble(char *text)
{
    note(SEVERITY_WARNING, "%s", text);
}

static void check_cache(void)
{
    Diagnostic diagnostic;
    CacheTally tally;
    log_observe_errors(note_cache_trouble);
    if (cache_open(&diagnostic) != CUDA_SUCCESS) {
        note(SEVERITY_ERROR, "%s", diagnostic.text);
    } else if (cache_is_on() && cache_sweep(CACHE_KEEP_ALL, &tally)) {
        report_begin_object("cache");
        cache_report(tally);
        report_end();
        if (os_path_check_access(cache_folder()) != 0)
            note(SEVERITY_WARNING, "cannot write in %s; set CUPRITE_CACHE_DIR to a folder of your own", cache_folder());
    }
}

/* Gives whether there is an error among them. */
static bool report_problems(void)
{
    bool has_error = false;
    report_begin_list("problems");
    for (size_t i = 0; i < problems.count; i++) {
        const Problem *problem = &problems.items[i];
        const char *end = strstr(problem->text, "; ");
        has_error |= problem->severity == SEVERITY_ERROR;
        report_begin_object(NULL);
        report_text("severity", "%s", problem->severity == SEVERITY_ERROR ? "error" : "warning");
        report_text("cause", "%.*s", (int)(end ? (size_t)(end - problem->text) : strlen(problem->text)), problem->text);
        report_text("remedy", "%s", end ? end + strlen("; ") : "see troubleshooting.md in Cuprite's documentation");
        report_end();
    }
    report_end();
    return has_error;
}

static int run(int argument_count, char **arguments)
{
    bool as_json = false;
    const char *root = "";
    const CommandOption options[] = {{"json", .flag = &as_json}, {"root", .value = &root}, {0}};
    char **rest = command_read_options(argument_count, arguments, options);
    if (!rest)
        return COMMAND_MISUSED;
    if (rest[0])
        return command_error(COMMAND_MISUSED, "doctor takes no '%s'; see 'cuprite doctor --help'", rest[0]);

    const Survey *survey = survey_take();
    report_open(as_json);
    survey_report_versions(survey);
    check_start(survey, root);
    report_begin_list("devices");
    for (int i = 0; survey->result == CUDA_SUCCESS && i < survey->device_count; i++)
        report_device(survey, i);
    report_end();
    if (setting_path("HSA_OVERRIDE_GFX_VERSION"))
        note(SEVERITY_WARNING, "HSA_OVERRIDE_GFX_VERSION makes the GPU pose as another; unset it unless HIP needs it");
    check_rival();
    check_cache();
    bool has_error = report_problems();
    report_flag("ready", !has_error);
    report_close();
    return has_error ? COMMAND_FAILED : COMMAND_SUCCEEDED;
}

const Command doctor_command = {
    .name = "doctor",
    .summary = "say whether this machine is ready, and what to do if not",
    .help =
        "Usage: cuprite doctor [OPTION...]\n\n"
        "Examines the GPUs, access to them, HIP, the compiler, AMD's libraries, any other CUDA driver and the cache.\n"
        "Each problem comes with its remedy. The exit status is 1 if programs cannot run.\n\n"
        "  --json        report as JSON\n"
        "  --root FOLDER read /sys and /dev under this folder\n",
    .run = run,
};
