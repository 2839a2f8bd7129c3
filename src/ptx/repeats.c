/* Passing over instructions that repeat earlier ones, when a module is only being checked.
 *
 * Whether a plain instruction is valid depends on its shape alone: its mnemonic and punctuation, the types of its
 * registers and the kinds of its numbers. A module has millions of instructions but few shapes. This file finds the
 * shape straight from the text, and knows nothing of what is valid: the parser sees the first instruction of each
 * shape, and every statement that is not plain. */
#include "ptx/characters.h"
#include "ptx/parser.h"

enum {
    /* No step reads further ahead than this, or adds more to a shape. */
    STEP_BYTES = 32,
    WORD_BYTES = sizeof(uint64_t),
    F32_LITERAL_BYTES = 10,
    MOST_SHAPES = 1 << 16,
    /* In a shape, these stand for operands. PTX is ASCII, so they are no characters of it. */
    CODE_ZERO = 0x80,
    CODE_INTEGER,
    CODE_F32,
    CODE_REGISTER /* plus its type */
};

typedef struct Scan {
    Parser *parser;
    const char *at;
    const char *last; /* where a step may still begin */
    char *code;
    char *last_code;
} Scan;

/* Up to 8 characters as a number. Decimal numbers compare as these do, except that leading zeros make one larger. */
static inline uint64_t pack(const char *text, unsigned length)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return __builtin_bswap64(word) >> (64 - 8 * length);
}

/* 0 for anything but a scalar register. */
static char register_code(const PtxVariable *variable)
{
    bool is_plain = variable && variable->space == PTX_SPACE_REG && variable->vector == 1;
    return is_plain ? (char)(CODE_REGISTER + variable->type) : 0;
}

static SELDOM_CALLED void learn_range(Parser *parser, const char *stem, unsigned length, KnownRange *known)
{
    const Binding *range = scope_sole_range(parser, stem, length);
    *known = (KnownRange){.stem = pack(stem, length)};
    if (!range)
        return;
    known->code = register_code(range->variable);
    unsigned shift = 0;
    for (uint32_t rest = range->range; rest; rest /= 10, shift += 8)
        known->limit |= (uint64_t)('0' + rest % 10) << shift;
}

/* The scanners give an operand's code, or 0 if it is not plain. */

static inline char scan_member(Scan *scan, Characters text, unsigned length)
{
    unsigned digits = characters_digits(text) & ((1U << length) - 1);
    unsigned stem_length = __builtin_ctz(digits | 1U << length);
    if (digits + (1U << stem_length) != 1U << length || !digits || stem_length > WORD_BYTES ||
        length - stem_length > WORD_BYTES)
        return 0;
    uint64_t stem = pack(scan->at, stem_length);
    KnownRange *known = &scan->parser->body.known_ranges[(stem + (stem >> 8) * 3) % KNOWN_RANGES];
    if (known->stem != stem)
        learn_range(scan->parser, scan->at, stem_length, known);
    return pack(scan->at + stem_length, length - stem_length) < known->limit ? known->code : 0;
}

static inline char scan_register(Scan *scan)
{
    const char *name = scan->at;
    Characters text = characters_at(name);
    unsigned length = 1 + characters_count_name(characters_at(name + 1), '_');
    if (length >= sizeof text)
        return 0;
    char code;
    if (is_digit(name[length - 1])) {
        code = scan_member(scan, text, length);
    } else {
        const Binding *binding = map_get(&scan->parser->body.names, name, length);
        code = binding ? register_code(binding->variable) : 0;
    }
    scan->at += length;
    return code;
}

static bool are_hexadecimal(const char *at, const char *end)
{
    while (at < end && (is_digit(*at) || (unsigned)(*at | 0x20) - 'a' < 6))
        at++;
    return at == end;
}

/* A number must end its operand, so that no expression is left to fold. */
static inline char scan_number(Scan *scan)
{
    const char *number = scan->at;
    unsigned length = characters_count_name(characters_at(number), '_');
    scan->at += length;
    if (*scan->at != ',' && *scan->at != ';' && *scan->at != ']' && *scan->at != '}')
        return 0;
    if (*number != '0')
        return __builtin_ctz(~characters_digits(characters_at(number))) == (int)length ? (char)CODE_INTEGER : 0;
    if (length == 1)
        return (char)CODE_ZERO;
    return length == F32_LITERAL_BYTES && number[1] == 'f' && are_hexadecimal(number + 2, scan->at) ? (char)CODE_F32
                                                                                                    : 0;
}

static inline bool has_room(const Scan *scan)
{
    return scan->at < scan->last && scan->code < scan->last_code;
}

static inline bool scan_mnemonic(Scan *scan)
{
    for (unsigned count = sizeof(Characters); count == sizeof(Characters);) {
        if (!has_room(scan))
            return false;
        memcpy(scan->code, scan->at, sizeof(Characters));
        count = characters_count_name(characters_at(scan->at), '.');
        scan->at += count;
        scan->code += count;
    }
    return *scan->at == ' ' || *scan->at == '\t';
}

typedef enum Start {
    START_OTHER,
    START_BLANK,
    START_MARK,
    START_NAME,
    START_NUMBER,
    START_END
} Start;

static const uint8_t starts[256] = {
    [' '] = START_BLANK,          ['\t'] = START_BLANK, [','] = START_MARK, ['['] = START_MARK,
    [']'] = START_MARK,           ['{'] = START_MARK,   ['}'] = START_MARK, ['+'] = START_MARK,
    ['-'] = START_MARK,           ['|'] = START_MARK,   ['%'] = START_NAME, ['a' ... 'z'] = START_NAME,
    ['0' ... '9'] = START_NUMBER, [';'] = START_END,
};

/* Stops after the semicolon. */
static inline bool scan_operands(Scan *scan)
{
    while (has_room(scan)) {
        char code = *scan->at;
        Start start = starts[(unsigned char)code];
        if (start == START_NAME) {
            code = scan_register(scan);
        } else if (start == START_NUMBER) {
            code = scan_number(scan);
        } else if (start == START_MARK || start == START_BLANK) {
            scan->at++;
        } else {
            scan->at++;
            return start == START_END;
        }
        if (!code)
            return false;
        *scan->code++ = code;
        /* This changes no shape, but spares most operands two more steps. */
        if (memcmp(scan->at, ", ", 2) == 0) {
            memcpy(scan->code, ", ", 2);
            scan->at += 2;
            scan->code += 2;
        }
    }
    return false;
}

/* Branches and calls read their operands in ways of their own. */
static inline bool scan_instruction(Scan *scan)
{
    const char *mnemonic = scan->at;
    return has_room(scan) && (unsigned)*mnemonic - 'a' < 26 && memcmp(mnemonic, "bra", 3) != 0 &&
           memcmp(mnemonic, "call", 4) != 0 && scan_mnemonic(scan) && scan_operands(scan);
}

/* Passes over blanks and empty comments. */
static inline const char *skip_gap(const char *at, const char *last, uint32_t *line)
{
    for (; at < last; at++) {
        if (*at == '\n')
            ++*line;
        else if (memcmp(at, "//\n", 3) == 0)
            at++;
        else if (*at != '\t' && *at != ' ')
            break;
    }
    return at;
}

bool repeats_skip(Parser *parser, Shape *shape)
{
    Lexer *lexer = &parser->lexer;
    shape->length = 0;
    if (parser_keeps_code(parser) || lexer->end - lexer->token.text < STEP_BYTES ||
        parser->nesting > PTX_MAX_NESTING / 2)
        return false;
    Scan scan = {parser, .last = lexer->end - STEP_BYTES, .last_code = shape->codes + sizeof shape->codes - STEP_BYTES};
    const char *next = lexer->token.text;
    for (;; next = skip_gap(scan.at, scan.last, &lexer->token.line)) {
        scan.at = next;
        scan.code = shape->codes;
        shape->length = scan_instruction(&scan) ? scan.code - shape->codes : 0;
        if (!shape->length || !map_get(&parser->shapes, shape->codes, shape->length))
            break;
    }
    if (next == lexer->token.text)
        return false;
    lexer_resume(lexer, next);
    return true;
}

void repeats_note(Parser *parser, const Shape *shape)
{
    if (!shape->length || parser->shapes.count == MOST_SHAPES)
        return;
    const char *codes = arena_string(parser->arena, shape->codes, shape->length);
    *map_slot(&parser->shapes, parser->arena, codes, shape->length) = parser;
}
