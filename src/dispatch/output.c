/* The host's end of device printf and assert. A kernel can write anything into the ring, so nothing read from it is
 * trusted: each conversion is taken apart, and the C library sees only one put together here. */
#include "dispatch/output.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/printf_format.h"

static const char assertion_format[] = "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n";

/* A word of zeros follows the payload, so every string ends and reading past the end gives zeros. */
typedef struct Payload {
    const uint64_t *next;
    const uint64_t *end;
} Payload;

static uint64_t take_value(Payload *payload)
{
    return payload->next < payload->end ? *payload->next++ : 0;
}

static const char *take_text(Payload *payload)
{
    const char *text = (const char *)payload->next;
    size_t words = strlen(text) / sizeof *payload->next + 1;
    payload->next += MIN(words, (size_t)(payload->end - payload->next));
    return text;
}

static int take_field(Payload *payload, int written, int absent)
{
    if (written != PRINTF_FROM_ARGUMENT)
        return written == PRINTF_ABSENT ? absent : written;
    int field = (int)take_value(payload);
    return MAX(MIN(field, PRINTF_MAX_FIELD), -PRINTF_MAX_FIELD);
}

static void print_conversion(FILE *stream, const char *start, const PrintfConversion *conversion, Payload *payload)
{
    /* For each kind, the flags that C defines for it and what stands between them and the letter. */
    static const struct {
        const char *flags;
        const char *fields;
    } forms[] = {
        [PRINTF_SIGNED] = {"-+ 0", "*.*ll"}, [PRINTF_UNSIGNED] = {"-#0", "*.*ll"}, [PRINTF_CHARACTER] = {"-", "*"},
        [PRINTF_DOUBLE] = {"-+ #0", "*.*"},  [PRINTF_POINTER] = {"-0", "*"},       [PRINTF_STRING] = {"-", "*.*"},
    };
    char format[16] = "%";
    size_t length = 1;
    for (const char *flag = forms[conversion->kind].flags; *flag; flag++)
        if (memchr(start, *flag, conversion->flags_end - start))
            format[length++] = *flag;
    snprintf(format + length, sizeof format - length, "%s%c", forms[conversion->kind].fields, conversion->end[-1]);

    int width = take_field(payload, conversion->width, 0);
    int precision = take_field(payload, conversion->precision, -1);
    uint64_t value = take_value(payload);
    int unused_bits = 64 - 8 * conversion->integer_bytes;
    double real;
    switch (conversion->kind) {
    case PRINTF_SIGNED:
        fprintf(stream, format, width, precision, (long long)(value << unused_bits) >> unused_bits);
        break;
    case PRINTF_UNSIGNED:
        fprintf(stream, format, width, precision, (unsigned long long)(value << unused_bits >> unused_bits));
        break;
    case PRINTF_CHARACTER:
        fprintf(stream, format, width, (int)value);
        break;
    case PRINTF_DOUBLE:
        memcpy(&real, &value, sizeof real);
        fprintf(stream, format, width, precision, real);
        break;
    case PRINTF_POINTER:
        fprintf(stream, format, width, (void *)value);
        break;
    default:
        fprintf(stream, format, width, precision, value ? take_text(payload) : "(null)");
    }
}

static void print_formatted(FILE *stream, const char *format, Payload *payload)
{
    int count = 0;
    flockfile(stream);
    for (const char *percent; (percent = strchr(format, '%'));) {
        fwrite(format, 1, percent - format, stream);
        PrintfConversion conversion = printf_read_conversion(percent, &count);
        if (conversion.kind == PRINTF_VERBATIM)
            fwrite(percent, 1, conversion.end - percent, stream);
        else if (conversion.kind == PRINTF_PERCENT)
            fputc('%', stream);
        else
            print_conversion(stream, percent, &conversion, payload);
        format = conversion.end;
    }
    fputs(format, stream);
    funlockfile(stream);
}

static uint64_t *word_at(const OutputRing *ring, uint64_t position)
{
    return &ring->words[(position & (ring->bytes - 1)) / sizeof *ring->words];
}

/* False if there is no finished record, or it must be left where it is. */
static bool drain_record(const OutputRing *ring, FILE *output, FILE *errors)
{
    uint64_t position = ring->signal->output_drained;
    KernelRecord header = {.word = __atomic_load_n(word_at(ring, position), __ATOMIC_SEQ_CST)};
    if (!header.word)
        return false;
    if (!header.bytes || header.bytes % sizeof header || header.bytes > ring->bytes) {
        log_message(LOG_ERROR, "a kernel has overwritten the printf buffer; look for a store out of bounds");
        return false;
    }
    size_t count = header.bytes / sizeof header;
    uint64_t *words = calloc(count + 1, sizeof *words);
    if (!words) {
        __atomic_store_n(&ring->signal->output, 1, __ATOMIC_SEQ_CST);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        words[i] = __atomic_exchange_n(word_at(ring, position + i * sizeof *words), 0, __ATOMIC_RELAXED);
    __atomic_store_n(&ring->signal->output_drained, position + header.bytes, __ATOMIC_SEQ_CST);

    Payload payload = {words + 1, words + count};
    if (header.kind == KERNEL_RECORD_ASSERT) {
        fflush(output);
        print_formatted(errors, assertion_format, &payload);
        fflush(errors);
    } else {
        print_formatted(output, take_text(&payload), &payload);
    }
    free(words);
    return true;
}

void output_drain(const OutputRing *ring, FILE *output, FILE *errors)
{
    /* A writer sets the flag after it has finished, so a record that is missed here raises it again. Stopping after one
     * lap keeps a kernel that never stops printing from holding up the caller. */
    __atomic_store_n(&ring->signal->output, 0, __ATOMIC_SEQ_CST);
    uint64_t end = ring->signal->output_drained + ring->bytes;
    while (ring->signal->output_drained < end && drain_record(ring, output, errors))
        continue;
    fflush(output);
    if (__atomic_exchange_n(&ring->signal->output_lost, 0, __ATOMIC_SEQ_CST))
        log_message(LOG_ERROR, "some output of kernels was lost because the printf buffer was full; raise "
                               "cudaLimitPrintfFifoSize or synchronise more often");
}
