/* Finds AMD's libraries, and the files of their kernels. */
#include "libs/common/rocm.h"

#include <stdio.h>
#include <string.h>

#include "base/locked.h"
#include "base/settings.h"
#include "cuda/driver.h"

/* A library in the process whose file name starts with `name`. */
typedef struct Loaded {
    const char *name;
    char *folder;
} Loaded;

static void note_folder(const char *path, void *data)
{
    const Loaded *loaded = data;
    const char *slash = strrchr(path, '/');
    if (slash && strncmp(slash + 1, loaded->name, strlen(loaded->name)) == 0)
        snprintf(loaded->folder, OS_PATH_BYTES, "%.*s", (int)(slash - path), path);
}

static bool is_loaded(const char *name, char folder[OS_PATH_BYTES])
{
    folder[0] = 0;
    os_library_visit(note_folder, &(Loaded){name, folder});
    return folder[0];
}

/* Another release would bring a second HIP into the process. Where the name does not tell the releases apart, the one
 * beside HIP comes first. */
static void *open_on_linux(const RocmLibrary *library, char name[OS_PATH_BYTES])
{
    char hip_folder[OS_PATH_BYTES], path[2 * OS_PATH_BYTES];
    bool is_newer = is_loaded("libamdhip64.so.7", hip_folder);
    snprintf(name, OS_PATH_BYTES, "%s", library->sonames[is_newer]);
    if (!is_newer && !is_loaded("libamdhip64.so", hip_folder))
        return os_library_open(name, OS_LIBRARY_LOAD);
    snprintf(path, sizeof path, "%s/%s", hip_folder, name);
    bool is_ambiguous = strcmp(library->sonames[0], library->sonames[1]) == 0;
    void *opened = os_library_open(is_ambiguous ? path : name, OS_LIBRARY_LOAD);
    return opened ? opened : os_library_open(is_ambiguous ? name : path, OS_LIBRARY_LOAD);
}

/* A DLL's name has no version, and mostly no "lib", so only the one beside HIP is known to belong to it. */
static void *open_on_windows(const RocmLibrary *library, char name[OS_PATH_BYTES])
{
    char hip_folder[OS_PATH_BYTES], path[2 * OS_PATH_BYTES];
    is_loaded("amdhip64_", hip_folder);
    void *opened = NULL;
    for (size_t skipped = 0; !opened && skipped <= strlen("lib"); skipped += strlen("lib")) {
        const char *soname = library->sonames[0] + skipped;
        snprintf(name, OS_PATH_BYTES, "%.*s.dll", (int)strcspn(soname, "."), soname);
        snprintf(path, sizeof path, "%s/%s", hip_folder, name);
        opened = os_library_open(path, OS_LIBRARY_LOAD);
    }
    return opened;
}

CUresult rocm_load(RocmLibrary *library, Diagnostic *reason)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LOCKED(&mutex);
    if (library->folder[0])
        return CUDA_SUCCESS;
    char soname[OS_PATH_BYTES], path[OS_PATH_BYTES];
    void *opened = (OS_IS_WINDOWS ? open_on_windows : open_on_linux)(library, soname);
    if (!opened)
        return diagnose(reason, CUDA_ERROR_NOT_FOUND, "%s does not load: %s", library->name, os_library_error());
    const char *missing = os_library_import(opened, library->imports, library->import_count);
    if (missing)
        return diagnose(reason, CUDA_ERROR_NOT_FOUND, "%s has no %s", soname, missing);
    /* The process may have it under a name without the version. */
    snprintf(path, sizeof path, "%.*s", (int)strcspn(soname, ".") + 1, soname);
    if (!is_loaded(path, library->folder))
        return diagnose(reason, CUDA_ERROR_NOT_FOUND, "the folder of %s is unknown", soname);
    return CUDA_SUCCESS;
}

static bool has_kernels(const char *folder, const char *below, const char *target)
{
    char pattern[OS_PATH_BYTES];
    snprintf(pattern, sizeof pattern, "%s{,/%s}/TensileLibrary*_%s.{dat,yaml}*", below, target, target);
    return os_path_find(folder, pattern, NULL, NULL);
}

CUresult rocm_find_tensile_kernels(const RocmLibrary *library, const char *setting, const char *below,
                                   const char *target, Diagnostic *reason)
{
    const char *chosen = setting_path(setting);
    const char *folder = chosen ? chosen : library->folder;
    if (has_kernels(folder, chosen ? "" : below, target))
        return CUDA_SUCCESS;
    return diagnose(reason, CUDA_ERROR_NOT_FOUND, "%s has none for it in %s", library->name, folder);
}

/* Debian puts the version in the path of the kernels. */
CUresult rocm_find_rocblas(const OsImport *imports, size_t import_count, const char *target, Diagnostic *reason)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static RocmLibrary library = {.name = "rocBLAS", .sonames = {"librocblas.so.4", "librocblas.so.5"}};
    LOCKED(&mutex);
    library.imports = imports;
    library.import_count = import_count;
    TRY(rocm_load(&library, reason));
    return rocm_find_tensile_kernels(&library, "ROCBLAS_TENSILE_LIBPATH", "/rocblas{,/*}/library", target, reason);
}

CUresult rocm_call_now(CupriteWork work, const void *arguments)
{
    CUstream stream;
    TRY(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CUresult result = cuprite_enqueue(stream, work, arguments, 0);
    CUresult destroyed = cuStreamDestroy_v2(stream);
    return result != CUDA_SUCCESS ? result : destroyed;
}
