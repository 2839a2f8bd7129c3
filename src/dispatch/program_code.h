/* From a prepared program to code: its index, the slice of a kernel, and that slice compiled. */
#pragma once

#include "dispatch/code.h"
#include "dispatch/program.h"

const PtxIndex *program_index(const Program *program);

/* For a caller that will slice many kernels: the program keeps its text, however large. */
void program_keep_text(Program *program);
/* Regains the text if need be. The slice is in the arena, even with CUDA_ERROR_NOT_SUPPORTED, which refuses a
 * placeholder or a kernel that is too large. */
CUresult program_slice(Program *program, uint32_t number, Arena *arena, const char **slice, size_t *size,
                       Diagnostic *diagnostic);

/* Whether this process had to read the text to index it. */
bool program_is_new(const Program *program);

/* The variant that serves every launch but those that spill or run in slices. */
KernelVariant program_general_variant(const Program *program, uint32_t number, const char *target);
void program_order(const Program *program, uint32_t number, const char *target, KernelVariant variant,
                   CodeOrder *order);
/* Cuts the kernel's slice into the arena, and keeps it in the history. */
CUresult program_source(Program *program, uint32_t number, Arena *arena, CodeSource *source, Diagnostic *diagnostic);

/* Code that the application waits for, in the arena: from the disk cache, or compiled and put there. Where the cache
 * has only the general variant, as after `cuprite precompile`, it gives that. */
CUresult program_code(Program *program, uint32_t number, const char *target, KernelVariant variant, Arena *arena,
                      BackendCode *code, Diagnostic *diagnostic);
/* Starts compiling code that program_code is about to be asked for. */
void program_expect_code(Program *program, uint32_t number, const char *target, KernelVariant variant);
/* The same for a guess, which is acted on only within limits. */
void program_guess_code(Program *program, uint32_t number, const char *target, KernelVariant variant);
