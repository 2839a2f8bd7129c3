/* The parts of os.h that are the same on every system. */
#include "base/os.h"

#include <errno.h>
#include <string.h>

const char *os_library_import(void *library, const OsImport *imports, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(*(void **)imports[i].pointer = os_library_symbol(library, imports[i].name)))
            return imports[i].name;
    return NULL;
}

int os_installed_path(const char *place, const char *name, char path[OS_PATH_BYTES])
{
    int error = os_own_path(path);
    if (error)
        return error;
    char *end = strrchr(path, '/') + 1;
    size_t room = OS_PATH_BYTES - (end - path);
    return (size_t)snprintf(end, room, "%s%s", place, name) < room ? 0 : ENAMETOOLONG;
}

const char *os_path_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !strchr(OS_CHOOSE("/", "/\\"), name[-1]))
        name--;
    return name;
}
