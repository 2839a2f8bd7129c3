/* Kernels: which variant a launch needs, and the variants that have been loaded. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/os.h"
#include "dispatch/private.h"
#include "dispatch/progress.h"

enum {
    WARP_THREADS = 32,
    LEAST_BLOCK_BOUND = 256,
    SPILL_GRANULE = 128
};

/* What a family of targets has no use for. Leaving it out of a variant saves compiling the same code again. */
typedef struct TargetFamily {
    const char *prefix;
    uint32_t idle_flags;
    uint32_t block_bound;
} TargetFamily;

static const TargetFamily target_families[] = {
    /* All memory is the host's, and after a fault the back end itself runs nothing more. */
    {"x86", KERNEL_VARIANT_HOST_VISIBLE | KERNEL_VARIANT_GUARDED | KERNEL_VARIANT_WHOLE_WAVES,
     KERNEL_MAX_BLOCK_THREADS},
    /* PTX's atomics say their own scope. */
    {"sm_", KERNEL_VARIANT_HOST_VISIBLE | KERNEL_VARIANT_WHOLE_WAVES, 0},
    /* On RDNA a wave is one warp. */
    {"gfx1", KERNEL_VARIANT_WHOLE_WAVES, 0},
    {"", 0, 0},
};

static const TargetFamily *family_of(const char *target)
{
    const TargetFamily *family = target_families;
    while (strncmp(target, family->prefix, strlen(family->prefix)) != 0)
        family++;
    return family;
}

uint32_t kernel_relevant_flags(const char *target)
{
    return ~family_of(target)->idle_flags;
}

static void plan_variants(Kernel *kernel, const PtxIndexKernel *indexed)
{
    const BackendDeviceInfo *info = kernel->runtime->info;
    kernel->dynamic_shared_offset = indexed->dynamic_shared_offset;
    kernel->unspilled_bytes = dispatch_forced_flags & KERNEL_VARIANT_SPILL
                                  ? SPILL_GRANULE
                                  : info->shared_bytes - KERNEL_RESERVED_SHARED_BYTES;
    kernel->constant_flags = dispatch_forced_flags & ~KERNEL_VARIANT_SPILL;
    kernel->relevant_flags = kernel_relevant_flags(info->target);
    kernel->block_bound = family_of(info->target)->block_bound;
    if (indexed->max_threads[0] || indexed->required_threads[0])
        kernel->block_bound = kernel->description.max_block_threads;
}

static void plan_ordinary_launches(Kernel *kernel, uint64_t environment)
{
    static OrdinaryCode none = {.shape = UINT64_MAX};
    const BackendDeviceInfo *info = kernel->runtime->info;
    uint32_t grid_width = MIN(info->max_launch_threads / KERNEL_MAX_BLOCK_THREADS, INT32_MAX);
    kernel->ordinary = (OrdinaryKernel){
        .recent = &none,
        .grid_width = grid_width,
        .grid_height = MIN(grid_width, KERNEL_MAX_GRID_HEIGHT),
        .multiprocessors = info->multiprocessors,
        .environment = environment,
        .next_grid_id = &kernel->runtime->next_grid_id,
        .parameters = kernel->description.parameters,
        .parameter_count = kernel->description.parameter_count,
        .tail_offset = kernel_tail_offset(kernel->description.parameter_bytes),
    };
}

CUresult kernel_create(Runtime *runtime, Program *program, uint32_t number, uint64_t environment, Kernel **created)
{
    Kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *kernel = (Kernel){
        .runtime = runtime, .program = program, .number = number, .description = program_kernel(program, number)};
    kernel->overlap_rule = overlap_rule(&kernel->description);
    pthread_mutex_init(&kernel->compile_lock, NULL);
    plan_variants(kernel, ptx_index_kernel(program_index(program), number));
    plan_ordinary_launches(kernel, environment);
    kernel_set_dynamic_shared_limit(kernel, KERNEL_DEFAULT_SHARED_BYTES - MIN(kernel->description.static_shared_bytes,
                                                                              KERNEL_DEFAULT_SHARED_BYTES));
    *created = kernel;
    return CUDA_SUCCESS;
}

void kernel_destroy(Kernel *kernel)
{
    for (LoadedVariant *loaded = kernel->variants, *next; loaded; loaded = next) {
        next = loaded->next;
        if (loaded->result == CUDA_SUCCESS)
            dispatch_backend->unload(loaded->ordinary.kernel);
        free(loaded);
    }
    pthread_mutex_destroy(&kernel->compile_lock);
    free(kernel);
}

const ProgramKernel *kernel_description(const Kernel *kernel)
{
    return &kernel->description;
}

const char *kernel_source(const Kernel *kernel, Arena *arena)
{
    const char *slice;
    Diagnostic ignored;
    return program_slice(kernel->program, kernel->number, arena, &slice, &(size_t){0}, &ignored) == CUDA_SUCCESS ? slice
                                                                                                                 : NULL;
}

uint32_t kernel_dynamic_shared_limit(const Kernel *kernel)
{
    return kernel->dynamic_shared_limit;
}

void kernel_set_dynamic_shared_limit(Kernel *kernel, uint32_t bytes)
{
    uint32_t room = kernel->unspilled_bytes - MIN(kernel->dynamic_shared_offset, kernel->unspilled_bytes);
    kernel->dynamic_shared_limit = bytes;
    kernel->ordinary.shared_limit = MIN(bytes, room);
}

static inline KernelVariant choose_variant(const Kernel *kernel, const uint32_t block[3], uint32_t dynamic_shared_bytes,
                                           uint32_t flags)
{
    KernelVariant variant = {.block_bound = kernel->block_bound};
    uint32_t rows = block[1] * block[2];
    if (!variant.block_bound)
        for (variant.block_bound = LEAST_BLOCK_BOUND; variant.block_bound < block[0] * rows;)
            variant.block_bound *= 2;
    if (rows == 1)
        flags |= KERNEL_VARIANT_ONE_ROW | KERNEL_VARIANT_WARPS_IN_ROWS;
    else if (block[0] % WARP_THREADS == 0)
        flags |= KERNEL_VARIANT_WARPS_IN_ROWS;
    if (block[0] * rows % (2 * WARP_THREADS) == 0)
        flags |= KERNEL_VARIANT_WHOLE_WAVES;
    if (kernel->dynamic_shared_offset + dynamic_shared_bytes > kernel->unspilled_bytes) {
        flags |= KERNEL_VARIANT_SPILL | KERNEL_VARIANT_SLICED;
        variant.spill_offset = kernel->unspilled_bytes / SPILL_GRANULE * SPILL_GRANULE;
    }
    if (atomic_load_explicit(&kernel->runtime->provided, memory_order_relaxed) & KERNEL_MAY_FAULT)
        flags |= KERNEL_VARIANT_GUARDED;
    flags |= kernel->constant_flags | atomic_load_explicit(&dispatch_memory_flags, memory_order_relaxed);
    variant.flags = flags & kernel->relevant_flags;
    return variant;
}

/* The spill offset follows from the flags. */
static bool serves(const LoadedVariant *loaded, KernelVariant variant)
{
    uint32_t implied_flags = loaded->resources.traits & KERNEL_MAY_FAULT ? KERNEL_VARIANT_GUARDED : 0;
    return !((loaded->variant.flags ^ variant.flags) & ~implied_flags) &&
           loaded->variant.block_bound == variant.block_bound;
}

static const LoadedVariant *find_variant(const Kernel *kernel, KernelVariant variant)
{
    const LoadedVariant *loaded = atomic_load_explicit(&kernel->variants, memory_order_acquire);
    while (loaded && !serves(loaded, variant))
        loaded = loaded->next;
    return loaded;
}

static CUresult load_code(const Kernel *kernel, LoadedVariant *loaded)
{
    Arena arena = {0};
    BackendCode code;
    Diagnostic diagnostic;
    uint64_t start = os_nanoseconds();
    CUresult result = program_code(kernel->program, kernel->number, kernel->runtime->info->target, loaded->variant,
                                   &arena, &code, &diagnostic);
    progress_count_since(start);
    if (result == CUDA_SUCCESS) {
        loaded->resources = code.resources;
        loaded->ordinary.shared_bytes = kernel_requested_shared_bytes(loaded, 0);
        result = dispatch_backend->load(kernel->runtime->device, &code, &loaded->ordinary.kernel);
    } else {
        log_message(LOG_ERROR, "%s", diagnostic.text);
    }
    arena_free(&arena);
    return result;
}

/* A failure is remembered, so that an application that ignores it gets one message and not one compile for each
 * launch. Only want of memory is worth another try. */
static const LoadedVariant *add_variant(Kernel *kernel, KernelVariant variant)
{
    static const LoadedVariant out_of_memory = {.result = CUDA_ERROR_OUT_OF_MEMORY};
    LoadedVariant *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return &out_of_memory;
    *loaded = (LoadedVariant){.variant = variant, .next = kernel->variants};
    loaded->result = load_code(kernel, loaded);
    if (loaded->result == CUDA_ERROR_OUT_OF_MEMORY) {
        free(loaded);
        return &out_of_memory;
    }
    kernel->variants = loaded;
    return loaded;
}

static SELDOM_CALLED const LoadedVariant *load_variant(Kernel *kernel, KernelVariant variant)
{
    pthread_mutex_lock(&kernel->compile_lock);
    const LoadedVariant *loaded = find_variant(kernel, variant);
    if (!loaded)
        loaded = add_variant(kernel, variant);
    pthread_mutex_unlock(&kernel->compile_lock);
    return loaded;
}

static CUresult obtain_variant(Kernel *kernel, KernelVariant variant, const LoadedVariant **loaded)
{
    const LoadedVariant *found = find_variant(kernel, variant);
    *loaded = found ? found : load_variant(kernel, variant);
    return (*loaded)->result;
}

CUresult kernel_variant(Kernel *kernel, const uint32_t block[3], uint32_t dynamic_shared_bytes, uint32_t flags,
                        const LoadedVariant **loaded)
{
    return obtain_variant(kernel, choose_variant(kernel, block, dynamic_shared_bytes, flags), loaded);
}

void kernel_expect(Kernel *kernel, const uint32_t block[3], uint32_t dynamic_shared_bytes)
{
    KernelVariant variant = choose_variant(kernel, block, dynamic_shared_bytes, 0);
    if (find_variant(kernel, variant) || atomic_exchange(&kernel->is_expected, true))
        return;
    uint64_t start = os_nanoseconds();
    program_expect_code(kernel->program, kernel->number, kernel->runtime->info->target, variant);
    progress_count_since(start);
}

/* The likeliest variant for a number of threads, so that a launch will probably use the same code. */
static KernelVariant likely_variant(const Kernel *kernel, uint32_t threads, uint32_t dynamic_shared_bytes,
                                    uint32_t flags)
{
    const uint32_t *required = kernel->description.required_threads;
    bool has_rows =
        ptx_index_kernel(program_index(kernel->program), kernel->number)->reads_row && threads % WARP_THREADS == 0;
    const uint32_t block[3] = {has_rows ? WARP_THREADS : threads, has_rows ? threads / WARP_THREADS : 1, 1};
    return choose_variant(kernel, required[0] ? required : block, dynamic_shared_bytes, flags);
}

static CUresult variant_for_query(Kernel *kernel, uint32_t threads, uint32_t dynamic_shared_bytes, uint32_t flags,
                                  const LoadedVariant **loaded)
{
    return obtain_variant(kernel, likely_variant(kernel, threads, dynamic_shared_bytes, flags), loaded);
}

static const LoadedVariant *any_loaded_variant(const Kernel *kernel)
{
    const LoadedVariant *loaded = kernel->variants;
    while (loaded && loaded->result != CUDA_SUCCESS)
        loaded = loaded->next;
    return loaded;
}

bool kernel_is_loaded(const Kernel *kernel)
{
    return any_loaded_variant(kernel);
}

CUresult kernel_resources(Kernel *kernel, KernelResources *resources)
{
    const LoadedVariant *loaded = any_loaded_variant(kernel);
    if (!loaded)
        TRY(variant_for_query(kernel, LEAST_BLOCK_BOUND, 0, 0, &loaded));
    *resources = loaded->resources;
    return CUDA_SUCCESS;
}

CUresult kernel_variant_occupancy(const LoadedVariant *loaded, uint32_t block_threads, uint32_t dynamic_shared_bytes,
                                  int *blocks)
{
    TRY(dispatch_backend->occupancy(loaded->ordinary.kernel, block_threads,
                                    kernel_requested_shared_bytes(loaded, dynamic_shared_bytes), blocks));
    *blocks = MIN(*blocks, KERNEL_MULTIPROCESSOR_BLOCKS);
    return CUDA_SUCCESS;
}

CUresult kernel_occupancy(Kernel *kernel, uint32_t block_threads, size_t dynamic_shared_bytes, int *blocks)
{
    *blocks = 0;
    if (block_threads > kernel->description.max_block_threads || dynamic_shared_bytes > kernel->dynamic_shared_limit)
        return CUDA_SUCCESS;
    const LoadedVariant *loaded;
    TRY(variant_for_query(kernel, block_threads, dynamic_shared_bytes, 0, &loaded));
    TRY(kernel_variant_occupancy(loaded, block_threads, dynamic_shared_bytes, blocks));
    /* The answer must agree with the shared memory that the device is said to have. */
    size_t shared_bytes = kernel->description.static_shared_bytes + dynamic_shared_bytes;
    if (shared_bytes)
        *blocks = MIN(*blocks, (int)(KERNEL_MULTIPROCESSOR_SHARED_BYTES / shared_bytes));
    return CUDA_SUCCESS;
}

static void guess_variant(Kernel *kernel)
{
    if (kernel->variants || atomic_exchange(&kernel->is_guessed, true))
        return;
    uint64_t start = os_nanoseconds();
    program_guess_code(kernel->program, kernel->number, kernel->runtime->info->target,
                       likely_variant(kernel, LEAST_BLOCK_BOUND, 0, 0));
    progress_count_since(start);
}

/* Whether launches are guarded depends on kernels that may not have been seen yet. */
void kernel_anticipate(Kernel *kernel)
{
    const LoadedVariant *loaded;
    if (!dispatch_backend->load_waits)
        guess_variant(kernel);
    else if (variant_for_query(kernel, LEAST_BLOCK_BOUND, 0, 0, &loaded) == CUDA_SUCCESS)
        variant_for_query(kernel, LEAST_BLOCK_BOUND, 0, KERNEL_VARIANT_GUARDED, &loaded);
}
