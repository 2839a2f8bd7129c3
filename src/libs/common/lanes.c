/* The handles of one of AMD's libraries, by stream. */
#include "libs/common/lanes.h"

#include <sched.h>
#include <stdlib.h>

/* Two threads may add a lane for the same stream. Only the later one is then found. */
static CUresult add(Lanes *lanes, void *stream, CUdevice device, Lane **added)
{
    Lane *lane = malloc(sizeof *lane);
    if (!lane)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *lane = (Lane){.next = lanes->first, .stream = stream, .device = device};
    CUresult result = lanes->create_handle(lane);
    if (result != CUDA_SUCCESS) {
        free(lane);
        return result;
    }
    while (!atomic_compare_exchange_weak(&lanes->first, &lane->next, lane))
        ;
    *added = lane;
    return CUDA_SUCCESS;
}

CUresult lanes_await(Lanes *lanes, void *stream, CUdevice device, Lane **lane)
{
    if (!*lane)
        TRY(add(lanes, stream, device, lane));
    while (atomic_exchange_explicit(&(*lane)->is_taken, true, memory_order_acquire))
        sched_yield();
    return CUDA_SUCCESS;
}
