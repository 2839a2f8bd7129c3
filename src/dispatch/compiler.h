/* Compile jobs. They run in cuprite-compile processes, which are kept warm, one for each thread that is compiling. */
#pragma once

#include "dispatch/protocol.h"

/* As CUPRITE_ENGINE spells them; ends with NULL. */
extern const char *const compiler_engine_names[];

/* Reads the settings and lets go of any warm process. It neither looks for the compiler nor starts it. */
CUresult compiler_open(Diagnostic *diagnostic);
CodegenEngine compiler_engine(void);
/* How many jobs run at once: one for each processor, and two at least. */
unsigned compiler_capacity(void);

/* A hash that changes with the compiler's build, found without starting it. */
CUresult compiler_identity(Hash *identity, Diagnostic *diagnostic);

/* Does what codegen_compile does, and also gives the reply that the results point into. `subject` names the job in a
 * diagnostic. A compiler that is missing or does not start is CUDA_ERROR_JIT_COMPILER_NOT_FOUND, one that crashes is
 * CUDA_ERROR_INVALID_PTX, and one that hangs is CUDA_ERROR_TIMEOUT. */
CUresult compiler_run(Arena *arena, CodegenJob *job, const char *subject, ProtocolMessage *reply,
                      Diagnostic *diagnostic);
