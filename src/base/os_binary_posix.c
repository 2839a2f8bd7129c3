/* The operating system, on Linux: where programs and shared libraries are, and which build they are. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"

static bool read_at(int file, uint64_t offset, void *bytes, size_t size)
{
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool hash_build_note(int file, const Elf64_Phdr *segment, Hash *identity)
{
    Elf64_Nhdr note;
    char id[64];
    for (uint64_t at = 0; at < segment->p_filesz && read_at(file, segment->p_offset + at, &note, sizeof note);) {
        at += sizeof note + align_up(note.n_namesz, 4);
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= sizeof id &&
            read_at(file, segment->p_offset + at, id, note.n_descsz)) {
            *identity = hash_bytes(id, note.n_descsz);
            return true;
        }
        at += align_up(note.n_descsz, 4);
    }
    return false;
}

static bool hash_build_id(int file, Hash *identity)
{
    Elf64_Ehdr header;
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    Elf64_Phdr segment;
    for (unsigned i = 0; i < header.e_phnum; i++)
        if (read_at(file, header.e_phoff + i * sizeof segment, &segment, sizeof segment) && segment.p_type == PT_NOTE &&
            hash_build_note(file, &segment, identity))
            return true;
    return false;
}

int os_file_identity(const char *path, Hash *identity)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno;
    struct stat status;
    int error = fstat(file, &status) == 0 ? 0 : errno;
    /* A build id survives copying. Without one, any change to the file counts as a new build. */
    if (!error && !hash_build_id(file, identity)) {
        uint64_t stamp[] = {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
        *identity = hash_bytes(stamp, sizeof stamp);
    }
    close(file);
    return error;
}

int os_program_path(char path[OS_PATH_BYTES])
{
    return realpath("/proc/self/exe", path) ? 0 : errno;
}

int os_own_path(char path[OS_PATH_BYTES])
{
    static const char marker;
    Dl_info information;
    struct link_map *library;
    if (!dladdr1(&marker, &information, (void **)&library, RTLD_DL_LINKMAP))
        return ENOENT;
    if (!library->l_name[0])
        return os_program_path(path);

    /* The name may be relative to a working directory that the application has since left; the origin is not. */
    char origin[OS_PATH_BYTES];
    char absolute[OS_PATH_BYTES];
    if (dlinfo(library, RTLD_DI_ORIGIN, origin) != 0)
        return ENOENT;
    if (snprintf(absolute, sizeof absolute, "%s/%s", origin, basename(library->l_name)) >= OS_PATH_BYTES)
        return ENAMETOOLONG;
    return realpath(absolute, path) ? 0 : errno;
}

typedef struct AddressSearch {
    uintptr_t address;
    const char *name;
} AddressSearch;

static int search_library(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    AddressSearch *search = data;
    for (const Elf64_Phdr *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && search->address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            search->name = library->dlpi_name[0] ? library->dlpi_name : "/proc/self/exe";
    return search->name != NULL;
}

/* dladdr would also search the library's symbols, of which a framework has hundreds of thousands. */
bool os_library_holding(const void *address, char path[OS_PATH_BYTES])
{
    AddressSearch search = {.address = (uintptr_t)address};
    return dl_iterate_phdr(search_library, &search) && realpath(search.name, path);
}

typedef struct LibraryVisitor {
    void (*visit)(const char *path, void *data);
    void *data;
} LibraryVisitor;

static int visit_library(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    const LibraryVisitor *visitor = data;
    if (strchr(library->dlpi_name, '/'))
        visitor->visit(library->dlpi_name, visitor->data);
    return 0;
}

void os_library_visit(void (*visit)(const char *path, void *data), void *data)
{
    dl_iterate_phdr(visit_library, &(LibraryVisitor){visit, data});
}
