/* The parser's state and the parts of the grammar, private to src/ptx.
 *
 * One parser serves three ends. For the index and the linker it checks a whole module and keeps only the symbols. For
 * code generation it keeps the instructions too. An error fills in the diagnostic and abandons the arena. */
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "ptx/bounds.h"
#include "ptx/lexer.h"

typedef enum ParseMode {
    PARSE_MODULE,
    PARSE_LINK_INPUT, /* may use what it does not define; notes where it names its symbols */
    PARSE_SLICE,
    PARSE_LIBRARY,
} ParseMode;

typedef enum Linkage {
    LINKAGE_PRIVATE,
    LINKAGE_VISIBLE,
    LINKAGE_WEAK, /* also .common */
    LINKAGE_EXTERN,
} Linkage;

/* A function, or a variable in .global, .const or .shared. */
typedef struct Symbol Symbol;
struct Symbol {
    const char *name;
    uint32_t number; /* position among the symbols */
    Linkage linkage;
    bool is_defined;
    bool is_hidden; /* declared within a function, or a weak definition that another has replaced */
    bool is_listed; /* in the PtxModule */
    PtxLocation first_use;
    const Symbol *last_user;

    PtxVariable *variable;
    uint32_t first_run;
    uint32_t run_count;

    PtxFunction *function;
    Symbol *aliasee;
    bool is_address_taken;
    bool calls_indirectly;
    bool reads_row;
    PtxLocation begin; /* of the definition or, without one, a declaration */
    const char *header_end;
    const char *end;
    VECTOR(uint32_t) references;
    uint32_t first_inner; /* the symbols that its body declares */
    uint32_t inner_count;
    uint32_t local_bytes;
    uint32_t required_cluster[3];
};

/* Part of a variable's initial value: bytes of the parser's `data`, or bytes of an address. */
typedef struct InitialRun {
    uint64_t offset; /* within the variable */
    uint64_t size;
    uint64_t source; /* offset in the data, or what is added to the address */
    uint32_t symbol; /* whose address it is, or NO_SYMBOL */
    uint16_t shift;  /* of the address, to the right */
    uint16_t is_generic;
} InitialRun;

#define NO_SYMBOL UINT32_MAX

/* What a name stands for: exactly one of variable, symbol, table and label. */
typedef struct Binding Binding;
struct Binding {
    PtxVariable *variable;
    Symbol *symbol;
    const PtxOperand *table; /* .branchtargets, .calltargets or .callprototype */
    const PtxLabel *label;
    uint32_t range; /* for %r<N>, N; `variable` is then the pattern of the members */
    Map members;

    Map *map;
    const char *name;
    size_t length;
    unsigned depth;
    Binding *shadowed;
    Binding *older;
};

typedef struct LabelUse {
    Token name;
    PtxLabel *label;
} LabelUse;

/* What repeats.c has found out about the ranges in scope. Zeroed is nothing. */
typedef struct KnownRange {
    uint64_t stem;
    uint64_t limit;
    char code;
} KnownRange;

enum {
    KNOWN_RANGES = 32
};

/* The function being parsed. All of this is in the scratch arena. */
typedef struct Body {
    Symbol *symbol;
    Map names;
    Map ranges;
    uint64_t numbered_initials; /* of the names that end in a digit, as a member of a range does: see scope.c */
    KnownRange known_ranges[KNOWN_RANGES];
    Binding *newest;
    unsigned depth;
    uint64_t register_count;
    size_t last_label;           /* the instruction that it stands before */
    VECTOR(LabelUse) label_uses; /* not yet resolved */
    VECTOR(PtxVariable *) variables;
    VECTOR(PtxInstruction) instructions;
} Body;

typedef struct Mention {
    const char *text;
    const Symbol *symbol;
} Mention;

typedef struct Parser {
    Arena *arena;
    Arena *scratch; /* reset after each function; the arena itself where instructions are kept */
    ParseMode mode;
    Diagnostic *diagnostic;
    Lexer lexer;
    unsigned nesting;

    PtxModule module;
    bool has_specific_target; /* such as sm_90a */
    const char *header_end;
    Map names; /* to Symbol */
    Map mnemonics;
    Map shapes; /* of instructions that have been found valid */
    VECTOR(Symbol *) symbols;
    VECTOR(InitialRun) runs;
    Text data;
    VECTOR(Mention) mentions;
    VECTOR(PtxVariable *) variables;
    VECTOR(uint64_t) given; /* a slice's placements and ids, for the declarations that follow */
    size_t given_taken;
    Body body;
} Parser;

/* parser.c */

/* Parses the module's text. The caller has set the arena, the mode, the diagnostic and the module's name and text. */
CUresult parse_text(Parser *parser);
/* The next of a slice's numbers, or 0 outside a slice. */
uint64_t parser_take_given(Parser *parser);
/* Passes over .file, .loc, .pragma or .section, if one is next. */
bool parse_annotation(Parser *parser);
/* Passes over a pair of brackets and all that is between them. */
void parser_skip_group(Parser *parser, char open, char close);

static inline bool parser_keeps_code(const Parser *parser)
{
    return parser->mode == PARSE_SLICE || parser->mode == PARSE_LIBRARY;
}

/* errors.c */

_Noreturn void parser_fail(Parser *parser, PtxLocation location, const char *format, ...) PRINTF_LIKE(3);
/* Fails at the current token, with "expected WHAT". */
_Noreturn void parser_expected(Parser *parser, const char *what);
/* For "%.*s". */
#define TOKEN_TEXT(token) (int)MIN((token)->length, 512), (token)->text

/* Tokens */

static inline PtxLocation parser_here(const Parser *parser)
{
    return token_location(&parser->lexer.token);
}

static inline bool parser_at(const Parser *parser, int kind)
{
    return parser->lexer.token.kind == kind;
}

static inline Token parser_take(Parser *parser)
{
    Token token = parser->lexer.token;
    lexer_advance(&parser->lexer);
    return token;
}

static inline bool parser_accept(Parser *parser, int kind)
{
    if (!parser_at(parser, kind))
        return false;
    lexer_advance(&parser->lexer);
    return true;
}

static inline bool parser_accept_word(Parser *parser, const char *word)
{
    return token_is(&parser->lexer.token, word) && parser_accept(parser, parser->lexer.token.kind);
}

static inline void parser_expect(Parser *parser, char mark)
{
    if (!parser_accept(parser, mark))
        parser_expected(parser, (char[]){'\'', mark, '\'', '\0'});
}

static inline Token parser_expect_kind(Parser *parser, TokenKind kind, const char *what)
{
    if (!parser_at(parser, kind))
        parser_expected(parser, what);
    return parser_take(parser);
}

/* Whether a name is next that is not a constant. */
static inline bool parser_at_name(const Parser *parser)
{
    return parser_at(parser, TOKEN_NAME) && !token_is(&parser->lexer.token, "WARP_SZ");
}

/* Every rule that can contain itself is bracketed by these. */
static inline void parser_descend(Parser *parser)
{
    if (++parser->nesting > PTX_MAX_NESTING)
        parser_fail(parser, parser_here(parser), "nesting is deeper than the limit of %d", PTX_MAX_NESTING);
}

static inline void parser_ascend(Parser *parser)
{
    parser->nesting--;
}

/* expression.c */

typedef struct Constant {
    TokenKind kind; /* TOKEN_SIGNED, TOKEN_UNSIGNED, TOKEN_F32 or TOKEN_F64 */
    uint64_t bits;
} Constant;

Constant parse_constant(Parser *parser);
uint64_t parse_integer(Parser *parser);
/* "+ 4" or "- 4" if one is next, else 0. */
uint64_t parse_offset(Parser *parser);
/* A literal of at most `limit`. */
uint64_t parse_count(Parser *parser, uint64_t limit, const char *what);
double constant_as_real(Constant constant);

static inline bool constant_is_integer(Constant constant)
{
    return constant.kind == TOKEN_SIGNED || constant.kind == TOKEN_UNSIGNED;
}

/* scope.c */

/* A new symbol. Unless it is hidden, the name stands for it throughout the module. */
Symbol *symbol_create(Parser *parser, const Token *name, bool is_hidden);
/* The module's symbol of this name, or NULL. */
Symbol *symbol_find(Parser *parser, const Token *name);
/* The symbol that a declaration at module level is to fill in, or NULL if the declaration adds nothing. */
Symbol *symbol_declare(Parser *parser, const Token *name, Linkage linkage, bool defines);
/* Notes that the current function or initialiser needs the symbol. */
void symbol_use(Parser *parser, Symbol *symbol, const Token *name);

/* Returns what scope_close needs. */
size_t scope_open(Parser *parser);
void scope_close(Parser *parser, size_t opened);
/* Binds the name in the current scope, or with a range that many names. The caller says to what. */
Binding *scope_bind(Parser *parser, const Token *name, uint32_t range);
/* What a name stands for, noting the use. `variable` is also set for a symbol that is one. */
typedef struct Meaning {
    PtxVariable *variable;
    Symbol *symbol;
    const PtxOperand *table;
} Meaning;
Meaning scope_resolve(Parser *parser, const Token *name);
/* The innermost range with that stem; NULL if there is none, or if another name might look like a member of it. */
const Binding *scope_sole_range(const Parser *parser, const char *stem, size_t length);
/* A label that is filled in when its scope closes. */
PtxLabel *scope_use_label(Parser *parser, const Token *name);
/* Makes the variable one of the current function's. */
void scope_adopt(Parser *parser, PtxVariable *variable);

/* variables.c */

/* The extents of an array, outermost first, and then the vector size if there is one. */
typedef struct Extents {
    uint64_t sizes[PTX_MAX_DIMENSIONS + 1]; /* the first is 0 if it is left open */
    unsigned count;
} Extents;

Linkage parse_linkage(Parser *parser);
/* Parses a statement that declares variables, if one is next. */
bool parse_variables(Parser *parser, Linkage linkage);
PtxVariable *parse_parameter(Parser *parser);
uint64_t variable_element_bytes(const PtxVariable *variable);

/* initializer.c */

/* Parses what follows "=" into the parser's runs. Returns the outermost extent that it fills. */
uint64_t parse_initializer(Parser *parser, const PtxVariable *variable, const Extents *extents);

/* functions.c */

/* Parses a declaration or definition, if one is next. `begin` is where its linkage was. */
bool parse_function(Parser *parser, Linkage linkage, PtxLocation begin);
void parse_alias(Parser *parser);
PtxFunction *parse_prototype(Parser *parser);

/* statements.c */

/* Parses statements between braces, in the current scope. */
void parse_block(Parser *parser);
/* Adds a ret to a body whose end can be reached, so that only an instruction ever leaves a function. */
void parse_implicit_return(Parser *parser);

/* repeats.c */

typedef struct Shape {
    size_t length; /* 0 for a statement that has none */
    char codes[160];
} Shape;

/* Passes over the next instructions if they repeat valid ones, and says whether it did. If not, it gives the shape of
 * the next statement. */
bool repeats_skip(Parser *parser, Shape *shape);
/* For a statement that has proved valid. */
void repeats_note(Parser *parser, const Shape *shape);

/* operands.c */

void parse_operand(Parser *parser, PtxOperand *operand);
void parse_label_operand(Parser *parser, PtxOperand *operand);
/* Parses items between commas into a VECTOR or LIST. */
void parse_items(Parser *parser, PtxOperand *operand, PtxOperandKind kind, void parse_item(Parser *, PtxOperand *));
/* A function's name. Unless `is_called`, this takes its address. */
void parse_function_operand(Parser *parser, PtxOperand *operand, bool is_called);

/* calls.c */

/* Parses and checks the four operands of a call. */
void parse_call_operands(Parser *parser, PtxInstruction *instruction);
