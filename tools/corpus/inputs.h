/* The inputs of a kernel, derived from its description alone. */
#pragma once

#include "spec.h"

/* One record for each thread, and a spare byte so that the buffer is never empty. The caller frees it. */
uint8_t *inputs_make(const Spec *spec);
