/* The functions of POSIX's C library that Cuprite uses and mingw-w64 lacks. The Windows build includes this before
 * every source. */
#pragma once

#include <stddef.h>

#define flockfile _lock_file
#define funlockfile _unlock_file

void *reallocarray(void *items, size_t count, size_t item_size);
char *stpcpy(char *to, const char *from);
char *strndup(const char *text, size_t limit);
char *strsep(char **rest, const char *separators);
