/* A stand-in for rocBLAS that computes nothing and shows each call to an observer. On x86-64 every argument of these
 * functions is one word, so a single signature serves them all; the observer knows how many words matter. */
#include <stdint.h>
#include <string.h>

#include "libs/cublas/rocblas_terms.h"

#define EXPORTED __attribute__((visibility("default")))

typedef struct Words {
    uint64_t items[32];
} Words;

/* Gives the status. */
EXPORTED int (*stand_in_observer)(const char *name, const uint64_t *words);

static int observe(const char *name, const uint64_t in_registers[6], const Words *on_stack)
{
    static char handles[256];
    static _Atomic unsigned handle_count;
    uint64_t words[6 + sizeof *on_stack / sizeof(uint64_t)];
    memcpy(words, in_registers, 6 * sizeof *words);
    memcpy(words + 6, on_stack, sizeof *on_stack);
    if (strcmp(name, "create_handle") == 0)
        *(void **)words[0] = &handles[handle_count++ % sizeof handles];
    return stand_in_observer ? stand_in_observer(name, words) : 0;
}

#define STAND_IN_FUNCTION(name)                                                                                     \
    EXPORTED int rocblas_##name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, Words rest) \
    {                                                                                                               \
        return observe(#name, (uint64_t[]){a, b, c, d, e, f}, &rest);                                               \
    }
#define STAND_IN(place, name, ...) STAND_IN_FUNCTION(name)
#define ROCBLAS_FUNCTION(name, ...) STAND_IN_FUNCTION(name)
#define ROCBLAS_ROW(routine, variant, PREFIXES, stem, ...) PREFIXES(STAND_IN, stem, )
#include "libs/cublas/rocblas_functions.def"
