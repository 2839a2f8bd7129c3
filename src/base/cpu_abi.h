/* The contract between code compiled for the CPU and the CPU back end.
 *
 * The code is a relocatable x86-64 ELF object (small code model, position independent) whose entry is a CpuEntry. A
 * kernel without KERNEL_WAITS is called once for each block and loops over the threads itself. With that trait it is
 * called once for each thread, on a stack of the thread's own, and gives way to others only inside the cuprite_cpu_*
 * functions. It expects the default MXCSR. The object may also import memcpy, memmove, memset, the C library's maths
 * and the compiler's half-precision helpers. */
#pragma once

#include "base/common.h"

enum {
    CPU_WARP_SIZE = 32,
    CPU_SHARED_WINDOW = 256 << 10
};

/* The back end may keep its own fields after these. */
typedef struct CpuThread {
    char *shared;          /* the block's shared address 0, aligned to a page; CPU_SHARED_WINDOW bytes are reserved */
    char *origin;          /* NULL, which the compiler must not know: it takes addresses as offsets from this */
    char *stack;           /* the lowest address of the stack that the call runs on: local address 0 */
    uint64_t stack_bytes;  /* under 4 GiB */
    uint32_t block_id[3];  /* within this launch */
    uint32_t worker;       /* %smid */
    uint32_t thread_id[3]; /* only with KERNEL_WAITS */
} CpuThread;

typedef void CpuEntry(const void *arguments, CpuThread *thread);

/* Collectives. Each waits until every lane of `mask` that exists and has not exited has called the same function with
 * the same mask, from anywhere in the kernel. Those lanes are the "present" ones. */

/* The value of lane `source` (below 32), or the caller's own if that lane is not present. */
uint32_t cuprite_cpu_shuffle(CpuThread *thread, uint32_t mask, uint32_t value, uint32_t source);
/* The present lanes whose `predicate` is not 0. */
uint32_t cuprite_cpu_ballot(CpuThread *thread, uint32_t mask, uint32_t predicate);
/* Calls `operation` once for the warp. records[i] is what lane i passed, if it is present. */
typedef void CpuWarpOperation(void *const records[CPU_WARP_SIZE], uint32_t present);
void cuprite_cpu_collective(CpuThread *thread, uint32_t mask, CpuWarpOperation *operation, void *record);

typedef uint32_t CpuWords __attribute__((vector_size(16)));
typedef enum CpuElement {
    CPU_ELEMENT_F16,
    CPU_ELEMENT_BF16,
    CPU_ELEMENT_TF32,
    CPU_ELEMENT_S8,
    CPU_ELEMENT_U8
} CpuElement;
/* For the whole warp, mma of 16 rows, 8 columns and 8 words of depth, on PTX's fragments. C is f32 or s32. */
CpuWords cuprite_cpu_multiply(CpuThread *thread, CpuElement a_type, CpuElement b_type, CpuWords a, CpuWords b,
                              CpuWords c);
/* For the whole warp, ldmatrix of `count` matrices. */
CpuWords cuprite_cpu_load_matrices(CpuThread *thread, const void *row, uint32_t count, uint32_t transposed);

/* The lanes that are converged with the caller. It waits while other lanes of the warp can run; then, of the lanes that
 * wait here, those with the lowest `site` go on together. Sites are numbered in program order. Lanes that only ever
 * yield do not hold it up for long. */
uint32_t cuprite_cpu_active_mask(CpuThread *thread, uint32_t site);

/* Barrier `barrier` (below 16) of the block, for `threads` threads (whole warps count 32), or 0 for all that have not
 * exited. Arrival does not wait. Waiting gives the number of arrivals with a non-zero predicate in the low 16 bits, and
 * the number with a zero one above them. */
void cuprite_cpu_barrier_arrive(CpuThread *thread, uint32_t barrier, uint32_t threads);
uint32_t cuprite_cpu_barrier_wait(CpuThread *thread, uint32_t barrier, uint32_t threads, uint32_t predicate);

/* Lets every other runnable thread of the block run once, in lane order, so that lanes that yield at the same places
 * stay in step. Exits the thread if the launch has been abandoned. */
void cuprite_cpu_yield(CpuThread *thread);
/* Ends the calling thread. Only with KERNEL_WAITS. */
_Noreturn void cuprite_cpu_exit(CpuThread *thread);
/* The kernel has written the fault word: ends the calling thread, and abandons the rest of the launch. */
_Noreturn void cuprite_cpu_abandon(CpuThread *thread);
uint64_t cuprite_cpu_nanoseconds(void);
