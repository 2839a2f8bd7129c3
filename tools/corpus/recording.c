/* Reads and writes recordings. Each output is stored as its differences from an earlier one, its base. */
#include "recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"

static void add_output(Recording *recording, const char *name, size_t size, uint8_t *data)
{
    recording->outputs = need(realloc(recording->outputs, (recording->count + 1) * sizeof(Output)));
    recording->outputs[recording->count++] = (Output){need(strdup(name)), size, data};
}

/* Bases count from 1; base 0 is all zeros. */
static uint8_t base_byte(const Recording *recording, int base, size_t index)
{
    return base && index < recording->outputs[base - 1].size ? recording->outputs[base - 1].data[index] : 0;
}

static bool read_output(FILE *file, Recording *recording)
{
    char header[512], *rest = header;
    if (!fgets(header, sizeof header, file))
        return false;
    const char *name = strsep(&rest, " ");
    if (!rest)
        return false;
    size_t size = strtoul(rest, &rest, 10);
    long base = strtol(rest, &rest, 10);
    if (*rest != '\n' || !size || base < 0 || base > recording->count)
        return false;
    uint8_t *data = need(malloc(size));
    int mask = 0;
    for (size_t i = 0; i < size; i++) {
        mask = i % 8 ? mask >> 1 : getc(file);
        data[i] = mask & 1 ? getc(file) : base_byte(recording, (int)base, i);
    }
    if (feof(file)) {
        free(data);
        return false;
    }
    add_output(recording, name, size, data);
    return true;
}

Recording recording_read(const char *ptx_path)
{
    Recording recording = {0};
    if (asprintf(&recording.path, "%.*s.out", (int)(strlen(ptx_path) - strlen(".ptx")), ptx_path) < 0)
        die("out of memory");
    FILE *file = os_file_open(recording.path, "rb");
    if (file) {
        while (read_output(file, &recording)) {
        }
        fclose(file);
    }
    return recording;
}

void recording_append(Recording *recording, const char *name, size_t size, const uint8_t *data)
{
    int base = 0;
    size_t fewest = SIZE_MAX;
    for (int candidate = 0; candidate <= recording->count; candidate++) {
        size_t differences = 0;
        for (size_t i = 0; i < size; i++)
            differences += data[i] != base_byte(recording, candidate, i);
        if (differences < fewest) {
            fewest = differences;
            base = candidate;
        }
    }
    FILE *file = os_file_open(recording->path, "ab");
    if (!file)
        die("cannot write %s", recording->path);
    fprintf(file, "%s %zu %d\n", name, size, base);
    for (size_t group = 0; group < size; group += 8) {
        uint8_t packed[9] = {0}, length = 1;
        for (size_t i = group; i < group + 8 && i < size; i++)
            if (data[i] != base_byte(recording, base, i)) {
                packed[0] |= 1 << i % 8;
                packed[length++] = data[i];
            }
        fwrite(packed, 1, length, file);
    }
    if (fclose(file))
        die("cannot write %s", recording->path);
    add_output(recording, name, size, memcpy(need(malloc(size)), data, size));
}

const uint8_t *recording_find(const Recording *recording, const char *name, size_t size)
{
    for (int i = 0; i < recording->count; i++)
        if (!strcmp(recording->outputs[i].name, name) && recording->outputs[i].size == size)
            return recording->outputs[i].data;
    return NULL;
}

void recording_free(Recording *recording)
{
    for (int i = 0; i < recording->count; i++) {
        free(recording->outputs[i].name);
        free(recording->outputs[i].data);
    }
    free(recording->outputs);
    free(recording->path);
}
