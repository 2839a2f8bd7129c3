/* Finds the HIP runtime and starts it. Most users who cannot run Cuprite stop here, so each way to fail has its own
 * message. */
#include "hip_backend/runtime.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/os.h"
#include "base/settings.h"

#define CPU_REMEDY OS_CHOOSE(", or set CUPRITE_BACKEND=cpu to run without a GPU", "")
#define ROCM OS_CHOOSE("ROCm", "AMD's HIP SDK")
#define KERNEL_DRIVER_NODE "/dev/kfd"

enum {
    OLDEST_USABLE = 6,
};

typedef struct HipRelease {
    int major;
    const char *library;
} HipRelease;

/* In order of preference. HIP 5 is looked for only to be refused by name. */
static const HipRelease releases[] = {
    {7, OS_CHOOSE("libamdhip64.so.7", "amdhip64_7.dll")},
    {6, OS_CHOOSE("libamdhip64.so.6", "amdhip64_6.dll")},
    {5, OS_CHOOSE("libamdhip64.so.5", "amdhip64.dll")},
};

typedef struct HipSearch {
    void *library;
    const HipRelease *release;
    Diagnostic broken; /* why a library that exists did not load */
} HipSearch;

HipFunctions hip_functions;

CUresult hip_logged_result(const char *function, hipError_t error)
{
    LogLevel level = error == hipSuccess || error == hipErrorNotReady ? LOG_DEBUG : LOG_INFO;
    if (log_enabled(level))
        log_message(level, "%s gave HIP result %d", function, error);
    switch (error) { // NOLINTBEGIN(bugprone-branch-clone): several rows share a result
#define HIP_ERROR(name, value, result) \
    case name:                         \
        return result;
#include "hip_backend/hip_errors.def"
#undef HIP_ERROR
    } // NOLINTEND(bugprone-branch-clone)
    return log_failure(CUDA_ERROR_UNKNOWN, "%s failed with HIP error %d; set AMD_LOG_LEVEL=1 for HIP's own account",
                       function, error);
}

static bool try_library(HipSearch *search, const HipRelease *release, const char *path, OsLibraryMode mode)
{
    search->release = release;
    search->library = os_library_open(path, mode);
    if (search->library || mode == OS_LIBRARY_IF_LOADED)
        return search->library != NULL;
    /* The loader's message starts with the file at fault: the path as given if nothing is there. */
    const char *error = os_library_error();
    bool absent = strncmp(error, path, strlen(path)) == 0 && os_path_kind(path, &(OsPathKind){0}) != 0;
    if (!absent && !search->broken.text[0] && release->major >= OLDEST_USABLE)
        diagnose(&search->broken, CUDA_ERROR_NO_DEVICE, "%s does not load: %s", release->library, error);
    return false;
}

static bool find_library(HipSearch *search)
{
    /* Two HIP runtimes in a process crash, so one that the application has loaded is the only choice. */
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (try_library(search, &releases[i], releases[i].library, OS_LIBRARY_IF_LOADED))
            return true;
    char folder[OS_PATH_BYTES], paths[COUNT_OF(releases)][2 * OS_PATH_BYTES];
    setting_rocm_folder(folder, sizeof folder);
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        snprintf(paths[i], sizeof paths[i], "%s/%s", folder, releases[i].library);
    /* The display driver brings runtimes of its own, but the SDK's libraries work only with the SDK's. */
    for (size_t i = 0; OS_IS_WINDOWS && releases[i].major >= OLDEST_USABLE; i++)
        if (try_library(search, &releases[i], paths[i], OS_LIBRARY_LOAD))
            return true;
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        if (try_library(search, &releases[i], releases[i].library, OS_LIBRARY_LOAD) ||
            try_library(search, &releases[i], paths[i], OS_LIBRARY_LOAD))
            return true;
    }
    return false;
}

static CUresult bind_functions(const HipSearch *search)
{
#define HIP_FUNCTION(name, ...) {#name, &hip_functions.name},
    static const OsImport imports[] = {
#define HIP_WITHOUT_GRAPHS
#include "hip_backend/hip_functions.def"
    };
    static const OsImport graph_imports[] = {
#include "hip_backend/hip_graph_functions.def"
    };
#undef HIP_FUNCTION
    if (os_library_import(search->library, graph_imports, COUNT_OF(graph_imports)))
        hip_functions.hipGraphCreate = NULL;
    const char *missing = os_library_import(search->library, imports, COUNT_OF(imports));
    if (missing)
        return log_failure(CUDA_ERROR_NO_DEVICE, "%s has no %s; reinstall " ROCM " 6 or 7" CPU_REMEDY,
                           search->release->library, missing);
    return CUDA_SUCCESS;
}

static CUresult load_runtime(void)
{
    HipSearch search = {0};
    bool found = find_library(&search);
    if (found && search.release->major >= OLDEST_USABLE)
        return bind_functions(&search);
    if (found)
        os_library_close(search.library);
    if (search.broken.text[0])
        return log_failure(CUDA_ERROR_NO_DEVICE, "%s; repair the installation of " ROCM CPU_REMEDY, search.broken.text);
    if (found)
        return log_failure(CUDA_ERROR_NO_DEVICE, "HIP %d (%s) is too old; install " ROCM " 6 or 7" CPU_REMEDY,
                           search.release->major, search.release->library);
    return log_failure(CUDA_ERROR_NO_DEVICE,
                       "no HIP runtime (%s) was found; install " ROCM " 6 or 7, name its folder in %s" CPU_REMEDY,
                       OS_CHOOSE("libamdhip64.so.7 or .6", "amdhip64_7.dll or _6"), OS_CHOOSE("ROCM_PATH", "HIP_PATH"));
}

/* HIP gives the same error whatever keeps it from a GPU. */
static CUresult explain_no_device(hipError_t error)
{
    int obstacle = OS_IS_WINDOWS ? 0 : os_path_check_access(KERNEL_DRIVER_NODE);
    if (obstacle) {
        if (obstacle == ENOENT)
            return log_failure(CUDA_ERROR_NO_DEVICE,
                               "no AMD GPU: " KERNEL_DRIVER_NODE " does not exist; load the amdgpu driver (a container "
                               "needs --device " KERNEL_DRIVER_NODE " --device /dev/dri)" CPU_REMEDY);
        return log_failure(CUDA_ERROR_NO_DEVICE, "no permission to use " KERNEL_DRIVER_NODE
                                                 "; join the render and video groups and log in again" CPU_REMEDY);
    }
    static const char *const filters[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (setting_path(filters[i]))
            return log_failure(CUDA_ERROR_NO_DEVICE, "HIP finds no AMD GPU with %s set; unset it" CPU_REMEDY,
                               filters[i]);
    return log_failure(CUDA_ERROR_NO_DEVICE, "HIP finds no AMD GPU (error %d); install a %s" CPU_REMEDY, error,
                       OS_CHOOSE("ROCm that lists yours in rocminfo", "HIP SDK that lists yours in hipInfo"));
}

static CUresult start_runtime(int *device_count)
{
    TRY(load_runtime());
    hipError_t error = hip_functions.hipInit(0);
    if (error == hipSuccess)
        error = hip_functions.hipGetDeviceCount(device_count);
    if (error != hipSuccess || *device_count <= 0)
        return explain_no_device(error);
    int version;
    TRY(HIP_CALL(hipRuntimeGetVersion, &version));
    log_message(LOG_INFO, "using HIP %d.%d", version / 10000000, version / 100000 % 100);
    return CUDA_SUCCESS;
}

/* HIP reads CUDA_VISIBLE_DEVICES when it starts, and would apply it to its own order of the GPUs. It is meant for the
 * order that the application sees, and the driver applies it to that. */
CUresult hip_runtime_start(int *device_count)
{
    static const char setting[] = "CUDA_VISIBLE_DEVICES";
    const char *value = os_environment(setting);
    if (!value)
        return start_runtime(device_count);
    char *saved = strdup(value);
    if (!saved)
        return CUDA_ERROR_OUT_OF_MEMORY;
    os_set_environment(setting, NULL);
    CUresult result = start_runtime(device_count);
    if (!os_set_environment(setting, saved))
        result = CUDA_ERROR_OUT_OF_MEMORY;
    free(saved);
    return result;
}
