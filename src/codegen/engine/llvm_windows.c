/* Windows releases have no LLVM of their own: comgr compiles there. */
#include "codegen/engine/engine.h"

CUresult llvm_compile(Compilation *compilation, CodegenStage stage)
{
    if (stage == CODEGEN_STAGE_IR)
        return CUDA_SUCCESS;
    return diagnose(compilation->diagnostic, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                    "on Windows, Cuprite compiles only for AMD GPUs, and only through comgr; unset CUPRITE_ENGINE");
}
