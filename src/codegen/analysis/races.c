/* Kernels of released applications that lack a barrier.
 *
 * Two of ggml's, until llama.cpp's pull request 26385, reduce over the block twice through the same shared memory. A
 * warp that is far enough ahead overwrites the first partial results before another has read them. All warps of the
 * block run each shuffle in these kernels, so a barrier is safe before the one that follows that read.
 *
 * Two of cuSOLVER's make the table of pairs for Jacobi's method. In each round the lanes of one warp all store a word,
 * and then load their neighbours' as if in lockstep. */
#include <string.h>

#include "codegen/analysis/plan.h"

static bool reduces_twice(const char *name)
{
    static const struct {
        const char *prefix;
        const char *signature;
    } kernels[] = {{"_Z12soft_max_f32I", "Pf15soft_max_params"}, {"_Z14group_norm_f32I", "EEvPKfPfiif"}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (strncmp(name, kernels[i].prefix, strlen(kernels[i].prefix)) == 0 && strstr(name, kernels[i].signature))
            return true;
    return false;
}

const PtxInstruction *plan_find_missing_barrier(const FunctionPlan *kernel)
{
    const Flow *flow = kernel->flow;
    if (!reduces_twice(kernel->source->name))
        return NULL;
    bool follows_barrier = false;
    for (const FlowBlock *block = flow->blocks; block < flow->blocks + flow->block_count; block++) {
        const PtxInstruction *first = &kernel->source->instructions[block->first];
        if (follows_barrier && first->opcode == PTX_OP_SHFL)
            return first;
        follows_barrier |= kernel->meetings[block->first] == MEETING_BARRIER;
    }
    return NULL;
}

bool plan_lacks_warp_barriers(const PtxFunction *function)
{
    static const char *const prefixes[] = {"_Z16svd_music_kernelI", "_Z18syevj_music_kernelI"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(function->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}
