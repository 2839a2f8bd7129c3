/* Edge values and random values for kernels to work on.
 *
 * Every recording depends on this file: a change to any value it yields invalidates the corpus. It uses integer
 * arithmetic only, and never draws twice in one expression, where C leaves the order open. */
#include "inputs.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_EDGES = 320
};

static uint64_t random_state;

static uint64_t draw(void) /* SplitMix64 */
{
    uint64_t z = random_state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static int pick(int count)
{
    return (int)(draw() % (uint64_t)count);
}

static int top_bit(uint64_t value)
{
    return 63 - __builtin_clzll(value);
}

/* The bits of significand * 2^scale, truncated; 0 when out of range. */
static uint64_t encode(const Type *type, uint64_t significand, int scale)
{
    if (!significand)
        return 0;
    int exponent = top_bit(significand) + scale + bias(type);
    if (exponent > 2 * bias(type) || exponent <= -type->fraction)
        return 0;
    if (exponent < 1)
        exponent = 1;
    int shift = scale + bias(type) + type->fraction - exponent;
    significand = shift < 0 ? significand >> -shift : significand << shift;
    return ((uint64_t)(exponent - 1) << type->fraction) + significand;
}

/* A field's edge values, the most important first. */
typedef struct {
    uint64_t values[MAX_EDGES];
    int count;
} Edges;

static void add_edges(Edges *edges, const uint64_t *values, int count)
{
    memcpy(edges->values + edges->count, values, count * sizeof *values);
    edges->count += count;
}

static void integer_edges(const Type *type, Edges *edges)
{
    uint64_t min = sign_bit(type), half = UINT64_C(1) << type->bits / 2, stripes = UINT64_MAX / 3;
    uint64_t core[] = {0,        1,    -1,      min,      min - 1,  2,     -2, min + 1,
                       half - 1, half, stripes, ~stripes, half / 2, -half, 3,  min - 2};
    add_edges(edges, core, COUNT(core));
    static const int powers[] = {7, 8, 11, 15, 16, 23, 24, 31, 32, 53};
    for (int i = 0; i < COUNT(powers) && powers[i] < type->bits - 1; i++) {
        uint64_t p = UINT64_C(1) << powers[i];
        add_edges(edges, (uint64_t[]){p - 1, p, p + 1, 1 - p, -p, -p - 1}, 6);
    }
}

static void float_edges(const Type *type, Edges *edges)
{
    uint64_t negative = sign_bit(type), inf = infinity(type), normal = UINT64_C(1) << type->fraction;
    uint64_t one = encode(type, 1, 0), half_ulp = encode(type, 1, -type->fraction - 1);
    uint64_t core[] = {
        0,
        negative,
        inf,
        negative | inf,
        inf | normal / 2,
        1,
        one,
        negative | (inf - 1),
        negative | one,
        inf - 1,
        normal,
        negative | 1,
        negative | (normal - 1),
        negative | normal,
        normal - 1,
        one + 1,
        one - 1,
        half_ulp,
        encode(type, 1, -1),
        negative | inf | 1,
    };
    add_edges(edges, core, COUNT(core));
    /* {significand, scale}: ties and limits of the integer and narrower float types. */
    static const int limits[][2] = {
        {1, -1},      {3, -1},    {5, -1},    {255, -1},       {257, -1},        {511, -1}, {65535, -1}, {65537, -1},
        {131071, -1}, {1, 23},    {1, 31},    {1, 32},         {1, 52},          {1, 63},   {1, 64},     {65504, 0},
        {65520, 0},   {1, -14},   {1, -24},   {1, -25},        {3, -25},         {448, 0},  {464, 0},    {1, -9},
        {1, -10},     {57344, 0}, {61440, 0}, {1, -17},        {511, 119},       {1, -126}, {1, -134},   {1, -149},
        {1, -150},    {1, 126},   {1, 7},     {33554431, 103}, {33554431, -151},
    };
    for (int i = 0; i < COUNT(limits) && type->bits > 8; i++) {
        uint64_t v = encode(type, limits[i][0], limits[i][1]), n = negative | v;
        if (v)
            add_edges(edges, (uint64_t[]){v - 1, v, v + 1, n - 1, n, n + 1}, 6);
    }
}

static bool has_edges(const Field *field)
{
    return field->set == EDGES || field->set == SHIFT || (field->set == BELOW && field->type->fraction);
}

static void list_edges(const Field *field, Edges *edges)
{
    static const uint64_t shifts[] = {0,  1,  31, 32, 33,  64,  16,         UINT32_MAX,
                                      63, 15, 8,  65, 255, 256, 0x80000000, 0x10001};
    edges->count = 0;
    if (field->set == SHIFT)
        add_edges(edges, shifts, COUNT(shifts));
    else if (field->type->fraction)
        float_edges(field->type, edges);
    else
        integer_edges(field->type, edges);
    for (uint64_t byte = 0; byte < 256 && field->type->bits == 8; byte++)
        add_edges(edges, &byte, 1);
}

/* Fraction bits that often sit on or beside a rounding tie, or end in a run of ones. */
static uint64_t random_fraction(int bits, int exponent)
{
    int kept[] = {2, 3, 7, 10, 23, 52, exponent, exponent, pick(bits + 1)};
    int dropped = bits - kept[pick(COUNT(kept))];
    uint64_t value = draw() & ones(bits);
    if (dropped < 1 || dropped > bits)
        return value;
    uint64_t tie = (value & ~ones(dropped)) | UINT64_C(1) << (dropped - 1);
    uint64_t shapes[] = {tie, tie, tie + 1, tie - 1, value | ones(dropped), value, value, value};
    return shapes[pick(COUNT(shapes))] & ones(bits);
}

static uint64_t random_integer(const Type *type)
{
    int top = pick(2) ? type->bits - 1 - pick(2) : pick(type->bits);
    uint64_t value = UINT64_C(1) << top | random_fraction(top, 0);
    return pick(3) ? value : -value;
}

static uint64_t random_float(const Type *type)
{
    int b = bias(type), span = type->fraction;
    /* {first, count} of biased exponents: near 1, integers, tiny, root of tiny, huge, any. */
    int ranges[][2] = {{b - 3, 7},     {b - 3, 7},    {b - 3, 7}, {b - 26, 44},
                       {b - 26, 44},   {b, 65},       {0, 3},     {(b - span) / 2, span},
                       {2 * b - 2, 3}, {0, 2 * b + 1}};
    const int *range = ranges[pick(COUNT(ranges))];
    int exponent = abs(range[0] + pick(range[1])) % (2 * b + 1);
    uint64_t value = (uint64_t)exponent << span | random_fraction(span, exponent - b);
    return pick(2) ? value : value | sign_bit(type);
}

static uint64_t random_value(const Field *field, const Edges *edges)
{
    const Type *type = field->type;
    if (has_edges(field) && !pick(8))
        return edges->values[pick(edges->count)];
    if (field->set == RAND)
        return draw();
    if (field->set == SHIFT)
        return pick(2) ? pick(33) : pick(72);
    if (field->set == SMALL) {
        int value = pick(9) - 4;
        return type->fraction ? encode(type, abs(value), 0) | (value < 0 ? sign_bit(type) : 0) : (uint64_t)value;
    }
    if (field->set == UNIT) {
        uint64_t exponent = bias(type) - 1 - pick(4);
        return exponent << type->fraction | (draw() & (sign_bit(type) | ones(type->fraction)));
    }
    if (type->fraction)
        return random_float(type);
    return field->set == BELOW ? draw() % field->limit : random_integer(type);
}

/* Scales a finite float of a BELOW field down into its range. */
static uint64_t fold(const Field *field, uint64_t value)
{
    const Type *type = field->type;
    uint64_t magnitude = value & ones(type->bits - 1);
    if (magnitude >= infinity(type) || magnitude < encode(type, field->limit, 0))
        return value;
    uint64_t exponent = bias(type) + top_bit(field->limit) - 1 - pick(3);
    return (value & ~infinity(type)) | exponent << type->fraction;
}

/* The first threads, at most two thirds of them, get the cross product of the
 * fields' leading edge values; the rest get random ones. */
uint8_t *inputs_make(const Spec *spec)
{
    static Edges edges[MAX_FIELDS];
    const Record *in = &spec->in;
    int crossed = 0, longest = 0;
    for (int i = 0; i < in->count; i++) {
        list_edges(&in->fields[i], &edges[i]);
        crossed += has_edges(&in->fields[i]);
        if (has_edges(&in->fields[i]) && edges[i].count > longest)
            longest = edges[i].count;
    }
    size_t depth = 1, edge_threads = 0;
    for (; (int)depth < longest; depth++) {
        size_t product = 1;
        for (int i = 0; i < crossed && product <= spec->threads; i++)
            product *= depth + 1;
        if (3 * product > 2 * spec->threads)
            break;
        edge_threads = product;
    }

    uint8_t *data = need(calloc(spec->threads * in->size + 1, 1));
    random_state = spec->seed;
    for (size_t thread = 0; thread < spec->threads; thread++) {
        uint8_t *record = data + thread * in->size;
        size_t digits = thread;
        for (int i = 0; i < in->count; i++) {
            const Field *field = &in->fields[i];
            const Type *type = field->type;
            bool twin = i && field->set == EDGES && field[-1].type == type && field[-1].lanes == field->lanes;
            for (int lane = 0; lane < field->lanes; lane++) {
                uint64_t value;
                if (thread < edge_threads && has_edges(field)) {
                    value = edges[i].values[(digits + lane * (3 + i)) % depth % edges[i].count];
                } else if (twin && !pick(8)) { /* close to the previous operand or its negation */
                    value = field_lane(record, field - 1, lane) + pick(3) - 1;
                    value ^= pick(2) ? sign_bit(type) : 0;
                } else {
                    value = random_value(field, &edges[i]);
                }
                if (field->set == BELOW && type->fraction)
                    value = fold(field, value);
                memcpy(record + field->offset + lane * type->bits / 8, &value, type->bits / 8);
            }
            if (has_edges(field))
                digits /= depth;
        }
    }
    return data;
}
