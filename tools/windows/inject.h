/* Brings Cuprite's DLLs into a new process, by adding them to the front of its program's imports before the loader has
 * read those. Whatever then asks for a DLL of the same name gets the one that is loaded already. No file is changed. */
#pragma once

#include "base/diagnostic.h"
#include "base/os_windows.h"

#define INJECT_REDIRECT_LIBRARY "cuprite-redirect.dll"

/* The process has been created suspended. A 32-bit one is left alone, and gives CUDA_ERROR_NOT_SUPPORTED. */
CUresult inject_libraries(HANDLE process, Diagnostic *diagnostic);

/* Writable memory in the process, after its image at `base` and within reach of that image's 32-bit addresses. NULL
 * if there is none. */
char *inject_allocate_near(HANDLE process, const char *base, size_t size);
/* Writes whatever the memory's protection is. */
bool inject_write(HANDLE process, void *address, const void *bytes, size_t size);
