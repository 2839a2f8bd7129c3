/* Giving up, allocating and reading files. */
#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("corpus: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(2);
}

void *need(void *memory)
{
    if (!memory)
        die("out of memory");
    return memory;
}

char *read_file(const char *path)
{
    void *text;
    int error = os_file_read(path, PTRDIFF_MAX, &text, &(size_t){0});
    if (error)
        die("cannot read %s: %s", path, strerror(error));
    return text;
}
