/* NAME.out: the outputs that the kernels of NAME.ptx gave on an NVIDIA GPU. The corpus's README has the format. */
#pragma once

#include "support.h"

typedef struct {
    char *name;
    size_t size;
    uint8_t *data;
} Output;

typedef struct {
    char *path;
    Output *outputs;
    int count;
} Recording;

/* Reads as many whole outputs as the file beside the case holds. */
Recording recording_read(const char *ptx_path);
/* NULL when there is no output of that name and size. */
const uint8_t *recording_find(const Recording *recording, const char *name, size_t size);
void recording_append(Recording *recording, const char *name, size_t size, const uint8_t *data);
void recording_free(Recording *recording);
