/* What the driver scenarios use of POSIX and mingw-w64 lacks. It is included before each of them. Cuprite's own headers
 * would clash with NVIDIA's, so the functions of base/os.h are declared again. */
#pragma once

#include <malloc.h>
#include <stdbool.h>

void *os_library_open(const char *name, int mode);
void *os_library_symbol(void *library, const char *name);
bool os_set_environment(const char *name, const char *value);

#define RTLD_DEFAULT os_library_open("nvcuda.dll", 0)
#define dlsym os_library_symbol
#define setenv(name, value, overwrites) os_set_environment(name, value)
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
