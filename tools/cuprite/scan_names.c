/* cuprite scan: the functions and libraries that a file imports, against those of this installation. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/pe_file.h"
#include "command.h"
#include "scan.h"

static const char *const nvidia_libraries[] = {"cublas",   "cudnn",    "cufft",    "cufile",        "cupti",  "curand",
                                               "cusolver", "cusparse", "cutensor", "nccl",          "npp",    "nvcuvid",
                                               "nvinfer",  "nvjpeg",   "nvshmem",  "nvidia-encode", "nvoptix"};

static char is_implemented, is_missing;
static Map exports;  /* to one of those two */
static Map families; /* of the exports */
static Map libraries;

static void remember(Map *map, const char *key, size_t length, void *value)
{
    *map_slot(map, &command_arena, arena_string(&command_arena, key, length), length) = value;
}

/* The prefix that the functions of a library share: "cu", "cublas", "cublasLt". */
static size_t family_length(const char *function)
{
    static const char *const suffixes[] = {"File", "Lt", "Mg", "Xt"};
    size_t length = strspn(function, "abcdefghijklmnopqrstuvwxyz");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strncmp(function + length, suffixes[i], strlen(suffixes[i])) == 0)
            return length + strlen(suffixes[i]);
    return isupper((unsigned char)function[length]) ? length : 0;
}

/* A library's name without "lib", its version and its ending, in small letters: "cublaslt". */
static const char *stem_of(const char *file)
{
    file += strncmp(file, "lib", strlen("lib")) == 0 ? strlen("lib") : 0;
    char *stem = arena_string(&command_arena, file, strcspn(file, ".0123456789"));
    for (char *letter = stem; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return strcmp(stem, "nvcuda") == 0 ? "cuda" : stem;
}

/* What tells libraries apart on both systems: the stem and the major version. NULL for any other file. */
static const char *release_of(const char *file)
{
    const char *ending = file + strcspn(file, "."), *stem = stem_of(file), *major;
    if (strcasecmp(ending, ".dll") == 0)
        major = strrchr(file, '_') ? strrchr(file, '_') + 1 : "";
    else if (strncmp(file, "lib", strlen("lib")) == 0 && strncmp(ending, ".so", strlen(".so")) == 0)
        major = ending + strspn(ending, ".so");
    else
        return NULL;
    /* Our cuDNN is one library, and loads none of the parts of NVIDIA's. */
    if (strncmp(stem, "cudnn_", strlen("cudnn_")) == 0)
        stem = "cudnn";
    return arena_format(&command_arena, "%s.%.*s", stem, (int)strspn(major, "0123456789"), major);
}

static void note_export(const ImageName *name, void *unused)
{
    (void)unused;
    size_t family = family_length(name->name);
    if (name->kind != IMAGE_NAME_EXPORT || !family)
        return;
    remember(&exports, name->name, strlen(name->name),
             strcmp(name->section, MISSING_SECTION) == 0 ? &is_missing : &is_implemented);
    if (!map_get(&families, name->name, family))
        remember(&families, name->name, family, &is_implemented);
}

static void read_library(const char *name, OsPathKind kind, void *folder)
{
    (void)kind;
    OsMapping file;
    Diagnostic ignored;
    bool has_cuda_name = strncmp(stem_of(name), "cu", 2) == 0 || strncmp(stem_of(name), "nv", 2) == 0;
    const char *release = release_of(name);
    if (!has_cuda_name || !release ||
        scan_map_file(arena_format(&command_arena, "%s%s", (char *)folder, name), &file) != 0)
        return;
    if (image_visit_host_names(file.bytes, file.size, note_export, NULL, &ignored) == CUDA_SUCCESS)
        remember(&libraries, release, strlen(release), &is_implemented);
    os_mapping_close(file);
}

CUresult scan_names_open(Diagnostic *diagnostic)
{
    char folder[OS_PATH_BYTES];
    if (os_installed_path(OS_LIBRARIES, "", folder) == 0)
        os_directory_list(folder, read_library, folder);
    if (!map_get(&exports, "cuInit", strlen("cuInit")))
        return diagnose(diagnostic, CUDA_ERROR_FILE_NOT_FOUND,
                        "Cuprite's own driver is missing; install Cuprite again");
    return CUDA_SUCCESS;
}

bool scan_is_replaced(const char *file_name)
{
    const char *release = release_of(file_name);
    return release && map_get(&libraries, release, strlen(release));
}

static void add_name(NameList *list, const char *name)
{
    VECTOR_PUSH(&command_arena, list, arena_string(&command_arena, name, strlen(name)));
}

static void scan_library(const char *name, Findings *findings)
{
    const char *stem = stem_of(name);
    findings->cuda_imports += strcmp(stem, "cudart") == 0;
    findings->needs_windows_runtime |= strcasecmp(name, "cudart64_13.dll") == 0;
    for (size_t i = 0; i < COUNT_OF(nvidia_libraries); i++)
        if (strncmp(stem, nvidia_libraries[i], strlen(nvidia_libraries[i])) == 0 && !scan_is_replaced(name))
            add_name(&findings->foreign_libraries, name);
}

void scan_name(const ImageName *name, void *data)
{
    Findings *findings = data;
    if (name->kind == IMAGE_NAME_LIBRARY)
        scan_library(name->name, findings);
    if (name->kind != IMAGE_NAME_IMPORT || !map_get(&families, name->name, family_length(name->name)))
        return;
    const void *state = map_get(&exports, name->name, strlen(name->name));
    findings->cuda_imports++;
    if (state != &is_implemented)
        add_name(state ? &findings->unimplemented_functions : &findings->absent_functions, name->name);
}

bool scan_holds_runtime_loader(OsMapping file)
{
    static const char name[] = SCAN_WINDOWS_RUNTIME;
    PeFile program;
    bool is_program = pe_file_is_one(file.bytes, file.size) && pe_file_open(&program, file.bytes, file.size);
    for (size_t i = 0; is_program && i < program.section_count; i++) {
        PeSection section = pe_file_section(&program, i);
        size_t size = strcmp(section.name, ".rdata") == 0 ? section.size : 0;
        for (size_t at = 0; at + sizeof name <= size; at++)
            if (memcmp(section.bytes + at, name, sizeof name) == 0)
                return true;
    }
    return false;
}
