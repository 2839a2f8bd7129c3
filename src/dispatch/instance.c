/* Instances: the storage of a module in a context, and its kernels. */
#include <stdlib.h>

#include "dispatch/private.h"

enum {
    BACKEND_ALIGNMENT = 256
};

struct Instance {
    Runtime *runtime;
    Program *program;
    const PtxIndex *index;
    Allocation memory;
    uint64_t storage; /* aligned, within the memory */
    _Atomic(Kernel *) kernels[];
};

typedef struct Initializer {
    Runtime *runtime;
    Allocation spared; /* managed variables that other instances may have changed since they were initialised */
} Initializer;

static CUresult write_initial_value(void *data, uint64_t address, const void *bytes, size_t size)
{
    const Initializer *initializer = data;
    if (address - initializer->spared.address < initializer->spared.size)
        return CUDA_SUCCESS;
    return runtime_write(initializer->runtime, address, bytes, size);
}

/* The memory has room to spare at its end, so a write to it is never joined with one to another allocation. */
static CUresult allocate_zeroed(Runtime *runtime, BackendMemoryKind kind, uint64_t bytes, uint64_t alignment,
                                Allocation *memory)
{
    uint64_t size = align_up(bytes + MAX(alignment, BACKEND_ALIGNMENT), BACKEND_ALIGNMENT);
    TRY(allocation_make(runtime->device, kind, size, memory));
    return runtime_clear(runtime, memory->address, size);
}

/* Gives the end of the managed variables when they start at `address`. */
static uint64_t place_managed_variables(const PtxIndex *index, uint64_t address, uint64_t *addresses,
                                        uint64_t *alignment)
{
    for (uint32_t i = 0; i < index->variable_count; i++) {
        const PtxIndexVariable *variable = ptx_index_variable(index, i);
        if (!variable->managed)
            continue;
        *alignment = MAX(*alignment, variable->alignment);
        address = align_up(address, variable->alignment);
        if (addresses)
            addresses[i] = address;
        address += MAX(variable->size, 1);
    }
    return address;
}

static CUresult create_managed_variables(const Instance *instance, ManagedStorage *managed)
{
    uint64_t alignment = 1;
    uint64_t bytes = place_managed_variables(instance->index, 0, NULL, &alignment);
    if (!bytes)
        return CUDA_SUCCESS;
    managed->addresses = calloc(instance->index->variable_count, sizeof *managed->addresses);
    if (!managed->addresses)
        return CUDA_ERROR_OUT_OF_MEMORY;
    /* Pinned memory is slower for the device, but is just as much at one address for everyone. */
    BackendMemoryKind kind = instance->runtime->info->managed_memory ? BACKEND_MEMORY_MANAGED : BACKEND_MEMORY_PINNED;
    TRY(allocate_zeroed(instance->runtime, kind, bytes, alignment, &managed->memory));
    place_managed_variables(instance->index, align_up(managed->memory.address, alignment), managed->addresses,
                            &alignment);
    dispatch_note_host_visible_memory();
    return CUDA_SUCCESS;
}

static CUresult initialize_variables(const Instance *instance)
{
    ManagedStorage *managed = program_managed_storage(instance->program);
    pthread_mutex_lock(&managed->lock);
    Initializer initializer = {instance->runtime, managed->memory};
    bool is_first = !managed->addresses;
    CUresult result = is_first ? create_managed_variables(instance, managed) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS)
        result = ptx_index_initialize(instance->index, instance->storage, managed->addresses, write_initial_value,
                                      &initializer);
    if (result != CUDA_SUCCESS && is_first) {
        allocation_free(&managed->memory);
        free(managed->addresses);
        managed->addresses = NULL;
    }
    pthread_mutex_unlock(&managed->lock);
    return result;
}

static CUresult create_storage(Instance *instance)
{
    Runtime *runtime = instance->runtime;
    const PtxIndex *index = instance->index;
    TRY(allocate_zeroed(runtime, BACKEND_MEMORY_DEVICE, index->storage_bytes, index->storage_alignment,
                        &instance->memory));
    instance->storage = align_up(instance->memory.address, index->storage_alignment);
    KernelEnvironment environment = {runtime->shared_state.address, index->constant_begin, index->constant_end};
    TRY(runtime_write(runtime, instance->storage, &environment, sizeof environment));
    return initialize_variables(instance);
}

static CUresult create(Runtime *runtime, Program *program, Instance **created)
{
    const PtxIndex *index = program_index(program);
    Instance *instance = calloc(1, sizeof *instance + index->kernel_count * sizeof *instance->kernels);
    if (!instance)
        return CUDA_ERROR_OUT_OF_MEMORY;
    program_retain(program);
    *instance = (Instance){.runtime = runtime, .program = program, .index = index};
    CUresult result = create_storage(instance);
    if (result == CUDA_SUCCESS)
        *created = instance;
    else
        instance_destroy(instance);
    return result;
}

CUresult instance_create(Runtime *runtime, Program *program, Instance **instance, Diagnostic *diagnostic)
{
    TRY(program_prepare(program, diagnostic));
    CUresult result = create(runtime, program, instance);
    if (result != CUDA_SUCCESS)
        return diagnose(diagnostic, result, "cannot set up the variables of a module on %s: %s", runtime->info->name,
                        result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "the device has failed");
    return CUDA_SUCCESS;
}

void instance_destroy(Instance *instance)
{
    ordinary_begin_era();
    for (uint32_t i = 0; i < instance->index->kernel_count; i++)
        if (instance->kernels[i])
            kernel_destroy(instance->kernels[i]);
    allocation_free(&instance->memory);
    program_release(instance->program);
    free(instance);
}

bool instance_variable(const Instance *instance, const char *name, InstanceRange *range)
{
    const PtxIndexVariable *variable = ptx_index_find_variable(instance->index, name);
    if (!variable)
        return false;
    *range =
        (InstanceRange){instance->storage + variable->placement, variable->size, variable->managed, variable->type};
    if (variable->managed)
        range->address =
            program_managed_storage(instance->program)->addresses[variable - ptx_index_variable(instance->index, 0)];
    return true;
}

InstanceRange instance_storage(const Instance *instance, bool managed)
{
    if (!instance->index->variable_count)
        return (InstanceRange){.managed = managed};
    const Allocation *memory = managed ? &program_managed_storage(instance->program)->memory : &instance->memory;
    return (InstanceRange){.address = memory->address, .size = memory->size, .managed = managed};
}

CUresult instance_kernel(Instance *instance, uint32_t number, Kernel **kernel)
{
    *kernel = instance->kernels[number];
    if (*kernel)
        return CUDA_SUCCESS;
    Kernel *created;
    TRY(kernel_create(instance->runtime, instance->program, number, instance->storage, &created));
    if (atomic_compare_exchange_strong(&instance->kernels[number], kernel, created))
        *kernel = created;
    else
        kernel_destroy(created);
    return CUDA_SUCCESS;
}
