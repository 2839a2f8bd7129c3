/* Kernels, functions, prototypes and aliases: everything up to the body (PTX ISA, chapter 11). */
#include "ptx/parser.h"

typedef struct Header {
    PtxFunction function;
    VECTOR(PtxVariable *) variables;
    uint32_t required_cluster[3];
    Token name;
} Header;

/* Returns how many there are. The list may be absent. */
static uint32_t parse_parameters(Parser *parser, Header *header)
{
    size_t first = header->variables.count;
    if (!parser_accept(parser, '(') || parser_accept(parser, ')'))
        return 0;
    do {
        PtxVariable *parameter = parse_parameter(parser);
        VECTOR_PUSH(parser->arena, &header->variables, parameter);
    } while (parser_accept(parser, ','));
    parser_expect(parser, ')');
    return header->variables.count - first;
}

static void place_parameters(Parser *parser, PtxFunction *kernel)
{
    uint64_t end = 0;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        PtxVariable *parameter = kernel->variables[i];
        if (parameter->space != PTX_SPACE_PARAM || !parameter->size)
            parser_fail(parser, parameter->location, "a kernel's parameter must be in .param and have a size");
        parameter->placement = align_up(end, parameter->alignment);
        end = parameter->placement + parameter->size;
        if (end > PTX_MAX_PARAMETER_BYTES)
            parser_fail(parser, parameter->location, "the parameters take more than %d bytes", PTX_MAX_PARAMETER_BYTES);
    }
    kernel->parameter_bytes = end;
}

static uint32_t parse_setting(Parser *parser)
{
    return parse_count(parser, INT32_MAX, "the number");
}

static void parse_block_extents(Parser *parser, uint32_t extents[3])
{
    for (unsigned axis = 0; axis < 3; axis++) {
        PtxLocation location = parser_here(parser);
        extents[axis] = axis == 0 || parser_accept(parser, ',') ? parse_setting(parser) : 1;
        if (!extents[axis])
            parser_fail(parser, location, "an extent must be above zero");
    }
}

static bool parse_cluster_directive(Parser *parser, Header *header)
{
    if (parser_accept_word(parser, ".reqnctapercluster"))
        parse_block_extents(parser, header->required_cluster);
    else if (!parser_accept_word(parser, ".explicitcluster") && !parser_accept_word(parser, ".blocksareclusters"))
        return false;
    header->function.uses_clusters = true;
    return true;
}

static bool parse_kernel_directive(Parser *parser, Header *header)
{
    PtxFunction *kernel = &header->function;
    if (parser_accept_word(parser, ".maxntid"))
        parse_block_extents(parser, kernel->max_threads);
    else if (parser_accept_word(parser, ".reqntid"))
        parse_block_extents(parser, kernel->required_threads);
    else if (parser_accept_word(parser, ".minnctapersm") || parser_accept_word(parser, ".maxnctapersm"))
        kernel->min_blocks = parse_setting(parser);
    else if (parser_accept_word(parser, ".maxnreg"))
        kernel->max_registers = parse_setting(parser);
    else if (parser_accept_word(parser, ".maxclusterrank")) /* a bound, which a launch without clusters keeps */
        parse_setting(parser);
    else
        return parse_cluster_directive(parser, header);
    return true;
}

static bool parse_function_directive(Parser *parser, Header *header)
{
    if (parser_accept_word(parser, ".noreturn"))
        header->function.no_return = true;
    else if (parser_accept_word(parser, ".abi_preserve") || parser_accept_word(parser, ".abi_preserve_control"))
        parse_setting(parser);
    else
        return false;
    return true;
}

static void parse_header(Parser *parser, Header *header)
{
    PtxFunction *function = &header->function;
    if (parser_accept_word(parser, ".attribute"))
        parser_skip_group(parser, '(', ')');
    if (!function->is_kernel)
        function->result_count = parse_parameters(parser, header);
    header->name = parser_expect_kind(parser, TOKEN_NAME, "a name");
    function->location = token_location(&header->name);
    function->parameter_count = parse_parameters(parser, header);
    function->variables = header->variables.items;
    function->variable_count = header->variables.count;
    if (function->is_kernel)
        place_parameters(parser, function);
    bool (*parse_directive)(Parser *, Header *) =
        function->is_kernel ? parse_kernel_directive : parse_function_directive;
    while (parse_directive(parser, header) || parse_annotation(parser))
        continue;
}

PtxFunction *parse_prototype(Parser *parser)
{
    Header header = {.function.name = "_"};
    parse_header(parser, &header);
    PtxFunction *prototype = ARENA_NEW(parser->scratch, PtxFunction);
    *prototype = header.function;
    return prototype;
}

static bool same_signature(const PtxFunction *a, const PtxFunction *b)
{
    if (a->is_kernel != b->is_kernel || a->result_count != b->result_count || a->parameter_count != b->parameter_count)
        return false;
    for (uint32_t i = 0; i < a->result_count + a->parameter_count; i++)
        if (a->variables[i]->size != b->variables[i]->size)
            return false;
    return true;
}

/* A function keeps its address from its first declaration on, since calls point at it. */
static void fill_in(Parser *parser, Symbol *symbol, const Header *header)
{
    if (!symbol->function) {
        symbol->function = ARENA_NEW(parser->arena, PtxFunction);
        symbol->function->id = parser_take_given(parser);
    }
    PtxFunction *function = symbol->function;
    uint32_t id = function->id;
    *function = header->function;
    function->name = symbol->name;
    function->id = id;
    function->is_defined = symbol->is_defined;
    for (uint32_t i = 0; i < function->variable_count; i++) {
        function->variables[i]->owner = function;
        function->variables[i]->index = i;
    }
    memcpy(symbol->required_cluster, header->required_cluster, sizeof symbol->required_cluster);
}

static void parse_body(void *data)
{
    Parser *parser = data;
    Body *body = &parser->body;
    PtxFunction *function = body->symbol->function;
    size_t scope = scope_open(parser);
    for (uint32_t i = 0; i < function->variable_count; i++) {
        PtxVariable *parameter = function->variables[i];
        Token name = {TOKEN_NAME, parameter->location.line, parameter->location.text, strlen(parameter->name), 0};
        if (!token_is(&name, "_"))
            scope_bind(parser, &name, 0)->variable = parameter;
        scope_adopt(parser, parameter);
    }
    parse_block(parser);
    scope_close(parser, scope);
    if (!parser_keeps_code(parser))
        return;
    parse_implicit_return(parser);
    function->variables = body->variables.items;
    function->variable_count = body->variables.count;
    function->instructions = body->instructions.items;
    function->instruction_count = body->instructions.count;
}

/* In PTX that is newer than we know, a fault may be ours. The body is passed over, and fails again when a kernel that
 * reaches it is compiled. */
static void define(Parser *parser, Symbol *symbol)
{
    Lexer start = parser->lexer;
    parser->body = (Body){.symbol = symbol};
    symbol->references.count = 0;
    symbol->local_bytes = 0;
    symbol->first_inner = parser->symbols.count;
    CUresult result = arena_run(parser->scratch, parse_body, parser);
    if (result == CUDA_ERROR_INVALID_PTX && parser->module.version > PTX_NEWEST_VERSION && !parser_keeps_code(parser)) {
        parser->lexer = start;
        parser->nesting = 0;
        parser_skip_group(parser, '{', '}');
    } else if (result != CUDA_SUCCESS) {
        arena_abandon(parser->scratch, result);
    }
    symbol->inner_count = parser->symbols.count - symbol->first_inner;
    symbol->end = parser->lexer.previous_end;
    parser->body = (Body){0};
    if (!parser_keeps_code(parser))
        arena_reset(parser->scratch);
}

bool parse_function(Parser *parser, Linkage linkage, PtxLocation begin)
{
    Header header = {.function.is_kernel = parser_accept_word(parser, ".entry")};
    if (!header.function.is_kernel && !parser_accept_word(parser, ".func"))
        return false;
    parse_header(parser, &header);
    const Token *name = &header.name;
    const Symbol *earlier = map_get(&parser->names, name->text, name->length);
    if (earlier && (!earlier->function || !same_signature(earlier->function, &header.function)))
        parser_fail(parser, token_location(name), "'%.*s' is declared in two ways", TOKEN_TEXT(name));
    bool defines = parser_at(parser, '{');
    if (defines && linkage == LINKAGE_EXTERN)
        parser_fail(parser, token_location(name), "'%.*s' is .extern, so it cannot have a body", TOKEN_TEXT(name));

    Symbol *symbol = symbol_declare(parser, name, linkage, defines);
    if (symbol) {
        fill_in(parser, symbol, &header);
        symbol->begin = begin;
        symbol->header_end = parser->lexer.previous_end;
    }
    if (symbol && defines)
        define(parser, symbol);
    else
        parser_accept(parser, ';');
    return true;
}

static Symbol *parse_function_name(Parser *parser)
{
    Token name = parser_expect_kind(parser, TOKEN_NAME, "a function");
    Symbol *symbol = symbol_find(parser, &name);
    if (!symbol || !symbol->function || symbol->function->is_kernel)
        parser_fail(parser, token_location(&name), "there is no function '%.*s'", TOKEN_TEXT(&name));
    return symbol;
}

void parse_alias(Parser *parser)
{
    PtxLocation location = parser_here(parser);
    Symbol *alias = parse_function_name(parser);
    parser_expect(parser, ',');
    Symbol *aliasee = parse_function_name(parser);
    parser_expect(parser, ';');
    if (alias->is_defined || alias == aliasee || !same_signature(alias->function, aliasee->function))
        parser_fail(parser, location, "'%s' cannot stand for '%s'", alias->name, aliasee->name);
    alias->aliasee = aliasee;
    alias->is_defined = true;
    VECTOR_PUSH(parser->arena, &alias->references, aliasee->number);
}
