/* The table of imports, and the 16-bit conversions that LLVM expects of a compiler's run-time library, which older GCCs
 * lack. */
#include "cpu_backend/imports.h"

#include <math.h>
#include <string.h>

#include "base/cpu_abi.h"

/* A 16-bit float travels in the low half of a vector register, as the low bits of a float would. */
typedef union Register {
    float value;
    uint32_t bits;
} Register;

enum {
    SIGN_BIT = 0x8000,
    HALF_FRACTION_BITS = 10,
    BFLOAT_FRACTION_BITS = 7
};

/* Rounds to the nearest value of a 16-bit format, ties to even. */
static float narrow(double value, int fraction_bits)
{
    int least_exponent = 2 - (1 << (14 - fraction_bits));
    uint32_t infinity = SIGN_BIT - (1u << fraction_bits);
    uint32_t bits = infinity;
    if (isnan(value)) {
        bits |= 1u << (fraction_bits - 1);
    } else if (!isinf(value)) {
        int exponent = value == 0 ? least_exponent : MAX(ilogb(value), least_exponent);
        /* The leading one, and any carry from rounding, add themselves to the exponent's field. */
        uint32_t significand = (uint32_t)rint(scalbn(fabs(value), fraction_bits - exponent));
        bits = MIN(((uint32_t)(exponent - least_exponent) << fraction_bits) + significand, infinity);
    }
    return (Register){.bits = bits | (signbit(value) ? SIGN_BIT : 0)}.value;
}

static float half_from_double(double value)
{
    return narrow(value, HALF_FRACTION_BITS);
}

static float half_from_float(float value)
{
    return narrow(value, HALF_FRACTION_BITS);
}

static float bfloat_from_double(double value)
{
    return narrow(value, BFLOAT_FRACTION_BITS);
}

static float bfloat_from_float(float value)
{
    return narrow(value, BFLOAT_FRACTION_BITS);
}

static float float_from_half(float half)
{
    const uint32_t half_infinity = 0x7c00;
    const uint32_t float_infinity = 0x7f800000;
    uint32_t bits = (Register){half}.bits;
    uint32_t magnitude = bits & (SIGN_BIT - 1);
    Register wide = {.bits = magnitude << (23 - HALF_FRACTION_BITS)};
    if (magnitude >= half_infinity)
        wide.bits |= float_infinity;
    else
        wide.value *= 0x1p112f; /* the difference of the exponents' biases */
    return bits & SIGN_BIT ? -wide.value : wide.value;
}

static double double_from_half(float half)
{
    return float_from_half(half);
}

/* clang-format off */
#define IMPORT_AS(name, function) {name, (void (*)(void))function}
#define IMPORT(function) IMPORT_AS(#function, function)
#define MATHS(function) IMPORT(function), IMPORT(function##f)

static const struct {
    const char *name;
    void (*function)(void);
} imports[] = {
    IMPORT(cuprite_cpu_shuffle),
    IMPORT(cuprite_cpu_ballot),
    IMPORT(cuprite_cpu_collective),
    IMPORT(cuprite_cpu_multiply),
    IMPORT(cuprite_cpu_load_matrices),
    IMPORT(cuprite_cpu_active_mask),
    IMPORT(cuprite_cpu_barrier_arrive),
    IMPORT(cuprite_cpu_barrier_wait),
    IMPORT(cuprite_cpu_yield),
    IMPORT(cuprite_cpu_exit),
    IMPORT(cuprite_cpu_abandon),
    IMPORT(cuprite_cpu_nanoseconds),

    IMPORT(memcpy), IMPORT(memmove), IMPORT(memset), IMPORT(memcmp), IMPORT_AS("bcmp", memcmp),

    MATHS(ceil), MATHS(floor), MATHS(nearbyint), MATHS(rint), MATHS(round), MATHS(roundeven), MATHS(trunc),
    MATHS(lrint), MATHS(llrint), MATHS(fma), MATHS(fmax), MATHS(fmin), MATHS(fmod), MATHS(frexp), MATHS(ldexp),
    MATHS(sqrt), MATHS(exp), MATHS(exp2), MATHS(exp10), MATHS(log), MATHS(log2), MATHS(log10), MATHS(pow),
    MATHS(sin), MATHS(cos), MATHS(sincos), MATHS(tan), MATHS(tanh),

    IMPORT_AS("__truncdfhf2", half_from_double),
    IMPORT_AS("__truncsfhf2", half_from_float),
    IMPORT_AS("__truncdfbf2", bfloat_from_double),
    IMPORT_AS("__truncsfbf2", bfloat_from_float),
    IMPORT_AS("__extendhfsf2", float_from_half),
    IMPORT_AS("__extendhfdf2", double_from_half),
};
/* clang-format on */

uintptr_t cpu_import_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        if (strcmp(imports[i].name, name) == 0)
            return (uintptr_t)imports[i].function;
    return 0;
}
