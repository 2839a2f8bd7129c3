/* Handles: what the application holds in place of our pointers. A handle names a slot of a table and one tenancy of
 * that slot, so a null, stale or invented handle, or one of another kind, finds nothing. A lookup takes no lock. */
#pragma once

#include "driver/api.h"

typedef enum HandleKind {
    HANDLE_CONTEXT = 1,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_LIBRARY,
    HANDLE_KERNEL,
    HANDLE_LINKER,
    HANDLE_POOL,
    HANDLE_PHYSICAL,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_EXECUTABLE,
    HANDLE_USER_OBJECT,
    HANDLE_ARRAY,
    HANDLE_MIPMAP,
    HANDLE_REFERENCE,
    HANDLE_LISTENER,
} HandleKind;

/* Allocates a zeroed object whose first member is its handle, and fills that in. NULL when memory runs out. */
void *handle_new(HandleKind kind, size_t size);
/* Makes the object's handle stale, if it is not already. */
void handle_revoke(void *object);
/* Revokes and frees. */
void handle_delete(void *object);

#define TRY_NEW_HANDLE(pointer, kind) \
    REQUIRE_OR((pointer) = handle_new(kind, sizeof *(pointer)), CUDA_ERROR_OUT_OF_MEMORY)

/* The table's first chunk is here so that a lookup in it needs no call. A handle is, from its low bits up: zeros, the
 * slot, the kind and the tenancy. It looks like an aligned address of a process, since bindings keep handles in tagged
 * pointers. */
enum {
    HANDLE_SLOT_SHIFT = 3,
    HANDLE_SLOT_BITS = 24,
    HANDLE_KIND_SHIFT = HANDLE_SLOT_SHIFT + HANDLE_SLOT_BITS,
    HANDLE_KIND_BITS = 5,
    HANDLE_CHUNK_SLOTS = 1 << 16
};

typedef struct HandleSlot {
    _Atomic uintptr_t handle; /* 0 while free */
    _Atomic(void *) object;
    uint32_t tenancy;
    uint32_t next_free;
} HandleSlot;

extern HIDDEN HandleSlot handle_first_chunk[HANDLE_CHUNK_SLOTS];
SELDOM_CALLED void *handle_search(uintptr_t handle);

static inline uint32_t handle_field(uintptr_t handle, int shift, int bits)
{
    return handle >> shift & ((1U << bits) - 1);
}

/* NULL unless the handle is live and of this kind. */
static ALWAYS_INLINE void *handle_find(HandleKind kind, const void *handle)
{
    uintptr_t bits = (uintptr_t)handle;
    if (handle_field(bits, HANDLE_KIND_SHIFT, HANDLE_KIND_BITS) != kind)
        return NULL;
    HandleSlot *slot = &handle_first_chunk[(bits >> HANDLE_SLOT_SHIFT) % HANDLE_CHUNK_SLOTS];
    return slot->handle == bits ? slot->object : handle_search(bits);
}
