/* Classifying 16 characters of PTX at once, private to src/ptx. */
#pragma once

#include <emmintrin.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t Characters __attribute__((vector_size(16)));

static inline Characters characters_at(const char *at)
{
    Characters text;
    memcpy(&text, at, sizeof text);
    return text;
}

/* A bit for each digit. */
static inline unsigned characters_digits(Characters text)
{
    return _mm_movemask_epi8((__m128i)(text - '0' < 10));
}

/* How many of them, from the first on, belong to a name or are `also`. */
static inline unsigned characters_count_name(Characters text, char also)
{
    __m128i belongs = (__m128i)(((text | 0x20) - 'a' < 26) | (text - '0' < 10) | (text == '_') | (text == '$') |
                                (text == (uint8_t)also));
    return __builtin_ctz(~_mm_movemask_epi8(belongs));
}
