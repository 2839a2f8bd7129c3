/* Finds the PTX in what an application loads: PTX text, a fat binary, cudart's wrapper around one, or a cubin.
 *
 * Opening an image reads its headers only, so that a caller can hash the chosen entry and often never decompress it.
 * A damaged image is an error, never a crash, even when its size is unknown. Nothing here logs. */
#pragma once

#include "base/diagnostic.h"

/* For an image that the application gave as a bare pointer. Only such an image can be cudart's wrapper. */
#define IMAGE_SIZE_UNKNOWN SIZE_MAX

enum {
    IMAGE_PREFERRED_TARGET = 86,
    IMAGE_MAX_TEXT_BYTES = 1 << 30
};

typedef enum ImageKind {
    IMAGE_KIND_PTX,
    IMAGE_KIND_FAT_BINARY,
    IMAGE_KIND_CUBIN
} ImageKind;

typedef enum ImageEncoding {
    IMAGE_ENCODING_PLAIN,
    IMAGE_ENCODING_LZ4,
    IMAGE_ENCODING_ZSTD,
    IMAGE_ENCODING_LINES /* as a cubin keeps it: a NUL ends each line */
} ImageEncoding;

/* One PTX module, as the image stores it. It may be copied, and `bytes` pointed at a copy of the bytes. */
typedef struct ImagePtx {
    const void *bytes; /* within the application's image */
    size_t size;
    size_t text_bytes; /* the text is no longer than this */
    ImageEncoding encoding;
    uint32_t target; /* 86 for sm_86; 0 where only the text says */
} ImagePtx;

/* There is one part, except in a program built with relocatable device code: its parts are to be linked together. */
typedef struct Image {
    ImageKind kind;
    ImagePtx *parts;
    size_t part_count;
    ImagePtx machine_code; /* a cubin from beside the first part, stored in the same way; empty if there is none */
} Image;

/* Of several targets, takes the highest up to IMAGE_PREFERRED_TARGET, else the lowest above; those such as sm_90a come
 * last. Gives CUDA_ERROR_INVALID_IMAGE for what is damaged or no image at all, which includes text that does not begin
 * with .version, and CUDA_ERROR_NO_BINARY_FOR_GPU for an image without PTX. After a failure there is nothing to close.
 */
CUresult image_open(const void *bytes, size_t size, Image *image, Diagnostic *diagnostic);
void image_close(Image *image);

/* Whether these bytes begin as a fat binary, a cubin or PTX does, however damaged the rest is. */
bool image_is_one(const void *bytes, size_t size);

/* The text, with a NUL after `length` bytes and none before. The caller frees it. */
CUresult image_decode(const ImagePtx *ptx, char **text, size_t *length, Diagnostic *diagnostic);

/* How much of NVIDIA's machine code the image has for this kernel; 0 if that cannot be told. */
size_t image_machine_code_bytes(const Image *image, const char *kernel);

/* Whether a fat binary without PTX has no code of any other kind either, like the one that nvcc's link step adds. */
bool image_is_without_code(const void *fat_binary, size_t size);

/* Whether these bytes are a program, library or object for Linux or Windows, rather than an image. */
bool image_is_host_file(const void *bytes, size_t size);
/* Calls `visit` with each fat binary of such a file, in order, and stops at its first failure. */
typedef CUresult ImageVisitor(const void *fat_binary, size_t size, void *data);
CUresult image_visit_host_file(const void *bytes, size_t size, ImageVisitor *visit, void *data, Diagnostic *diagnostic);

typedef enum ImageCode {
    IMAGE_CODE_LINKED,
    IMAGE_CODE_RELOCATABLE /* parts, which may use what another defines */
} ImageCode;

/* The same, for the fat binaries of one kind. */
CUresult image_visit_host_code(const void *bytes, size_t size, ImageCode code, ImageVisitor *visit, void *data,
                               Diagnostic *diagnostic);

typedef enum ImageNameKind {
    IMAGE_NAME_LIBRARY, /* one that the file needs */
    IMAGE_NAME_IMPORT,
    IMAGE_NAME_EXPORT
} ImageNameKind;

typedef struct ImageName {
    ImageNameKind kind;
    const char *name;
    const char *section; /* that an export is in */
} ImageName;

/* Calls `visit` with each name that a host file gives to the dynamic loader. */
typedef void ImageNameVisitor(const ImageName *name, void *data);
CUresult image_visit_host_names(const void *bytes, size_t size, ImageNameVisitor *visit, void *data,
                                Diagnostic *diagnostic);
