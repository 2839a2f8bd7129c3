/* The lexer (PTX ISA, chapter 4). It never fails: what is no token comes out as TOKEN_INVALID. */
#include "ptx/lexer.h"

#include <stdio.h>
#include <stdlib.h>

#include "ptx/characters.h"

enum {
    MAX_REAL_DIGITS = 1100, /* the exact decimal form of any double has fewer */
    MAX_REAL_EXPONENT = 100000
};

static bool is_name_character(char character)
{
    static const bool table[256] = {
        ['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true, ['_'] = true, ['$'] = true,
    };
    return table[(unsigned char)character];
}

static char peek(const Lexer *lexer, const char *at)
{
    return at < lexer->end ? *at : '\0';
}

/* Names vary in length, so a loop over single characters would mispredict at the end of most. */
static inline const char *skip_name_and(const Lexer *lexer, const char *at, char also)
{
    while (lexer->end - at >= (ptrdiff_t)sizeof(Characters)) {
        unsigned count = characters_count_name(characters_at(at), also);
        at += count;
        if (count < sizeof(Characters))
            return at;
    }
    while (at < lexer->end && (is_name_character(*at) || *at == also))
        at++;
    return at;
}

static inline const char *skip_name(const Lexer *lexer, const char *at)
{
    return skip_name_and(lexer, at, '_');
}

/* Passes over any number of "::name". */
static const char *skip_scopes(const Lexer *lexer, const char *at)
{
    while (peek(lexer, at) == ':' && peek(lexer, at + 1) == ':')
        at = skip_name(lexer, at + 2);
    return at;
}

/* NULL if the comment has no end. */
static const char *skip_block_comment(Lexer *lexer, const char *at)
{
    uint32_t lines = 0;
    for (at += 2; at + 1 < lexer->end; at++) {
        if (at[0] == '*' && at[1] == '/') {
            lexer->token.line += lines;
            return at + 2;
        }
        lines += *at == '\n';
    }
    return NULL;
}

static const char *skip_space(Lexer *lexer, const char *at)
{
    while (at < lexer->end) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            lexer->token.line += *at++ == '\n';
        } else if (*at == '/' && peek(lexer, at + 1) == '/') {
            const char *newline = peek(lexer, at + 2) == '\n' ? at + 2 : memchr(at, '\n', lexer->end - at);
            at = newline ? newline : lexer->end;
        } else if (*at == '/' && peek(lexer, at + 1) == '*') {
            const char *after = skip_block_comment(lexer, at);
            if (!after)
                break;
            at = after;
        } else {
            break;
        }
    }
    return at;
}

static unsigned digit_value(char character)
{
    if (is_digit(character))
        return character - '0';
    unsigned letter = (unsigned)(character | 0x20) - 'a';
    return letter < 6 ? letter + 10 : 16;
}

/* Reads digits into the token's bits. No digit, or too many, make it invalid. */
static const char *scan_digits(Lexer *lexer, const char *at, unsigned base)
{
    Token *token = &lexer->token;
    const char *first = at;
    token->bits = 0;
    for (unsigned digit; (digit = digit_value(peek(lexer, at))) < base; at++)
        if (__builtin_mul_overflow(token->bits, base, &token->bits) ||
            __builtin_add_overflow(token->bits, digit, &token->bits))
            token->kind = TOKEN_INVALID;
    if (at == first)
        token->kind = TOKEN_INVALID;
    return at;
}

static const char *scan_integer(Lexer *lexer, const char *at, unsigned base)
{
    Token *token = &lexer->token;
    token->kind = TOKEN_SIGNED;
    at = scan_digits(lexer, at, base);
    bool suffix = peek(lexer, at) == 'U';
    if (token->kind == TOKEN_SIGNED && (suffix || token->bits > INT64_MAX))
        token->kind = TOKEN_UNSIGNED;
    return at + suffix;
}

static const char *scan_float_bits(Lexer *lexer, const char *at, TokenKind kind, long digits)
{
    lexer->token.kind = kind;
    const char *after = scan_digits(lexer, at, 16);
    if (after - at != digits)
        lexer->token.kind = TOKEN_INVALID;
    return after;
}

/* strtod is given digits and an exponent alone, because what it takes for a point depends on the locale. */
static const char *scan_real(Lexer *lexer, const char *at)
{
    char digits[MAX_REAL_DIGITS + 16];
    size_t count = 0;
    long exponent = 0;
    bool in_fraction = false;
    for (; count < MAX_REAL_DIGITS; at++) {
        if (is_digit(peek(lexer, at))) {
            digits[count++] = *at;
            exponent -= in_fraction;
        } else if (peek(lexer, at) == '.' && !in_fraction) {
            in_fraction = true;
        } else {
            break;
        }
    }
    lexer->token.kind = TOKEN_F64;
    if ((peek(lexer, at) | 0x20) == 'e') {
        char sign = peek(lexer, ++at);
        at = scan_digits(lexer, at + (sign == '+' || sign == '-'), 10);
        exponent += (sign == '-' ? -1 : 1) * (long)MIN(lexer->token.bits, MAX_REAL_EXPONENT);
    }
    snprintf(digits + count, sizeof digits - count, "e%ld", exponent);
    double value = strtod(digits, NULL);
    memcpy(&lexer->token.bits, &value, sizeof value);
    return at;
}

static const char *scan_number_body(Lexer *lexer, const char *at)
{
    switch (*at == '0' ? peek(lexer, at + 1) | 0x20 : 0) {
    case 'x':
        return scan_integer(lexer, at + 2, 16);
    case 'b':
        return scan_integer(lexer, at + 2, 2);
    case 'f':
        return scan_float_bits(lexer, at + 2, TOKEN_F32, 8);
    case 'd':
        return scan_float_bits(lexer, at + 2, TOKEN_F64, 16);
    default:
        break;
    }
    const char *after = at;
    while (is_digit(peek(lexer, after)))
        after++;
    if (peek(lexer, after) == '.' || (peek(lexer, after) | 0x20) == 'e')
        return scan_real(lexer, at);
    return scan_integer(lexer, at, *at == '0' ? 8 : 10);
}

static const char *scan_number(Lexer *lexer, const char *at)
{
    at = scan_number_body(lexer, at);
    const char *after = skip_name(lexer, at);
    if (after != at)
        lexer->token.kind = TOKEN_INVALID;
    return after;
}

static const char *scan_string(Lexer *lexer, const char *at)
{
    for (at++; at < lexer->end && *at != '"' && *at != '\n'; at++)
        at += *at == '\\' && (peek(lexer, at + 1) == '"' || peek(lexer, at + 1) == '\\');
    bool closed = peek(lexer, at) == '"';
    lexer->token.kind = closed ? TOKEN_STRING : TOKEN_INVALID;
    return at + closed;
}

static const char *scan_punctuation(Lexer *lexer, const char *at)
{
    /* In the order of their kinds. */
    static const char pairs[][3] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    char next = peek(lexer, at + 1);
    lexer->token.kind = (unsigned char)*at;
    if (*at == '/' && next == '*') {
        lexer->token.kind = TOKEN_INVALID;
        return lexer->end;
    }
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (pairs[i][0] == *at && pairs[i][1] == next) {
            lexer->token.kind = TOKEN_SHIFT_LEFT + (int)i;
            return at + 2;
        }
    }
    return at + 1;
}

static __attribute__((noinline)) const char *scan_anything(Lexer *lexer, const char *at)
{
    if (at == lexer->end) {
        lexer->token.kind = TOKEN_END;
        return at;
    }
    char next = peek(lexer, at + 1);
    if (is_digit(*at) || (*at == '.' && is_digit(next)))
        return scan_number(lexer, at);
    if (is_name_character(*at)) {
        lexer->token.kind = TOKEN_NAME;
        return skip_name(lexer, at + 1);
    }
    if (*at == '.' && is_name_character(next)) {
        lexer->token.kind = TOKEN_DOTTED;
        return skip_scopes(lexer, skip_name(lexer, at + 1));
    }
    return *at == '"' ? scan_string(lexer, at) : scan_punctuation(lexer, at);
}

/* Names and marks that stand alone are nearly all of the tokens. */
static inline const char *scan(Lexer *lexer, const char *at)
{
    static const bool stands_alone[256] = {
        [','] = true, [';'] = true, [':'] = true, ['['] = true, [']'] = true,
        ['{'] = true, ['}'] = true, ['+'] = true, ['@'] = true,
    };
    if (lexer->end - at < 2)
        return scan_anything(lexer, at);
    if (stands_alone[(unsigned char)*at]) {
        lexer->token.kind = (unsigned char)*at;
        return at + 1;
    }
    if (!is_name_character(at[*at == '%']) || is_digit(*at))
        return scan_anything(lexer, at);
    lexer->token.kind = TOKEN_NAME;
    return skip_name(lexer, at + 1);
}

void lexer_advance(Lexer *lexer)
{
    Token *token = &lexer->token;
    lexer->previous_end = token->text + token->length;
    const char *at = lexer->previous_end;
    if (lexer->end - at > 1)
        at += *at == ' ';
    if (at == lexer->end || *at <= ' ' || *at == '/')
        at = skip_space(lexer, at);
    token->text = at;
    token->length = scan(lexer, at) - at;
}

void lexer_resume(Lexer *lexer, const char *at)
{
    lexer->token.text = at;
    lexer->token.length = 0;
    lexer_advance(lexer);
}

void lexer_start(Lexer *lexer, const char *text, size_t size)
{
    *lexer = (Lexer){.token.line = 1, .end = text + size};
    lexer_resume(lexer, text);
}

void lexer_join_dotted(Lexer *lexer)
{
    const char *at = lexer->token.text + lexer->token.length;
    while (peek(lexer, at) == '.')
        at = skip_scopes(lexer, skip_name_and(lexer, at, '.'));
    lexer->token.length = at - lexer->token.text;
}
