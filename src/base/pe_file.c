/* Windows programs and DLLs (Microsoft's "PE Format"). */
#include "base/pe_file.h"

#include <string.h>

enum {
    HEADER_POINTER_OFFSET = 0x3c,
    MAGIC_OF_64_BITS = 0x20b,
    MAX_SECTIONS = 96
};

typedef struct Header {
    char signature[4];
    uint16_t machine;
    uint16_t section_count;
    uint32_t unread[3];
    uint16_t optional_bytes; /* from the magic on */
    uint16_t characteristics;
    uint16_t magic;
    uint16_t unread_optional[53];
    uint32_t directory_count;
    struct {
        uint32_t address;
        uint32_t size;
    } directories[PE_DIRECTORY_COUNT];
} Header;

typedef struct SectionHeader {
    char name[8];
    uint32_t loaded_bytes;
    uint32_t address;
    uint32_t stored_bytes;
    uint32_t offset;
    uint32_t unread[4];
} SectionHeader;

static bool read_header(const char *bytes, size_t size, Header *header, uint32_t *offset)
{
    if (size < HEADER_POINTER_OFFSET + sizeof *offset || memcmp(bytes, "MZ", 2) != 0)
        return false;
    memcpy(offset, bytes + HEADER_POINTER_OFFSET, sizeof *offset);
    if (*offset + sizeof *header > size)
        return false;
    memcpy(header, bytes + *offset, sizeof *header);
    return memcmp(header->signature, "PE\0", sizeof header->signature) == 0 && header->magic == MAGIC_OF_64_BITS;
}

bool pe_file_is_one(const void *bytes, size_t size)
{
    return read_header(bytes, size, &(Header){0}, &(uint32_t){0});
}

static SectionHeader section_header(const PeFile *file, size_t index)
{
    SectionHeader header;
    memcpy(&header, file->sections + index * sizeof header, sizeof header);
    return header;
}

bool pe_file_open(PeFile *file, const void *bytes, size_t size)
{
    Header header;
    uint32_t offset;
    if (!read_header(bytes, size, &header, &offset) || header.section_count > MAX_SECTIONS)
        return false;
    uint64_t table = offset + offsetof(Header, magic) + header.optional_bytes;
    if (table + header.section_count * sizeof(SectionHeader) > size)
        return false;
    *file = (PeFile){bytes, size, (const char *)bytes + table, header.section_count, {0}};
    for (size_t i = 0; i < MIN(header.directory_count, PE_DIRECTORY_COUNT); i++)
        file->directories[i] = header.directories[i].address;
    for (size_t i = 0; i < file->section_count; i++) {
        SectionHeader section = section_header(file, i);
        if ((uint64_t)section.offset + section.stored_bytes > size)
            return false;
    }
    return true;
}

PeSection pe_file_section(const PeFile *file, size_t index)
{
    SectionHeader header = section_header(file, index);
    PeSection section = {"", header.address, file->bytes + header.offset,
                         MIN(header.loaded_bytes, header.stored_bytes)};
    memcpy(section.name, header.name, sizeof header.name);
    return section;
}

PeSection pe_file_section_at(const PeFile *file, uint64_t address)
{
    for (size_t i = 0; i < file->section_count; i++) {
        PeSection section = pe_file_section(file, i);
        if (address - section.address < section.size)
            return section;
    }
    return (PeSection){0};
}

bool pe_file_read(const PeFile *file, uint64_t address, void *to, size_t size)
{
    PeSection section = pe_file_section_at(file, address);
    uint64_t offset = address - section.address;
    if (!section.bytes || size > section.size - offset)
        return false;
    memcpy(to, section.bytes + offset, size);
    return true;
}

const char *pe_file_string(const PeFile *file, uint64_t address)
{
    PeSection section = pe_file_section_at(file, address);
    uint64_t offset = address - section.address;
    return section.bytes && memchr(section.bytes + offset, 0, section.size - offset) ? section.bytes + offset : NULL;
}
