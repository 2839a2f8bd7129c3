/* ELF files, and among them cubins, which keep their PTX when built with -G or -lineinfo. */
#include <stdio.h>
#include <stdlib.h>

#include "base/elf_file.h"
#include "image/formats.h"

bool elf_read_header(ImageSpan span, Elf64_Ehdr *header)
{
    return span_starts_with(span, ELFMAG) && span_read(span, 0, header, sizeof *header) &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
}

bool elf_find_section(ImageSpan span, const char *name, ImageSpan *found)
{
    ElfFile file;
    *found = (ImageSpan){0};
    if (!elf_file_open(&file, span.bytes, span.size))
        return false;
    for (size_t i = 1; i < file.section_count; i++) {
        ElfSection section = elf_file_section(&file, i);
        if (section.header.sh_type != SHT_NOBITS && strcmp(elf_file_section_name(&file, &section), name) == 0) {
            *found = (ImageSpan){section.bytes, section.header.sh_size};
            return section.bytes;
        }
    }
    return true;
}

/* A cubin ends with its tables of sections and segments. */
static bool measure_cubin(ImageSpan *span, const Elf64_Ehdr *header)
{
    if (header->e_shoff > PTRDIFF_MAX || header->e_phoff > PTRDIFF_MAX)
        return false;
    size_t size = MAX(header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
                      header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr));
    if (!span_holds(*span, 0, size))
        return false;
    if (span->size == IMAGE_SIZE_UNKNOWN)
        span->size = size;
    return true;
}

CUresult cubin_find_ptx(ImageSpan span, ImagePtx *ptx, Diagnostic *diagnostic)
{
    Elf64_Ehdr header;
    if (!elf_read_header(span, &header))
        return image_damaged(diagnostic, "cubin", "it has no 64-bit ELF header");
    if (header.e_machine != EM_CUDA)
        return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE,
                        "the image is an ELF file but not a cubin; load PTX or a fat binary");
    ImageSpan lines;
    if (!measure_cubin(&span, &header) || !elf_find_section(span, ".nv_debug_ptx_txt", &lines))
        return image_damaged(diagnostic, "cubin", "its sections cannot be read");
    if (!lines.size)
        return diagnose(diagnostic, CUDA_ERROR_NO_BINARY_FOR_GPU,
                        "the cubin holds NVIDIA machine code (SASS) but no PTX, which is what Cuprite "
                        "translates; " IMAGE_REBUILD_ADVICE);
    *ptx = (ImagePtx){lines.bytes, lines.size, lines.size, IMAGE_ENCODING_LINES, 0};
    return CUDA_SUCCESS;
}

bool cubin_has_code(ImageSpan span)
{
    ElfFile file;
    if (!elf_file_open(&file, span.bytes, span.size))
        return true;
    for (size_t i = 1; i < file.section_count; i++)
        if (elf_file_section(&file, i).header.sh_flags & SHF_EXECINSTR)
            return true;
    return false;
}

size_t image_machine_code_bytes(const Image *image, const char *kernel)
{
    const ImagePtx *stored = &image->machine_code;
    size_t name_bytes = sizeof ".text." + strlen(kernel);
    char *name = malloc(name_bytes);
    char *cubin = NULL;
    ImageSpan code = {0};
    if (name && stored->size && image_decode(stored, &cubin, &(size_t){0}, &(Diagnostic){0}) == CUDA_SUCCESS) {
        snprintf(name, name_bytes, ".text.%s", kernel);
        if (!elf_find_section((ImageSpan){cubin, stored->text_bytes}, name, &code))
            code.size = 0;
    }
    free(cubin);
    free(name);
    return code.size;
}
