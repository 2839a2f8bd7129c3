/* The table of handles. It grows by chunks that never move, and reuses its oldest free slot first. */
#include "driver/handle.h"

enum {
    TENANCY_SHIFT = HANDLE_KIND_SHIFT + HANDLE_KIND_BITS,
    TENANCY_BITS = 15,
    /* This many slots stay free, so a handle comes back only after millions of others. */
    RESTING_SLOTS = 256
};

HandleSlot handle_first_chunk[HANDLE_CHUNK_SLOTS];
static _Atomic(HandleSlot *) chunks[(1 << HANDLE_SLOT_BITS) / HANDLE_CHUNK_SLOTS] = {handle_first_chunk};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t slot_count;
static uint32_t free_count;
static uint32_t first_free;
static uint32_t last_free;

static HandleSlot *slot_at(uint32_t index)
{
    HandleSlot *chunk = chunks[index / HANDLE_CHUNK_SLOTS];
    return chunk ? &chunk[index % HANDLE_CHUNK_SLOTS] : NULL;
}

static bool take_slot(uint32_t *index)
{
    if (free_count > RESTING_SLOTS) {
        *index = first_free;
        first_free = slot_at(first_free)->next_free;
        free_count--;
        return true;
    }
    if (slot_count == 1 << HANDLE_SLOT_BITS)
        return false;
    if (!slot_at(slot_count) &&
        !(chunks[slot_count / HANDLE_CHUNK_SLOTS] = calloc(HANDLE_CHUNK_SLOTS, sizeof(HandleSlot))))
        return false;
    *index = slot_count++;
    return true;
}

void *handle_new(HandleKind kind, size_t size)
{
    void *object = calloc(1, size);
    uint32_t index;
    LOCKED(&lock);
    if (!object || !take_slot(&index)) {
        free(object);
        return NULL;
    }
    HandleSlot *slot = slot_at(index);
    uintptr_t tenancy = handle_field(++slot->tenancy, 0, TENANCY_BITS);
    uintptr_t handle = tenancy << TENANCY_SHIFT | (uintptr_t)kind << HANDLE_KIND_SHIFT | index << HANDLE_SLOT_SHIFT;
    memcpy(object, &handle, sizeof handle);
    atomic_store_explicit(&slot->object, object, memory_order_relaxed);
    atomic_store_explicit(&slot->handle, handle, memory_order_release);
    return object;
}

void handle_revoke(void *object)
{
    uintptr_t handle;
    memcpy(&handle, object, sizeof handle);
    uint32_t index = handle_field(handle, HANDLE_SLOT_SHIFT, HANDLE_SLOT_BITS);
    LOCKED(&lock);
    if (!atomic_compare_exchange_strong(&slot_at(index)->handle, &handle, 0))
        return;
    *(free_count++ ? &slot_at(last_free)->next_free : &first_free) = index;
    last_free = index;
}

void handle_delete(void *object)
{
    handle_revoke(object);
    free(object);
}

void *handle_search(uintptr_t handle)
{
    HandleSlot *slot = slot_at(handle_field(handle, HANDLE_SLOT_SHIFT, HANDLE_SLOT_BITS));
    return slot && slot->handle == handle ? slot->object : NULL;
}
