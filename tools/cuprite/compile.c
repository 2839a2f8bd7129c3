/* cuprite compile: its options, and compiling one file into one output. */
#include "compile.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/settings.h"
#include "command.h"
#include "report.h"

static const char help[] =
    "Usage: cuprite compile FILE --target TARGET [OPTION...] [-o OUT]\n"
    "       cuprite compile --each FILE... --target TARGET [OPTION...]\n\n"
    "Compiles the kernels of FILE, which is PTX or a fat binary, into one code object.\n"
    "With --each, compiles every kernel on its own, keeps nothing, and reports those that fail;\n"
    "a FILE may then also be a program or a library.\n\n"
    "  --target TARGET  an AMD GPU (gfx1100), a CPU level (x86-64-v3) or an NVIDIA GPU (sm_80)\n"
    "  -o, --output OUT where to write; - is standard output\n"
    "  --resources      report each kernel's registers, LDS and scratch memory\n"
    "  --json           report those, or the outcome of --each, as JSON\n"
    "  --kernel NAME    only this kernel\n"
    "  --engine ENGINE  llvm or comgr (default: CUPRITE_ENGINE, else llvm)\n"
    "  --emit STAGE     code (default), ir, optimised-ir or assembly\n"
    "  --block N        no block will have more than N threads (default: the kernel's own bound)\n"
    "  --variant LIST   what else to assume, separated by commas: none, or any of host-visible (default),\n"
    "                   guarded, warps-in-rows, one-row, whole-waves, sliced, spill, scheduled, software-matrix\n"
    "  --sample N       with --each: only N kernels, chosen at random\n"
    "  --seed N         with --each: the seed of that choice (default: 0)\n"
    "  -j, --jobs N     with --each: how many to compile at once (default: one for each processor)\n";

enum {
    TINY_SPILL_OFFSET = 128,
    MAX_JOBS = 1024
};

static const char *const stage_names[] = {[CODEGEN_STAGE_CODE] = "code",
                                          [CODEGEN_STAGE_IR] = "ir",
                                          [CODEGEN_STAGE_OPTIMISED_IR] = "optimised-ir",
                                          [CODEGEN_STAGE_ASSEMBLY] = "assembly",
                                          NULL};

/* In the order of the bits of KernelVariantFlag. */
static const char *const flag_names[] = {"spill",       "host-visible", "guarded",   "warps-in-rows",
                                         "one-row",     "sliced",       "scheduled", "software-matrix",
                                         "whole-waves", "none",         NULL};
enum {
    FLAG_NONE = KERNEL_VARIANT_WHOLE_WAVES << 1
};

static CUresult apply_option(int letter, const char *value, CompileOptions *options, Diagnostic *diagnostic)
{
    switch (letter) {
    case 't':
        options->target = value;
        return CUDA_SUCCESS;
    case 'k':
        if (options->kernel)
            return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "--kernel can be given only once");
        options->kernel = value;
        return CUDA_SUCCESS;
    case 'o':
        options->output = value;
        return CUDA_SUCCESS;
    case 'a':
        options->each = true;
        return CUDA_SUCCESS;
    case 'r':
        options->reports = true;
        return CUDA_SUCCESS;
    case 'J':
        options->reports = options->as_json = true;
        return CUDA_SUCCESS;
    case 'e':
        return setting_parse_choice("--engine", value, compiler_engine_names, &options->engine, diagnostic);
    case 'm':
        return setting_parse_choice("--emit", value, stage_names, &options->stage, diagnostic);
    case 'v':
        return setting_parse_set("--variant", value, flag_names, &options->flags, diagnostic);
    case 'b':
        return setting_parse_number("--block", value, 1, KERNEL_MAX_BLOCK_THREADS, &options->block, diagnostic);
    case 'n':
        return setting_parse_number("--sample", value, 1, UINT32_MAX, &options->sample, diagnostic);
    case 's':
        return setting_parse_number("--seed", value, 0, UINT64_MAX, &options->seed, diagnostic);
    default:
        return setting_parse_number("--jobs", value, 1, MAX_JOBS, &options->jobs, diagnostic);
    }
}

/* NULL if the options go together. */
static const char *find_conflict(const CompileOptions *options)
{
    if (!options->file_count)
        return "name a file to compile";
    if (!options->target)
        return "name a target, as in --target gfx1100";
    if (options->each && options->reports && !options->as_json)
        return "--resources does not go with --each";
    if (options->each)
        return options->output ? "--each writes no output, so it takes no -o" : NULL;
    if (options->file_count > 1)
        return "several files need --each";
    if (options->sample || options->seed || options->jobs)
        return "--sample, --seed and --jobs need --each";
    if (options->reports && options->stage != CODEGEN_STAGE_CODE)
        return "resources are known only with --emit code";
    if (options->reports)
        return options->output && strcmp(options->output, "-") == 0 ? "the report needs standard output" : NULL;
    return options->output ? NULL : "name the output with -o, or ask for --resources";
}

static CUresult read_options(int argument_count, char **arguments, CompileOptions *options, Diagnostic *diagnostic)
{
    static const struct option known[] = {
        {"target", required_argument, NULL, 't'}, {"kernel", required_argument, NULL, 'k'},
        {"output", required_argument, NULL, 'o'}, {"engine", required_argument, NULL, 'e'},
        {"emit", required_argument, NULL, 'm'},   {"variant", required_argument, NULL, 'v'},
        {"block", required_argument, NULL, 'b'},  {"each", no_argument, NULL, 'a'},
        {"sample", required_argument, NULL, 'n'}, {"seed", required_argument, NULL, 's'},
        {"jobs", required_argument, NULL, 'j'},   {"resources", no_argument, NULL, 'r'},
        {"json", no_argument, NULL, 'J'},         {0},
    };
    TRY(compiler_open(diagnostic));
    *options = (CompileOptions){.engine = compiler_engine(), .flags = KERNEL_VARIANT_HOST_VISIBLE};
    for (int letter; (letter = getopt_long(argument_count, arguments, ":o:j:", known, NULL)) != -1;) {
        if (letter == '?')
            return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "there is no option '%s'", arguments[optind - 1]);
        if (letter == ':' || (!strchr("arJ", letter) && !optarg[0]))
            return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "an option lacks its value, at '%s'",
                            arguments[optind - 1]);
        TRY(apply_option(letter, optarg, options, diagnostic));
    }
    options->flags &= ~FLAG_NONE;
    options->files = arguments + optind;
    options->file_count = argument_count - optind;
    const char *conflict = find_conflict(options);
    return conflict ? diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "%s", conflict) : CUDA_SUCCESS;
}

static KernelVariant variant_of(const CompileOptions *options, const ProgramKernel *kernel)
{
    KernelVariant variant = {kernel->max_block_threads, options->flags, 0};
    if (options->block && !kernel->required_threads[0])
        variant.block_bound = MIN(variant.block_bound, options->block);
    if (variant.flags & KERNEL_VARIANT_ONE_ROW)
        variant.flags |= KERNEL_VARIANT_WARPS_IN_ROWS;
    if (variant.flags & KERNEL_VARIANT_SPILL) {
        variant.flags |= KERNEL_VARIANT_SLICED;
        variant.spill_offset = TINY_SPILL_OFFSET;
    }
    return variant;
}

CUresult compile_kernels(const CompileOptions *options, Program *program, uint32_t first, uint32_t count, Arena *arena,
                         CodegenJob *job, Diagnostic *diagnostic)
{
    *job = (CodegenJob){.target = options->target,
                        .engine = options->engine,
                        .stage = options->stage,
                        .kernels = ARENA_ARRAY(arena, CodegenKernel, count),
                        .kernel_count = count};
    if (!job->kernels)
        return diagnose(diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    for (uint32_t i = 0; i < count; i++) {
        ProgramKernel description = program_kernel(program, first + i);
        CodegenKernel *kernel = &job->kernels[i];
        kernel->variant = variant_of(options, &description);
        TRY(program_slice(program, first + i, arena, &kernel->slice, &kernel->slice_size, diagnostic));
    }
    ProtocolMessage reply;
    return compiler_run(arena, job, count == 1 ? program_kernel(program, first).name : "the module", &reply,
                        diagnostic);
}

static CUresult write_output(const char *path, const CodegenJob *job, Diagnostic *diagnostic)
{
    FILE *stream = strcmp(path, "-") == 0 ? stdout : os_file_open(path, "wb");
    bool written = stream && fwrite(job->output, 1, job->output_size, stream) == job->output_size;
    if (stream && stream != stdout)
        written &= fclose(stream) == 0;
    if (!written)
        return diagnose(diagnostic, CUDA_ERROR_OPERATING_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    return CUDA_SUCCESS;
}

static void report_resources(const CompileOptions *options, const Program *program, uint32_t first,
                             const CodegenJob *job)
{
    report_open(options->as_json);
    report_text("target", "%s", options->target);
    report_begin_list("kernels");
    for (size_t i = 0; i < job->kernel_count; i++) {
        const KernelResources *resources = &job->kernels[i].resources;
        ProgramKernel kernel = program_kernel(program, first + i);
        report_begin_object(NULL);
        report_text("name", "%s", kernel.name);
        if (resources->registers)
            report_number("registers", resources->registers);
        report_number("lds_bytes", resources->fixed_shared_bytes);
        report_number("scratch_bytes", resources->local_bytes);
        report_end();
    }
    report_end();
    report_close();
}

static CUresult compile_program(const CompileOptions *options, Program *program, Arena *arena, Diagnostic *diagnostic)
{
    program_keep_text(program);
    TRY(program_prepare(program, diagnostic));
    uint32_t first = 0;
    uint32_t count = options->kernel ? 1 : program_kernel_count(program);
    if (options->kernel && !program_find_kernel(program, options->kernel, &first))
        return diagnose(diagnostic, CUDA_ERROR_NOT_FOUND,
                        "%s has no kernel '%s'; a C++ kernel goes by its mangled name", options->files[0],
                        options->kernel);
    if (!count)
        return diagnose(diagnostic, CUDA_ERROR_NOT_FOUND, "%s has no kernels", options->files[0]);
    CodegenJob job;
    TRY(compile_kernels(options, program, first, count, arena, &job, diagnostic));
    if (options->output)
        TRY(write_output(options->output, &job, diagnostic));
    if (options->reports)
        report_resources(options, program, first, &job);
    return CUDA_SUCCESS;
}

static CUresult compile_file(const CompileOptions *options, Diagnostic *diagnostic)
{
    Program *program;
    TRY(program_open_file(options->files[0], &program, diagnostic));
    Arena arena = {0};
    CUresult result = compile_program(options, program, &arena, diagnostic);
    arena_free(&arena);
    program_release(program);
    return result;
}

static int run(int argument_count, char **arguments)
{
    CompileOptions options;
    Diagnostic diagnostic;
    if (read_options(argument_count, arguments, &options, &diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_MISUSED, "%s; see 'cuprite compile --help'", diagnostic.text);
    if (options.each)
        return compile_each(&options);
    if (compile_file(&options, &diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_FAILED, "%s", diagnostic.text);
    return COMMAND_SUCCEEDED;
}

const Command compile_command = {"compile", "compile PTX or a fat binary for a GPU", help, run};
