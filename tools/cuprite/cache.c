/* cuprite cache: looking after the kernel cache. Programs may be using it meanwhile. */
#include "cache.h"

#include "base/settings.h"
#include "command.h"
#include "report.h"

typedef enum Action {
    ACTION_SHOW,
    ACTION_VERIFY,
    ACTION_PRUNE,
    ACTION_CLEAR
} Action;

typedef struct Options {
    bool as_json;
    int action;
    uint64_t mebibytes;
    uint64_t days;
} Options;

static const uint64_t nanoseconds_per_day = UINT64_C(86400) * 1000000000;

enum {
    MAX_DAYS = 36500
};

void cache_report(CacheTally tally)
{
    report_text("folder", "%s", cache_folder());
    report_number("entries", tally.entries);
    report_number("bytes", tally.bytes);
    report_number("limit_bytes", cache_limit());
}

static CUresult check_options(char **words, const char *size, const char *days, Options *options,
                              Diagnostic *diagnostic)
{
    static const char *const actions[] = {"show", "verify", "prune", "clear", NULL};
    if (words[0] && words[1])
        return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "name one action");
    TRY(setting_parse_choice("the action", words[0], actions, &options->action, diagnostic));
    if ((size || days) && options->action != ACTION_PRUNE)
        return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "--size and --days go with prune");
    TRY(setting_parse_number("--size", size, 0, UINT32_MAX, &options->mebibytes, diagnostic));
    return setting_parse_number("--days", days, 0, MAX_DAYS, &options->days, diagnostic);
}

static CacheRule rule_for(const Options *options)
{
    CacheRule rule = CACHE_KEEP_ALL;
    rule.verifies = options->action == ACTION_VERIFY || options->action == ACTION_PRUNE;
    rule.removes_damaged = options->action == ACTION_PRUNE;
    if (options->action == ACTION_PRUNE) {
        rule.kept_bytes = MIN(options->mebibytes << 20, cache_limit());
        rule.kept_nanoseconds = (int64_t)(options->days * nanoseconds_per_day);
    }
    if (options->action == ACTION_CLEAR)
        rule.kept_bytes = 0;
    return rule;
}

static int run(int argument_count, char **arguments)
{
    Options options = {.mebibytes = UINT32_MAX, .days = MAX_DAYS};
    const char *size = NULL, *days = NULL;
    const CommandOption known[] = {
        {"json", .flag = &options.as_json}, {"size", .value = &size}, {"days", .value = &days}, {0}};
    char **words = command_read_options(argument_count, arguments, known);
    Diagnostic diagnostic;
    if (!words)
        return COMMAND_MISUSED;
    if (check_options(words, size, days, &options, &diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_MISUSED, "%s; see 'cuprite cache --help'", diagnostic.text);
    if (cache_open(&diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_FAILED, "%s", diagnostic.text);
    if (!cache_is_on())
        return command_error(COMMAND_FAILED, "there is no cache; see CUPRITE_CACHE_DIR and CUPRITE_CACHE_SIZE");

    CacheRule rule = rule_for(&options);
    CacheTally tally;
    if (!cache_sweep(rule, &tally))
        return command_error(COMMAND_FAILED, "cannot list %s", cache_folder());
    report_open(options.as_json);
    cache_report(tally);
    if (rule.verifies)
        report_number("damaged", tally.damaged);
    if (options.action >= ACTION_PRUNE)
        report_number("removed", tally.removed);
    report_close();
    if (tally.irremovable)
        return command_error(COMMAND_FAILED, "cannot remove %zu entries from %s", tally.irremovable, cache_folder());
    if (options.action == ACTION_VERIFY && tally.damaged)
        return command_error(COMMAND_FAILED, "damaged entries are never used; 'cuprite cache prune' removes them");
    return COMMAND_SUCCEEDED;
}

const Command cache_command = {
    .name = "cache",
    .summary = "show, verify, prune or clear the kernel cache",
    .help = "Usage: cuprite cache [show|verify|prune|clear] [OPTION...]\n\n"
            "show gives the cache's folder and size. verify checks every entry, and exits with 1 if one is damaged.\n"
            "prune removes damaged entries, and those unused for longest until the rest fit. clear removes all.\n\n"
            "  --json     report as JSON\n"
            "  --size MIB with prune: keep no more than this (default: CUPRITE_CACHE_SIZE)\n"
            "  --days N   with prune: also remove what has not been used for so long\n",
    .run = run,
};
