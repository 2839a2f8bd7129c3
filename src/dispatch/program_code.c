/* Which code a program's kernel gets, and when it is compiled. */
#include "dispatch/program_code.h"

#include "dispatch/cache.h"
#include "dispatch/history.h"
#include "dispatch/prefetch.h"
#include "dispatch/private.h"
#include "dispatch/progress.h"

/* cudart launches a kernel as soon as it has looked it up, and then no guess is needed. */
static const uint64_t guess_delay = 2000000;
/* A program that runs this long on general code has the better code compiled for its next run. */
static const uint64_t improvement_delay = UINT64_C(10) * 1000000000;

/* Some programs look up every kernel that they have. Each compile that proves needed pays for one more guess. */
static atomic_int guesses_left = 32;

void program_order(const Program *program, uint32_t number, const char *target, KernelVariant variant, CodeOrder *order)
{
    code_order(ptx_index_kernel(program_index(program), number)->hash, target, variant, order);
}

KernelVariant program_general_variant(const Program *program, uint32_t number, const char *target)
{
    uint32_t flags = (KERNEL_VARIANT_HOST_VISIBLE | KERNEL_VARIANT_GUARDED) & kernel_relevant_flags(target);
    return (KernelVariant){.block_bound = program_kernel(program, number).max_block_threads, .flags = flags};
}

CUresult program_source(Program *program, uint32_t number, Arena *arena, CodeSource *source, Diagnostic *diagnostic)
{
    source->name = program_kernel(program, number).name;
    TRY(program_slice(program, number, arena, &source->slice, &source->slice_size, diagnostic));
    history_keep_source(ptx_index_kernel(program_index(program), number)->hash, source);
    return CUDA_SUCCESS;
}

static bool find_general_code(const Program *program, uint32_t number, const CodeOrder *wanted, Arena *arena,
                              BackendCode *code)
{
    uint32_t unserved_flags = KERNEL_VARIANT_SPILL | KERNEL_VARIANT_SLICED | dispatch_forced_flags;
    CodeOrder general;
    program_order(program, number, wanted->target, program_general_variant(program, number, wanted->target), &general);
    return !(wanted->variant.flags & unserved_flags) && code_find(&general, arena, code);
}

static CUresult compile_now(Program *program, uint32_t number, const CodeOrder *order, Arena *arena, BackendCode *code,
                            Diagnostic *diagnostic)
{
    CodeSource source;
    prefetch_cancel(order->kernel);
    prefetch_history(order->target);
    TRY(program_source(program, number, arena, &source, diagnostic));
    guesses_left++;
    progress_begin_wait(source.name);
    CUresult result = code_compile(order, &source, arena, code, diagnostic);
    progress_end_wait();
    return result;
}

CUresult program_code(Program *program, uint32_t number, const char *target, KernelVariant variant, Arena *arena,
                      BackendCode *code, Diagnostic *diagnostic)
{
    CodeOrder order;
    program_order(program, number, target, variant, &order);
    if (!code_find(&order, arena, code)) {
        if (find_general_code(program, number, &order, arena, code))
            prefetch_add(&order, improvement_delay);
        else
            TRY(compile_now(program, number, &order, arena, code, diagnostic));
    }
    history_note(&order);
    return CUDA_SUCCESS;
}

static void compile_later(Program *program, uint32_t number, const char *target, KernelVariant variant, uint64_t delay)
{
    CodeOrder order;
    program_order(program, number, target, variant, &order);
    Arena arena = {0};
    BackendCode code;
    CodeSource source;
    Diagnostic unused;
    if (cache_is_on() && !code_find(&order, &arena, &code) &&
        !find_general_code(program, number, &order, &arena, &code) &&
        program_source(program, number, &arena, &source, &unused) == CUDA_SUCCESS)
        prefetch_add(&order, delay);
    arena_free(&arena);
}

void program_expect_code(Program *program, uint32_t number, const char *target, KernelVariant variant)
{
    compile_later(program, number, target, variant, 0);
}

/* Guessing only in a module's first run keeps a kernel that is never launched from starting a compiler in each. */
void program_guess_code(Program *program, uint32_t number, const char *target, KernelVariant variant)
{
    if (!program_is_new(program) || guesses_left <= 0)
        return;
    guesses_left--;
    compile_later(program, number, target, variant, guess_delay);
}
