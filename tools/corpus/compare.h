/* Compares a kernel's output with its recording, within the tolerance of its description. */
#pragma once

#include "spec.h"

/* Prints the first threads that differ, if any do. */
bool outputs_agree(const Spec *spec, const uint8_t *inputs, const uint8_t *expected, const uint8_t *actual);
void record_print(const char *label, const Record *layout, const uint8_t *data, size_t thread);
