/* Compiled code: its key in the cache, and compiling each piece only once at a time. */
#include "dispatch/code.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/locked.h"
#include "base/log.h"
#include "dispatch/cache.h"
#include "dispatch/compiler.h"
#include "dispatch/trace.h"

/* A compile that is under way. */
typedef struct Claim {
    Link link;
    const CodeOrder *order;
} Claim;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t claim_ended = PTHREAD_COND_INITIALIZER;
static Link *claims;

void code_order(Hash kernel, const char *target, KernelVariant variant, CodeOrder *order)
{
    memset(order, 0, sizeof *order);
    order->kernel = kernel;
    order->variant = variant;
    snprintf(order->target, sizeof order->target, "%s", target);
}

bool code_orders_equal(const CodeOrder *a, const CodeOrder *b)
{
    return hash_equal(a->kernel, b->kernel) && strcmp(a->target, b->target) == 0 &&
           memcmp(&a->variant, &b->variant, sizeof a->variant) == 0;
}

static CUresult key_of(const CodeOrder *order, Hash *key, Diagnostic *diagnostic)
{
    CodegenEngine engine = compiler_engine();
    TRY(compiler_identity(key, diagnostic));
    *key = hash_append(*key, &order->kernel, sizeof order->kernel);
    *key = hash_append(*key, order->target, strlen(order->target));
    *key = hash_append(*key, &engine, sizeof engine);
    *key = hash_append(*key, &order->variant, sizeof order->variant);
    return CUDA_SUCCESS;
}

static BackendCode code_of(const CodegenJob *job)
{
    return (BackendCode){job->output, job->output_size, job->kernels->symbol, job->kernels->resources};
}

/* Which LLVM and comgr the compiler loads is known only once it has run, so they are checked here and not in the key.
 */
bool code_find(const CodeOrder *order, Arena *arena, BackendCode *code)
{
    Hash key;
    Diagnostic unused;
    void *bytes;
    size_t size;
    if (key_of(order, &key, &unused) != CUDA_SUCCESS || !cache_load(key, &bytes, &size))
        return false;
    ProtocolMessage reply = {arena_string(arena, bytes, size), size};
    free(bytes);
    CodegenJob job = {.kernels = &(CodegenKernel){0}, .kernel_count = 1};
    ProtocolOutcome outcome;
    if (!reply.bytes || protocol_read_reply(arena, reply, &job, &outcome) != CUDA_SUCCESS ||
        outcome.result != CUDA_SUCCESS ||
        !hash_equal(outcome.libraries_identity, protocol_identify_libraries(&outcome)))
        return false;
    *code = code_of(&job);
    return true;
}

static bool is_claimed(const CodeOrder *order)
{
    for (const Link *link = claims; link; link = link->next)
        if (code_orders_equal(CONTAINER_OF(link, Claim, link)->order, order))
            return true;
    return false;
}

static void begin_claim(Claim *claim)
{
    LOCKED(&lock);
    while (is_claimed(claim->order))
        pthread_cond_wait(&claim_ended, &lock);
    link_insert(&claims, &claim->link);
}

static void end_claim(Claim *claim)
{
    LOCKED(&lock);
    link_remove(&claim->link);
    pthread_cond_broadcast(&claim_ended);
}

static CUresult compile(const CodeOrder *order, const CodeSource *source, Arena *arena, BackendCode *code,
                        Diagnostic *diagnostic)
{
    CodegenKernel kernel = {.slice = source->slice, .slice_size = source->slice_size, .variant = order->variant};
    CodegenJob job = {.target = order->target, .engine = compiler_engine(), .kernels = &kernel, .kernel_count = 1};
    uint64_t start = os_nanoseconds();
    Hash key;
    ProtocolMessage reply;
    TRY(key_of(order, &key, diagnostic));
    CUresult result = compiler_run(arena, &job, source->name, &reply, diagnostic);
    trace_event("compile", source->name, start,
                (TraceField[]){{"target", order->target}, {"ptx", result ? source->slice : NULL}, {0}});
    TRY(result);
    cache_store(key, reply.bytes, reply.size);
    log_message(LOG_INFO, "compiled %s for %s in %.0f ms (blocks of up to %u, flags %#x)", source->name, order->target,
                (double)(os_nanoseconds() - start) / 1e6, order->variant.block_bound, order->variant.flags);
    *code = code_of(&job);
    return CUDA_SUCCESS;
}

CUresult code_compile(const CodeOrder *order, const CodeSource *source, Arena *arena, BackendCode *code,
                      Diagnostic *diagnostic)
{
    Claim claim = {.order = order};
    begin_claim(&claim);
    CUresult result = code_find(order, arena, code) ? CUDA_SUCCESS : compile(order, source, arena, code, diagnostic);
    end_claim(&claim);
    return result;
}
