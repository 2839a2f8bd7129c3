/* The two engines, which turn IR text into code. They run outside arena_run, because they own more than the arena. */
#pragma once

#include "codegen/codegen.h"
#include "codegen/target.h"

/* In the arena, and followed by a NUL that the size leaves out. */
typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

typedef struct Compilation {
    Arena *arena;
    const Target *target;
    Diagnostic *diagnostic;
    Bytes bytes;          /* each step replaces its input by its output */
    uint64_t stack_bytes; /* the frames of all functions together; only for the CPU */
} Compilation;

/* What both engines tell LLVM. The kernel lays out all of LDS itself. */
#define ENGINE_LLVM_OPTION "-disable-promote-alloca-to-lds"
/* LLVM 22's SLP vectoriser mixes up the operands of products of signed with unsigned bytes, as in the u8 by s8 cases of
 * ptx/matrix/mma_int8.ptx. PTX spells out its packed arithmetic, so little is lost without it. */
#define ENGINE_LLVM_NO_SLP "-vectorize-slp=false"

enum {
    ENGINE_NO_WAVE_SIZE = 48 /* but within the range that LLVM knows wave sizes to have */
};

/* From IR to this stage. Code is an object file that is not linked, or PTX. */
CUresult llvm_compile(Compilation *compilation, CodegenStage stage);
/* From IR to an AMDGPU object file that is not linked. */
CUresult comgr_compile(Compilation *compilation);
/* From that to a code object. */
CUresult comgr_link(Compilation *compilation);
