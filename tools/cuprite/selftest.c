/* cuprite selftest: runs known work on the user's GPU, and writes a report that can be published. */
#include "selftest.h"

#include <string.h>

#include "base/settings.h"
#include "command.h"
#include "corpus/device.h"
#include "isolate.h"
#include "product.h"
#include "report.h"
#include "survey.h"

enum {
    DEFAULT_SECONDS = 300,
    MAX_SECONDS = 86400
};

typedef struct Outcome {
    Verdict verdict;
    Diagnostic detail;
    SurveyedDevice device; /* whose context did the work */
} Outcome;

typedef struct Options {
    bool as_json;
    uint64_t device;
    uint64_t seconds;
    char **words;
} Options;

static Verdict check_case(const Check *check, Diagnostic *diagnostic)
{
    static const char marker[] = "// kernel ";
    char path[OS_PATH_BYTES];
    const char *name = arena_format(&command_arena, "selftest/%s.ptx", strchr(check->name, '/') + 1);
    if (os_installed_path(OS_DATA, name, path) != 0 || os_path_kind(path, &(OsPathKind){0}) != 0) {
        diagnose(diagnostic, CUDA_ERROR_FILE_NOT_FOUND, "%s is missing; install Cuprite again", name);
        return VERDICT_ERROR;
    }
    device_bind(product.library);
    CaseFile file = case_file_open(path);
    Verdict verdict = VERDICT_ERROR;
    const char *kernel = "none";
    for (const char *at = file.ptx; (at = strstr(at, marker));) {
        at += strlen(marker);
        kernel = arena_string(&command_arena, at, strcspn(at, " "));
        if ((verdict = case_file_run(&file, kernel, false)) != VERDICT_PASS)
            break;
    }
    if (verdict == VERDICT_INCORRECT)
        diagnose(diagnostic, CUDA_SUCCESS, "kernel %s differs from its recording", kernel);
    else if (verdict != VERDICT_PASS)
        product_explain(device_last_result() ? device_last_result() : CUDA_ERROR_UNKNOWN, diagnostic);
    return verdict;
}

/* The build chooses the cases, since it installs their files. */
static const Check case_checks[] = {
#define CASE(name) {"kernels/" name, check_case, 0},
    SELFTEST_CASES
#undef CASE
};

/* NULL past the last. */
static const Check *find_check(size_t number)
{
    if (number < COUNT_OF(case_checks))
        return &case_checks[number];
    const Check *check = &selftest_library_checks[number - COUNT_OF(case_checks)];
    return check->name ? check : NULL;
}

static void run_check(JobRequest request, void *reply)
{
    Outcome *outcome = reply;
    const Check *check = find_check(request.number);
    CUdevice device;
    outcome->verdict = VERDICT_ERROR;
    if (product_enter(request.device, &outcome->detail) != CUDA_SUCCESS)
        return;
    outcome->verdict = check->run(check, &outcome->detail);
    if (product.cuCtxGetDevice(&device) == CUDA_SUCCESS)
        survey_device(device, &outcome->device);
}

const Job check_job = {sizeof(Outcome), run_check};

static Verdict report_check(size_t number, const Options *options)
{
    static const int widths[] = {11, 32, 1, 0};
    Outcome outcome;
    Diagnostic cause;
    CUresult result =
        isolate_run(&check_job, (JobRequest){options->device, number}, options->seconds, &outcome, &cause);
    if (result != CUDA_SUCCESS)
        outcome = (Outcome){.verdict = result == CUDA_ERROR_TIMEOUT ? VERDICT_TIMEOUT : VERDICT_ERROR, .detail = cause};
    const SurveyedDevice *device = &outcome.device;
    report_begin_row(widths);
    report_text("verdict", "%s", verdict_names[outcome.verdict]);
    report_text("name", "%s", find_check(number)->name);
    if (device->backend[0])
        report_text("ran_on", "%s %s %s", device->backend, device->target, device->address);
    if (outcome.detail.text[0])
        report_text("detail", "%s", outcome.detail.text);
    report_end();
    return outcome.verdict;
}

static bool is_chosen(const Check *check, char **words)
{
    for (char **word = words; *word; word++)
        if (strstr(check->name, *word))
            return true;
    return !words[0];
}

static bool report_checks(const Options *options)
{
    size_t counts[VERDICT_COUNT] = {0};
    size_t total = 0;
    report_begin_list("checks");
    for (size_t number = 0; find_check(number); number++)
        if (is_chosen(find_check(number), options->words))
            counts[report_check(number, options)]++;
    report_end();
    report_begin_object("totals");
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        report_number(verdict_names[verdict], counts[verdict]);
        total += counts[verdict];
    }
    report_end();
    return counts[VERDICT_PASS] == total;
}

static CUresult check_words(char **words, Diagnostic *diagnostic)
{
    for (; *words; words++) {
        size_t number = 0;
        while (find_check(number) && !strstr(find_check(number)->name, *words))
            number++;
        if (!find_check(number))
            return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "no check has '%s' in its name", *words);
    }
    return CUDA_SUCCESS;
}

static bool read_options(int argument_count, char **arguments, Options *options)
{
    const char *device = NULL, *seconds = NULL;
    const CommandOption known[] = {
        {"json", .flag = &options->as_json}, {"device", .value = &device}, {"timeout", .value = &seconds}, {0}};
    if (!(options->words = command_read_options(argument_count, arguments, known)))
        return false;
    Diagnostic diagnostic;
    if (setting_parse_number("--device", device, 0, SURVEY_MAX_DEVICES - 1, &options->device, &diagnostic) ||
        setting_parse_number("--timeout", seconds, 1, MAX_SECONDS, &options->seconds, &diagnostic) ||
        check_words(options->words, &diagnostic)) {
        command_error(COMMAND_MISUSED, "%s", diagnostic.text);
        return false;
    }
    return true;
}

static int run(int argument_count, char **arguments)
{
    Options options = {.seconds = DEFAULT_SECONDS};
    if (!read_options(argument_count, arguments, &options))
        return COMMAND_MISUSED;
    const Survey *survey = survey_take();
    bool has_passed = false;
    report_open(options.as_json);
    report_hide_user();
    survey_report_versions(survey);
    if (survey->result != CUDA_SUCCESS) {
        report_text("error", "%s", survey->failure.text);
    } else if (options.device >= (uint64_t)survey->device_count) {
        report_text("error", "there is no device %d; 'cuprite doctor' lists them", (int)options.device);
    } else {
        report_begin_object("device");
        survey_report_device(&survey->devices[options.device]);
        report_end();
        has_passed = report_checks(&options);
    }
    report_flag("passed", has_passed);
    report_close();
    return has_passed ? COMMAND_SUCCEEDED : COMMAND_FAILED;
}

const Command selftest_command = {
    .name = "selftest",
    .summary = "check Cuprite's results on this GPU",
    .help = "Usage: cuprite selftest [OPTION...] [WORD...]\n\n"
            "Runs kernels against results recorded on an NVIDIA GPU, and the libraries against results worked out\n"
            "on the host. With words, runs only the checks that have one in their name. Each check has a process of\n"
            "its own and is PASS, UNSUPPORTED, INCORRECT, TIMEOUT or ERROR. The exit status is 1 unless all pass.\n"
            "The report has no user name or home folder, so it can go in a public issue.\n\n"
            "  --json            report as JSON\n"
            "  --device N        the device to check (default: 0)\n"
            "  --timeout SECONDS for each check (default: 300)\n",
    .run = run,
};
