/* What the files of this folder share, and the driver does not see. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "dispatch/dispatch.h"
#include "dispatch/ordinary.h"
#include "dispatch/output.h"
#include "dispatch/overlap.h"
#include "dispatch/program_code.h"

/* KernelVariantFlag: those that CUPRITE_FORCE asks for, and those that the memory in the process calls for. */
extern uint32_t dispatch_forced_flags;
extern HIDDEN _Atomic uint32_t dispatch_memory_flags;

/* Memory from the back end. Zeroed is none. */
typedef struct Allocation {
    uint64_t address;
    uint64_t size;
    int device;
    BackendMemoryKind kind;
} Allocation;

CUresult allocation_make(int device, BackendMemoryKind kind, uint64_t size, Allocation *allocation);
void allocation_free(Allocation *allocation);

typedef struct LaunchBlock {
    Allocation memory;
    struct LaunchBlock *next;
} LaunchBlock;

struct Runtime {
    int device;
    const BackendDeviceInfo *info;
    KernelSignal *signal;
    _Atomic uint32_t provided; /* the KernelTraits of kernels launched so far */
    _Atomic uint64_t next_grid_id;
    /* Set-up goes through this queue, so it neither waits for the application's streams nor lands in a capture. */
    BackendQueue *queue;

    pthread_mutex_t lock;
    size_t limits[RUNTIME_LIMIT_COUNT];
    Allocation signal_memory;
    Allocation shared_state; /* the KernelRuntime */
    Allocation output_memory;
    Allocation heap;

    pthread_mutex_t output_lock;
    OutputRing output;

    pthread_mutex_t space_lock; /* also guards every LaunchSpace */
    LaunchBlock *spare_blocks;
};

/* Sets up what a kernel with these traits needs. */
CUresult runtime_provide(Runtime *runtime, uint32_t traits);
/* Like runtime_write. The size is a multiple of 4. */
CUresult runtime_clear(Runtime *runtime, uint64_t address, size_t size);

/* The memory that the launches of a queue need, made or enlarged on demand. */
CUresult launch_space_spill(Runtime *runtime, LaunchSpace *space, uint64_t bytes, uint64_t *address);
CUresult launch_space_input_copy(Runtime *runtime, LaunchSpace *space, uint64_t bytes, uint64_t *address);
CUresult launch_space_grid_workspace(Runtime *runtime, LaunchSpace *space, uint64_t *address);

/* The managed variables of a program. The first instance makes them. */
typedef struct ManagedStorage {
    pthread_mutex_t lock;
    Allocation memory;
    uint64_t *addresses; /* by the variable's position in the index */
} ManagedStorage;

ManagedStorage *program_managed_storage(Program *program);

/* A variant of a kernel that has been asked for. Once it is in the kernel's list only its shape changes. */
typedef struct LoadedVariant {
    KernelVariant variant;
    CUresult result;
    OrdinaryCode ordinary;
    KernelResources resources;
    struct LoadedVariant *next;
} LoadedVariant;

struct Kernel {
    OrdinaryKernel ordinary;
    Runtime *runtime;
    Program *program;
    uint32_t number;
    ProgramKernel description;
    const OverlapRule *overlap_rule;
    _Atomic uint32_t dynamic_shared_limit;

    /* How a launch becomes a variant. */
    uint32_t dynamic_shared_offset;
    uint32_t unspilled_bytes; /* the most shared memory that needs no spilling */
    uint32_t block_bound;     /* 0 where it depends on the launch */
    uint32_t constant_flags;
    uint32_t relevant_flags;

    atomic_bool is_guessed; /* these two are done once */
    atomic_bool is_expected;

    pthread_mutex_t compile_lock;
    _Atomic(LoadedVariant *) variants;
};

/* The KernelVariantFlags that make a difference on the target. */
uint32_t kernel_relevant_flags(const char *target);

CUresult kernel_create(Runtime *runtime, Program *program, uint32_t number, uint64_t environment, Kernel **created);
void kernel_destroy(Kernel *kernel);

/* The loaded code for such blocks, which the kernel allows. `flags` are added to those that they call for. */
CUresult kernel_variant(Kernel *kernel, const uint32_t block[3], uint32_t dynamic_shared_bytes, uint32_t flags,
                        const LoadedVariant **loaded);
/* How many blocks of that code a multiprocessor runs at once. */
CUresult kernel_variant_occupancy(const LoadedVariant *loaded, uint32_t block_threads, uint32_t dynamic_shared_bytes,
                                  int *blocks);

/* BackendLaunch.shared_bytes. */
static inline uint32_t kernel_requested_shared_bytes(const LoadedVariant *loaded, uint32_t dynamic_shared_bytes)
{
    uint32_t end = loaded->resources.dynamic_shared_offset + dynamic_shared_bytes;
    if (loaded->variant.flags & KERNEL_VARIANT_SPILL)
        end = MIN(end, loaded->variant.spill_offset);
    return end - MIN(end, loaded->resources.fixed_shared_bytes);
}
