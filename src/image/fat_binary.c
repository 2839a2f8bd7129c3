/* Fat binaries: a header, then entries that each hold PTX, machine code or NVVM IR for one target. NVIDIA does not
 * document the layout; this is what its fatbinary tool writes. */
#include <stdlib.h>

#include "image/formats.h"

typedef struct FatHeader {
    char magic[4];
    uint16_t version;
    uint16_t header_bytes;
    uint64_t entries_bytes;
} FatHeader;

typedef struct FatEntry {
    uint16_t kind;
    uint16_t version;
    uint32_t header_bytes;
    uint64_t payload_bytes;    /* with padding */
    uint32_t compressed_bytes; /* 0 if not compressed */
    uint32_t options_offset;
    uint32_t code_version;
    uint32_t target;
    uint32_t name_offset;
    uint32_t name_bytes;
    uint64_t flags;
    uint64_t unused;
    uint64_t decompressed_bytes;
} FatEntry;

enum {
    FAT_KIND_PTX = 1,
    FAT_KIND_CUBIN = 2
};

enum {
    FAT_FLAG_LZ4 = 0x2000,
    FAT_FLAG_ZSTD = 0x8000,
    FAT_FLAG_ARCHITECTURE_SPECIFIC = 0x100000, /* sm_90a */
    FAT_FLAG_FAMILY_SPECIFIC = 0x200000        /* sm_100f */
};

typedef struct Choice {
    FatEntry entry; /* of kind 0 while there is none */
    uint64_t payload_offset;
} Choice;

static CUresult damaged(Diagnostic *diagnostic, const char *how)
{
    return image_damaged(diagnostic, "fat binary", how);
}

static CUresult read_header(ImageSpan span, FatHeader *header, Diagnostic *diagnostic)
{
    if (!span_read(span, 0, header, sizeof *header))
        return damaged(diagnostic, "it ends within its header");
    if (!span_starts_with(span, FAT_BINARY_MAGIC) || header->version != 1 || header->header_bytes < sizeof *header)
        return damaged(diagnostic, "its header is not valid");
    if (header->entries_bytes > PTRDIFF_MAX || !span_holds(span, header->header_bytes + header->entries_bytes - 1, 1))
        return damaged(diagnostic, "it is shorter than its header says");
    return CUDA_SUCCESS;
}

CUresult fat_binary_measure(ImageSpan span, size_t *size, Diagnostic *diagnostic)
{
    FatHeader header = {0};
    TRY(read_header(span, &header, diagnostic));
    *size = header.header_bytes + header.entries_bytes;
    return CUDA_SUCCESS;
}

bool fat_binary_is_empty(ImageSpan span)
{
    FatHeader header = {0};
    Diagnostic ignored;
    return read_header(span, &header, &ignored) == CUDA_SUCCESS && header.entries_bytes == 0;
}

/* Lower is better. */
static uint64_t rank(const FatEntry *entry)
{
    uint64_t specific = (entry->flags & (FAT_FLAG_ARCHITECTURE_SPECIFIC | FAT_FLAG_FAMILY_SPECIFIC)) != 0;
    uint64_t distance =
        entry->target <= IMAGE_PREFERRED_TARGET ? IMAGE_PREFERRED_TARGET - entry->target : entry->target;
    return specific << 32 | distance;
}

static void consider(Choice *best, const FatEntry *entry, uint64_t payload_offset)
{
    if (!best->entry.kind || rank(entry) < rank(&best->entry))
        *best = (Choice){*entry, payload_offset};
}

static CUresult choose(ImageSpan span, Choice *ptx, Choice *cubin, Diagnostic *diagnostic)
{
    FatHeader header = {0};
    TRY(read_header(span, &header, diagnostic));
    uint64_t end = header.header_bytes + header.entries_bytes;
    for (uint64_t offset = header.header_bytes; offset < end;) {
        FatEntry entry;
        uint64_t left = end - offset;
        if (left < sizeof entry || !span_read(span, offset, &entry, sizeof entry) ||
            entry.header_bytes < sizeof entry || entry.header_bytes > left ||
            entry.payload_bytes > left - entry.header_bytes)
            return damaged(diagnostic, "an entry does not fit in it");
        offset += entry.header_bytes;
        if (entry.kind == FAT_KIND_PTX)
            consider(ptx, &entry, offset);
        else if (entry.kind == FAT_KIND_CUBIN)
            consider(cubin, &entry, offset);
        offset += entry.payload_bytes;
    }
    return CUDA_SUCCESS;
}

static CUresult describe_ptx(ImageSpan span, const Choice *choice, ImagePtx *ptx, Diagnostic *diagnostic)
{
    const FatEntry *entry = &choice->entry;
    *ptx = (ImagePtx){span.bytes + choice->payload_offset, entry->payload_bytes, entry->payload_bytes,
                      IMAGE_ENCODING_PLAIN, entry->target};
    if (entry->flags & (FAT_FLAG_LZ4 | FAT_FLAG_ZSTD)) {
        ptx->encoding = entry->flags & FAT_FLAG_ZSTD ? IMAGE_ENCODING_ZSTD : IMAGE_ENCODING_LZ4;
        ptx->size = entry->compressed_bytes;
        ptx->text_bytes = entry->decompressed_bytes;
    } else if (entry->compressed_bytes) {
        return diagnose(
            diagnostic, CUDA_ERROR_INVALID_IMAGE,
            "the fat binary's PTX is compressed with neither lz4 nor zstd; rebuild with nvcc --no-compress");
    }
    if (ptx->size > entry->payload_bytes || !span_holds(span, choice->payload_offset, ptx->size))
        return damaged(diagnostic, "its PTX is shorter than its header says");
    return CUDA_SUCCESS;
}

static bool cubin_embeds_ptx(ImageSpan span, const Choice *cubin, ImagePtx *ptx)
{
    Diagnostic ignored;
    ImageSpan payload = {span.bytes + cubin->payload_offset, cubin->entry.payload_bytes};
    return !cubin->entry.compressed_bytes && span_holds(span, cubin->payload_offset, payload.size) &&
           cubin_find_ptx(payload, ptx, &ignored) == CUDA_SUCCESS;
}

CUresult fat_binary_find_ptx(ImageSpan span, ImagePtx *ptx, Diagnostic *diagnostic)
{
    Choice text = {0};
    Choice cubin = {0};
    TRY(choose(span, &text, &cubin, diagnostic));
    if (text.entry.kind)
        return describe_ptx(span, &text, ptx, diagnostic);
    if (!cubin.entry.kind)
        return diagnose(diagnostic, CUDA_ERROR_NO_BINARY_FOR_GPU, "the fat binary holds no PTX; " IMAGE_REBUILD_ADVICE);
    if (cubin_embeds_ptx(span, &cubin, ptx))
        return CUDA_SUCCESS;
    return diagnose(diagnostic, CUDA_ERROR_NO_BINARY_FOR_GPU,
                    "the fat binary holds NVIDIA machine code (SASS for sm_%u) but no PTX, which is what Cuprite "
                    "translates; " IMAGE_REBUILD_ADVICE,
                    cubin.entry.target);
}

ImagePtx fat_binary_find_cubin(ImageSpan span)
{
    Choice text = {0};
    Choice cubin = {0};
    ImagePtx stored;
    Diagnostic ignored;
    bool found = choose(span, &text, &cubin, &ignored) == CUDA_SUCCESS && cubin.entry.kind &&
                 describe_ptx(span, &cubin, &stored, &ignored) == CUDA_SUCCESS &&
                 stored.text_bytes <= IMAGE_MAX_TEXT_BYTES;
    return found ? stored : (ImagePtx){0};
}

bool image_is_without_code(const void *fat_binary, size_t size)
{
    const size_t largest_without_code = 1 << 20;
    ImageSpan span = {fat_binary, size};
    ImagePtx stored = fat_binary_find_cubin(span);
    char *bytes;
    if (!stored.size)
        return fat_binary_is_empty(span);
    if (stored.text_bytes > largest_without_code ||
        image_decode(&stored, &bytes, &(size_t){0}, &(Diagnostic){0}) != CUDA_SUCCESS)
        return false;
    bool has_code = cubin_has_code((ImageSpan){bytes, stored.text_bytes});
    free(bytes);
    return !has_code;
}
