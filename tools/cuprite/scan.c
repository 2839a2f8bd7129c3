/* cuprite scan: says whether files will work, by reading them. Nothing in them is loaded or run. */
#include "scan.h"

#include <errno.h>
#include <string.h>

#include "command.h"
#include "dispatch/compiler.h"
#include "report.h"
#include "zip.h"

enum {
    SCAN_PARTLY_WORKS = 3 /* an exit status */
};

/* From best to worst. The verdict on several files is the worst of theirs. */
typedef enum ScanVerdict {
    SCAN_NO_CUDA,
    SCAN_REPLACED,
    SCAN_WORKS,
    SCAN_PARTLY,
    SCAN_REFUSED,
    SCAN_LACKS_FUNCTIONS,
    SCAN_LACKS_RUNTIME,
    SCAN_PLACEHOLDER,
    SCAN_NO_PTX,
    SCAN_NOT_A_PROGRAM,
    SCAN_DAMAGED,
    SCAN_UNREADABLE
} ScanVerdict;

static const struct {
    const char *name;
    const char *meaning;
} verdicts[] = {
    [SCAN_NO_CUDA] = {"no-cuda", "it has no kernels and imports nothing of CUDA; scan the libraries that it loads"},
    [SCAN_REPLACED] = {"replaced", "'cuprite run' puts Cuprite's own library in its place"},
    [SCAN_WORKS] = {"works", "nothing was found that Cuprite lacks"},
    [SCAN_PARTLY] = {"partly", "it works unless it comes to use what Cuprite lacks, which is then an error"},
    [SCAN_REFUSED] = {"refused", "Cuprite translates none of its kernels; rebuild it with PTX for compute_86"},
    [SCAN_LACKS_FUNCTIONS] = {"lacks-functions", "it imports functions that Cuprite does not have, so it may not load"},
    [SCAN_LACKS_RUNTIME] = {"lacks-runtime", "CUDA 13 for Windows needs " SCAN_WINDOWS_RUNTIME " from NVIDIA's driver; "
                                             "use a build for CUDA 11 or 12, or put that file in Cuprite's folder"},
    [SCAN_PLACEHOLDER] = {"placeholder", "its PTX only prints or traps; use a build with real PTX for compute_86"},
    [SCAN_NO_PTX] = {"no-ptx", "its kernels are only NVIDIA's machine code; use a build that has PTX, or rebuild it "
                               "with nvcc -gencode arch=compute_86,code=compute_86"},
    [SCAN_NOT_A_PROGRAM] = {"not-a-program", "it is not a 64-bit program or library, a wheel, a fat binary or PTX"},
    [SCAN_DAMAGED] = {"damaged", "a file is damaged or cut short"},
    [SCAN_UNREADABLE] = {"unreadable", "a file could not be examined"},
};

typedef struct Scan {
    const char *target;
    const char *root; /* the path that was named */
    ScanVerdict worst;
    Diagnostic diagnostic;
    /* The file that is being read. */
    OsMapping file;
    ImageCode code;
    Findings findings;
} Scan;

/* Of the files in a folder or an archive, only those that have to do with CUDA are reported. */
typedef struct Place {
    Scan *scan;
    const char *path;
    bool was_named;
} Place;

static bool has_windows_runtime(void)
{
    char path[OS_PATH_BYTES];
    return os_installed_path(OS_LIBRARIES, SCAN_WINDOWS_RUNTIME, path) == 0 &&
           os_path_kind(path, &(OsPathKind){0}) == 0;
}

static ScanVerdict judge(const Findings *found)
{
    if (found->modules_without_ptx && !found->kernels)
        return SCAN_NO_PTX;
    if (found->kernels && found->placeholder_kernels == found->kernels)
        return SCAN_PLACEHOLDER;
    if (found->needs_windows_runtime && !has_windows_runtime())
        return SCAN_LACKS_RUNTIME;
    if (found->absent_functions.count)
        return SCAN_LACKS_FUNCTIONS;
    if ((found->kernels && found->refused_kernels >= found->kernels) ||
        (found->invalid_modules && found->invalid_modules == found->modules_with_ptx))
        return SCAN_REFUSED;
    /* Templates leave some placeholders in sound libraries, for variants that are never launched. */
    if (found->placeholder_kernels > found->kernels / 2 || found->modules_without_ptx || found->invalid_modules ||
        found->refused_kernels || scan_has_unchecked_code(found) || found->unimplemented_functions.count ||
        found->foreign_libraries.count)
        return SCAN_PARTLY;
    return found->modules_with_ptx || found->cuda_imports ? SCAN_WORKS : SCAN_NO_CUDA;
}

static void report_names(const char *key, const NameList *names)
{
    report_begin_list(key);
    for (size_t i = 0; i < names->count; i++)
        report_text(NULL, "%s", names->items[i]);
    report_end();
}

static void report_findings(const Findings *found)
{
    report_number("modules_with_ptx", found->modules_with_ptx);
    report_number("modules_without_ptx", found->modules_without_ptx);
    if (found->invalid_modules) {
        report_number("invalid_modules", found->invalid_modules);
        report_text("first_invalidity", "%s", found->first_invalidity);
    }
    if (scan_has_unchecked_code(found))
        report_text("unchecked", "its relocatable code is too large to check");
    report_number("kernels", found->kernels);
    report_number("placeholder_kernels", found->placeholder_kernels);
    report_number("refused_kernels", found->refused_kernels);
    report_begin_list("refusals");
    for (size_t i = 0; i < found->refusals.count; i++) {
        report_begin_object(NULL);
        report_text("reason", "%s", found->refusals.items[i].reason);
        report_number("kernels", found->refusals.items[i].kernel_count);
        report_text("first_kernel", "%s", found->refusals.items[i].first_kernel);
        report_end();
    }
    report_end();
    report_names("absent_functions", &found->absent_functions);
    report_names("unimplemented_functions", &found->unimplemented_functions);
    report_names("libraries_not_replaced", &found->foreign_libraries);
}

static void report_file(Place place, ScanVerdict verdict)
{
    Scan *scan = place.scan;
    if (!place.was_named && (verdict == SCAN_NO_CUDA || verdict == SCAN_NOT_A_PROGRAM))
        return;
    scan->worst = MAX(scan->worst, verdict);
    report_begin_object(NULL);
    report_text("path", "%s", place.path);
    report_text("verdict", "%s", verdicts[verdict].name);
    if (verdict >= SCAN_DAMAGED)
        report_text("cause", "%s", scan->diagnostic.text);
    else if (verdict >= SCAN_WORKS && verdict < SCAN_NOT_A_PROGRAM)
        report_findings(&scan->findings);
    report_end();
}

static ScanVerdict verdict_of_failure(CUresult result)
{
    return result == CUDA_ERROR_INVALID_IMAGE ? SCAN_DAMAGED : SCAN_UNREADABLE;
}

static void report_error(Place place, int error)
{
    diagnose(&place.scan->diagnostic, CUDA_ERROR_OPERATING_SYSTEM, "%s", strerror(error));
    report_file(place, SCAN_UNREADABLE);
}

static CUresult add_module(const void *bytes, size_t size, void *data)
{
    Scan *scan = data;
    CUresult result = scan_module(bytes, size, scan->code, scan->target, &scan->findings, &scan->diagnostic);
    os_mapping_forget(scan->file);
    return result;
}

static CUresult add_modules(Scan *scan, ImageCode code)
{
    scan->code = code;
    return image_visit_host_code(scan->file.bytes, scan->file.size, code, add_module, scan, &scan->diagnostic);
}

static CUresult add_host_file(Scan *scan)
{
    Findings *found = &scan->findings;
    TRY(image_visit_host_names(scan->file.bytes, scan->file.size, scan_name, found, &scan->diagnostic));
    found->needs_windows_runtime |= scan_holds_runtime_loader(scan->file);
    CUresult result = add_modules(scan, IMAGE_CODE_RELOCATABLE);
    if (result == CUDA_SUCCESS)
        result = scan_link_parts(scan->target, found, &scan->diagnostic);
    scan_forget_parts(found);
    TRY(result);
    bool has_parts = found->modules_with_ptx;
    TRY(add_modules(scan, IMAGE_CODE_LINKED));
    /* The parts are linked into a module that is only machine code, and stand in for it. */
    found->modules_without_ptx -= has_parts && found->modules_without_ptx;
    return CUDA_SUCCESS;
}

static bool ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) && strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

bool scan_is_named_as_image(const char *path)
{
    return ends_with(path, ".ptx") || ends_with(path, ".cubin") || ends_with(path, ".fatbin");
}

static ScanVerdict examine(Place place, OsMapping file)
{
    Scan *scan = place.scan;
    scan->file = file;
    scan->code = IMAGE_CODE_LINKED;
    scan->findings = (Findings){0};
    bool is_host_file = image_is_host_file(file.bytes, file.size);
    if (is_host_file && scan_is_replaced(os_path_name(place.path)))
        return SCAN_REPLACED;
    if (!is_host_file &&
        !((place.was_named || scan_is_named_as_image(place.path)) && image_is_one(file.bytes, file.size)))
        return SCAN_NOT_A_PROGRAM;
    CUresult result = is_host_file ? add_host_file(scan) : add_module(file.bytes, file.size, scan);
    return result == CUDA_SUCCESS ? judge(&scan->findings) : verdict_of_failure(result);
}

/* Unpacking is slow, so a member is chosen by its name: a library, a program or an image. */
static bool may_hold_code(const char *path)
{
    const char *name = os_path_name(path);
    return ends_with(name, ".so") || strstr(name, ".so.") || ends_with(name, ".dll") || ends_with(name, ".pyd") ||
           ends_with(name, ".exe") || (name[0] && !strchr(name, '.')) || scan_is_named_as_image(name);
}

static void scan_member(Place place, const Zip *zip, const ZipMember *member)
{
    FILE *stream = os_file_open_temporary();
    if (!stream) {
        diagnose(&place.scan->diagnostic, CUDA_ERROR_OPERATING_SYSTEM, "cannot make a temporary file: %s",
                 strerror(errno));
        report_file(place, SCAN_UNREADABLE);
        return;
    }
    OsMapping file;
    CUresult result = zip_extract(zip, member, stream, &place.scan->diagnostic);
    int error = result == CUDA_SUCCESS ? os_file_map(stream, &file) : 0;
    if (result != CUDA_SUCCESS) {
        report_file(place, verdict_of_failure(result));
    } else if (error) {
        report_error(place, error);
    } else {
        report_file(place, examine(place, file));
        os_mapping_close(file);
    }
    fclose(stream);
}

static CUresult scan_archive(Place place, OsMapping file)
{
    Zip zip;
    TRY(zip_open(file, &zip, &place.scan->diagnostic));
    while (zip.members_left) {
        ZipMember member;
        TRY(zip_next(&zip, &member, &place.scan->diagnostic));
        const char *path = arena_format(&command_arena, "%s/%.*s", place.path, (int)member.name_length, member.name);
        if (may_hold_code(path))
            scan_member((Place){place.scan, path, false}, &zip, &member);
    }
    return CUDA_SUCCESS;
}

int scan_map_file(const char *path, OsMapping *mapping)
{
    FILE *stream = os_file_open(path, "rb");
    if (!stream)
        return errno;
    int error = os_file_map(stream, mapping);
    fclose(stream);
    return error;
}

static void scan_file(Place place)
{
    OsMapping file;
    int error = scan_map_file(place.path, &file);
    if (error) {
        report_error(place, error);
        return;
    }
    if (!zip_is_one(file) || !(place.was_named || ends_with(place.path, ".whl")))
        report_file(place, examine(place, file));
    else if (scan_archive(place, file) != CUDA_SUCCESS)
        report_file(place, SCAN_DAMAGED);
    os_mapping_close(file);
}

bool scan_links_out(const char *root, const char *path)
{
    char folder[OS_PATH_BYTES], file[OS_PATH_BYTES];
    OsPathKind kind;
    return os_path_kind(path, &kind) == 0 && kind == OS_PATH_FILE && os_path_resolve(root, folder) == 0 &&
           os_path_resolve(path, file) == 0 &&
           (strncmp(file, folder, strlen(folder)) != 0 || file[strlen(folder)] != '/');
}

static void scan_place(Place place, OsPathKind kind);

static void scan_entry(const char *name, OsPathKind kind, void *data)
{
    const Place *folder = data;
    const char *separator = ends_with(folder->path, "/") ? "" : "/";
    scan_place((Place){folder->scan, arena_format(&command_arena, "%s%s%s", folder->path, separator, name), false},
               kind);
}

static void scan_place(Place place, OsPathKind kind)
{
    int error = kind == OS_PATH_FOLDER ? os_directory_list(place.path, scan_entry, &place) : 0;
    if (error)
        report_error(place, error);
    else if (kind == OS_PATH_FILE || (kind == OS_PATH_OTHER && scan_links_out(place.scan->root, place.path)))
        scan_file(place);
    else if (kind == OS_PATH_OTHER)
        report_file(place, SCAN_NOT_A_PROGRAM);
}

static int run(int argument_count, char **arguments)
{
    bool as_json = false;
    Scan scan = {.target = "gfx1100"};
    const CommandOption options[] = {{"json", .flag = &as_json}, {"target", .value = &scan.target}, {0}};
    char **paths = command_read_options(argument_count, arguments, options);
    if (!paths)
        return COMMAND_MISUSED;
    if (!paths[0])
        return command_error(COMMAND_MISUSED, "name what to scan; see 'cuprite scan --help'");
    if (compiler_open(&scan.diagnostic) != CUDA_SUCCESS || scan_names_open(&scan.diagnostic) != CUDA_SUCCESS)
        return command_error(COMMAND_FAILED, "%s", scan.diagnostic.text);

    report_open(as_json);
    report_begin_list("files");
    for (; *paths; paths++) {
        scan.root = *paths;
        Place place = {&scan, *paths, true};
        OsPathKind kind;
        int error = os_path_kind(place.path, &kind);
        if (error)
            report_error(place, error);
        else
            scan_place(place, kind);
    }
    report_end();
    report_text("verdict", "%s", verdicts[scan.worst].name);
    report_text("meaning", "%s", verdicts[scan.worst].meaning);
    report_close();
    if (scan.worst == SCAN_PARTLY)
        return SCAN_PARTLY_WORKS;
    return scan.worst < SCAN_PARTLY ? COMMAND_SUCCEEDED : COMMAND_FAILED;
}

const Command scan_command = {
    .name = "scan",
    .summary = "say whether a program, library, wheel or folder will work",
    .help = "Usage: cuprite scan [OPTION...] PATH...\n\n"
            "Reads programs and libraries for Linux or Windows, wheels, fat binaries, PTX and folders of them, and\n"
            "never runs them. It says whether they have PTX, which kernels Cuprite refuses, and which of their CUDA\n"
            "imports it lacks. The exit status is 0 if all works, 3 if a part does, and otherwise 1.\n"
            "A large library is judged by its instructions, so a kernel may yet be refused for its size or calls.\n\n"
            "  --json          report as JSON\n"
            "  --target TARGET the GPU to judge for (default: gfx1100)\n",
    .run = run,
};
