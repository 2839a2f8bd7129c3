/* What the code for Windows shares. Cuprite's text is UTF-8, and Windows's is UTF-16. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "base/os.h"

typedef struct WidePath {
    wchar_t text[OS_PATH_BYTES];
} WidePath;

/* With backslashes. One that is too long comes out empty, which names no file. */
const wchar_t *os_widen_path(const char *path, WidePath *wide);
/* With forward slashes. Gives 0 or ENAMETOOLONG. */
int os_narrow_path(const wchar_t *wide, char path[OS_PATH_BYTES]);
/* GetLastError as an errno value, which is never 0. */
int os_last_error(void);
