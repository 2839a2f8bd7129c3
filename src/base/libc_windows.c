/* Functions of the C library, as POSIX and BSD define them. */
#include "base/libc_windows.h"

#include <stdlib.h>
#include <string.h>

void *reallocarray(void *items, size_t count, size_t item_size)
{
    size_t size;
    return __builtin_mul_overflow(count, item_size, &size) ? NULL : realloc(items, size);
}

char *stpcpy(char *to, const char *from)
{
    return (char *)memcpy(to, from, strlen(from) + 1) + strlen(from);
}

char *strndup(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *strsep(char **rest, const char *separators)
{
    char *word = *rest;
    *rest = word ? strpbrk(word, separators) : NULL;
    if (*rest)
        *(*rest)++ = '\0';
    return word;
}
