/* Settings come from the environment. Letter case and surrounding blanks do not matter, and an empty setting is unset.
 * An unset setting leaves the output as it was, so the caller stores the default there first. A value that is not
 * allowed gives CUDA_ERROR_INVALID_VALUE and a diagnostic that says what is. */
#pragma once

#include "base/diagnostic.h"

/* `names` ends with NULL. Gives the position of the chosen name. */
CUresult setting_choice(const char *setting, const char *const *names, int *choice, Diagnostic *diagnostic);
/* A list of names separated by commas. Gives a set with bit i for names[i]. */
CUresult setting_set(const char *setting, const char *const *names, uint32_t *set, Diagnostic *diagnostic);
/* A decimal number from `least` to `most`. */
CUresult setting_number(const char *setting, uint64_t least, uint64_t most, uint64_t *number, Diagnostic *diagnostic);
/* A path, exactly as given, or NULL when unset. */
const char *setting_path(const char *setting);
/* The folder of ROCm's libraries, or on Windows of the HIP SDK's. */
void setting_rocm_folder(char *folder, size_t size);

/* The same, for text from elsewhere, such as an option of a command. `setting` only names it. */
CUresult setting_parse_choice(const char *setting, const char *text, const char *const *names, int *choice,
                              Diagnostic *diagnostic);
CUresult setting_parse_set(const char *setting, const char *text, const char *const *names, uint32_t *set,
                           Diagnostic *diagnostic);
CUresult setting_parse_number(const char *setting, const char *text, uint64_t least, uint64_t most, uint64_t *number,
                              Diagnostic *diagnostic);
