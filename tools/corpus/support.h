/* What every part of the corpus runner uses. The runner is a short-lived process, so trouble of its own ends it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Gives back the result of an allocation, unless it failed. */
void *need(void *memory);
/* The file's bytes, followed by a NUL. */
char *read_file(const char *path);
