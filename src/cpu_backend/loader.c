/* A small linker: places an object's sections in fresh pages, resolves its symbols, applies its relocations, and only
 * then makes the code executable. No page is ever both writable and executable, and nothing touches the disk. */
#include "cpu_backend/loader.h"

#include <string.h>

#include "base/arena.h"
#include "base/elf_file.h"
#include "base/os_memory.h"
#include "cpu_backend/imports.h"

enum {
    MAX_SECTION_BYTES = 1 << 30
};

static const OsAccess segments[] = {OS_ACCESS_EXECUTE, OS_ACCESS_READ, OS_ACCESS_WRITE};

/* Each symbol has one, at the start of the code, since imports are out of a 32-bit offset's reach. It is both the
 * symbol's procedure-linkage entry and its global-offset entry. */
typedef struct Stub {
    unsigned char jump[8];
    uint64_t address;
} Stub;

typedef struct Section {
    Elf64_Shdr header;
    const void *bytes;
    bool placed;
    size_t offset;
} Section;

typedef struct Loader {
    Arena arena;
    const void *bytes;
    size_t size;
    const char *entry_name;
    Diagnostic *diagnostic;
    CpuObject *object;
    ElfFile file;
    Section *sections;
    size_t section_count;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    size_t symbol_names;
    size_t segment_ends[COUNT_OF(segments)];
} Loader;

static void require(Loader *loader, bool condition, const char *problem)
{
    if (!condition)
        arena_abandon(&loader->arena, diagnose(loader->diagnostic, CUDA_ERROR_INVALID_IMAGE, "%s", problem));
}

static void require_memory(Loader *loader, bool condition)
{
    if (!condition)
        arena_abandon(&loader->arena, CUDA_ERROR_OUT_OF_MEMORY);
}

static void read_sections(Loader *loader)
{
    char *aligned = memcpy(arena_alloc(&loader->arena, loader->size), loader->bytes, loader->size);
    const Elf64_Ehdr *header = &loader->file.header;
    require(loader,
            elf_file_open(&loader->file, aligned, loader->size) && header->e_type == ET_REL &&
                header->e_machine == EM_X86_64,
            "it is not a relocatable x86-64 object");
    loader->section_count = loader->file.section_count;
    loader->sections = ARENA_ARRAY(&loader->arena, Section, loader->section_count);
    for (size_t i = 1; i < loader->section_count; i++) {
        ElfSection section = elf_file_section(&loader->file, i);
        Elf64_Word type = section.header.sh_type;
        bool is_aligned = (type != SHT_SYMTAB && type != SHT_RELA) || section.header.sh_offset % sizeof(uint64_t) == 0;
        require(loader,
                (section.bytes || type == SHT_NOBITS) && is_aligned && section.header.sh_size <= MAX_SECTION_BYTES,
                "a section is damaged");
        loader->sections[i] = (Section){.header = section.header, .bytes = section.bytes};
        if (type == SHT_SYMTAB) {
            loader->symbols = loader->sections[i].bytes;
            loader->symbol_count = section.header.sh_size / sizeof(Elf64_Sym);
            loader->symbol_names = section.header.sh_link;
        }
    }
    require(loader, loader->symbol_count, "it has no symbols");
}

static OsAccess access_of(const Elf64_Shdr *header)
{
    if (!(header->sh_flags & SHF_ALLOC) || header->sh_type == SHT_X86_64_UNWIND)
        return OS_ACCESS_NONE;
    if (header->sh_flags & SHF_EXECINSTR)
        return OS_ACCESS_EXECUTE;
    return header->sh_flags & SHF_WRITE ? OS_ACCESS_WRITE : OS_ACCESS_READ;
}

static void place_sections(Loader *loader)
{
    Section *end = loader->sections + loader->section_count;
    size_t size = loader->symbol_count * sizeof(Stub);
    for (size_t segment = 0; segment < COUNT_OF(segments); segment++) {
        for (Section *section = loader->sections + 1; section < end; section++) {
            if (access_of(&section->header) != segments[segment])
                continue;
            uint64_t alignment = MAX(section->header.sh_addralign, 1);
            require(loader, OS_PAGE_BYTES % alignment == 0, "a section is aligned to more than a page");
            section->placed = true;
            section->offset = align_up(size, alignment);
            size = section->offset + section->header.sh_size;
        }
        loader->segment_ends[segment] = size = align_up(size, OS_PAGE_BYTES);
    }
    *loader->object = (CpuObject){.pages = os_pages_allocate(size), .size = size};
    require_memory(loader, loader->object->pages);
    for (Section *section = loader->sections + 1; section < end; section++)
        if (section->placed && section->bytes)
            memcpy(loader->object->pages + section->offset, section->bytes, section->header.sh_size);
}

static const Section *placed_section(const Loader *loader, size_t index)
{
    return index < loader->section_count && loader->sections[index].placed ? &loader->sections[index] : NULL;
}

static const char *name_of(Loader *loader, const Elf64_Sym *symbol)
{
    const char *name = elf_file_string(&loader->file, loader->symbol_names, symbol->st_name);
    require(loader, name, "a symbol's name is damaged");
    return name;
}

/* A symbol without an address matters only if a relocation uses it. */
static void resolve_symbols(Loader *loader)
{
    Stub *stubs = (Stub *)loader->object->pages;
    for (size_t i = 1; i < loader->symbol_count; i++) {
        const Elf64_Sym *symbol = &loader->symbols[i];
        const Section *section = placed_section(loader, symbol->st_shndx);
        stubs[i] = (Stub){.jump = {0xff, 0x25, 2, 0, 0, 0}}; /* jmp *2(%rip) */
        if (section)
            stubs[i].address = (uintptr_t)loader->object->pages + section->offset + symbol->st_value;
        else if (symbol->st_shndx == SHN_UNDEF)
            stubs[i].address = cpu_import_find(name_of(loader, symbol));
        if (section && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            strcmp(name_of(loader, symbol), loader->entry_name) == 0)
            loader->object->entry = (CpuEntry *)stubs[i].address;
    }
    require(loader, loader->object->entry, "it does not define the kernel");
}

static void relocate(Loader *loader, const Section *section, const Elf64_Rela *relocation)
{
    size_t index = ELF64_R_SYM(relocation->r_info);
    require(loader, index < loader->symbol_count, "a relocation names no symbol");
    const Elf64_Sym *symbol = &loader->symbols[index];
    const Stub *stub = (const Stub *)loader->object->pages + index;
    if (!stub->address)
        require(loader, false,
                arena_format(&loader->arena, "it needs '%s', which is not provided", name_of(loader, symbol)));

    uintptr_t place = (uintptr_t)loader->object->pages + section->offset + relocation->r_offset;
    uint64_t value = (uint64_t)relocation->r_addend;
    size_t width = sizeof(int32_t);
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case R_X86_64_64:
        value += stub->address;
        width = sizeof(uint64_t);
        break;
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
        value += (symbol->st_shndx == SHN_UNDEF ? (uintptr_t)stub->jump : stub->address) - place;
        break;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
        value += (uintptr_t)&stub->address - place;
        break;
    default:
        require(loader, false, "a relocation is not one of position-independent code in the small model");
    }
    uint64_t room = section->header.sh_size;
    require(loader, relocation->r_offset <= room && width <= room - relocation->r_offset,
            "a relocation lies outside its section");
    require(loader, width == sizeof value || (int64_t)value == (int32_t)value, "a relocation is out of reach");
    memcpy((void *)place, &value, width);
}

static void apply_relocations(Loader *loader)
{
    for (const Section *table = loader->sections + 1; table < loader->sections + loader->section_count; table++) {
        const Section *section = placed_section(loader, table->header.sh_info);
        if (table->header.sh_type != SHT_RELA || !section)
            continue;
        const Elf64_Rela *relocations = table->bytes;
        for (size_t i = 0; i < table->header.sh_size / sizeof *relocations; i++)
            relocate(loader, section, &relocations[i]);
    }
}

static void protect_segments(Loader *loader)
{
    size_t begin = 0;
    for (size_t segment = 0; segment < COUNT_OF(segments); segment++) {
        size_t end = loader->segment_ends[segment];
        require_memory(loader, os_pages_protect(loader->object->pages + begin, end - begin, segments[segment]));
        begin = end;
    }
}

static void load(void *data)
{
    Loader *loader = data;
    read_sections(loader);
    place_sections(loader);
    resolve_symbols(loader);
    apply_relocations(loader);
    protect_segments(loader);
}

CUresult cpu_object_load(const void *bytes, size_t size, const char *symbol, CpuObject *object, Diagnostic *diagnostic)
{
    *object = (CpuObject){0};
    Loader loader = {.bytes = bytes, .size = size, .entry_name = symbol, .diagnostic = diagnostic, .object = object};
    CUresult result = arena_run(&loader.arena, load, &loader);
    arena_free(&loader.arena);
    if (result != CUDA_SUCCESS)
        cpu_object_unload(object);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        diagnose(diagnostic, result, "the system gives no executable memory");
    return result;
}

void cpu_object_unload(CpuObject *object)
{
    os_pages_free(object->pages, object->size);
    *object = (CpuObject){0};
}
