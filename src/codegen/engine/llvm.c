/* The LLVM engine, through LLVM 22's C API. */
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/engine/engine.h"
#include "codegen/engine/workarounds.h"

typedef struct Session {
    Compilation *compilation;
    LLVMContextRef context;
    LLVMTargetMachineRef machine;
    LLVMModuleRef module;
    CUresult reported; /* by the diagnostic handler */
} Session;

#define INITIALIZE(name)                \
    LLVMInitialize##name##TargetInfo(); \
    LLVMInitialize##name##Target();     \
    LLVMInitialize##name##TargetMC();   \
    LLVMInitialize##name##AsmPrinter()

static void initialize(void)
{
    INITIALIZE(AMDGPU);
    INITIALIZE(NVPTX);
    INITIALIZE(X86);
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeX86AsmParser();
}

/* Before every compile, because a comgr that shares this LLVM resets them whenever it links. */
static void set_options(TargetKind target)
{
    const char *const options[] = {"cuprite-compile", ENGINE_LLVM_OPTION, ENGINE_LLVM_NO_SLP,
                                   target == TARGET_NVPTX ? "-disable-machine-cse=true" : "-disable-machine-cse=false"};
    LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
}

/* Takes over a message of LLVM's. */
static CUresult fail(const Session *session, const char *what, char *message)
{
    CUresult result =
        diagnose(session->compilation->diagnostic, CUDA_ERROR_INVALID_PTX,
                 "LLVM could not %s for %s; please report this: %s", what, session->compilation->target->name, message);
    LLVMDisposeMessage(message);
    return result;
}

static void note_diagnostic(LLVMDiagnosticInfoRef info, void *data)
{
    static const char frame_size[] = "stack frame size (";
    Session *session = data;
    char *message = LLVMGetDiagInfoDescription(info);
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError && session->reported == CUDA_SUCCESS) {
        session->reported = fail(session, "compile the kernel", message);
        return;
    }
    const char *size = strstr(message, frame_size);
    if (size)
        session->compilation->stack_bytes += strtoull(size + strlen(frame_size), NULL, 10);
    LLVMDisposeMessage(message);
}

static CUresult create_machine(Session *session)
{
    const Target *target = session->compilation->target;
    LLVMTargetRef back_end;
    char *message;
    if (LLVMGetTargetFromTriple(target->triple, &back_end, &message))
        return fail(session, "find its back end", message);
    /* At the highest level AMDGPU's back end runs GVN, which makes new phis of the kind that workarounds.c guards. */
    LLVMCodeGenOptLevel level = target->kind == TARGET_AMDGPU ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelAggressive;
    session->machine = LLVMCreateTargetMachine(back_end, target->triple, target->name, target->features, level,
                                               LLVMRelocPIC, LLVMCodeModelSmall);
    return CUDA_SUCCESS;
}

static CUresult read_module(Session *session)
{
    Bytes text = session->compilation->bytes;
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(text.data, text.size, "kernel", true);
    char *message = NULL;
    bool failed = LLVMParseIRInContext2(session->context, buffer, &session->module, &message);
    LLVMDisposeMemoryBuffer(buffer);
    if (failed)
        return fail(session, "read the translation", message);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(session->machine);
    LLVMSetModuleDataLayout(session->module, layout);
    LLVMDisposeTargetData(layout);
    if (LLVMVerifyModule(session->module, LLVMReturnStatusAction, &message))
        return fail(session, "verify the translation", message);
    LLVMDisposeMessage(message);
    return CUDA_SUCCESS;
}

static const char *passes_for(TargetKind target)
{
    if (target == TARGET_CPU)
        return "default<O3>";
    /* The back end merges accesses only after it has given each its own pointer, which hides their neighbours. */
    if (target == TARGET_AMDGPU)
        return "default<O3>,function(load-store-vectorizer)";
    /* NVIDIA's assembler optimises again, and makes slower code of what LLVM has moved or shared. So only tidy up. */
    return "function(mem2reg),cgscc(inline),globaldce,"
           "function(sroa,early-cse,instsimplify,infer-alignment,simplifycfg)";
}

/* PTX comes unrolled as its author wanted it. */
static CUresult optimise(Session *session)
{
    TargetKind target = session->compilation->target->kind;
    bool is_cpu = target == TARGET_CPU;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopUnrolling(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, is_cpu);
    LLVMPassBuilderOptionsSetLoopVectorization(options, is_cpu);
    LLVMErrorRef error = LLVMRunPasses(session->module, passes_for(target), session->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error)
        error = workarounds_apply(&session->module, target);
    if (!error)
        return CUDA_SUCCESS;
    char *message = LLVMGetErrorMessage(error);
    CUresult result = fail(session, "optimise the kernel", LLVMCreateMessage(message));
    LLVMDisposeErrorMessage(message);
    return result;
}

static CUresult keep(Compilation *compilation, const char *data, size_t size)
{
    compilation->bytes = (Bytes){arena_string(compilation->arena, data, size), size};
    return compilation->bytes.data ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult print(Session *session)
{
    char *text = LLVMPrintModuleToString(session->module);
    CUresult result = keep(session->compilation, text, strlen(text));
    LLVMDisposeMessage(text);
    return result;
}

static CUresult emit(Session *session, bool as_text)
{
    LLVMMemoryBufferRef buffer;
    char *message;
    if (LLVMTargetMachineEmitToMemoryBuffer(session->machine, session->module,
                                            as_text ? LLVMAssemblyFile : LLVMObjectFile, &message, &buffer))
        return fail(session, "write code", message);
    CUresult result = keep(session->compilation, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return result;
}

static CUresult run(Session *session, CodegenStage stage)
{
    TRY(create_machine(session));
    TRY(read_module(session));
    if (stage == CODEGEN_STAGE_IR)
        return CUDA_SUCCESS;
    TRY(optimise(session));
    if (stage == CODEGEN_STAGE_OPTIMISED_IR)
        return print(session);
    return emit(session, stage == CODEGEN_STAGE_ASSEMBLY || session->compilation->target->kind == TARGET_NVPTX);
}

CUresult llvm_compile(Compilation *compilation, CodegenStage stage)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
    set_options(compilation->target->kind);
    Session session = {.compilation = compilation, .context = LLVMContextCreate()};
    LLVMContextSetDiagnosticHandler(session.context, note_diagnostic, &session);
    CUresult result = run(&session, stage);
    LLVMDisposeModule(session.module);
    LLVMDisposeTargetMachine(session.machine);
    LLVMContextDispose(session.context);
    return result == CUDA_SUCCESS ? session.reported : result;
}
