/* cuprite compile --each: every kernel of many files on its own, as an application would compile them.
 *
 * All modules are indexed first, so that a sample is drawn from all their kernels alike. Each task holds a reference to
 * its program and tasks run in the order of the files, so only a few modules have their text in memory at once. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compile.h"
#include "modules.h"
#include "report.h"

typedef struct Task {
    Module module;
    uint32_t kernel;
    uint64_t position;
    uint64_t lot; /* the lowest are the sample */
} Task;

typedef struct Sweep {
    const CompileOptions *options;
    VECTOR(Task) tasks;
    atomic_size_t compiled;
    atomic_bool hopeless; /* no kernel can be compiled, so the rest are not tried */
} Sweep;

/* Takes the module's reference over. */
static void add_tasks(Sweep *sweep, Module module)
{
    const char *wanted = sweep->options->kernel;
    for (uint32_t kernel = 0; kernel < program_kernel_count(module.program); kernel++) {
        if (wanted && strcmp(wanted, program_kernel(module.program, kernel).name) != 0)
            continue;
        uint64_t ticket[] = {sweep->options->seed, sweep->tasks.count};
        program_retain(module.program);
        VECTOR_PUSH(&command_arena, &sweep->tasks,
                    (Task){module, kernel, sweep->tasks.count, hash_short(ticket, sizeof ticket)});
    }
    program_release(module.program);
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_lots(const void *left, const void *right)
{
    return compare(((const Task *)left)->lot, ((const Task *)right)->lot);
}

static int compare_positions(const void *left, const void *right)
{
    return compare(((const Task *)left)->position, ((const Task *)right)->position);
}

static void draw_sample(Sweep *sweep, size_t size)
{
    qsort(sweep->tasks.items, sweep->tasks.count, sizeof(Task), compare_lots);
    while (sweep->tasks.count > size)
        program_release(sweep->tasks.items[--sweep->tasks.count].module.program);
    qsort(sweep->tasks.items, sweep->tasks.count, sizeof(Task), compare_positions);
}

static void compile_task(Sweep *sweep, const Task *task)
{
    Program *program = task->module.program;
    Arena arena = {0};
    CodegenJob job;
    Diagnostic diagnostic;
    CUresult result = compile_kernels(sweep->options, program, task->kernel, 1, &arena, &job, &diagnostic);
    arena_free(&arena);
    if (result == CUDA_SUCCESS)
        sweep->compiled++;
    else if (modules_report_kernel(task->module.path, program_kernel(program, task->kernel).name, result, &diagnostic))
        sweep->hopeless = true;
}

static void run_task(size_t number, void *data)
{
    Sweep *sweep = data;
    if (!sweep->hopeless)
        compile_task(sweep, &sweep->tasks.items[number]);
    program_release(sweep->tasks.items[number].module.program);
}

static void print_totals(const Sweep *sweep, size_t found, const Modules *modules, uint64_t start)
{
    const CompileOptions *options = sweep->options;
    printf("compiled %zu of %zu kernels for %s in %.1f s", (size_t)sweep->compiled, sweep->tasks.count, options->target,
           (double)(os_nanoseconds() - start) / 1e9);
    if (sweep->tasks.count < found)
        printf("; a sample of %zu with seed %" PRIu64, found, options->seed);
    modules_finish_summary(modules);
}

static void report_totals(const Sweep *sweep, size_t found, const Modules *modules)
{
    report_end();
    report_text("target", "%s", sweep->options->target);
    report_number("kernels", found);
    report_number("tried", sweep->tasks.count);
    report_number("compiled", sweep->compiled);
    modules_finish_report(modules);
}

int compile_each(const CompileOptions *options)
{
    Sweep sweep = {.options = options};
    uint64_t start = os_nanoseconds();
    unsigned threads = options->jobs ? options->jobs : os_processor_count();
    modules_begin_report(options->as_json);
    Modules modules = modules_gather(options->files, threads);
    for (size_t i = 0; i < modules.found.count; i++)
        add_tasks(&sweep, modules.found.items[i]);
    size_t found = sweep.tasks.count;
    if (options->sample && options->sample < found)
        draw_sample(&sweep, options->sample);
    run_in_parallel(sweep.tasks.count, threads, run_task, &sweep);

    if (options->as_json)
        report_totals(&sweep, found, &modules);
    else
        print_totals(&sweep, found, &modules, start);
    return found && sweep.compiled == sweep.tasks.count && !modules.failed ? COMMAND_SUCCEEDED : COMMAND_FAILED;
}
