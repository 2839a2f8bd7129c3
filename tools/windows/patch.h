/* Changes where the DLLs of this process find a function. No code is rewritten, only tables of addresses. */
#pragma once

#include "base/os_windows.h"

/* Has the module call `replacement` wherever it has imported `original`. False if it has not. */
bool patch_import(HMODULE module, void *original, void *replacement);
/* For each function that both export, has every user of `original`, now and later, call that of `wrapper`. */
bool patch_exports(HMODULE original, HMODULE wrapper);
