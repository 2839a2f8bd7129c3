/* AMD's libraries, loaded at run time. */
#pragma once

#include <string.h>

#include "base/diagnostic.h"
#include "base/os.h"
#include "cuprite.h"

typedef struct RocmLibrary {
    const char *name;       /* for messages */
    const char *sonames[2]; /* in ROCm 6 and in ROCm 7 */
    const OsImport *imports;
    size_t import_count;
    char folder[OS_PATH_BYTES]; /* once it is loaded */
} RocmLibrary;

/* Loads, once, the release that belongs to the HIP in use, and fills in its imports. */
CUresult rocm_load(RocmLibrary *library, Diagnostic *reason);

/* Succeeds if the library has Tensile's files for the GPU: in the folder that the setting names, or else in `below`,
 * which is a pattern, under its own. */
CUresult rocm_find_tensile_kernels(const RocmLibrary *library, const char *setting, const char *below,
                                   const char *target, Diagnostic *reason);

/* Loads rocBLAS with these imports, which are the same at each call, and looks for its kernels. */
CUresult rocm_find_rocblas(const OsImport *imports, size_t import_count, const char *target, Diagnostic *reason);

/* Calls `work` at once, with HIP on the current context's device, even while the caller's stream is being captured. */
CUresult rocm_call_now(CupriteWork work, const void *arguments);

/* Released GEMM kernels of rocBLAS and hipBLASLt report success beyond these bounds, but their offsets wrap at 4 GiB,
 * and on RDNA 4 their grids stop at 65,536 tiles. */
static inline bool rocm_gemm_reaches(const char *target, uint64_t leading, uint64_t rows, uint64_t columns,
                                     size_t element_bytes)
{
    uint64_t longest = strncmp(target, "gfx12", strlen("gfx12")) == 0 ? 1 << 19 : INT32_MAX;
    return MAX(rows, columns) <= longest && leading <= INT32_MAX &&
           leading * columns <= UINT32_MAX / MAX(element_bytes, 1);
}
