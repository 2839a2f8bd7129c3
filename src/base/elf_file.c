/* ELF files (System V ABI, chapter 4). */
#include "base/elf_file.h"

#include <string.h>

static bool holds(const ElfFile *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

/* Numbers too large for the file's header are kept in the first section's. */
static bool find_sections(ElfFile *file)
{
    const Elf64_Ehdr *header = &file->header;
    Elf64_Shdr first;
    if (!header->e_shoff || !holds(file, header->e_shoff, sizeof first))
        return false;
    memcpy(&first, file->bytes + header->e_shoff, sizeof first);
    file->section_count = header->e_shnum ? header->e_shnum : first.sh_size;
    file->section_names = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    return file->section_count && file->section_count <= (file->size - header->e_shoff) / sizeof first;
}

bool elf_file_open(ElfFile *file, const void *bytes, size_t size)
{
    *file = (ElfFile){.bytes = bytes, .size = size};
    if (size < sizeof file->header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&file->header, bytes, sizeof file->header);
    const unsigned char *identity = file->header.e_ident;
    if (identity[EI_CLASS] != ELFCLASS64 || identity[EI_DATA] != ELFDATA2LSB || !find_sections(file))
        return false;
    for (size_t i = 0; i < file->section_count; i++) {
        ElfSection section = elf_file_section(file, i);
        if (!elf_file_section_name(file, &section))
            return false;
    }
    return true;
}

ElfSection elf_file_section(const ElfFile *file, size_t index)
{
    ElfSection section = {0};
    if (index >= file->section_count)
        return section;
    memcpy(&section.header, file->bytes + file->header.e_shoff + index * sizeof section.header, sizeof section.header);
    if (section.header.sh_type != SHT_NOBITS && holds(file, section.header.sh_offset, section.header.sh_size))
        section.bytes = file->bytes + section.header.sh_offset;
    return section;
}

const char *elf_file_section_name(const ElfFile *file, const ElfSection *section)
{
    return elf_file_string(file, file->section_names, section->header.sh_name);
}

const char *elf_file_string(const ElfFile *file, size_t table, uint64_t offset)
{
    ElfSection strings = elf_file_section(file, table);
    uint64_t size = strings.header.sh_size;
    bool is_plain = strings.header.sh_type == SHT_STRTAB && !(strings.header.sh_flags & SHF_COMPRESSED);
    if (!is_plain || !strings.bytes || offset >= size)
        return NULL;
    return !strings.bytes[size - 1] || memchr(strings.bytes + offset, 0, size - offset) ? strings.bytes + offset : NULL;
}

bool elf_section_item(const ElfSection *section, size_t index, void *item, size_t item_size)
{
    if (!section->bytes || index >= section->header.sh_size / item_size)
        return false;
    memcpy(item, section->bytes + index * item_size, item_size);
    return true;
}
