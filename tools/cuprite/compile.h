/* What the two modes of 'cuprite compile' share. */
#pragma once

#include "dispatch/compiler.h"
#include "dispatch/program_code.h"

typedef struct CompileOptions {
    char **files;
    int file_count;
    const char *target;
    const char *kernel; /* NULL for all */
    const char *output;
    int engine;     /* CodegenEngine */
    int stage;      /* CodegenStage */
    uint32_t flags; /* KernelVariantFlag */
    uint64_t block; /* 0 for each kernel's own bound */
    bool reports;
    bool as_json;
    bool each;
    uint64_t sample; /* 0 for all */
    uint64_t seed;
    uint64_t jobs;
} CompileOptions;

/* Compiles `count` kernels from `first` on into one output, which is in the arena. */
CUresult compile_kernels(const CompileOptions *options, Program *program, uint32_t first, uint32_t count, Arena *arena,
                         CodegenJob *job, Diagnostic *diagnostic);

/* The mode --each. Gives the exit status. */
int compile_each(const CompileOptions *options);
