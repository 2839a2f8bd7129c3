/* Loads rocBLAS. It aborts the process when it has no kernels for a GPU, so we look for their files before we ever call
 * it. */
#include "libs/cublas/rocblas_library.h"

#include "libs/common/rocm.h"

RocblasFunctions rocblas;

static const OsImport imports[] = {
#define IMPORT(name, place) {"rocblas_" #name, &rocblas.place},
#define ROCBLAS_FUNCTION(name, ...) IMPORT(name, name)
#define ROCBLAS_TYPED(stem, ...) \
    IMPORT(s##stem, stem[0][0]) IMPORT(d##stem, stem[0][1]) IMPORT(c##stem, stem[0][2]) IMPORT(z##stem, stem[0][3])
#define ROCBLAS_HERMITIAN(stem, sibling, ...) IMPORT(c##stem, sibling[1][2]) IMPORT(z##stem, sibling[1][3])
#include "libs/cublas/rocblas_functions.def"
};

CUresult rocblas_find(const char *target, Diagnostic *reason)
{
    static RocmLibrary library = {"rocBLAS", {"librocblas.so.4", "librocblas.so.5"}, imports, COUNT_OF(imports), ""};
    TRY(rocm_load(&library, reason));
    /* Debian puts the version in the path. */
    return rocm_find_tensile_kernels(&library, "ROCBLAS_TENSILE_LIBPATH", "/rocblas{,/*}/library", target, reason);
}
