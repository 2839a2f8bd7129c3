/* Cuts PTX text into tokens, one at a time. A copy of the Lexer is a place to come back to. */
#pragma once

#include <string.h>

#include "ptx/module.h"

/* A punctuation mark of one character is its own kind. */
typedef enum TokenKind {
    TOKEN_END = 256,
    TOKEN_INVALID,
    TOKEN_NAME,
    TOKEN_DOTTED, /* ".global", ".shared::cta" */
    TOKEN_STRING,
    TOKEN_SIGNED,
    TOKEN_UNSIGNED,
    TOKEN_F32,
    TOKEN_F64,
    TOKEN_SHIFT_LEFT,
    TOKEN_SHIFT_RIGHT,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER_EQUAL,
    TOKEN_EQUAL,
    TOKEN_NOT_EQUAL,
    TOKEN_AND,
    TOKEN_OR,
} TokenKind;

typedef struct Token {
    int kind;
    uint32_t line;
    const char *text;
    size_t length;
    uint64_t bits; /* of a number */
} Token;

typedef struct Lexer {
    Token token;
    const char *previous_end; /* of the token before */
    const char *end;
} Lexer;

/* Reads the first token. */
void lexer_start(Lexer *lexer, const char *text, size_t size);
void lexer_advance(Lexer *lexer);
/* Reads the token at or after `at`, which is on the current token's line. */
void lexer_resume(Lexer *lexer, const char *at);
/* Extends the current token over the dotted words that touch it. */
void lexer_join_dotted(Lexer *lexer);

static inline bool spells(const char *text, size_t length, const char *word)
{
    return (!length || *text == *word) && strlen(word) == length && memcmp(text, word, length) == 0;
}

static inline bool token_is(const Token *token, const char *word)
{
    return token->length == strlen(word) && memcmp(token->text, word, strlen(word)) == 0;
}

static inline PtxLocation token_location(const Token *token)
{
    return (PtxLocation){token->text, token->line};
}

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}
