/* The device memory that launches use. Freeing memory may wait for every queue, so a block that is outgrown stays with
 * its space, and a space's blocks go back to the runtime. Sizes are powers of two, which bounds the waste. */
#include <stdlib.h>

#include "dispatch/private.h"

enum {
    /* cooperative_groups keeps two words here: a size that it does not read, and the barrier, which starts at 0 and
     * which each use leaves ready for the next. */
    GRID_WORKSPACE_BYTES = 256
};

static CUresult take_block(Runtime *runtime, uint64_t bytes, LaunchBlock **taken)
{
    uint64_t size = GRID_WORKSPACE_BYTES;
    while (size < bytes)
        size *= 2;
    for (LaunchBlock **link = &runtime->spare_blocks; *link; link = &(*link)->next) {
        if ((*link)->memory.size == size) {
            *taken = *link;
            *link = (*link)->next;
            return CUDA_SUCCESS;
        }
    }
    *taken = malloc(sizeof **taken);
    if (!*taken)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = allocation_make(runtime->device, BACKEND_MEMORY_DEVICE, size, &(*taken)->memory);
    if (result != CUDA_SUCCESS)
        free(*taken);
    return result;
}

static void push_block(LaunchBlock **list, LaunchBlock *block)
{
    block->next = *list;
    *list = block;
}

static CUresult grow(Runtime *runtime, LaunchBlock **list, uint64_t bytes, bool zeroed)
{
    if (*list && (*list)->memory.size >= bytes)
        return CUDA_SUCCESS;
    LaunchBlock *block;
    TRY(take_block(runtime, bytes, &block));
    CUresult result = zeroed ? runtime_clear(runtime, block->memory.address, bytes) : CUDA_SUCCESS;
    push_block(result == CUDA_SUCCESS ? list : &runtime->spare_blocks, block);
    return result;
}

static CUresult reserve(Runtime *runtime, LaunchBlock **list, uint64_t bytes, bool zeroed, uint64_t *address)
{
    pthread_mutex_lock(&runtime->space_lock);
    CUresult result = grow(runtime, list, bytes, zeroed);
    if (result == CUDA_SUCCESS)
        *address = (*list)->memory.address;
    pthread_mutex_unlock(&runtime->space_lock);
    return result;
}

CUresult launch_space_spill(Runtime *runtime, LaunchSpace *space, uint64_t bytes, uint64_t *address)
{
    return reserve(runtime, &space->spill, bytes, false, address);
}

CUresult launch_space_grid_workspace(Runtime *runtime, LaunchSpace *space, uint64_t *address)
{
    return reserve(runtime, &space->grid_workspace, GRID_WORKSPACE_BYTES, true, address);
}

CUresult launch_space_input_copy(Runtime *runtime, LaunchSpace *space, uint64_t bytes, uint64_t *address)
{
    return reserve(runtime, &space->input_copy, bytes, false, address);
}

static void give_back(Runtime *runtime, LaunchBlock **list)
{
    for (LaunchBlock *block; (block = *list);) {
        *list = block->next;
        push_block(&runtime->spare_blocks, block);
    }
}

void launch_space_release(Runtime *runtime, LaunchSpace *space)
{
    pthread_mutex_lock(&runtime->space_lock);
    give_back(runtime, &space->spill);
    give_back(runtime, &space->input_copy);
    give_back(runtime, &space->grid_workspace);
    pthread_mutex_unlock(&runtime->space_lock);
}
