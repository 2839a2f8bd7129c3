/* The index of a PTX module: all that loading and launching need, without the text.
 *
 * Building it checks the whole module. It is one flat block with no pointers, so it can be written to a file and used
 * from there, at any address aligned to 8. Only cutting a slice needs the text again.
 *
 * A module's storage is `storage_bytes` of device memory: the KernelEnvironment, then the variables, each at its
 * placement. A .global address is the storage's address plus the placement, and is generic as it stands. A .const
 * address is the placement alone, and generic() of it adds the storage's address. A function pointer is an id. */
#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"
#include "base/hash.h"
#include "ptx/vocabulary.h"

/* Part of any key under which an index is cached: it changes with the layout below. */
enum {
    PTX_INDEX_FORMAT = 1
};

/* An array within the index. */
typedef struct PtxIndexArray {
    uint64_t offset;
    uint64_t count;
} PtxIndexArray;

typedef struct PtxIndex {
    uint64_t size; /* of the whole block, in bytes */
    uint32_t format;
    uint32_t version; /* 87 for 8.7 */
    uint32_t target;  /* 86 for sm_86 */
    uint32_t kernel_count;
    uint32_t variable_count;
    uint32_t storage_alignment; /* at least KERNEL_FIRST_PLACEMENT */
    uint64_t storage_bytes;     /* at least KERNEL_FIRST_PLACEMENT */
    uint32_t constant_begin;    /* as in KernelEnvironment */
    uint32_t constant_end;
    uint64_t text_size;
    PtxIndexArray arrays[12]; /* private */
} PtxIndex;

typedef struct PtxIndexParameter {
    uint32_t offset;
    uint32_t size;
} PtxIndexParameter;

typedef struct PtxIndexKernel {
    /* Of the kernel and what it reaches, with the placements and function ids that they use. Line numbers, the module's
     * name and the rest of the module have no part in it. */
    Hash hash;
    uint32_t parameter_count;
    uint32_t parameter_bytes;
    uint32_t static_shared_bytes;
    uint32_t dynamic_shared_offset;
    uint32_t local_bytes; /* the .local variables that it and the functions it reaches declare */
    /* Extents are 0 where the directive is absent. */
    uint32_t max_threads[3];
    uint32_t required_threads[3];
    uint32_t required_cluster[3];
    uint32_t min_blocks;
    uint32_t max_registers;
    uint32_t reads_row; /* 1 if its own body reads %tid.y or %tid.z */
    /* Private. */
    uint32_t name;
    uint32_t first_parameter;
    uint32_t symbol;
} PtxIndexKernel;

/* A variable in .global or .const that the module defines, in the order of the text. */
typedef struct PtxIndexVariable {
    uint64_t size;
    uint64_t placement; /* of the variable or, if it is managed, of 8 bytes that hold its address */
    uint32_t alignment;
    uint32_t space;   /* PTX_SPACE_GLOBAL or PTX_SPACE_CONST */
    uint32_t type;    /* PtxType; a texture, sampler or surface reference is 8 bytes that hold its handle */
    uint32_t managed; /* 0 or 1 */
    /* Private. */
    uint32_t name;
    uint32_t symbol;
    uint32_t first_run;
    uint32_t run_count;
} PtxIndexVariable;

/* Checks a module and gives its index, which the caller frees with free(). `name` is for diagnostics. The text need not
 * end in a NUL, and ends at the first one. Fails with CUDA_ERROR_INVALID_IMAGE for what does not start as PTX does,
 * CUDA_ERROR_INVALID_PTX for any other fault, or CUDA_ERROR_OUT_OF_MEMORY. */
CUresult ptx_index_build(const char *name, const char *text, size_t size, PtxIndex **index, Diagnostic *diagnostic);

/* The index in these bytes, or NULL if they have another format or size. The caller has verified their checksum. */
const PtxIndex *ptx_index_open(const void *bytes, size_t size);

/* Kernels and variables by position, below kernel_count and variable_count, and by name; NULL for an unknown name. */
const PtxIndexKernel *ptx_index_kernel(const PtxIndex *index, uint32_t position);
const PtxIndexKernel *ptx_index_find_kernel(const PtxIndex *index, const char *name);
const char *ptx_index_kernel_name(const PtxIndex *index, const PtxIndexKernel *kernel);
const PtxIndexParameter *ptx_index_parameters(const PtxIndex *index, const PtxIndexKernel *kernel);
const PtxIndexVariable *ptx_index_variable(const PtxIndex *index, uint32_t position);
const PtxIndexVariable *ptx_index_find_variable(const PtxIndex *index, const char *name);
const char *ptx_index_variable_name(const PtxIndex *index, const PtxIndexVariable *variable);
/* Kernels form one array, and so do variables: subtracting the first from another gives its position. */

/* Stores bytes at a device address. */
typedef CUresult PtxStorageWriter(void *data, uint64_t address, const void *bytes, size_t size);

/* Gives the module's variables their initial values. `storage` is the address of its storage, and managed[i] that of
 * variable i if it is managed (NULL will do when none is). The caller has zeroed all of that memory: large runs of
 * zeros are not written, and neighbours are written together. The KernelEnvironment is left to the caller. */
CUresult ptx_index_initialize(const PtxIndex *index, uint64_t storage, const uint64_t *managed, PtxStorageWriter *write,
                              void *data);

/* Cuts what ptx_parse_slice needs to compile one kernel, from the text that the index was built from. The slice is in
 * `arena`, and holds no NUL but the one after it. The cost depends on the slice alone. */
CUresult ptx_index_slice(const PtxIndex *index, const PtxIndexKernel *kernel, const char *name, const char *text,
                         Arena *arena, const char **slice, size_t *size);
