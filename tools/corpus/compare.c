/* Decodes, compares and prints the values in records. */
#include "compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    MISMATCHES_SHOWN = 3
};

static double decode(const Type *type, uint64_t bits)
{
    uint64_t magnitude = bits & ones(type->bits - 1), fraction = bits & ones(type->fraction);
    int exponent = (int)(magnitude >> type->fraction);
    bool is_e4m3 = type->fraction == 3; /* has one NaN and no infinity */
    double value;
    if (is_e4m3 ? magnitude == 0x7f : magnitude > infinity(type))
        value = NAN;
    else if (!is_e4m3 && magnitude == infinity(type))
        value = INFINITY;
    else if (exponent)
        value = ldexp(fraction | UINT64_C(1) << type->fraction, exponent - bias(type) - type->fraction);
    else
        value = ldexp(fraction, 1 - bias(type) - type->fraction);
    return bits & sign_bit(type) ? -value : value;
}

static bool values_agree(const Spec *spec, const Type *type, uint64_t expected, uint64_t actual)
{
    if (expected == actual || spec->exact || !type->fraction)
        return expected == actual;
    double e = decode(type, expected), a = decode(type, actual);
    if (isnan(e) || isnan(a))
        return isnan(e) && isnan(a);
    bool same_sign = !((expected ^ actual) & sign_bit(type));
    if (same_sign && (expected > actual ? expected - actual : actual - expected) <= spec->ulp)
        return true;
    if (isinf(e) || isinf(a))
        return false;
    uint64_t normal = UINT64_C(1) << type->fraction;
    if (spec->ftz && (e == 0) != (a == 0) && fmax(fabs(e), fabs(a)) >= decode(type, normal) &&
        values_agree(spec, type, e ? expected : expected | normal, a ? actual : actual | normal))
        return true;
    return (spec->abs && fabs(e - a) <= spec->abs) || (same_sign && fabs(e - a) <= spec->rel * fabs(e));
}

static bool records_agree(const Spec *spec, const uint8_t *expected, const uint8_t *actual)
{
    for (const Field *field = spec->out.fields; field < spec->out.fields + spec->out.count; field++)
        for (int lane = 0; lane < field->lanes; lane++)
            if (!values_agree(spec, field->type, field_lane(expected, field, lane), field_lane(actual, field, lane)))
                return false;
    return true;
}

void record_print(const char *label, const Record *layout, const uint8_t *data, size_t thread)
{
    printf("%s", label);
    for (const Field *field = layout->fields; field < layout->fields + layout->count; field++)
        for (int lane = 0; lane < field->lanes; lane++) {
            uint64_t value = field_lane(data + thread * layout->size, field, lane);
            printf("%c%0*" PRIx64, lane ? ',' : ' ', field->type->bits / 4, value);
            if (field->type->fraction)
                printf("(%.9g)", decode(field->type, value));
        }
}

bool outputs_agree(const Spec *spec, const uint8_t *inputs, const uint8_t *expected, const uint8_t *actual)
{
    size_t wrong = 0;
    for (size_t thread = 0; thread < spec->threads; thread++) {
        size_t offset = thread * spec->out.size;
        if (records_agree(spec, expected + offset, actual + offset) || wrong++ >= MISMATCHES_SHOWN)
            continue;
        printf("thread %zu", thread);
        record_print("\n  inputs  ", &spec->in, inputs, thread);
        record_print("\n  expected", &spec->out, expected, thread);
        record_print("\n  actual  ", &spec->out, actual, thread);
        putchar('\n');
    }
    if (wrong)
        printf("%zu of %zu threads differ\n", wrong, spec->threads);
    return !wrong;
}
