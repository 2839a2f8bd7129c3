/* Reads a zip archive, such as a Python wheel, that is mapped from a file. */
#pragma once

#include "base/diagnostic.h"
#include "base/os.h"

typedef struct Zip {
    OsMapping file;
    uint64_t next; /* in the central directory */
    uint64_t members_left;
} Zip;

typedef struct ZipMember {
    const char *name; /* without a NUL */
    size_t name_length;
    uint64_t size;
    /* Private. */
    uint64_t stored_size;
    uint64_t offset;
    uint32_t checksum;
    uint16_t method;
} ZipMember;

bool zip_is_one(OsMapping file);
CUresult zip_open(OsMapping file, Zip *zip, Diagnostic *diagnostic);
/* For as long as there are members left. */
CUresult zip_next(Zip *zip, ZipMember *member, Diagnostic *diagnostic);
/* Writes the member out, in little memory. */
CUresult zip_extract(const Zip *zip, const ZipMember *member, FILE *output, Diagnostic *diagnostic);
