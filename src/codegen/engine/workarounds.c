/* Two passes of LLVM 22's AMDGPU back end give wrong numbers for some control flow. tests/random finds both. */
#include "codegen/engine/workarounds.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdbool.h>
#include <string.h>

#include "codegen/engine/engine.h"

static LLVMErrorRef run_pass(LLVMModuleRef module, const char *name)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, name, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    return error;
}

static size_t count_blocks(LLVMModuleRef module)
{
    size_t count = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        count += LLVMCountBasicBlocks(function);
    return count;
}

/* FixIrreducible loses a phi's value when one branch leads to two entries of a loop. No branch does once the critical
 * edges are split, but the back end joins them again before it runs that pass. So run it here, on a copy that is kept
 * only if the pass had work to do. */
static LLVMErrorRef make_reducible(LLVMModuleRef *module)
{
    LLVMModuleRef copy = LLVMCloneModule(*module);
    LLVMErrorRef error = run_pass(copy, "break-crit-edges");
    size_t blocks = count_blocks(copy);
    if (!error)
        error = run_pass(copy, "fix-irreducible");
    bool was_irreducible = count_blocks(copy) != blocks;
    LLVMDisposeModule(was_irreducible ? *module : copy);
    if (was_irreducible)
        *module = copy;
    return error;
}

static bool may_be_free(LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value))
        return false;
    /* The back end splits a phi of vectors, with free instructions of its own. */
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind || LLVMIsACastInst(value) ||
        LLVMIsAIntrinsicInst(value))
        return true;
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMExtractElement:
    case LLVMExtractValue:
    case LLVMFNeg:
    case LLVMFreeze:
    case LLVMGetElementPtr:
    case LLVMInsertValue:
        return true;
    default:
        return false;
    }
}

/* NULL unless exactly one branch, and no switch, leads to the block. */
static LLVMBasicBlockRef only_predecessor(LLVMBasicBlockRef block)
{
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    bool is_only = use && !LLVMGetNextUse(use) && LLVMIsABranchInst(LLVMGetUser(use));
    return is_only ? LLVMGetInstructionParent(LLVMGetUser(use)) : NULL;
}

/* Whether the phi ends a plain if or if-else, or starts a loop of one block. */
static bool is_plain(LLVMValueRef phi, unsigned index)
{
    if (LLVMCountIncoming(phi) != 2)
        return false;
    LLVMBasicBlockRef fork = only_predecessor(LLVMGetIncomingBlock(phi, index));
    LLVMBasicBlockRef other = LLVMGetIncomingBlock(phi, 1 - index);
    return other == LLVMGetInstructionParent(phi) || (fork && (fork == other || fork == only_predecessor(other)));
}

/* StructurizeCFG hoists a free instruction, such as a zero extension, out of an "else" block, and rewires the phi that
 * takes it as if the block were half of a plain if-else (llvm-project pull 183792). Where it is not, pass the value
 * through a select, which is not free to that pass and which instruction selection folds away. */
static void pin_incoming(LLVMBuilderRef builder, LLVMValueRef phi, unsigned index)
{
    static const char name[] = "llvm.amdgcn.wavefrontsize";
    LLVMValueRef value = LLVMGetIncomingValue(phi, index);
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, index);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    if (is_plain(phi, index) || LLVMGetNumSuccessors(branch) != 1 || !may_be_free(value))
        return;
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(block));
    LLVMValueRef query = LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), NULL, 0);
    LLVMPositionBuilderBefore(builder, branch);
    LLVMValueRef wave_size = LLVMBuildCall2(builder, LLVMGlobalGetValueType(query), query, NULL, 0, "");
    LLVMValueRef always = LLVMBuildICmp(builder, LLVMIntNE, wave_size,
                                        LLVMConstInt(LLVMTypeOf(wave_size), ENGINE_NO_WAVE_SIZE, false), "");
    LLVMSetOperand(phi, index, LLVMBuildSelect(builder, always, value, LLVMConstNull(LLVMTypeOf(value)), ""));
}

static void pin_in_function(LLVMBuilderRef builder, LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
            for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
                pin_incoming(builder, phi, i);
}

LLVMErrorRef workarounds_apply(LLVMModuleRef *module, TargetKind target)
{
    /* NVIDIA's optimiser, too, goes wrong on some cycles with several entries. */
    LLVMErrorRef error = target == TARGET_CPU ? NULL : make_reducible(module);
    if (target != TARGET_AMDGPU)
        return error;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(*module));
    for (LLVMValueRef function = LLVMGetFirstFunction(*module); function; function = LLVMGetNextFunction(function))
        pin_in_function(builder, function);
    LLVMDisposeBuilder(builder);
    return error;
}
