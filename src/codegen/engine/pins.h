/* Keeps comgr clear of the fault in StructurizeCFG that workarounds.c describes. */
#pragma once

#include "codegen/engine/engine.h"

/* Replaces the bytes of a Compilation, which are optimised IR as LLVM prints it. For use under arena_run. */
void pins_insert(void *data);
