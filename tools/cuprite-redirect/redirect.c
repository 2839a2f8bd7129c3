/* An audit library for the dynamic loader (rtld-audit(7)), which `cuprite run` names in LD_AUDIT. Whenever a process
 * asks for one of NVIDIA's libraries, by name or by path, it gets the one of that name in this library's folder if
 * there is one. That beats DT_RPATH, and a process that never asks loads nothing more.
 *
 * A library with a wrapper in TOOLCHAIN_FOLDER is searched for as usual. The wrapper is then loaded in place of the
 * file that was found, and gets that file by asking for its own name with ORIGINAL_PREFIX.
 *
 * The loader holds its lock throughout, and until it has copied an answer. */
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"

#define EXPORTED __attribute__((visibility("default")))

enum {
    ANSWER_BYTES = 2 * OS_PATH_BYTES,
    MAX_WRAPPERS = 8
};

typedef struct Original {
    char wrapper[64];
    char path[ANSWER_BYTES];
} Original;

static char folder[OS_PATH_BYTES];
static char answer[ANSWER_BYTES];
static Original originals[MAX_WRAPPERS];

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Makes `answer` the path of our file for this name, and tells whether it exists. A major version stands for the
 * releases under it, as libcublas.so.12 does for libcublas.so.12.9.2.10. */
static bool find_ours(const char *subfolder, const char *name)
{
    const char *version = strstr(name, ".so.");
    size_t length = version ? (size_t)(strchrnul(version + strlen(".so."), '.') - name) : strlen(name);
    snprintf(answer, sizeof answer, "%s%s/%.*s", folder, subfolder, (int)length, name);
    return access(answer, F_OK) == 0;
}

/* The wrapper's entry, or a free one. */
static Original *original_of(const char *wrapper)
{
    Original *original = originals;
    while (original < originals + MAX_WRAPPERS - 1 && original->wrapper[0] && strcmp(original->wrapper, wrapper) != 0)
        original++;
    return original;
}

/* The loader may come to know the wrapper by the path that it tried, so the original's is spelled in another way. */
static bool wrap(const char *candidate)
{
    char path[OS_PATH_BYTES];
    if (!strchr(candidate, '/') || !realpath(candidate, path) || !find_ours("/" TOOLCHAIN_FOLDER, file_name(path)))
        return false;
    Original *original = original_of(file_name(answer));
    snprintf(original->wrapper, sizeof original->wrapper, "%.63s", file_name(answer));
    snprintf(original->path, sizeof original->path, "/.%s", path);
    return true;
}

static bool is_our_driver(const struct link_map *library)
{
    const char *name = file_name(library->l_name);
    return starts_with(name, "libcuda.so") || strcmp(name, "libnvcuda.so") == 0;
}

EXPORTED unsigned la_version(unsigned version)
{
    if (os_own_path(folder) != 0)
        return 0;
    *strrchr(folder, '/') = '\0';
    return MIN(version, LAV_CURRENT);
}

/* The nvidia back end must reach NVIDIA's own driver. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED char *la_objsearch(const char *path, uintptr_t *requester, unsigned stage)
{
    const char *name = file_name(path);
    if (stage == LA_SER_ORIG && starts_with(name, ORIGINAL_PREFIX)) {
        Original *original = original_of(name + strlen(ORIGINAL_PREFIX));
        return original->wrapper[0] ? original->path : NULL;
    }
    bool is_nvidias = starts_with(name, "libcu") || starts_with(name, "libnv");
    if (!is_nvidias || is_our_driver((const struct link_map *)*requester))
        return (char *)path;
    return (stage == LA_SER_ORIG && find_ours("", name)) || wrap(path) ? answer : (char *)path;
}
