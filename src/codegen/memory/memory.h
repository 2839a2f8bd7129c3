/* Addresses in PTX's state spaces, and the memory operations that lowerings share.
 *
 * A .global address is a generic one. A .const address counts from the module's storage. A .shared or .local address
 * counts from the target's window, and has 32 significant bits. */
#pragma once

#include "codegen/analysis/ranges.h"
#include "codegen/lower.h"

/* Where an access goes. A generic or spilled address gives a generic pointer. */
typedef struct Address {
    Value pointer;
    PtxSpace space;
    bool is_invariant;  /* nothing writes there while the kernel runs */
    unsigned alignment; /* the most that an access may assume, beyond which PTX asks for natural alignment */
} Address;

/* The place that an address operand names, in an instruction for this space. */
Address address_of_operand(Lowering *lowering, const PtxOperand *operand, PtxSpace space);
/* The same for an integer address plus a constant. */
Address address_resolve(Lowering *lowering, PtxSpace space, Value address, uint64_t offset);
/* The same for a shared address that is known to lie in a range. */
Address address_resolve_shared(Lowering *lowering, Value address, Range range, uint64_t offset);
/* The range of the shared address that an operand names, less its offset, in an instruction for this space. It is known
 * only where shared memory spills. */
Range address_shared_range(Lowering *lowering, const PtxOperand *operand, PtxSpace space);
bool address_may_spill(const Lowering *lowering, Range range);

/* These take and give i64 addresses. */
Value address_value(Lowering *lowering, const PtxOperand *operand);
Value address_of_variable(Lowering *lowering, const PtxVariable *variable);
Value address_of_environment(Lowering *lowering);
Value address_of_stack(Lowering *lowering, Value pointer);
Value address_to_generic(Lowering *lowering, PtxSpace space, Value address);
Value address_from_generic(Lowering *lowering, PtxSpace space, Value address);
Value address_is_in(Lowering *lowering, PtxSpace space, Value address);

/* Ordering */

typedef struct Ordering {
    bool is_strong; /* relaxed, or more */
    bool acquires;
    bool releases;
    Scope scope;
} Ordering;

/* Takes the instruction's ordering and scope, which override these defaults. */
Ordering memory_take_ordering(Lowering *lowering, Ordering defaults);
/* Takes the modifiers that only advise a cache. */
void memory_take_hints(Lowering *lowering);

/* What an operation with this ordering needs before it, and after it. */
void memory_release(Lowering *lowering, Ordering ordering);
void memory_acquire(Lowering *lowering, Ordering ordering);
/* Keeps later loads from taking memory to be as the kernel found it. */
void memory_expect_changes(Lowering *lowering);
/* `order` is LLVM's: "release", "seq_cst". */
void memory_fence(Lowering *lowering, const char *order, Scope scope);
/* The scope as it is written in an atomic instruction. */
const char *memory_scope(Lowering *lowering, Scope scope);

/* Relaxed atomic operations on naturally aligned scalars. */
Value memory_load_relaxed(Lowering *lowering, IrType type, Value pointer, Scope scope);
void memory_store_relaxed(Lowering *lowering, Value value, Value pointer, Scope scope);
/* `operation` is atomicrmw's. These give the old value. */
Value memory_modify(Lowering *lowering, const char *operation, Value pointer, Value value, Scope scope);
Value memory_compare_and_swap(Lowering *lowering, Value pointer, Value expected, Value replacement, Scope scope);

/* A compare-and-swap loop. Between the two calls, compute the new value from `old`. */
typedef struct Update {
    Value pointer;
    Scope scope;
    Value old;
    IrVariable expected;
    IrBlock retry;
} Update;

Update memory_update_begin(Lowering *lowering, IrType type, Value pointer, Scope scope);
void memory_update_end(Lowering *lowering, const Update *update, Value replacement);

/* One arrival at an mbarrier, for cp.async. */
void mbarrier_arrive_once(Lowering *lowering, Address address);

extern const LoweringRow load_store_rows[], atomic_rows[], async_copy_rows[], mbarrier_rows[];
