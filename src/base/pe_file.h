/* Reads a 64-bit Windows program or DLL that is in memory as a file. The bytes may be damaged, and need not be aligned.
 */
#pragma once

#include "base/common.h"

typedef enum PeDirectory {
    PE_EXPORTS = 0,
    PE_IMPORTS = 1,
    PE_DELAYED_IMPORTS = 13,
    PE_DIRECTORY_COUNT = 16
} PeDirectory;

typedef struct PeFile {
    const char *bytes;
    size_t size;
    const char *sections;
    size_t section_count;
    uint32_t directories[PE_DIRECTORY_COUNT]; /* addresses; 0 where there is none */
} PeFile;

typedef struct PeSection {
    char name[9]; /* a longer one is cut */
    uint32_t address;
    const char *bytes;
    size_t size;
} PeSection;

/* Whether it begins as a 64-bit one does, however damaged the rest is. */
bool pe_file_is_one(const void *bytes, size_t size);
/* False unless the headers and every section are whole. */
bool pe_file_open(PeFile *file, const void *bytes, size_t size);
PeSection pe_file_section(const PeFile *file, size_t index);

/* An address is relative to where the file would be loaded. Where the file has nothing at it, these give an empty
 * section, false and NULL. */
PeSection pe_file_section_at(const PeFile *file, uint64_t address);
bool pe_file_read(const PeFile *file, uint64_t address, void *to, size_t size);
const char *pe_file_string(const PeFile *file, uint64_t address);
