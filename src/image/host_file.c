/* Programs and libraries for Linux and Windows: the fat binaries that they hold, and the names that they link by. */
#include "base/elf_file.h"
#include "base/pe_file.h"
#include "image/formats.h"

/* Windows keeps eight letters of each name. */
static const char *const code_sections[] = {[IMAGE_CODE_LINKED] = ".nv_fatbin",
                                            [IMAGE_CODE_RELOCATABLE] = "__nv_relfatbin"};

static CUresult damaged(Diagnostic *diagnostic, const char *how)
{
    return image_damaged(diagnostic, "file", how);
}

static CUresult damaged_sections(Diagnostic *diagnostic)
{
    return damaged(diagnostic, "its sections cannot be read");
}

bool image_is_host_file(const void *bytes, size_t size)
{
    Elf64_Ehdr header;
    return (elf_read_header((ImageSpan){bytes, size}, &header) && header.e_machine != EM_CUDA) ||
           pe_file_is_one(bytes, size);
}

/* Fat binaries */

static bool find_section(ImageSpan span, const char *name, ImageSpan *found)
{
    PeFile file;
    if (!pe_file_open(&file, span.bytes, span.size))
        return elf_find_section(span, name, found);
    *found = (ImageSpan){0};
    for (size_t i = 0; i < file.section_count; i++) {
        PeSection section = pe_file_section(&file, i);
        if (strncmp(section.name, name, sizeof section.name - 1) == 0)
            *found = (ImageSpan){section.bytes, section.size};
    }
    return true;
}

CUresult image_visit_host_code(const void *bytes, size_t size, ImageCode code, ImageVisitor *visit, void *data,
                               Diagnostic *diagnostic)
{
    ImageSpan rest;
    if (!find_section((ImageSpan){bytes, size}, code_sections[code], &rest))
        return damaged_sections(diagnostic);
    while (rest.size) {
        size_t step = 1;
        if (rest.bytes[0] != 0) { /* the linker pads with zeros */
            TRY(fat_binary_measure(rest, &step, diagnostic));
            TRY(visit(rest.bytes, step, data));
        }
        rest = (ImageSpan){rest.bytes + step, rest.size - step};
    }
    return CUDA_SUCCESS;
}

CUresult image_visit_host_file(const void *bytes, size_t size, ImageVisitor *visit, void *data, Diagnostic *diagnostic)
{
    TRY(image_visit_host_code(bytes, size, IMAGE_CODE_LINKED, visit, data, diagnostic));
    return image_visit_host_code(bytes, size, IMAGE_CODE_RELOCATABLE, visit, data, diagnostic);
}

/* Names */

typedef struct Names {
    ImageNameVisitor *visit;
    void *data;
} Names;

static bool give(Names names, ImageNameKind kind, const char *name, const char *section)
{
    if (name)
        names.visit(&(ImageName){kind, name, section}, names.data);
    return name;
}

static bool visit_elf_symbols(const ElfFile *file, const ElfSection *table, Names names)
{
    Elf64_Sym symbol;
    for (size_t i = 1; elf_section_item(table, i, &symbol, sizeof symbol); i++) {
        ElfSection home = elf_file_section(file, symbol.st_shndx);
        if (!give(names, symbol.st_shndx == SHN_UNDEF ? IMAGE_NAME_IMPORT : IMAGE_NAME_EXPORT,
                  elf_file_string(file, table->header.sh_link, symbol.st_name), elf_file_section_name(file, &home)))
            return false;
    }
    return table->bytes;
}

static bool visit_elf_libraries(const ElfFile *file, const ElfSection *table, Names names)
{
    Elf64_Dyn entry;
    for (size_t i = 0; elf_section_item(table, i, &entry, sizeof entry); i++)
        if (entry.d_tag == DT_NEEDED &&
            !give(names, IMAGE_NAME_LIBRARY, elf_file_string(file, table->header.sh_link, entry.d_un.d_val), ""))
            return false;
    return table->bytes;
}

static bool visit_elf_names(const ElfFile *file, Names names)
{
    bool sound = true;
    for (size_t i = 0; sound && i < file->section_count; i++) {
        ElfSection section = elf_file_section(file, i);
        if (section.header.sh_type == SHT_DYNSYM)
            sound = visit_elf_symbols(file, &section, names);
        else if (section.header.sh_type == SHT_DYNAMIC)
            sound = visit_elf_libraries(file, &section, names);
    }
    return sound;
}

static bool visit_pe_functions(const PeFile *file, uint64_t list, Names names)
{
    const uint64_t by_number = UINT64_C(1) << 63;
    for (uint64_t entry; pe_file_read(file, list, &entry, sizeof entry); list += sizeof entry) {
        if (!entry)
            return true;
        if (!(entry & by_number) && !give(names, IMAGE_NAME_IMPORT, pe_file_string(file, entry + sizeof(uint16_t)), ""))
            return false;
    }
    return false;
}

/* The two kinds of import descriptor are both rows of 32-bit words. */
typedef struct ImportLayout {
    PeDirectory directory;
    size_t words;
    size_t library;
    size_t functions;
} ImportLayout;

static bool visit_pe_imports(const PeFile *file, ImportLayout layout, Names names)
{
    uint32_t row[8];
    size_t row_bytes = layout.words * sizeof *row;
    for (uint64_t at = file->directories[layout.directory]; at; at += row_bytes) {
        if (!pe_file_read(file, at, row, row_bytes))
            return false;
        if (!row[layout.library])
            break;
        if (!give(names, IMAGE_NAME_LIBRARY, pe_file_string(file, row[layout.library]), "") ||
            (row[layout.functions] && !visit_pe_functions(file, row[layout.functions], names)))
            return false;
    }
    return true;
}

static bool visit_pe_exports(const PeFile *file, Names names)
{
    struct {
        uint32_t unread[6];
        uint32_t name_count;
        uint32_t addresses;
        uint32_t names;
        uint32_t numbers;
    } table = {0};
    if (file->directories[PE_EXPORTS] && !pe_file_read(file, file->directories[PE_EXPORTS], &table, sizeof table))
        return false;
    for (uint64_t i = 0; i < table.name_count; i++) {
        uint32_t name, address;
        uint16_t number;
        if (!pe_file_read(file, table.names + i * sizeof name, &name, sizeof name) ||
            !pe_file_read(file, table.numbers + i * sizeof number, &number, sizeof number) ||
            !pe_file_read(file, table.addresses + number * sizeof address, &address, sizeof address))
            return false;
        PeSection home = pe_file_section_at(file, address);
        if (!give(names, IMAGE_NAME_EXPORT, pe_file_string(file, name), home.name))
            return false;
    }
    return true;
}

static bool visit_pe_names(const PeFile *file, Names names)
{
    return visit_pe_imports(file, (ImportLayout){PE_IMPORTS, .words = 5, .library = 3, .functions = 0}, names) &&
           visit_pe_imports(file, (ImportLayout){PE_DELAYED_IMPORTS, .words = 8, .library = 1, .functions = 4},
                            names) &&
           visit_pe_exports(file, names);
}

CUresult image_visit_host_names(const void *bytes, size_t size, ImageNameVisitor *visit, void *data,
                                Diagnostic *diagnostic)
{
    PeFile pe;
    ElfFile elf;
    bool is_pe = pe_file_open(&pe, bytes, size);
    if (!is_pe && !elf_file_open(&elf, bytes, size))
        return damaged_sections(diagnostic);
    Names names = {visit, data};
    bool sound = is_pe ? visit_pe_names(&pe, names) : visit_elf_names(&elf, names);
    return sound ? CUDA_SUCCESS : damaged(diagnostic, "its imports and exports cannot be read");
}
