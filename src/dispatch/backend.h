/* A back end: the primitives that the driver builds CUDA's semantics on. A back end knows nothing of contexts, default
 * streams, capture or pools.
 *
 * Every operation may be called from any thread, with arguments that the driver has already checked. There is no
 * current device: `device` is an index below the count that `open` gave, and queues, events and kernels remember
 * theirs. A failure that the user can do something about is logged by the back end, in one line. */
#pragma once

#include "base/kernel_abi.h"

typedef struct BackendQueue BackendQueue;   /* work runs in order; queues never wait for each other unasked */
typedef struct BackendEvent BackendEvent;   /* a point in a queue */
typedef struct BackendKernel BackendKernel; /* one loaded code object, holding one kernel */
typedef struct BackendGraph BackendGraph;   /* steps that run one after another, and are launched as one */

typedef struct BackendDeviceInfo {
    char name[256];
    char target[32]; /* what to compile for: "gfx1100", "x86-64-v3" or "sm_90" */
    uint8_t uuid[16];
    uint64_t luid; /* by which Windows knows the adapter */
    uint32_t luid_node_mask;
    int pci_domain;
    int pci_bus;
    int pci_device;
    uint64_t total_memory;
    int multiprocessors;
    int threads_per_multiprocessor;
    int clock_khz;
    int memory_clock_khz;
    int memory_bus_bits;
    int l2_bytes;
    uint32_t shared_bytes;       /* the most that one block can have without spilling */
    uint64_t max_launch_threads; /* bound on grid times block in each dimension; larger launches are sliced */
    int least_priority;          /* as in CUDA: numerically lower is more urgent */
    int greatest_priority;
    uint64_t virtual_granularity; /* 0 where there is no virtual memory management */
    bool integrated;
    bool managed_memory;
    bool host_register;
    bool registered_at_host_address; /* registered memory has the same address on the device */
    bool cooperative_launch;
} BackendDeviceInfo;

typedef enum BackendMemoryKind {
    BACKEND_MEMORY_DEVICE,
    BACKEND_MEMORY_PINNED, /* host memory, coherent, at the same address on the host and on every device */
    BACKEND_MEMORY_MANAGED,
} BackendMemoryKind;

/* What another process needs to map an allocation. */
typedef struct BackendTicket {
    char bytes[64];
} BackendTicket;

/* One side of a copy. */
typedef struct BackendRegion {
    uint64_t address;
    uint64_t row_pitch;   /* matters when height > 1 */
    uint64_t slice_pitch; /* matters when depth > 1 */
} BackendRegion;

/* Either side may be any memory of any device or of the host. Pageable host memory must stay valid until the queue has
 * passed the copy, and the call may block until then. */
typedef struct BackendCopy {
    BackendRegion to;
    BackendRegion from;
    uint64_t width; /* in bytes */
    uint64_t height;
    uint64_t depth;
} BackendCopy;

/* For a back end whose own copies have two dimensions: calls `copy_plane` for each slice, or once if they are evenly
 * spaced rows. A plane without gaps is passed as a single row. */
static inline CUresult backend_copy_by_planes(BackendQueue *queue, const BackendCopy *copy,
                                              CUresult (*copy_plane)(BackendQueue *queue, const BackendCopy *plane))
{
    BackendCopy plane = *copy;
    if (plane.height > 1 && plane.to.slice_pitch == plane.height * plane.to.row_pitch &&
        plane.from.slice_pitch == plane.height * plane.from.row_pitch) {
        plane.height *= plane.depth;
        plane.depth = 1;
    }
    if (plane.to.row_pitch == plane.width && plane.from.row_pitch == plane.width) {
        plane.width *= plane.height;
        plane.height = 1;
    }
    for (uint64_t slice = 0; slice < plane.depth; slice++) {
        TRY(copy_plane(queue, &plane));
        plane.to.address += plane.to.slice_pitch;
        plane.from.address += plane.from.slice_pitch;
    }
    return CUDA_SUCCESS;
}

typedef struct BackendFill {
    uint64_t address;
    uint64_t row_pitch;
    uint64_t width; /* in elements */
    uint64_t height;
    uint32_t value;
    uint32_t element_bytes; /* 1, 2 or 4 */
} BackendFill;

/* When a queue that waits for a word of memory goes on. The numbers are CUDA's. */
typedef enum BackendCondition {
    BACKEND_WORD_AT_LEAST, /* word - value, taken as signed, is not negative */
    BACKEND_WORD_EQUAL,
    BACKEND_WORD_AND, /* word & value is not 0 */
    BACKEND_WORD_NOR, /* ~(word | value) is not 0 */
} BackendCondition;

typedef struct BackendWord {
    uint64_t address; /* aligned, in any memory that the device can reach */
    uint64_t value;
    uint32_t bytes; /* 4 or 8 */
} BackendWord;

typedef struct BackendCode {
    const void
        *bytes; /* an AMDGPU code object, an x86-64 ELF object, or PTX with a final NUL; need not outlive `load` */
    size_t size;
    const char *symbol;
    KernelResources resources;
} BackendCode;

typedef struct BackendLaunch {
    BackendKernel *kernel;
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_bytes; /* beyond KernelResources.fixed_shared_bytes */
    bool cooperative;      /* all blocks must run at once */
    const void *arguments; /* the argument block, the kernel's only parameter; copied before the call returns */
    size_t argument_bytes;
} BackendLaunch;

typedef enum BackendStepKind {
    BACKEND_STEP_NONE,
    BACKEND_STEP_LAUNCH, /* not cooperative */
    BACKEND_STEP_COPY,   /* of one row, and not of pageable memory */
    BACKEND_STEP_FILL,   /* of one row */
} BackendStepKind;

typedef struct BackendStep {
    BackendStepKind kind;
    union {
        BackendLaunch launch;
        BackendCopy copy;
        BackendFill fill;
    };
} BackendStep;

typedef struct Backend {
    const char *name;
    bool obeys_cuda_settings; /* its devices already follow CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER */
    bool load_waits;          /* `load` may wait for every queue */
    bool ticket_moves_memory; /* nothing may be using an allocation during `ticket_create` */

    /* Called once, before anything else. Devices come fastest first. */
    CUresult (*open)(int *device_count);
    const BackendDeviceInfo *(*device_info)(int device);
    CUresult (*free_memory)(int device, uint64_t *bytes);
    /* Bytes of stack for each thread of a kernel with KERNEL_DYNAMIC_STACK. */
    CUresult (*set_stack_limit)(int device, size_t bytes);
    CUresult (*can_access_peer)(int device, int peer, bool *can);
    CUresult (*enable_peer_access)(int device, int peer);

    /* Addresses are aligned to 256 bytes at least. `release` may wait for every queue: keep it off launch paths. */
    CUresult (*allocate)(int device, BackendMemoryKind kind, size_t size, uint64_t *address);
    CUresult (*release)(int device, BackendMemoryKind kind, uint64_t address, size_t size);
    CUresult (*host_register)(int device, void *host, size_t size, uint64_t *address);
    CUresult (*host_unregister)(int device, void *host);

    /* A whole allocation of device memory, for other processes. `ticket_close` may wait for every queue. */
    CUresult (*ticket_create)(int device, uint64_t address, size_t size, BackendTicket *ticket);
    CUresult (*ticket_open)(int device, const BackendTicket *ticket, size_t size, uint64_t *address);
    CUresult (*ticket_close)(int device, uint64_t address, size_t size);

    /* Virtual memory, in multiples of the granularity. A mapping cannot be used before `set_access`. */
    CUresult (*address_reserve)(size_t size, size_t alignment, uint64_t wanted, uint64_t *address);
    CUresult (*address_release)(uint64_t address, size_t size);
    CUresult (*physical_create)(int device, size_t size, uint64_t *physical);
    CUresult (*physical_destroy)(uint64_t physical);
    CUresult (*map)(uint64_t address, size_t size, uint64_t physical);
    CUresult (*unmap)(uint64_t address, size_t size);
    CUresult (*set_access)(int device, uint64_t address, size_t size, bool read, bool write);

    /* Queries give CUDA_ERROR_NOT_READY while work is pending. Destroying a queue or an event does not wait: its
     * pending work still happens. A fault that the device itself detects is the result of every later query or wait. */
    CUresult (*queue_create)(int device, int priority, BackendQueue **queue);
    CUresult (*queue_destroy)(BackendQueue *queue);
    CUresult (*queue_query)(BackendQueue *queue);
    CUresult (*queue_synchronize)(BackendQueue *queue);
    /* Waits for the event's latest record at the time of this call; no record, no wait. */
    CUresult (*queue_wait)(BackendQueue *queue, BackendEvent *event);

    CUresult (*event_create)(int device, bool timed, BackendEvent **event);
    CUresult (*event_destroy)(BackendEvent *event);
    CUresult (*event_record)(BackendEvent *event, BackendQueue *queue);
    CUresult (*event_query)(BackendEvent *event);
    CUresult (*event_synchronize)(BackendEvent *event);
    CUresult (*event_elapsed)(BackendEvent *start, BackendEvent *end, float *milliseconds);

    CUresult (*copy)(BackendQueue *queue, const BackendCopy *copy);
    CUresult (*fill)(BackendQueue *queue, const BackendFill *fill);
    /* The queue stalls until `function` returns. The function must not call the back end. */
    CUresult (*host_call)(BackendQueue *queue, void (*function)(void *data), void *data);

    /* A kernel is unloaded only when none of its launches is pending. */
    CUresult (*load)(int device, const BackendCode *code, BackendKernel **kernel);
    CUresult (*unload)(BackendKernel *kernel);
    /* How many blocks of this kernel a multiprocessor runs at once. */
    CUresult (*occupancy)(BackendKernel *kernel, uint32_t block_threads, uint32_t shared_bytes, int *blocks);
    CUresult (*launch)(BackendQueue *queue, const BackendLaunch *launch);

    /* The rest are optional: NULL where the back end has no such thing. */

    /* Those who have opened the ticket keep the memory. */
    void (*ticket_destroy)(const BackendTicket *ticket);
    /* Physical allocations that pass between processes as file descriptors, which the caller closes. `map` refuses more
     * than an imported one has. */
    CUresult (*physical_create_shareable)(int device, size_t size, uint64_t *physical);
    CUresult (*physical_export)(uint64_t physical, int *descriptor);
    CUresult (*physical_import)(int descriptor, int *device, uint64_t *physical);

    CUresult (*write_word)(BackendQueue *queue, const BackendWord *word);
    CUresult (*wait_word)(BackendQueue *queue, const BackendWord *word, BackendCondition condition);
    /* Makes the queue's device current on this thread, and gives the stream of the runtime underneath. */
    CUresult (*queue_native)(BackendQueue *queue, void **stream);

    /* Graphs, all four or none. The driver has another way, so a failure to make or change one is no news to the user.
     * A graph is changed or destroyed only when none of its launches is pending. */
    CUresult (*graph_create)(int device, const BackendStep *steps, size_t count, BackendGraph **graph);
    /* Gives a launch step another launch of the same kernel. After a failure the graph can only be destroyed. */
    CUresult (*graph_change)(BackendGraph *graph, size_t step, const BackendLaunch *launch);
    CUresult (*graph_launch)(BackendQueue *queue, BackendGraph *graph);
    void (*graph_destroy)(BackendGraph *graph);
} Backend;

extern const Backend hip_backend;
extern const Backend cpu_backend;
extern const Backend nvidia_backend;
