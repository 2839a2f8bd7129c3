/* Reads the conversions of a printf format. The device, which copies the arguments, and the host, which prints them,
 * both use this, so they agree on what each argument is. It is freestanding and has no tables, since the device library
 * can have no variables. */
#pragma once

#include "base/common.h"

/* A long is as wide on the device as on the host. The build says how wide that is. */
#ifndef PRINTF_LONG_BYTES
#define PRINTF_LONG_BYTES 8
#endif

enum {
    PRINTF_MAX_ARGUMENTS = 32,  /* CUDA prints later conversions as they are written */
    PRINTF_MAX_FIELD = 1 << 20, /* larger widths and precisions are cut to this */
    PRINTF_ABSENT = -1,         /* a width or precision that is not given */
    PRINTF_FROM_ARGUMENT = -2   /* one given as a star */
};

typedef enum PrintfKind {
    PRINTF_VERBATIM, /* no conversion that CUDA knows: it takes no argument and is printed as written */
    PRINTF_PERCENT,
    PRINTF_SIGNED,
    PRINTF_UNSIGNED,
    PRINTF_CHARACTER,
    PRINTF_DOUBLE,
    PRINTF_POINTER,
    PRINTF_STRING
} PrintfKind;

typedef struct PrintfConversion {
    PrintfKind kind;
    const char *flags_end; /* the flags start after the percent sign */
    const char *end;
    int width;
    int precision;
    int integer_bytes; /* an integer is printed as one of this size */
    int value_bytes;   /* the size and alignment of the argument */
} PrintfConversion;

static inline int printf_read_field(const char **text)
{
    if (**text == '*') {
        ++*text;
        return PRINTF_FROM_ARGUMENT;
    }
    int field = PRINTF_ABSENT;
    for (; **text >= '0' && **text <= '9'; ++*text)
        field = MIN(MAX(field, 0) * 10 + (**text - '0'), PRINTF_MAX_FIELD);
    return field;
}

static inline PrintfKind printf_kind_of(char letter)
{
    char lower = (char)(letter | 0x20);
    if (letter == 'd' || letter == 'i')
        return PRINTF_SIGNED;
    if (letter == 'u' || letter == 'o' || lower == 'x')
        return PRINTF_UNSIGNED;
    if (lower == 'a' || lower == 'e' || lower == 'f' || lower == 'g')
        return PRINTF_DOUBLE;
    if (letter == 'c')
        return PRINTF_CHARACTER;
    if (letter == 'p')
        return PRINTF_POINTER;
    if (letter == 's')
        return PRINTF_STRING;
    return letter == '%' ? PRINTF_PERCENT : PRINTF_VERBATIM;
}

/* Reads the conversion whose percent sign is at `text`, and adds the arguments that it takes to the count. */
static inline PrintfConversion printf_read_conversion(const char *text, int *argument_count)
{
    PrintfConversion conversion = {.precision = PRINTF_ABSENT, .integer_bytes = 4};
    do
        text++;
    while (*text == '-' || *text == '+' || *text == ' ' || *text == '#' || *text == '0');
    conversion.flags_end = text;
    conversion.width = printf_read_field(&text);
    if (*text == '.') {
        text++;
        int precision = printf_read_field(&text);
        conversion.precision = precision == PRINTF_ABSENT ? 0 : precision;
    }
    bool is_long = text[0] == 'l' && text[1] != 'l';
    for (; *text == 'h' || *text == 'l' || *text == 'L' || *text == 'z' || *text == 'j' || *text == 't'; text++)
        conversion.integer_bytes = *text == 'h' ? MAX(conversion.integer_bytes / 2, 1) : 8;
    if (is_long)
        conversion.integer_bytes = PRINTF_LONG_BYTES;
    conversion.kind = printf_kind_of(*text);
    conversion.end = *text ? text + 1 : text;

    bool is_integer = conversion.kind == PRINTF_SIGNED || conversion.kind == PRINTF_UNSIGNED;
    conversion.value_bytes =
        conversion.kind == PRINTF_CHARACTER || (is_integer && conversion.integer_bytes < 8) ? 4 : 8;
    int taken = 1 + (conversion.width == PRINTF_FROM_ARGUMENT) + (conversion.precision == PRINTF_FROM_ARGUMENT);
    if (conversion.kind > PRINTF_PERCENT && *argument_count + taken > PRINTF_MAX_ARGUMENTS)
        conversion.kind = PRINTF_VERBATIM;
    if (conversion.kind > PRINTF_PERCENT)
        *argument_count += taken;
    return conversion;
}
