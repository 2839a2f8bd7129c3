/* Writing JSON. */
#pragma once

#include "base/text.h"

/* Appends the bytes as a string, in quotes. Those that are not UTF-8 become U+FFFD. For use under arena_run. */
void json_append_string(Text *text, Arena *arena, const char *bytes, size_t length);
