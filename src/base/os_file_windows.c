/* The operating system, on Windows: files and folders. What is private is left to the permissions that a folder
 * inherits: the user's profile, where the cache is by default, is closed to others. */
#include <errno.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/os_windows.h"

static HANDLE open_handle(const char *path, DWORD access, DWORD disposition)
{
    return CreateFileW(os_widen_path(path, &(WidePath){0}), access,
                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, disposition, 0, NULL);
}

static int transfer(HANDLE file, bool writes, char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        DWORD count = MIN(size - done, 1 << 30);
        if (!(writes ? WriteFile(file, bytes + done, count, &count, NULL)
                     : ReadFile(file, bytes + done, count, &count, NULL)))
            return os_last_error();
        if (!count)
            return EIO;
        done += count;
    }
    return 0;
}

static int read_whole(HANDLE file, size_t size_limit, void **bytes, size_t *size)
{
    LARGE_INTEGER length;
    if (!GetFileSizeEx(file, &length))
        return os_last_error();
    if ((uint64_t)length.QuadPart > size_limit)
        return EFBIG;
    char *buffer = calloc(length.QuadPart + 1, 1);
    int error = buffer ? transfer(file, false, buffer, length.QuadPart) : ENOMEM;
    if (error) {
        free(buffer);
        return error;
    }
    *bytes = buffer;
    *size = length.QuadPart;
    return 0;
}

static int read_file(const char *path, bool renews, size_t size_limit, void **bytes, size_t *size)
{
    HANDLE file = open_handle(path, GENERIC_READ | (renews ? FILE_WRITE_ATTRIBUTES : 0), OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return os_last_error();
    int error = read_whole(file, size_limit, bytes, size);
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    if (!error && renews)
        SetFileTime(file, NULL, NULL, &now);
    CloseHandle(file);
    return error;
}

int os_file_read(const char *path, size_t size_limit, void **bytes, size_t *size)
{
    return read_file(path, false, size_limit, bytes, size);
}

int os_file_read_private(const char *path, size_t size_limit, void **bytes, size_t *size)
{
    return read_file(path, true, size_limit, bytes, size);
}

/* A file that another process is reading cannot be replaced. That one stays, since it is as good. */
int os_file_replace(const char *path, const void *head, size_t head_size, const void *body, size_t body_size)
{
    char temporary[OS_PATH_BYTES];
    if (snprintf(temporary, sizeof temporary, "%s.%06lx", path, GetCurrentThreadId()) >= OS_PATH_BYTES)
        return ENAMETOOLONG;
    HANDLE file = open_handle(temporary, GENERIC_WRITE, CREATE_ALWAYS);
    if (file == INVALID_HANDLE_VALUE)
        return os_last_error();
    int error = transfer(file, true, (char *)head, head_size);
    if (!error)
        error = transfer(file, true, (char *)body, body_size);
    CloseHandle(file);
    if (!error && MoveFileExW(os_widen_path(temporary, &(WidePath){0}), os_widen_path(path, &(WidePath){0}),
                              MOVEFILE_REPLACE_EXISTING))
        return 0;
    if (!error)
        error = os_last_error();
    os_file_remove(temporary);
    return error == EACCES && os_path_kind(path, &(OsPathKind){0}) == 0 ? 0 : error;
}

FILE *os_file_open(const char *path, const char *mode)
{
    char private_mode[8];
    snprintf(private_mode, sizeof private_mode, "%sN", mode);
    return _wfopen(os_widen_path(path, &(WidePath){0}), os_widen_path(private_mode, &(WidePath){0}));
}

/* tmpfile wants to write in the root of the drive. */
FILE *os_file_open_temporary(void)
{
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    if (GetTempPathW(COUNT_OF(folder), folder) && GetTempFileNameW(folder, L"cup", 0, path))
        return _wfopen(path, L"w+bNTD");
    errno = os_last_error();
    return NULL;
}

int os_file_remove(const char *path)
{
    return DeleteFileW(os_widen_path(path, &(WidePath){0})) ? 0 : os_last_error();
}

/* A lock bars readers too, so it is on a byte beyond any file. */
int os_file_amend(const char *path, size_t dropped, const void *bytes, size_t size)
{
    HANDLE file = open_handle(path, GENERIC_WRITE, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return os_last_error();
    OVERLAPPED place = {.OffsetHigh = INT32_MAX};
    bool is_ready = LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &place) &&
                    SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = -(int64_t)dropped}, NULL, FILE_END);
    int error = is_ready ? transfer(file, true, (char *)bytes, size) : os_last_error();
    UnlockFileEx(file, 0, 1, 0, &place);
    CloseHandle(file);
    return error;
}

int os_file_map(FILE *file, OsMapping *mapping)
{
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(file));
    LARGE_INTEGER size;
    if (fflush(file) != 0 || !GetFileSizeEx(handle, &size))
        return os_last_error();
    *mapping = (OsMapping){"", size.QuadPart};
    if (!mapping->size)
        return 0;
    HANDLE section = CreateFileMappingW(handle, NULL, PAGE_READONLY, 0, 0, NULL);
    if (!section)
        return os_last_error();
    mapping->bytes = MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0);
    CloseHandle(section);
    return mapping->bytes ? 0 : ENOMEM;
}

/* Unlocking pages that are not locked takes them out of the working set. */
void os_mapping_forget(OsMapping mapping)
{
    if (mapping.size)
        VirtualUnlock((void *)mapping.bytes, mapping.size);
}

void os_mapping_close(OsMapping mapping)
{
    if (mapping.size)
        UnmapViewOfFile(mapping.bytes);
}

static OsPathKind kind_of(DWORD attributes)
{
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? OS_PATH_FOLDER : OS_PATH_FILE;
}

int os_path_kind(const char *path, OsPathKind *kind)
{
    DWORD attributes = GetFileAttributesW(os_widen_path(path, &(WidePath){0}));
    *kind = kind_of(attributes);
    return attributes == INVALID_FILE_ATTRIBUTES ? os_last_error() : 0;
}

int os_path_resolve(const char *path, char real_path[OS_PATH_BYTES])
{
    WidePath absolute;
    int error = os_path_kind(path, &(OsPathKind){0});
    if (error)
        return error;
    DWORD length = GetFullPathNameW(os_widen_path(path, &(WidePath){0}), COUNT_OF(absolute.text), absolute.text, NULL);
    return length && length < COUNT_OF(absolute.text) ? os_narrow_path(absolute.text, real_path) : ENAMETOOLONG;
}

int os_path_check_access(const char *path)
{
    return _waccess(os_widen_path(path, &(WidePath){0}), R_OK | W_OK) == 0 ? 0 : errno;
}

int os_directory_make_private(const char *path, char real_path[OS_PATH_BYTES])
{
    WidePath wide;
    os_widen_path(path, &wide);
    for (wchar_t *slash = wide.text; (slash = wcschr(slash, '\\')); *slash++ = '\\') {
        *slash = 0;
        CreateDirectoryW(wide.text, NULL);
    }
    if (!CreateDirectoryW(wide.text, NULL) && GetLastError() != ERROR_ALREADY_EXISTS)
        return os_last_error();
    OsPathKind kind;
    return os_path_kind(path, &kind) == 0 && kind == OS_PATH_FOLDER ? os_path_resolve(path, real_path) : ENOTDIR;
}

typedef struct Found {
    OsFileEntry entry;
    OsPathKind kind;
    char name[];
} Found;

static uint64_t ticks_of(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

static int add_found(List *list, const WIN32_FIND_DATAW *data)
{
    char name[OS_PATH_BYTES];
    if (os_narrow_path(data->cFileName, name) != 0 || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return 0;
    Found *found = malloc(sizeof *found + strlen(name) + 1);
    if (!found || list_push(list, found) != CUDA_SUCCESS) {
        free(found);
        return ENOMEM;
    }
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    found->entry = (OsFileEntry){memcpy(found->name, name, strlen(name) + 1),
                                 (uint64_t)data->nFileSizeHigh << 32 | data->nFileSizeLow,
                                 (int64_t)(ticks_of(now) - ticks_of(data->ftLastWriteTime)) * 100};
    bool is_link =
        data->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT && IsReparseTagNameSurrogate(data->dwReserved0);
    found->kind = is_link ? OS_PATH_OTHER : kind_of(data->dwFileAttributes);
    return 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(Found *const *)left)->name, (*(Found *const *)right)->name);
}

/* Lists what in the folder matches the pattern, in the order of the names. */
static int find_all(const char *folder, const char *pattern, List *list)
{
    char path[2 * OS_PATH_BYTES];
    WIN32_FIND_DATAW data;
    snprintf(path, sizeof path, "%s/%s", folder, pattern);
    HANDLE search = FindFirstFileW(os_widen_path(path, &(WidePath){0}), &data);
    if (search == INVALID_HANDLE_VALUE)
        return os_last_error();
    int error;
    do
        error = add_found(list, &data);
    while (!error && FindNextFileW(search, &data));
    FindClose(search);
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_names);
    return error;
}

static void free_all(List *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    list_free(list);
}

int os_directory_visit(const char *path, void (*visit)(const OsFileEntry *entry, void *data), void *data)
{
    List list = {0};
    int error = find_all(path, "*", &list);
    for (size_t i = 0; i < list.count; i++)
        if (((Found *)list.items[i])->kind == OS_PATH_FILE)
            visit(&((Found *)list.items[i])->entry, data);
    free_all(&list);
    return error;
}

int os_directory_list(const char *path, void (*visit)(const char *name, OsPathKind kind, void *data), void *data)
{
    List list = {0};
    int error = find_all(path, "*", &list);
    for (size_t i = 0; i < list.count; i++)
        visit(((Found *)list.items[i])->name, ((Found *)list.items[i])->kind, data);
    free_all(&list);
    return error;
}

static bool find_without_braces(const char *folder, const char *pattern, OsPathTest *accept, void *data)
{
    char part[OS_PATH_BYTES], path[OS_PATH_BYTES];
    pattern += strspn(pattern, "/");
    if (!pattern[0])
        return !accept || accept(folder, data);
    int length = (int)strcspn(pattern, "/");
    snprintf(part, sizeof part, "%.*s", length, pattern);
    List list = {0};
    bool is_found = false;
    find_all(folder, part, &list);
    for (size_t i = 0; !is_found && i < list.count; i++) {
        snprintf(path, sizeof path, "%s/%s", folder, ((Found *)list.items[i])->name);
        is_found = find_without_braces(path, pattern + length, accept, data);
    }
    free_all(&list);
    return is_found;
}

bool os_path_find(const char *folder, const char *pattern, OsPathTest *accept, void *data)
{
    const char *open = strchr(pattern, '{');
    const char *close = open ? strchr(open, '}') : NULL;
    if (!close)
        return find_without_braces(folder, pattern, accept, data);
    for (const char *choice = open + 1; choice <= close; choice += strcspn(choice, ",}") + 1) {
        char chosen[OS_PATH_BYTES];
        snprintf(chosen, sizeof chosen, "%.*s%.*s%s", (int)(open - pattern), pattern, (int)strcspn(choice, ",}"),
                 choice, close + 1);
        if (os_path_find(folder, chosen, accept, data))
            return true;
    }
    return false;
}

bool os_cache_directory(char path[OS_PATH_BYTES])
{
    const char *folder = os_environment("LOCALAPPDATA");
    return folder && folder[0] && snprintf(path, OS_PATH_BYTES, "%s", folder) < OS_PATH_BYTES;
}
