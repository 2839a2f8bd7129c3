/* Zip archives (PKWARE's APPNOTE, section 4.3), with their 64-bit extensions. */
#include "zip.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum {
    END_BYTES = 22,
    LOCATOR_BYTES = 20,
    LARGE_END_BYTES = 56,
    ENTRY_BYTES = 46,
    LOCAL_HEADER_BYTES = 30,
    LARGE_SIZES_TAG = 1,
    METHOD_STORED = 0,
    METHOD_DEFLATED = 8,
    INPUT_STEP = 16 << 20
};

static CUresult damaged(Diagnostic *diagnostic)
{
    return diagnose(diagnostic, CUDA_ERROR_INVALID_IMAGE, "the archive is damaged or cut short; download it again");
}

/* A little-endian number; 0 beyond the file. */
static uint64_t number_at(OsMapping file, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    if (offset <= file.size && size <= file.size - offset)
        memcpy(&number, file.bytes + offset, size);
    return number;
}

static bool has_record(OsMapping file, uint64_t offset, const char *signature, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset && memcmp(file.bytes + offset, signature, 4) == 0;
}

bool zip_is_one(OsMapping file)
{
    return has_record(file, 0, "PK\3\4", LOCAL_HEADER_BYTES);
}

CUresult zip_open(OsMapping file, Zip *zip, Diagnostic *diagnostic)
{
    uint64_t end = file.size - END_BYTES;
    for (size_t comment = 0; !has_record(file, end, "PK\5\6", END_BYTES); comment++, end--)
        if (comment == UINT16_MAX)
            return damaged(diagnostic);
    *zip = (Zip){file, number_at(file, end + 16, 4), number_at(file, end + 10, 2)};
    if (!has_record(file, end - LOCATOR_BYTES, "PK\6\7", LOCATOR_BYTES))
        return CUDA_SUCCESS;
    uint64_t large_end = number_at(file, end - LOCATOR_BYTES + 8, 8);
    *zip = (Zip){file, number_at(file, large_end + 48, 8), number_at(file, large_end + 32, 8)};
    return has_record(file, large_end, "PK\6\6", LARGE_END_BYTES) ? CUDA_SUCCESS : damaged(diagnostic);
}

/* Each number that did not fit in the entry follows, in this order, in an extra field. */
static void read_large_sizes(OsMapping file, uint64_t field, uint64_t end, ZipMember *member)
{
    while (field < end && number_at(file, field, 2) != LARGE_SIZES_TAG)
        field += 4 + number_at(file, field + 2, 2);
    uint64_t *numbers[] = {&member->size, &member->stored_size, &member->offset};
    for (size_t i = 0; field < end && i < COUNT_OF(numbers); i++) {
        if (*numbers[i] == UINT32_MAX) {
            *numbers[i] = number_at(file, field + 4, 8);
            field += 8;
        }
    }
}

CUresult zip_next(Zip *zip, ZipMember *member, Diagnostic *diagnostic)
{
    OsMapping file = zip->file;
    uint64_t entry = zip->next;
    uint64_t name_length = number_at(file, entry + 28, 2);
    uint64_t extra_length = number_at(file, entry + 30, 2);
    if (!has_record(file, entry, "PK\1\2", ENTRY_BYTES + name_length + extra_length))
        return damaged(diagnostic);
    *member = (ZipMember){.name = file.bytes + entry + ENTRY_BYTES,
                          .name_length = name_length,
                          .method = number_at(file, entry + 10, 2),
                          .checksum = number_at(file, entry + 16, 4),
                          .stored_size = number_at(file, entry + 20, 4),
                          .size = number_at(file, entry + 24, 4),
                          .offset = number_at(file, entry + 42, 4)};
    uint64_t extra = entry + ENTRY_BYTES + name_length;
    read_large_sizes(file, extra, extra + extra_length, member);
    zip->next = extra + extra_length + number_at(file, entry + 32, 2);
    zip->members_left--;
    return CUDA_SUCCESS;
}

typedef struct Extraction {
    FILE *output;
    uint64_t bytes_left;
    uint32_t checksum;
    z_stream stream;
} Extraction;

static bool put(Extraction *extraction, const void *bytes, size_t size)
{
    if (size > extraction->bytes_left)
        return false;
    extraction->bytes_left -= size;
    extraction->checksum = crc32(extraction->checksum, bytes, size);
    return fwrite(bytes, 1, size, extraction->output) == size;
}

static bool put_inflated(Extraction *extraction, const void *bytes, size_t size)
{
    static unsigned char buffer[1 << 18];
    z_stream *stream = &extraction->stream;
    stream->next_in = (unsigned char *)bytes;
    stream->avail_in = size;
    do {
        stream->next_out = buffer;
        stream->avail_out = sizeof buffer;
        int status = inflate(stream, Z_NO_FLUSH);
        if ((status < 0 && status != Z_BUF_ERROR) || !put(extraction, buffer, sizeof buffer - stream->avail_out))
            return false;
    } while (!stream->avail_out);
    return true;
}

CUresult zip_extract(const Zip *zip, const ZipMember *member, FILE *output, Diagnostic *diagnostic)
{
    OsMapping file = zip->file;
    uint64_t start = member->offset + LOCAL_HEADER_BYTES + number_at(file, member->offset + 26, 2) +
                     number_at(file, member->offset + 28, 2);
    if (!has_record(file, member->offset, "PK\3\4", start - member->offset) || member->stored_size > file.size - start)
        return damaged(diagnostic);
    if (member->method != METHOD_STORED && member->method != METHOD_DEFLATED)
        return diagnose(diagnostic, CUDA_ERROR_NOT_SUPPORTED,
                        "it is not compressed by deflate; unpack the archive first");
    Extraction extraction = {.output = output, .bytes_left = member->size};
    if (inflateInit2(&extraction.stream, -MAX_WBITS) != Z_OK)
        return diagnose(diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    bool is_sound = true;
    for (uint64_t done = 0; is_sound && done < member->stored_size; done += INPUT_STEP) {
        is_sound = (member->method == METHOD_STORED ? put : put_inflated)(&extraction, file.bytes + start + done,
                                                                          MIN(member->stored_size - done, INPUT_STEP));
        os_mapping_forget(file);
    }
    inflateEnd(&extraction.stream);
    if (ferror(output))
        return diagnose(diagnostic, CUDA_ERROR_OPERATING_SYSTEM, "cannot unpack it into the temporary folder: %s",
                        strerror(errno));
    return is_sound && !extraction.bytes_left && extraction.checksum == member->checksum ? CUDA_SUCCESS
                                                                                         : damaged(diagnostic);
}
