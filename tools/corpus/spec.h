/* A kernel's description: its launch shape, the layout of its inputs and outputs, and how outputs compare.
 * The corpus's README has the syntax. */
#pragma once

#include "support.h"

enum {
    MAX_FIELDS = 128,
    MAX_ARGS = 32,
    ARG_STRIDE = 64
};

typedef struct {
    const char *name;
    int bits;
    int fraction; /* fraction bits; 0 for an integer */
} Type;

typedef enum {
    EDGES,
    SHIFT,
    RAND,
    SMALL,
    UNIT,
    BELOW
} InputSet;

typedef struct {
    const Type *type;
    int lanes, offset;
    InputSet set;
    uint64_t limit; /* of BELOW */
} Field;

/* One thread's inputs or outputs, laid out like a C struct. */
typedef struct {
    Field fields[MAX_FIELDS];
    int count, size;
} Record;

typedef struct {
    unsigned grid[3], block[3], shared, args;
    size_t threads;
    uint64_t seed;
    Record in, out;
    bool exact, ftz;
    double ulp, abs, rel;
} Spec;

/* Reads the line `// kernel NAME ...` of a case. False if there is none, or it is malformed. */
bool spec_read(const char *ptx, const char *kernel, Spec *spec);
uint64_t field_lane(const uint8_t *record, const Field *field, int lane);

static inline uint64_t ones(int bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline uint64_t sign_bit(const Type *type)
{
    return UINT64_C(1) << (type->bits - 1);
}

static inline int bias(const Type *type)
{
    return (1 << (type->bits - type->fraction - 2)) - 1;
}

static inline uint64_t infinity(const Type *type)
{
    return ones(type->bits - 1) & ~ones(type->fraction);
}
