/* Reads a 64-bit little-endian ELF file that is in memory. The bytes may be damaged, and need not be aligned. */
#pragma once

#include <elf.h>

#include "base/common.h"

typedef struct ElfFile {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
    size_t section_count;
    size_t section_names;
} ElfFile;

typedef struct ElfSection {
    Elf64_Shdr header;
    const char *bytes; /* NULL unless all of them are in the file */
} ElfSection;

/* False unless the header and the table of sections are whole, and every section has a name. */
bool elf_file_open(ElfFile *file, const void *bytes, size_t size);
/* Zeroed if there is no such section. */
ElfSection elf_file_section(const ElfFile *file, size_t index);
const char *elf_file_section_name(const ElfFile *file, const ElfSection *section);
/* NULL unless the section numbered `table` has a string there. */
const char *elf_file_string(const ElfFile *file, size_t table, uint64_t offset);

/* Copies one item of a section that is an array, such as a symbol. False past its end. */
bool elf_section_item(const ElfSection *section, size_t index, void *item, size_t item_size);
