/* Parses the comment lines that describe kernels. */
#include "spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r"

static const Type TYPES[] = {
    {"u8", 8, 0},   {"u16", 16, 0},  {"u32", 32, 0},  {"u64", 64, 0},  {"e4m3", 8, 3},
    {"e5m2", 8, 2}, {"f16", 16, 10}, {"bf16", 16, 7}, {"f32", 32, 23}, {"f64", 64, 52},
};

static const char *const SET_NAMES[] = {"edges", "shift", "rand", "small", "unit", "below"};

static int round_up(int value, int unit)
{
    return (value + unit - 1) / unit * unit;
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 0);
    return isdigit((unsigned char)*text) && !*end;
}

/* Parses up to `most` numbers that commas separate. */
static bool parse_counts(char *list, unsigned *counts, int most)
{
    for (int i = 0; i < most && list; i++) {
        uint64_t number;
        if (!parse_number(strsep(&list, ","), &number) || number > UINT32_MAX)
            return false;
        counts[i] = (unsigned)number;
    }
    return !list;
}

static bool parse_input_set(const char *text, Field *field)
{
    for (field->set = EDGES; field->set < BELOW; field->set++)
        if (strcmp(text, SET_NAMES[field->set]) == 0)
            return true;
    size_t length = strlen(SET_NAMES[BELOW]);
    return strncmp(text, SET_NAMES[BELOW], length) == 0 && parse_number(text + length, &field->limit) && field->limit;
}

/* Parses TYPE[xLANES][:SET]. */
static bool parse_field(char *text, Field *field)
{
    char *lanes = strsep(&text, ":"), *name = strsep(&lanes, "x");
    uint64_t lane_count = 1;
    if ((lanes && !parse_number(lanes, &lane_count)) || lane_count < 1 || lane_count > 16)
        return false;
    *field = (Field){.lanes = (int)lane_count};
    for (int i = 0; i < COUNT(TYPES); i++)
        if (strcmp(name, TYPES[i].name) == 0)
            field->type = &TYPES[i];
    return field->type && (!text || parse_input_set(text, field));
}

/* Parses a comma-separated list of FIELD[*REPEAT]. */
static bool parse_record(char *list, Record *record)
{
    int alignment = 1;
    for (char *item; (item = strsep(&list, ","));) {
        Field field;
        uint64_t repeat = 1;
        if (!parse_field(strsep(&item, "*"), &field) || (item && !parse_number(item, &repeat)))
            return false;
        int size = field.type->bits / 8 * field.lanes;
        if (size > alignment)
            alignment = size;
        for (; repeat > 0; repeat--) {
            if (record->count == MAX_FIELDS)
                return false;
            field.offset = round_up(record->size, size);
            record->size = field.offset + size;
            record->fields[record->count++] = field;
        }
    }
    record->size = round_up(record->size, alignment);
    return true;
}

/* Parses ulp:N, abs:X or rel:X. */
static bool parse_bound(char *text, Spec *spec)
{
    const char *name = strsep(&text, ":");
    double *bound = strcmp(name, "ulp") == 0   ? &spec->ulp
                    : strcmp(name, "abs") == 0 ? &spec->abs
                    : strcmp(name, "rel") == 0 ? &spec->rel
                                               : NULL;
    if (!bound || !text)
        return false;
    char *end;
    *bound = strtod(text, &end);
    return end != text && !*end;
}

static bool parse_comparison(char *list, Spec *spec)
{
    spec->exact = strcmp(list, "exact") == 0;
    if (spec->exact || strcmp(list, "nan") == 0)
        return true;
    for (char *item; (item = strsep(&list, ","));) {
        if (strcmp(item, "ftz") == 0)
            spec->ftz = true;
        else if (!parse_bound(item, spec))
            return false;
    }
    return true;
}

static bool parse_setting(const char *key, char *value, Spec *spec)
{
    if (strcmp(key, "grid") == 0)
        return parse_counts(value, spec->grid, 3);
    if (strcmp(key, "block") == 0)
        return parse_counts(value, spec->block, 3);
    if (strcmp(key, "shared") == 0)
        return parse_counts(value, &spec->shared, 1);
    if (strcmp(key, "args") == 0)
        return parse_counts(value, &spec->args, 1) && spec->args <= MAX_ARGS;
    if (strcmp(key, "seed") == 0)
        return parse_number(value, &spec->seed);
    if (strcmp(key, "in") == 0)
        return parse_record(value, &spec->in);
    if (strcmp(key, "out") == 0)
        return parse_record(value, &spec->out);
    return strcmp(key, "cmp") == 0 && parse_comparison(value, spec);
}

/* Parses the rest of a line that strtok_r has begun. */
static bool parse_settings(char **rest, Spec *spec)
{
    *spec = (Spec){.grid = {1, 1, 1}, .block = {1, 1, 1}, .threads = 1, .exact = true};
    for (char *value; (value = strtok_r(NULL, BLANKS, rest));) {
        const char *key = strsep(&value, "=");
        if (!value || !parse_setting(key, value, spec))
            return false;
    }
    for (int axis = 0; axis < 3; axis++)
        spec->threads *= (size_t)spec->grid[axis] * spec->block[axis];
    return spec->threads && spec->out.size && spec->args * ARG_STRIDE <= spec->threads * spec->in.size;
}

bool spec_read(const char *ptx, const char *kernel, Spec *spec)
{
    static const char opening[] = "// kernel ";
    for (const char *line = ptx; (line = strstr(line, opening));) {
        line += strlen(opening);
        char *copy = need(strndup(line, strcspn(line, "\n"))), *rest;
        const char *name = strtok_r(copy, BLANKS, &rest);
        bool valid = name && strcmp(name, kernel) == 0 && parse_settings(&rest, spec);
        free(copy);
        if (valid)
            return true;
    }
    return false;
}

uint64_t field_lane(const uint8_t *record, const Field *field, int lane)
{
    uint64_t value = 0;
    int size = field->type->bits / 8;
    memcpy(&value, record + field->offset + lane * size, size);
    return value;
}
