/* Contexts. A context owns streams, and resources that end with it. */
#pragma once

#include "dispatch/runtime.h"
#include "driver/device.h"
#include "driver/handle.h"
#include "driver/process.h"

/* The part of an object through which its context destroys it. */
typedef struct Resource {
    Link link;
    /* Called when none of the context's work is pending. It must call resource_detach. */
    void (*destroy)(struct Resource *resource);
} Resource;

struct Context {
    CUcontext handle;
    Device *device;
    bool is_primary;
    /* A primary context keeps its handle while it is inactive. The rest holds only while a context is active. */
    atomic_bool active;
    uint64_t id;
    Runtime *runtime;
    const _Atomic uint32_t *fault_word; /* the runtime's */
    Stream *legacy_stream;
    Stream *barrier; /* waits for what cuCtxWaitEvent has named; NULL until that is called */

    /* The legacy stream must wait for the blocking streams while these differ. See stream/order.c. */
    _Atomic uint64_t blocking_submissions;
    _Atomic uint64_t blocking_submissions_awaited;

    pthread_mutex_t lock; /* never held while waiting for the device */
    Link *streams;
    List retired_streams; /* destroyed, but not yet known to be idle */
    Link *resources;
    List peers;   /* the ids of the contexts whose memory this one may reach */
    List storage; /* of context_storage.c */

    _Atomic unsigned flags;
    _Atomic unsigned attachments; /* by cuCtxAttach */
    _Atomic CUfunc_cache cache_preference;
    _Atomic size_t hinted_limits[CU_LIMIT_MAX]; /* those that change nothing here */
};

static inline CUresult context_current(Context **context)
{
    CUcontext current = this_thread.current;
    REQUIRE_OR(current, CUDA_ERROR_INVALID_CONTEXT);
    *context = handle_find(HANDLE_CONTEXT, current);
    return *context && (*context)->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

/* Gives an active context. A null handle means the current one. */
CUresult context_from_handle(CUcontext handle, Context **context);
/* The same, but failing once a kernel has faulted. */
CUresult context_for_work(Context **context);

SELDOM_CALLED CUresult context_report_fault(Context *context);

/* The sticky error, or CUDA_SUCCESS. */
static inline CUresult context_fault(Context *context)
{
    return context->device->fault | *context->fault_word ? context_report_fault(context) : CUDA_SUCCESS;
}

/* Takes the result of a wait or a query. Prints what kernels have printed, and makes a fault sticky. */
CUresult context_after_wait(Context *context, CUresult result);
/* Waits for all of its work. Captures are no concern of it. */
CUresult context_wait(Context *context);

void resource_attach(Resource *resource, Context *context, void (*destroy)(Resource *resource));
void resource_detach(Resource *resource, Context *context);

/* For primary contexts. A new context is inactive. */
CUresult context_new(Device *device, Context **context);
CUresult context_activate(Context *context);
void context_deactivate(Context *context);
CUresult context_check_flags(unsigned flags);
void context_set_default_limits(Context *context);
/* The handle of a device's primary context, active or not. */
CUresult primary_context_handle(CUcontext *handle, CUdevice ordinal);

/* Values that cudart keeps in a context. A null handle means the current context. */
typedef void (*StorageDestructor)(CUcontext context, void *key, void *value);
CUresult context_storage_put(CUcontext handle, void *key, void *value, StorageDestructor destructor);
CUresult context_storage_get(void **value, CUcontext handle, void *key);
CUresult context_storage_remove(CUcontext handle, void *key);
void context_storage_destroy(Context *context);
