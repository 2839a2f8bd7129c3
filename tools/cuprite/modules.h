/* For commands that compile many kernels: gathering the modules of files, and sharing work among threads. */
#pragma once

#include "command.h"
#include "dispatch/program_code.h"

typedef struct Module {
    const char *path;
    Program *program; /* prepared; it keeps its text once a kernel has been sliced */
} Module;

/* Zeroed is empty. Each failure has been reported on standard output. */
typedef struct Modules {
    VECTOR(Module) found;
    size_t failed;
    size_t without_ptx;
} Modules;

/* As JSON, failures go into a list. The caller ends that, adds its totals, and finishes the report. */
void modules_begin_report(bool as_json);
void modules_finish_report(const Modules *modules);

/* Finds and indexes the modules of programs, libraries, images and folders of them. `paths` ends with NULL. The caller
 * releases each program. */
Modules modules_gather(char *const *paths, unsigned threads);
/* Ends a summary: says how many modules were of no use, if any, and ends the line. */
void modules_finish_summary(const Modules *modules);
/* Says on standard output why a kernel was not compiled. Gives true, and says so once on standard error, if the cause
 * will stop every other kernel too. */
bool modules_report_kernel(const char *path, const char *name, CUresult result, const Diagnostic *diagnostic);

/* Calls `work` with each number below `count`, starting them in order, on up to that many threads. */
void run_in_parallel(size_t count, unsigned threads, void (*work)(size_t number, void *data), void *data);
