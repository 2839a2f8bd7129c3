/* cuprite precompile: fills the kernel cache ahead of time.
 *
 * A kernel that the user has run is compiled in the variants that it ran in. Any other is compiled in its general
 * variant, which serves whatever launch comes. Each goes into the cache as it is finished, so resuming needs no state.
 */
#include <ctype.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/locked.h"
#include "base/settings.h"
#include "dispatch/cache.h"
#include "dispatch/compiler.h"
#include "dispatch/history.h"
#include "modules.h"
#include "product.h"
#include "report.h"
#include "scan.h"

enum {
    BAR_WIDTH = 30,
    MAX_JOBS = 1024,
    INTERRUPTED = 130
};

typedef struct Task {
    CodeOrder order;
    Module module; /* zeroed where the source is in the history */
    uint32_t kernel;
} Task;

typedef struct Precompilation {
    NameList targets;
    History history;
    Map first_entries; /* from a kernel's hash to the first of its entries, which are adjacent */
    Map planned;       /* the orders of the tasks */
    VECTOR(Task) tasks;
    uint64_t start;
    bool as_json;

    pthread_mutex_t lock;
    size_t finished;
    size_t compiled;
    size_t cached;
    size_t forgotten;
    atomic_bool hopeless;
} Precompilation;

/* Planning */

static bool is_target(const Precompilation *job, const char *target)
{
    for (size_t i = 0; i < job->targets.count; i++)
        if (strcmp(job->targets.items[i], target) == 0)
            return true;
    return false;
}

static CUresult find_targets(Precompilation *job, Diagnostic *diagnostic)
{
    int count;
    TRY(product_start(diagnostic));
    TRY(product_explain(product.cuDeviceGetCount(&count), diagnostic));
    for (int device = 0; device < count; device++) {
        const char *target;
        TRY(product_explain(product.cuprite_device_target(device, NULL, &target), diagnostic));
        if (!is_target(job, target))
            VECTOR_PUSH(&command_arena, &job->targets, target);
    }
    return CUDA_SUCCESS;
}

static int compare_kernels(const void *left, const void *right)
{
    return memcmp(&((const HistoryEntry *)left)->order.kernel, &((const HistoryEntry *)right)->order.kernel,
                  sizeof(Hash));
}

/* Keeps the entries for the targets, or all if there are none. */
static void read_history(Precompilation *job)
{
    History all = history_read();
    job->history.entries = ARENA_ARRAY(&command_arena, HistoryEntry, all.count);
    for (size_t i = 0; i < all.count; i++)
        if (!job->targets.count || is_target(job, all.entries[i].order.target))
            job->history.entries[job->history.count++] = all.entries[i];
    free(all.entries);
    qsort(job->history.entries, job->history.count, sizeof(HistoryEntry), compare_kernels);
    for (HistoryEntry *entry = job->history.entries + job->history.count; entry-- > job->history.entries;)
        *map_slot(&job->first_entries, &command_arena, (const char *)&entry->order.kernel, sizeof(Hash)) = entry;
}

static History history_of(const Precompilation *job, const Program *program, uint32_t kernel)
{
    const Hash *hash = &ptx_index_kernel(program_index(program), kernel)->hash;
    History own = {map_get(&job->first_entries, (const char *)hash, sizeof *hash), 0};
    while (own.entries && own.entries + own.count < job->history.entries + job->history.count &&
           hash_equal(own.entries[own.count].order.kernel, *hash))
        own.count++;
    return own;
}

static bool has_run_before_upgrade(const Precompilation *job, const Modules *modules, Hash build)
{
    for (const Module *module = modules->found.items; module != modules->found.items + modules->found.count; module++) {
        for (uint32_t kernel = 0; kernel < program_kernel_count(module->program); kernel++) {
            History own = history_of(job, module->program, kernel);
            for (size_t i = 0; i < own.count; i++)
                if (!hash_equal(own.entries[i].build, build))
                    return true;
        }
    }
    return false;
}

static void add_task(Precompilation *job, const CodeOrder *order, Module module, uint32_t kernel)
{
    const char *key = arena_string(&command_arena, (const char *)order, sizeof *order);
    void **planned = map_slot(&job->planned, &command_arena, key, offsetof(CodeOrder, variant) + sizeof order->variant);
    if (*planned)
        return;
    *planned = job;
    if (module.program)
        program_retain(module.program);
    VECTOR_PUSH(&command_arena, &job->tasks, (Task){*order, module, kernel});
}

/* Takes the module's reference over. */
static void plan_module(Precompilation *job, Module module, bool only_used)
{
    for (uint32_t kernel = 0; kernel < program_kernel_count(module.program); kernel++) {
        History own = history_of(job, module.program, kernel);
        for (size_t i = 0; i < own.count; i++)
            add_task(job, &own.entries[i].order, module, kernel);
        for (size_t i = 0; !only_used && i < job->targets.count; i++) {
            CodeOrder order;
            const char *target = job->targets.items[i];
            program_order(module.program, kernel, target, program_general_variant(module.program, kernel, target),
                          &order);
            add_task(job, &order, module, kernel);
        }
    }
    program_release(module.program);
}

/* Compiling */

static void draw_bar(const Precompilation *job)
{
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', BAR_WIDTH * job->finished / job->tasks.count);
    fprintf(stderr, "\r[%-*s] %zu of %zu, %.0f s%s", BAR_WIDTH, bar, job->finished, job->tasks.count,
            (double)(os_nanoseconds() - job->start) / 1e9, job->finished == job->tasks.count ? "\n" : "");
}

static void count_task(Precompilation *job, size_t *outcome)
{
    LOCKED(&job->lock);
    if (outcome)
        ++*outcome;
    job->finished++;
    if (isatty(STDERR_FILENO))
        draw_bar(job);
}

/* Gives the count that the task adds to; NULL for a failure, which it has reported. */
static size_t *perform(Precompilation *job, const Task *task, Arena *arena)
{
    BackendCode code;
    CodeSource source;
    Diagnostic diagnostic;
    Program *program = task->module.program;
    if (code_find(&task->order, arena, &code))
        return &job->cached;
    if (!program && !history_find_source(task->order.kernel, arena, &source))
        return &job->forgotten;
    CUresult result = program ? program_source(program, task->kernel, arena, &source, &diagnostic) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS)
        result = code_compile(&task->order, &source, arena, &code, &diagnostic);
    if (result == CUDA_SUCCESS && code_find(&task->order, arena, &code))
        return &job->compiled;
    if (result == CUDA_SUCCESS)
        result = diagnose(&diagnostic, CUDA_ERROR_OPERATING_SYSTEM, "the cache did not keep its code");
    if (modules_report_kernel(program ? task->module.path : "history", source.name, result, &diagnostic))
        job->hopeless = true;
    return NULL;
}

static void run_task(size_t number, void *data)
{
    Precompilation *job = data;
    const Task *task = &job->tasks.items[number];
    Arena arena = {0};
    if (!job->hopeless)
        count_task(job, perform(job, task, &arena));
    arena_free(&arena);
    if (task->module.program)
        program_release(task->module.program);
}

static void stop(int signal_number)
{
    static const char message[] =
        "\ncuprite: interrupted; what is compiled is kept, and the same command goes on from there\n";
    (void)signal_number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(INTERRUPTED);
}

static void print_totals(const Precompilation *job, size_t failed, const Modules *modules)
{
    printf("compiled %zu kernels in %.1f s; in the cache already: %zu", job->compiled,
           (double)(os_nanoseconds() - job->start) / 1e9, job->cached);
    if (job->forgotten)
        printf("; no longer known, so name their program: %zu", job->forgotten);
    if (failed)
        printf("; not compiled: %zu", failed);
    modules_finish_summary(modules);
}

static void report_totals(const Precompilation *job, size_t failed, const Modules *modules)
{
    report_end();
    report_number("compiled", job->compiled);
    report_number("already_cached", job->cached);
    report_number("no_longer_known", job->forgotten);
    report_number("not_compiled", failed);
    modules_finish_report(modules);
}

static int compile_all(Precompilation *job, const Modules *modules, unsigned threads)
{
    run_in_parallel(job->tasks.count, threads, run_task, job);
    size_t failed = job->tasks.count - job->compiled - job->cached - job->forgotten;
    (job->as_json ? report_totals : print_totals)(job, failed, modules);
    return failed || modules->failed ? COMMAND_FAILED : COMMAND_SUCCEEDED;
}

/* With `new_target`, each kernel that has run anywhere is compiled for that one. */
static int compile_history(Precompilation *job, const char *new_target, unsigned threads)
{
    read_history(job);
    if (!job->history.count)
        return command_error(COMMAND_FAILED, "no kernel is known to have run; name a program, a library or a folder");
    for (size_t i = 0; i < job->history.count; i++) {
        const CodeOrder *old = &job->history.entries[i].order;
        CodeOrder order;
        code_order(old->kernel, new_target ?: old->target, old->variant, &order);
        add_task(job, &order, (Module){0}, 0);
    }
    modules_begin_report(job->as_json);
    return compile_all(job, &(Modules){0}, threads);
}

static int compile_paths(Precompilation *job, char *const *paths, bool all, unsigned threads)
{
    Diagnostic diagnostic;
    Hash build;
    if (compiler_identity(&build, &diagnostic) != CUDA_SUCCESS || scan_names_open(&diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_FAILED, "%s", diagnostic.text);
    if (!job->targets.count && find_targets(job, &diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_FAILED, "there is no device to compile for; name one, as in --target gfx1100");
    read_history(job);
    modules_begin_report(job->as_json);
    Modules modules = modules_gather(paths, threads);
    bool only_used = !all && has_run_before_upgrade(job, &modules, build);
    if (only_used && !job->as_json)
        puts("compiling just the kernels that have run, since Cuprite has changed; --all compiles the rest too");
    for (size_t i = 0; i < modules.found.count; i++)
        plan_module(job, modules.found.items[i], only_used);
    if (!job->tasks.count && !modules.failed) {
        if (job->as_json)
            report_totals(job, 0, &modules);
        return command_error(COMMAND_FAILED,
                             "there is no kernel with PTX there; name the libraries too, or their folder");
    }
    return compile_all(job, &modules, threads);
}

static const char *in_lower_case(const char *text)
{
    char *copy = arena_string(&command_arena, text, strlen(text));
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return copy;
}

static int run(int argument_count, char **arguments)
{
    bool all = false;
    bool as_json = false;
    const char *target = NULL;
    const char *jobs = "";
    const CommandOption options[] = {
        {"all", .flag = &all}, {"json", .flag = &as_json}, {"target", .value = &target}, {"jobs", .value = &jobs}, {0}};
    char **paths = command_read_options(argument_count, arguments, options);
    if (!paths)
        return COMMAND_MISUSED;
    Diagnostic diagnostic;
    uint64_t threads = os_processor_count();
    if (setting_parse_number("--jobs", jobs, 1, MAX_JOBS, &threads, &diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_MISUSED, "%s", diagnostic.text);
    if (all && !paths[0] && !target)
        return command_error(COMMAND_MISUSED, "--all needs a PATH or a --target; see 'cuprite precompile --help'");
    if (compiler_open(&diagnostic) != CUDA_SUCCESS || cache_open(&diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_FAILED, "%s", diagnostic.text);
    if (!cache_is_on())
        return command_error(COMMAND_FAILED, "there is no cache to fill; see CUPRITE_CACHE_DIR and CUPRITE_CACHE_SIZE");

    Precompilation job = {.start = os_nanoseconds(), .as_json = as_json, .lock = PTHREAD_MUTEX_INITIALIZER};
    signal(SIGINT, stop);
    if (all && !paths[0])
        return compile_history(&job, in_lower_case(target), threads);
    if (target)
        VECTOR_PUSH(&command_arena, &job.targets, in_lower_case(target));
    return paths[0] ? compile_paths(&job, paths, all, threads) : compile_history(&job, NULL, threads);
}

const Command precompile_command = {
    .name = "precompile",
    .summary = "fill the kernel cache ahead of time",
    .help =
        "Usage: cuprite precompile [OPTION...] [PATH...]\n\n"
        "Compiles the kernels of programs, libraries, PTX, fat binaries and folders of them into the cache, so that\n"
        "a first run does not wait. It may be interrupted, and then goes on where it stopped.\n"
        "After an upgrade it compiles just the kernels that you have run: of each PATH, or with none, of anything.\n\n"
        "  --all           every kernel of each PATH, even after an upgrade; with no PATH, every kernel that has run\n"
        "                  on any device, which shows whether they compile for the --target\n"
        "  --json          report as JSON\n"
        "  --target TARGET the GPU to compile for (default: those of this machine)\n"
        "  --jobs N        how many to compile at once (default: one for each processor)\n",
    .run = run,
};
