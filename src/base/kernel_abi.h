/* The contract between a compiled kernel and the code that launches it, on every back end.
 *
 * A kernel has one parameter, passed by value: the argument block. It holds CUDA's parameters, laid out as CUDA does,
 * and then a KernelTail at kernel_tail_offset. Kernels reach everything else through the tail, so compiled code is
 * never patched. Addresses here are device addresses. */
#pragma once

#include "base/common.h"

/* Compilation */

typedef enum KernelVariantFlag {
    /* Shared memory beyond the device's own (BackendDeviceInfo.shared_bytes) lives at KernelTail.spill. */
    KERNEL_VARIANT_SPILL = 1 << 0,
    /* Managed, mapped or peer memory may exist, so atomics must work on it. */
    KERNEL_VARIANT_HOST_VISIBLE = 1 << 1,
    /* An earlier kernel of the context may have faulted: do nothing if it has. Code with KERNEL_MAY_FAULT always
     * checks. */
    KERNEL_VARIANT_GUARDED = 1 << 2,
    /* The block's x extent is a multiple of 32, or its other extents are 1: a warp lies within one row. */
    KERNEL_VARIANT_WARPS_IN_ROWS = 1 << 3,
    /* The block's y and z extents are 1. */
    KERNEL_VARIANT_ONE_ROW = 1 << 4,
    /* The launch may be one slice of a larger grid: KernelTail.block_offset counts. */
    KERNEL_VARIANT_SLICED = 1 << 5,
    /* For tests: use the scheduled lowering, or software matrix instructions, where they are not needed. */
    KERNEL_VARIANT_FORCE_SCHEDULED = 1 << 6,
    KERNEL_VARIANT_FORCE_SOFTWARE_MATRIX = 1 << 7,
    /* The block's threads are a multiple of 64. */
    KERNEL_VARIANT_WHOLE_WAVES = 1 << 8,
} KernelVariantFlag;

/* What a launch reveals that the code may depend on. */
typedef struct KernelVariant {
    uint32_t block_bound;  /* no block has more threads */
    uint32_t flags;        /* KernelVariantFlag */
    uint32_t spill_offset; /* with KERNEL_VARIANT_SPILL: the first shared address that spills, a multiple of 128 */
} KernelVariant;

/* The most that a block of the variant can extend along the axis. */
static inline uint32_t kernel_variant_extent(KernelVariant variant, unsigned axis)
{
    if (axis && variant.flags & KERNEL_VARIANT_ONE_ROW)
        return 1;
    return axis && variant.flags & KERNEL_VARIANT_WARPS_IN_ROWS ? MAX(variant.block_bound / 32, 1U)
                                                                : variant.block_bound;
}

/* The scheduled lowering keeps its barriers in this much shared memory, on top of the kernel's own. A kernel that
 * leaves less than this unused must spill. */
enum {
    KERNEL_RESERVED_SHARED_BYTES = 256
};

typedef enum KernelTrait {
    KERNEL_MAY_FAULT = 1 << 0,     /* can write the fault word */
    KERNEL_PRINTS = 1 << 1,        /* needs KernelRuntime.output */
    KERNEL_USES_HEAP = 1 << 2,     /* needs KernelRuntime.heap */
    KERNEL_DYNAMIC_STACK = 1 << 3, /* recursion or alloca: the stack limit applies */
    KERNEL_WAITS = 1 << 4,         /* threads wait for each other; on the CPU each needs its own stack */
} KernelTrait;

/* What the compiler reports about its output. */
typedef struct KernelResources {
    uint32_t traits;      /* KernelTrait */
    uint32_t registers;   /* 32-bit vector registers of a thread; 0 where the target does not say */
    uint32_t local_bytes; /* of a thread: an AMD GPU's private memory, and elsewhere the .local variables */
    uint32_t stack_bytes; /* on the CPU, the frames of a thread */
    /* The code object itself asks for this much of the device's shared memory, counted from the kernel's shared address
     * 0. A launch asks for the rest, up to the end of dynamic shared memory or the spill offset. */
    uint32_t fixed_shared_bytes;
    /* Where dynamic shared memory starts. */
    uint32_t dynamic_shared_offset;
} KernelResources;

/* Launch */

enum {
    KERNEL_ARGUMENT_ALIGNMENT = 16
};

typedef struct KernelTail {
    uint64_t environment; /* the module's KernelEnvironment */
    uint32_t block[3];    /* %ntid */
    uint32_t grid[3];     /* %nctaid: the whole grid, even if this launch is a slice of it */
    uint32_t block_offset[3];
    uint32_t dynamic_shared_bytes;
    /* The spilled shared memory of the block at position p of this slice starts at spill + p . spill_stride. */
    uint64_t spill;
    uint32_t spill_stride[3];
    uint32_t multiprocessors; /* %nsmid */
    uint64_t grid_workspace;  /* for a cooperative launch, else 0: %envreg1 is its high half and %envreg2 its low */
    uint64_t grid_id;         /* %gridid */
} KernelTail;

static inline uint32_t kernel_tail_offset(uint32_t parameter_bytes)
{
    return (uint32_t)align_up(parameter_bytes, _Alignof(KernelTail));
}

/* The head of a module's storage, in device memory. Its variables follow, each at its placement. */
typedef struct KernelEnvironment {
    uint64_t runtime;        /* the context's KernelRuntime */
    uint32_t constant_begin; /* the placements of .const variables lie in this range */
    uint32_t constant_end;
} KernelEnvironment;

enum {
    KERNEL_FIRST_PLACEMENT = 256
};

/* Services */

/* What the kernels of a context share, in device memory: atomics on host memory need PCIe atomics, which many machines
 * lack. */
typedef struct KernelRuntime {
    uint32_t fault; /* 0, or a CUresult */
    uint32_t unused;
    uint64_t signal; /* the context's KernelSignal */

    /* A ring of records in pinned host memory. Positions count bytes from the start and never wrap. */
    uint64_t output;
    uint64_t output_bytes;    /* a power of two */
    uint64_t output_reserved; /* what writers have asked for; may overshoot for a moment */
    uint64_t output_claimed;  /* the position of the next record */

    uint64_t heap;
    uint64_t heap_units; /* a multiple of 32 */
    uint64_t heap_map;   /* 32-bit words with a bit for each unit, set while it is in use */
    uint64_t heap_used;  /* in units; may overshoot for a moment */
} KernelRuntime;

enum {
    KERNEL_HEAP_UNIT = 16
};

/* In pinned host memory, written with plain stores, so that the host sees without a copy whether anything happened. */
typedef struct KernelSignal {
    uint32_t fault;          /* a copy of KernelRuntime.fault */
    uint32_t output;         /* 1 when there may be records */
    uint32_t output_lost;    /* 1 when a record did not fit */
    uint64_t output_drained; /* the host has printed and zeroed the ring up to this position */
} KernelSignal;

typedef enum KernelRecordKind {
    KERNEL_RECORD_PRINTF, /* the format as a string, then a value for each argument that it names */
    KERNEL_RECORD_ASSERT, /* values: file, line, function, the block's x, y and z, the thread's, and the condition */
} KernelRecordKind;

/* A record is 64-bit words: this header, which is written last, and the payload. A string is its bytes and a NUL,
 * padded with zeros to a whole word. A value is one word; that of a string argument is followed by the string, unless
 * it is 0. */
typedef union KernelRecord {
    struct {
        uint32_t bytes; /* of the header and the payload */
        uint32_t kind;  /* KernelRecordKind */
    };
    uint64_t word;
} KernelRecord;
