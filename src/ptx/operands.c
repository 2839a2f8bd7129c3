/* Operands, with their names resolved (PTX ISA, chapter 6). Whether one suits its instruction is for check.c. */
#include "ptx/parser.h"

static PtxOperand operand_of(PtxOperandKind kind)
{
    return (PtxOperand){.kind = kind, .element = -1};
}

static void set_items(Parser *parser, PtxOperand *operand, const PtxOperand *items, uint32_t count)
{
    operand->items = memcpy(ARENA_ARRAY(parser->scratch, PtxOperand, count), items, count * sizeof *items);
    operand->count = count;
}

void parse_items(Parser *parser, PtxOperand *operand, PtxOperandKind kind, void parse_item(Parser *, PtxOperand *))
{
    VECTOR(PtxOperand) items = {0};
    parser_descend(parser);
    do {
        PtxOperand item;
        parse_item(parser, &item);
        VECTOR_PUSH(parser->scratch, &items, item);
    } while (parser_accept(parser, ','));
    parser_ascend(parser);
    *operand = operand_of(kind);
    operand->items = items.items;
    operand->count = items.count;
}

void parse_label_operand(Parser *parser, PtxOperand *operand)
{
    Token name = parser_expect_kind(parser, TOKEN_NAME, "a label");
    *operand = operand_of(PTX_OPERAND_LABEL);
    operand->label = scope_use_label(parser, &name);
}

static void refer_to_function(PtxOperand *operand, Symbol *symbol, bool is_called)
{
    symbol->is_address_taken |= !is_called;
    *operand = operand_of(PTX_OPERAND_FUNCTION);
    operand->function = (symbol->aliasee ?: symbol)->function;
}

void parse_function_operand(Parser *parser, PtxOperand *operand, bool is_called)
{
    Token name = parser_expect_kind(parser, TOKEN_NAME, "a function");
    Symbol *symbol = scope_resolve(parser, &name).symbol;
    if (!symbol || !symbol->function)
        parser_fail(parser, token_location(&name), "there is no function '%.*s'", TOKEN_TEXT(&name));
    refer_to_function(operand, symbol, is_called);
}

/* ".x" or ".r" and so on, if it is next; otherwise -1. */
static int8_t parse_element(Parser *parser, unsigned vector)
{
    static const char letters[] = "xyzwrgba";
    const Token *token = &parser->lexer.token;
    if (vector == 1 || token->kind != TOKEN_DOTTED)
        return -1;
    const char *letter = token->length == 2 ? strchr(letters, token->text[1]) : NULL;
    if (!letter || (unsigned)(letter - letters) % 4 >= vector)
        parser_expected(parser, "an element of this vector");
    parser_take(parser);
    return (int8_t)((letter - letters) % 4);
}

static void parse_selector(Parser *parser, PtxOperand *operand)
{
    const Token *token = &parser->lexer.token;
    size_t length = token->length - 1;
    bool is_half = token->text[1] == 'h';
    bool valid = (is_half || token->text[1] == 'b') && length >= 2 && length <= (is_half ? 3 : 5);
    for (size_t i = 2; valid && i < token->length; i++)
        valid = token->text[i] >= '0' && token->text[i] <= (is_half ? '3' : '7');
    if (!valid)
        parser_expected(parser, "',' or ';'");
    memcpy(operand->selector, token->text + 1, length);
    parser_take(parser);
}

static void parse_register(Parser *parser, PtxOperand *operand, PtxVariable *variable)
{
    /* Field by field: a copy of a whole new operand would stall on the stores that made it. */
    memset(operand, 0, sizeof *operand);
    operand->kind = PTX_OPERAND_REGISTER;
    operand->variable = variable;
    operand->element = parse_element(parser, variable->vector);
    if (parser_at(parser, TOKEN_DOTTED))
        parse_selector(parser, operand);
    operand->integer = parse_offset(parser);
}

static void parse_simple(Parser *parser, PtxOperand *operand);

/* What follows "array[". */
static void parse_array_element(Parser *parser, PtxOperand *operand)
{
    PtxOperand items[2] = {*operand};
    PtxLocation location = parser_here(parser);
    parser_descend(parser);
    parse_simple(parser, &items[1]);
    parser_ascend(parser);
    parser_expect(parser, ']');
    bool is_register = items[1].kind == PTX_OPERAND_REGISTER;
    if (!is_register && items[1].kind != PTX_OPERAND_INTEGER)
        parser_fail(parser, location, "an index must be an integer or a register");
    uint64_t scale = variable_element_bytes(items[0].variable);
    *operand = operand_of(PTX_OPERAND_ADDRESS);
    operand->integer = items[1].integer * scale;
    operand->index_scale = is_register ? scale : 0;
    items[1].integer = 0;
    set_items(parser, operand, items, 1 + is_register);
}

static void parse_variable(Parser *parser, PtxOperand *operand, PtxVariable *variable)
{
    *operand = operand_of(PTX_OPERAND_VARIABLE);
    operand->variable = variable;
    if (parser_accept(parser, '['))
        parse_array_element(parser, operand);
    operand->integer += parse_offset(parser);
}

static void parse_special(Parser *parser, PtxOperand *operand, const Token *name)
{
    int number;
    *operand = operand_of(PTX_OPERAND_SPECIAL);
    if (!ptx_find_special(name->text, name->length, &operand->special, &number))
        parser_fail(parser, token_location(name), "'%.*s' is not declared", TOKEN_TEXT(name));
    operand->element = number >= 0 ? (int8_t)number : parse_element(parser, ptx_special_vector(operand->special));
    if (operand->special == PTX_SPECIAL_TID && operand->element > 0)
        parser->body.symbol->reads_row = true;
}

static void parse_named(Parser *parser, PtxOperand *operand)
{
    Token name = parser_take(parser);
    if (token_is(&name, "_")) {
        *operand = operand_of(PTX_OPERAND_SINK);
        return;
    }
    Meaning meaning = scope_resolve(parser, &name);
    if (meaning.variable && meaning.variable->space == PTX_SPACE_REG)
        parse_register(parser, operand, meaning.variable);
    else if (meaning.variable)
        parse_variable(parser, operand, meaning.variable);
    else if (meaning.symbol)
        refer_to_function(operand, meaning.symbol, false);
    else if (meaning.table)
        *operand = *meaning.table;
    else
        parse_special(parser, operand, &name);
}

/* Parses "!p" or "-a", unless the sign starts a constant. */
static bool parse_negated(Parser *parser, PtxOperand *operand)
{
    Lexer start = parser->lexer;
    bool is_logical = parser_take(parser).kind == '!';
    if (!parser_at_name(parser)) {
        parser->lexer = start;
        return false;
    }
    parse_named(parser, operand);
    if (operand->kind != PTX_OPERAND_REGISTER || is_logical != (operand->variable->type == PTX_TYPE_PRED))
        parser_fail(parser, token_location(&start.token), "'%c' does not apply to this operand", *start.token.text);
    operand->negated = true;
    return true;
}

static void parse_simple(Parser *parser, PtxOperand *operand)
{
    if (parser_at_name(parser)) {
        parse_named(parser, operand);
        return;
    }
    if ((parser_at(parser, '!') || parser_at(parser, '-')) && parse_negated(parser, operand))
        return;
    Constant constant = parse_constant(parser);
    *operand = operand_of(constant_is_integer(constant) ? PTX_OPERAND_INTEGER
                          : constant.kind == TOKEN_F32  ? PTX_OPERAND_F32
                                                        : PTX_OPERAND_F64);
    operand->integer = constant.bits;
}

static void parse_simple_or_vector(Parser *parser, PtxOperand *operand)
{
    if (parser_accept(parser, '{')) {
        parse_items(parser, operand, PTX_OPERAND_VECTOR, parse_simple);
        parser_expect(parser, '}');
    } else {
        parse_simple(parser, operand);
    }
}

/* What follows "[". */
static void parse_address(Parser *parser, PtxOperand *operand)
{
    PtxOperand items[3];
    uint32_t count = 0;
    PtxLocation location = parser_here(parser);
    do
        parse_simple_or_vector(parser, &items[count++]);
    while (count < COUNT_OF(items) && parser_accept(parser, ','));
    parser_expect(parser, ']');
    PtxOperandKind base = items[0].kind;
    if (base == PTX_OPERAND_ADDRESS && count == 1) {
        *operand = items[0];
        return;
    }
    if (base != PTX_OPERAND_REGISTER && base != PTX_OPERAND_VARIABLE && base != PTX_OPERAND_INTEGER)
        parser_fail(parser, location, "an address must start with a register, a variable or an integer");
    *operand = operand_of(PTX_OPERAND_ADDRESS);
    operand->integer = items[0].integer;
    items[0].integer = 0;
    set_items(parser, operand, items, count);
}

void parse_operand(Parser *parser, PtxOperand *operand)
{
    if (parser_accept(parser, '[')) {
        parse_address(parser, operand);
        parser_accept_word(parser, ".unified");
        return;
    }
    parse_simple_or_vector(parser, operand);
    if (parser_accept(parser, '|')) {
        PtxOperand items[2] = {*operand};
        parse_simple(parser, &items[1]);
        *operand = operand_of(PTX_OPERAND_PAIR);
        set_items(parser, operand, items, 2);
    }
}
