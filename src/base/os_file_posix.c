/* The operating system, on Linux: files and folders. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"

static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* `expected` is only a guess, since a pipe has no size. */
static int read_to_end(int file, size_t expected, size_t size_limit, void **bytes, size_t *size)
{
    char *buffer = NULL;
    size_t used = 0;
    size_t capacity = 0;
    int error = expected > size_limit ? EFBIG : 0;
    while (!error) {
        if (used == capacity) {
            capacity = MAX(expected + 1, 2 * capacity);
            char *larger = realloc(buffer, capacity);
            if (!larger) {
                error = ENOMEM;
                break;
            }
            buffer = larger;
        }
        ssize_t count = read(file, buffer + used, capacity - used);
        if (count == 0) {
            buffer[used] = '\0';
            *bytes = buffer;
            *size = used;
            return 0;
        }
        if (count < 0)
            error = errno == EINTR ? 0 : errno;
        else if ((used += count) > size_limit)
            error = EFBIG;
    }
    free(buffer);
    return error;
}

static int read_file(const char *path, bool private, size_t size_limit, void **bytes, size_t *size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | (private ? O_NOFOLLOW | O_NONBLOCK : 0));
    if (file < 0)
        return errno;
    struct stat status;
    int error = fstat(file, &status) == 0 ? 0 : errno;
    if (!error && private && !(S_ISREG(status.st_mode) && is_private(&status)))
        error = EPERM;
    if (!error)
        error = read_to_end(file, status.st_size, size_limit, bytes, size);
    if (!error && private)
        futimens(file, NULL);
    close(file);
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

static int write_at(int file, size_t offset, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file, bytes + done, size - done, (off_t)(offset + done));
        if (count >= 0)
            done += count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int os_file_replace(const char *path, const void *head, size_t head_size, const void *body, size_t body_size)
{
    /* Writing past this limit would raise SIGXFSZ in the application. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && head_size + body_size > limit.rlim_cur)
        return EFBIG;

    char temporary[OS_PATH_BYTES];
    if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= OS_PATH_BYTES)
        return ENAMETOOLONG;
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return errno;
    int error = write_at(file, 0, head, head_size);
    if (!error)
        error = write_at(file, head_size, body, body_size);
    if (close(file) != 0 && !error)
        error = errno;
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

FILE *os_file_open(const char *path, const char *mode)
{
    char private_mode[8];
    snprintf(private_mode, sizeof private_mode, "%se", mode);
    return fopen(path, private_mode);
}

/* tmpfile takes no notice of TMPDIR. */
FILE *os_file_open_temporary(void)
{
    char path[OS_PATH_BYTES];
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/cuprite.XXXXXX", folder && folder[0] ? folder : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    FILE *file = fdopen(descriptor, "w+b");
    if (!file)
        close(descriptor);
    return file;
}

int os_file_remove(const char *path)
{
    return unlink(path) == 0 ? 0 : errno;
}

int os_file_amend(const char *path, size_t dropped, const void *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    while (flock(file, LOCK_EX) != 0 && errno == EINTR)
        continue;
    off_t offset = lseek(file, -(off_t)dropped, SEEK_END);
    int error = offset < 0 ? errno : write_at(file, offset, bytes, size);
    flock(file, LOCK_UN); /* closing would not do, if another thread has forked meanwhile */
    close(file);
    return error;
}

int os_file_map(FILE *file, OsMapping *mapping)
{
    struct stat status;
    if (fflush(file) != 0 || fstat(fileno(file), &status) != 0)
        return errno;
    *mapping = (OsMapping){"", status.st_size};
    if (mapping->size)
        mapping->bytes = mmap(NULL, mapping->size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    return mapping->bytes == MAP_FAILED ? errno : 0;
}

void os_mapping_forget(OsMapping mapping)
{
    if (mapping.size)
        madvise((void *)mapping.bytes, mapping.size, MADV_DONTNEED);
}

void os_mapping_close(OsMapping mapping)
{
    if (mapping.size)
        munmap((void *)mapping.bytes, mapping.size);
}

static OsPathKind kind_of(const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return OS_PATH_FOLDER;
    return S_ISREG(status->st_mode) ? OS_PATH_FILE : OS_PATH_OTHER;
}

int os_path_kind(const char *path, OsPathKind *kind)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    *kind = kind_of(&status);
    return 0;
}

int os_path_resolve(const char *path, char real_path[OS_PATH_BYTES])
{
    return realpath(path, real_path) ? 0 : errno;
}

int os_path_check_access(const char *path)
{
    return access(path, R_OK | W_OK) == 0 ? 0 : errno;
}

/* The folder is only text. */
bool os_path_find(const char *folder, const char *pattern, OsPathTest *accept, void *data)
{
    char whole[3 * OS_PATH_BYTES];
    size_t length = 0;
    for (; *folder && length < 2 * OS_PATH_BYTES; folder++) {
        if (strchr("\\*?[]{}", *folder))
            whole[length++] = '\\';
        whole[length++] = *folder;
    }
    snprintf(whole + length, sizeof whole - length, "/%s", pattern);
    glob_t matches;
    if (glob(whole, GLOB_BRACE, NULL, &matches) != 0)
        return false;
    bool is_found = false;
    for (size_t i = 0; !is_found && i < matches.gl_pathc; i++)
        is_found = !accept || accept(matches.gl_pathv[i], data);
    globfree(&matches);
    return is_found;
}

int os_directory_make_private(const char *path, char real_path[OS_PATH_BYTES])
{
    char parent[OS_PATH_BYTES];
    if (snprintf(parent, sizeof parent, "%s/", path) >= OS_PATH_BYTES)
        return ENAMETOOLONG;
    struct stat status;
    if (stat(path, &status) != 0) {
        int error = 0;
        for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            if (mkdir(parent, S_IRWXU) != 0 && errno != EEXIST && !error)
                error = errno;
            *slash = '/';
        }
        if (stat(path, &status) != 0)
            return error ? error : errno;
    }
    if (!S_ISDIR(status.st_mode))
        return ENOTDIR;
    if (!is_private(&status))
        return EPERM;
    return os_path_resolve(path, real_path);
}

int os_directory_visit(const char *path, void (*visit)(const OsFileEntry *entry, void *data), void *data)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct stat status;
        if (fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
            continue;
        int64_t age = (now.tv_sec - status.st_mtim.tv_sec) * 1000000000 + (now.tv_nsec - status.st_mtim.tv_nsec);
        visit(&(OsFileEntry){entry->d_name, status.st_size, age}, data);
    }
    closedir(directory);
    return 0;
}

int os_directory_list(const char *path, void (*visit)(const char *name, OsPathKind kind, void *data), void *data)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return errno;
    struct dirent **entries = NULL;
    int count = scandirat(directory, ".", &entries, NULL, alphasort);
    int error = count < 0 ? errno : 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat status;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            visit(name, kind_of(&status), data);
        free(entries[i]);
    }
    free(entries);
    close(directory);
    return error;
}

bool os_cache_directory(char path[OS_PATH_BYTES])
{
    /* The XDG base directory specification has a relative path ignored. */
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (cache && cache[0] == '/')
        return snprintf(path, OS_PATH_BYTES, "%s", cache) < OS_PATH_BYTES;
    return home && home[0] == '/' && snprintf(path, OS_PATH_BYTES, "%s/.cache", home) < OS_PATH_BYTES;
}
