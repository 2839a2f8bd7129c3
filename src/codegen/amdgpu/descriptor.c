/* Reading a kernel descriptor (LLVM's AMDGPU usage guide, "Kernel Descriptor"). */
#include "codegen/amdgpu/descriptor.h"

#include <string.h>

#include "base/elf_file.h"
#include "codegen/amdgpu/chips.h"

typedef struct RawDescriptor {
    uint32_t group_segment_fixed_size;
    uint32_t private_segment_fixed_size;
    uint32_t unread[10];
    uint32_t compute_pgm_rsrc1;
} RawDescriptor;

enum {
    VGPR_GRANULES_MASK = 0x3f
};

static bool find_symbol(const ElfFile *file, const char *kernel, Elf64_Sym *symbol)
{
    size_t length = strlen(kernel);
    for (size_t index = 0; index < file->section_count; index++) {
        ElfSection table = elf_file_section(file, index);
        for (size_t i = 0; table.header.sh_type == SHT_DYNSYM && elf_section_item(&table, i, symbol, sizeof *symbol);
             i++) {
            const char *name = elf_file_string(file, table.header.sh_link, symbol->st_name);
            if (name && strncmp(name, kernel, length) == 0 && strcmp(name + length, ".kd") == 0)
                return true;
        }
    }
    return false;
}

bool amdgpu_read_descriptor(const Target *target, const void *object, size_t size, const char *symbol,
                            AmdDescriptor *descriptor)
{
    ElfFile file;
    Elf64_Sym found;
    if (!elf_file_open(&file, object, size) || !find_symbol(&file, symbol, &found))
        return false;
    ElfSection section = elf_file_section(&file, found.st_shndx);
    if (!section.bytes)
        return false;
    RawDescriptor raw;
    memcpy(&raw, section.bytes + (found.st_value - section.header.sh_addr), sizeof raw);
    unsigned granule = target->chip->generation > 9 || target->chip->matrix >= AMD_MATRIX_CDNA2 ? 8 : 4;
    *descriptor = (AmdDescriptor){
        .shared_bytes = raw.group_segment_fixed_size,
        .private_bytes = raw.private_segment_fixed_size,
        .vector_registers = ((raw.compute_pgm_rsrc1 & VGPR_GRANULES_MASK) + 1) * granule,
    };
    return true;
}
