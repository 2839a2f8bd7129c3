/* What Cuprite needs from the operating system, beyond C and POSIX threads. */
#pragma once

#include <stdio.h>

#include "base/hash.h"

/* For a name or a message that differs between the systems. */
#ifdef _WIN32
#define OS_CHOOSE(on_linux, on_windows) on_windows
#define OS_ON_LINUX(...)
#else
#define OS_CHOOSE(on_linux, on_windows) on_linux
#define OS_ON_LINUX(...) __VA_ARGS__
#endif
#define OS_IS_WINDOWS OS_CHOOSE(false, true)
#define OS_PROGRAM_ENDING OS_CHOOSE("", ".exe")

/* Shared libraries */

typedef enum OsLibraryMode {
    OS_LIBRARY_LOAD,
    OS_LIBRARY_IF_LOADED, /* only a library that is already in the process */
    OS_LIBRARY_SYSTEM,    /* where any program would find it, and not by this one's own folder */
    OS_LIBRARY_ISOLATED,  /* the library prefers its own symbols to ours of the same name */
} OsLibraryMode;

/* NULL on failure, and os_library_error then says why. */
void *os_library_open(const char *name, OsLibraryMode mode);
void *os_library_symbol(void *library, const char *name);
void os_library_close(void *library);
const char *os_library_error(void);

typedef struct OsImport {
    const char *name;
    void *pointer; /* the function pointer to fill in */
} OsImport;

/* Gives NULL, or the name of the first function that the library lacks. */
const char *os_library_import(void *library, const OsImport *imports, size_t count);

/* The machine */

/* How many processors this process may run on. */
unsigned os_processor_count(void);
/* A monotonic clock. */
uint64_t os_nanoseconds(void);
uint32_t os_process_id(void);
/* No two living threads have the same. */
uint64_t os_thread_id(void);
/* Has the child of each fork call the function. */
bool os_after_fork(void (*function)(void));
/* The system and its release, without the machine's name. */
void os_describe(char *text, size_t size);
/* The first call of a program. Gives its arguments as UTF-8, and has standard output take bytes as they are. */
char **os_start_program(char **arguments, int *count);
/* NULL if it is unset. */
const char *os_environment(const char *name);
/* NULL unsets it. */
bool os_set_environment(const char *name, const char *value);

/* Files. A function that gives an int gives 0 or an errno value. Paths are UTF-8, and those given back use '/'. */

enum {
    OS_PATH_BYTES = 4096
};

/* The whole file, followed by a NUL that the size leaves out. The caller frees it. */
int os_file_read(const char *path, size_t size_limit, void **bytes, size_t *size);
/* The same, for a plain file that this user owns and nobody else can write. It marks the file as modified now. */
int os_file_read_private(const char *path, size_t size_limit, void **bytes, size_t *size);
/* Makes a file of `head` and `body` that only this user can read. It appears whole or not at all; until then its name
 * is the path and a suffix. */
int os_file_replace(const char *path, const void *head, size_t head_size, const void *body, size_t body_size);
/* A hash that changes whenever this program or shared library is rebuilt. It reads only the file's headers. */
int os_file_identity(const char *path, Hash *identity);

/* As fopen and tmpfile, and not inherited by children. */
FILE *os_file_open(const char *path, const char *mode);
FILE *os_file_open_temporary(void);
int os_file_remove(const char *path);
/* Replaces the last `dropped` bytes of a file that exists. Processes that do so at once take turns. */
int os_file_amend(const char *path, size_t dropped, const void *bytes, size_t size);

typedef struct OsMapping {
    const char *bytes;
    size_t size;
} OsMapping;

/* Shows a plain file, for reading. The mapping outlasts the stream. */
int os_file_map(FILE *file, OsMapping *mapping);
/* Gives back the memory of the parts that have been read. They can be read again. */
void os_mapping_forget(OsMapping mapping);
void os_mapping_close(OsMapping mapping);

typedef enum OsPathKind {
    OS_PATH_FILE,
    OS_PATH_FOLDER,
    OS_PATH_OTHER
} OsPathKind;

int os_path_kind(const char *path, OsPathKind *kind);
/* The absolute path of what exists. */
int os_path_resolve(const char *path, char real_path[OS_PATH_BYTES]);
/* Whether this user may read and write it. */
int os_path_check_access(const char *path);
/* Tries the paths under a folder that match a pattern, which may have * and {a,b}, until one is accepted. Without a
 * test, any is. */
typedef bool OsPathTest(const char *path, void *data);
bool os_path_find(const char *folder, const char *pattern, OsPathTest *accept, void *data);
/* The last part of a path. */
const char *os_path_name(const char *path);

typedef struct OsFileEntry {
    const char *name;
    uint64_t size;
    int64_t age_nanoseconds; /* since it was modified */
} OsFileEntry;

/* Makes the folder and its parents, and gives its real path. EPERM if it is another user's, or others can write in it.
 */
int os_directory_make_private(const char *path, char real_path[OS_PATH_BYTES]);
/* Visits the plain files of a folder. `visit` must return. */
int os_directory_visit(const char *path, void (*visit)(const OsFileEntry *entry, void *data), void *data);
/* Visits all that a folder holds, in the order of the names. A link is OS_PATH_OTHER. `visit` must return. */
int os_directory_list(const char *path, void (*visit)(const char *name, OsPathKind kind, void *data), void *data);
/* Where this user's programs keep their caches; false if there is no such place. */
bool os_cache_directory(char path[OS_PATH_BYTES]);
/* The real path of the running program. */
int os_program_path(char path[OS_PATH_BYTES]);
/* The real path of the shared library or program that holds this code. */
int os_own_path(char path[OS_PATH_BYTES]);
/* The path of one of Cuprite's own files. `place` is one of these, which lead from where this code is. */
#define OS_PROGRAMS OS_CHOOSE("../bin/", "")
#define OS_LIBRARIES OS_CHOOSE("../lib/", "")
#define OS_DATA OS_CHOOSE("../share/cuprite/", "")
int os_installed_path(const char *place, const char *name, char path[OS_PATH_BYTES]);
/* The path of the shared library or program that holds this address; false if none does. */
bool os_library_holding(const void *address, char path[OS_PATH_BYTES]);
/* Visits the path of each shared library in the process. `visit` must return. */
void os_library_visit(void (*visit)(const char *path, void *data), void *data);

/* Server processes. A server talks to the process that started it over a private channel. It is not that process's
 * child, so an application that waits for its own children never meets it. */

typedef struct OsChannel {
    int descriptor;
    int keeper; /* on Windows, what the server lives no longer than */
} OsChannel;

/* A deadline is a value of os_nanoseconds. Past it, a function gives ETIMEDOUT; when the other end has gone, EPIPE. */
#define OS_NO_DEADLINE UINT64_MAX

/* Runs `path argument` without preloaded libraries, and waits until it has called os_server_accept. */
int os_server_start(const char *path, const char *argument, uint64_t deadline, OsChannel *channel);
/* Makes this process a server. It ends as soon as the channel is closed, whatever it is doing. */
int os_server_accept(OsChannel *channel);
int os_channel_send(OsChannel channel, const void *bytes, size_t size, uint64_t deadline);
int os_channel_receive(OsChannel channel, void *bytes, size_t size, uint64_t deadline);
void os_channel_close(OsChannel channel);
