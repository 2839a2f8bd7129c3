/* The module level of the grammar, and the parser's entry points.
 *
 * A slice (see slice.c) is PTX with two additions. Its first line is "SHARED DYNAMIC LENGTH:NAME": the kernel's static
 * shared bytes, its dynamic shared offset and the module's name. And "#LINE NUMBER...;" gives the line that the next
 * statement had, and the placements and function ids of what it declares. */
#include "ptx/parser.h"

enum {
    OLDEST_TARGET = 10,
    ADDRESS_BITS = 64
};

void parser_skip_group(Parser *parser, char open, char close)
{
    parser_expect(parser, open);
    for (size_t depth = 1; depth;) {
        if (parser_at(parser, TOKEN_END))
            parser_expect(parser, close);
        int kind = parser_take(parser).kind;
        depth += (kind == open) - (kind == close);
    }
}

static void skip_numbers(Parser *parser, unsigned count)
{
    while (count--)
        parser_expect_kind(parser, TOKEN_SIGNED, "a number");
}

static void parse_line_information(Parser *parser)
{
    skip_numbers(parser, 3);
    while (parser_accept(parser, ',')) {
        if (parser_accept_word(parser, "inlined_at")) {
            skip_numbers(parser, 3);
        } else if (parser_accept_word(parser, "function_name")) {
            if (!parser_accept(parser, TOKEN_DOTTED))
                parser_expect_kind(parser, TOKEN_NAME, "a label");
            parse_offset(parser);
        } else {
            parser_expected(parser, "'function_name' or 'inlined_at'");
        }
    }
}

bool parse_annotation(Parser *parser)
{
    if (parser_accept_word(parser, ".loc")) {
        parse_line_information(parser);
    } else if (parser_accept_word(parser, ".pragma")) {
        do
            parser_expect_kind(parser, TOKEN_STRING, "a string");
        while (parser_accept(parser, ','));
        parser_expect(parser, ';');
    } else if (parser_accept_word(parser, ".file")) {
        skip_numbers(parser, 1);
        parser_expect_kind(parser, TOKEN_STRING, "a string");
        parser_accept(parser, TOKEN_STRING);
        while (parser_accept(parser, ','))
            skip_numbers(parser, 1);
    } else if (parser_accept_word(parser, ".section")) {
        lexer_join_dotted(&parser->lexer);
        if (!parser_accept(parser, TOKEN_DOTTED))
            parser_expect_kind(parser, TOKEN_NAME, "a section's name");
        parser_skip_group(parser, '{', '}');
    } else {
        return false;
    }
    return true;
}

/* Reads a small decimal number, and moves past it. */
static uint32_t read_number(const char **at, const char *end)
{
    uint32_t number = 0;
    for (; *at < end && is_digit(**at) && number < UINT32_MAX / 100; ++*at)
        number = number * 10 + (**at - '0');
    return number;
}

static void parse_version(Parser *parser)
{
    const Token *token = &parser->lexer.token;
    const char *at = token->text;
    const char *end = at + token->length;
    uint32_t major = read_number(&at, end);
    if (!major || end - at != 2 || at[0] != '.' || !is_digit(at[1]))
        parser_expected(parser, "a version such as 8.7");
    parser->module.version = major * 10 + (at[1] - '0');
    parser_take(parser);
}

static bool parse_architecture(Parser *parser, const Token *token, const char *prefix)
{
    size_t length = strlen(prefix);
    if (token->length <= length || memcmp(token->text, prefix, length) != 0)
        return false;
    const char *at = token->text + length;
    const char *end = token->text + token->length;
    parser->module.target = read_number(&at, end);
    parser->has_specific_target = at < end;
    return at == end || (end - at == 1 && (*at == 'a' || *at == 'f'));
}

static void parse_target(Parser *parser)
{
    PtxLocation location = parser_here(parser);
    do {
        Token name = parser_expect_kind(parser, TOKEN_NAME, "a target");
        if (!parse_architecture(parser, &name, "sm_") && !parse_architecture(parser, &name, "compute_") &&
            !token_is(&name, "debug") && !token_is(&name, "texmode_unified") && !token_is(&name, "texmode_independent"))
            parser_fail(parser, token_location(&name), "'%.*s' is not a target that Cuprite knows", TOKEN_TEXT(&name));
    } while (parser_accept(parser, ','));
    if (parser->module.target < OLDEST_TARGET)
        parser_fail(parser, location, "the target needs an architecture such as sm_86");
}

static void reject_non_ascii(Parser *parser)
{
    const PtxModule *module = &parser->module;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= module->text_size; at += sizeof word) {
        memcpy(&word, module->text + at, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < module->text_size && !(module->text[at] & 0x80))
        at++;
    if (at == module->text_size)
        return;
    PtxLocation location = {module->text + at, 1};
    while (at--)
        location.line += module->text[at] == '\n';
    parser_fail(parser, location, "PTX must be ASCII, even in comments");
}

/* Only a line feed ends a comment, so the first one would swallow the rest of such a text. */
static void reject_carriage_return_lines(Parser *parser)
{
    const char *text = parser->module.text;
    size_t size = parser->module.text_size;
    if (size < 2 || memchr(text, '\n', size - 1))
        return;
    for (const char *at = text; at < text + size - 1; at++) {
        if (at[0] != '/' || at[1] != '/')
            continue;
        if (memchr(at, '\r', text + size - 2 - at))
            parser_fail(
                parser, (PtxLocation){at, 1},
                "the lines end in CR alone, so this comment has no end; save the text with LF or CRLF line ends");
        return;
    }
}

static void parse_module_header(Parser *parser)
{
    reject_carriage_return_lines(parser);
    if (!parser_accept_word(parser, ".version")) {
        bool has_mark = parser->module.text_size >= 3 && memcmp(parser->module.text, "\xef\xbb\xbf", 3) == 0;
        ptx_diagnose(&parser->module, parser_here(parser),
                     has_mark ? "the text starts with a byte order mark; save it without one"
                              : "this is not PTX, which starts with '.version'",
                     parser->diagnostic);
        arena_abandon(parser->scratch, CUDA_ERROR_INVALID_IMAGE);
    }
    reject_non_ascii(parser);
    parse_version(parser);
    if (!parser_accept_word(parser, ".target"))
        parser_expected(parser, "'.target'");
    do
        parse_target(parser);
    while (parser_accept_word(parser, ".target"));
    if (parser_accept_word(parser, ".address_size")) {
        PtxLocation location = parser_here(parser);
        if (parse_integer(parser) != ADDRESS_BITS)
            parser_fail(parser, location, "the address size must be %d", ADDRESS_BITS);
    }
    parser->header_end = parser->lexer.previous_end;
}

/* What follows "#" in a slice. */
static void parse_marker(Parser *parser)
{
    uint32_t line = parse_count(parser, INT32_MAX, "the line");
    parser->given.count = parser->given_taken = 0;
    while (parser_at(parser, TOKEN_SIGNED))
        VECTOR_PUSH(parser->arena, &parser->given, parser_take(parser).bits);
    parser->lexer.token.line = line - 1;
    parser_expect(parser, ';');
}

uint64_t parser_take_given(Parser *parser)
{
    return parser->given_taken < parser->given.count ? parser->given.items[parser->given_taken++] : 0;
}

static void parse_module_statement(Parser *parser)
{
    PtxLocation begin = parser_here(parser);
    if (parser->mode == PARSE_SLICE && parser_accept(parser, '#')) {
        parse_marker(parser);
    } else if (parser_accept_word(parser, ".alias")) {
        parse_alias(parser);
    } else if (!parser_accept(parser, ';') && !parse_annotation(parser)) {
        Linkage linkage = parse_linkage(parser);
        if (!parse_function(parser, linkage, begin) && !parse_variables(parser, linkage))
            parser_expected(parser, "a declaration");
    }
}

/* Those of the device runtime are accepted so that they fail only the kernels that call them. */
static bool is_system_function(const char *name)
{
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail"};
    static const char *const prefixes[] = {"cuda", "__cuda", "cnp"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static void check_definition(Parser *parser, Symbol *symbol)
{
    Symbol *aliasee = symbol->aliasee;
    if (aliasee) {
        if (!aliasee->is_defined || aliasee->aliasee)
            parser_fail(parser, symbol->begin, "'%s' stands for '%s', which has no body", symbol->name, aliasee->name);
        aliasee->is_address_taken |= symbol->is_address_taken;
        symbol->is_address_taken = false;
    }
    if (symbol->is_defined || !symbol->first_use.text || parser->mode != PARSE_MODULE)
        return;
    if (symbol->function ? !is_system_function(symbol->name) : symbol->variable->space != PTX_SPACE_SHARED)
        parser_fail(parser, symbol->first_use, "'%s' is used but not defined", symbol->name);
}

static void parse_module(void *data)
{
    Parser *parser = data;
    if (parser->module.text_size > PTX_MAX_TEXT_BYTES)
        parser_fail(parser, (PtxLocation){0}, "the text is longer than the limit of 1 GiB");
    parser->module.text_size = strnlen(parser->module.text, parser->module.text_size);
    lexer_start(&parser->lexer, parser->module.text, parser->module.text_size);
    parse_module_header(parser);
    while (!parser_at(parser, TOKEN_END))
        parse_module_statement(parser);
    for (size_t i = 0; i < parser->symbols.count; i++)
        check_definition(parser, parser->symbols.items[i]);
}

static void parse_with_scratch(void *data)
{
    Parser *parser = data;
    CUresult result = arena_run(parser->scratch, parse_module, parser);
    if (result != CUDA_SUCCESS)
        arena_abandon(parser->arena, result);
}

CUresult parse_text(Parser *parser)
{
    Arena scratch = {0};
    parser->scratch = parser_keeps_code(parser) ? parser->arena : &scratch;
    CUresult result = arena_run(parser->arena, parse_with_scratch, parser);
    arena_free(&scratch);
    parser->scratch = parser->arena;
    return result;
}

static void list_functions(void *data)
{
    Parser *parser = data;
    PtxModule *module = &parser->module;
    module->functions = ARENA_ARRAY(parser->arena, PtxFunction *, parser->symbols.count);
    for (size_t i = 0; i < parser->symbols.count; i++) {
        const Symbol *symbol = parser->symbols.items[i];
        PtxFunction *function = symbol->function;
        if (!function || symbol->aliasee)
            continue;
        function->index = module->function_count++;
        module->functions[function->index] = function;
        if (function->is_kernel && function->is_defined)
            module->kernel = function;
    }
    module->variables = parser->variables.items;
    module->variable_count = parser->variables.count;
    if (parser->mode == PARSE_SLICE && !module->kernel)
        parser_fail(parser, (PtxLocation){0}, "the slice has no kernel");
}

static CUresult parse_code(Parser *parser, PtxModule **module)
{
    TRY(parse_text(parser));
    TRY(arena_run(parser->arena, list_functions, parser));
    *module = ARENA_NEW(parser->arena, PtxModule);
    if (!*module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    **module = parser->module;
    return CUDA_SUCCESS;
}

CUresult ptx_parse_library(Arena *arena, const char *name, const char *text, size_t size, PtxModule **module,
                           Diagnostic *diagnostic)
{
    Parser parser = {.arena = arena, .mode = PARSE_LIBRARY, .diagnostic = diagnostic};
    parser.module = (PtxModule){.name = name, .text = text, .text_size = size};
    return parse_code(&parser, module);
}

CUresult ptx_parse_slice(Arena *arena, const char *slice, size_t size, PtxModule **module, Diagnostic *diagnostic)
{
    const char *at = slice;
    const char *end = slice + size;
    uint32_t numbers[3];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = read_number(&at, end);
        at += at < end;
    }
    size_t name_length = MIN(numbers[2], (size_t)(end - at));
    Parser parser = {.arena = arena, .mode = PARSE_SLICE, .diagnostic = diagnostic};
    parser.module = (PtxModule){
        .name = arena_string(arena, at, name_length),
        .text = at + name_length,
        .text_size = end - at - name_length,
        .static_shared_bytes = numbers[0],
        .dynamic_shared_offset = numbers[1],
    };
    return parser.module.name ? parse_code(&parser, module) : CUDA_ERROR_OUT_OF_MEMORY;
}
