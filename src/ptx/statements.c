/* The statements of a function's body. */
#include "ptx/forms.h"

static void parse_call_target(Parser *parser, PtxOperand *operand)
{
    parse_function_operand(parser, operand, false);
}

/* NULL if no table is next. */
static const PtxOperand *parse_table(Parser *parser)
{
    PtxOperand table = {.kind = PTX_OPERAND_PROTOTYPE, .element = -1};
    if (parser_accept_word(parser, ".branchtargets"))
        parse_items(parser, &table, PTX_OPERAND_LIST, parse_label_operand);
    else if (parser_accept_word(parser, ".calltargets"))
        parse_items(parser, &table, PTX_OPERAND_LIST, parse_call_target);
    else if (parser_accept_word(parser, ".callprototype"))
        table.function = parse_prototype(parser);
    else
        return NULL;
    parser_expect(parser, ';');
    return memcpy(ARENA_NEW(parser->scratch, PtxOperand), &table, sizeof table);
}

static void parse_labelled(Parser *parser, const Token *name)
{
    Binding *binding = scope_bind(parser, name, 0);
    binding->table = parse_table(parser);
    if (binding->table)
        return;
    PtxLabel *label = ARENA_NEW(parser->scratch, PtxLabel);
    label->instruction = parser->body.last_label = parser->body.instructions.count;
    binding->label = label;
}

/* Takes in dotted words that stand apart from the opcode. */
static void gather_mnemonic(Parser *parser, Token *mnemonic)
{
    Text text = {0};
    text_append(&text, parser->arena, mnemonic->text, mnemonic->length);
    while (parser_at(parser, TOKEN_DOTTED)) {
        lexer_join_dotted(&parser->lexer);
        Token words = parser_take(parser);
        text_append(&text, parser->arena, words.text, words.length);
    }
    mnemonic->text = text.bytes;
    mnemonic->length = text.length;
}

/* Their places go in `locations`. */
static void parse_operands(Parser *parser, PtxInstruction *instruction, PtxLocation *locations)
{
    if (parser_at(parser, ';'))
        return;
    do {
        if (instruction->operand_count == PTX_MAX_OPERANDS)
            parser_expected(parser, "';'");
        locations[instruction->operand_count] = parser_here(parser);
        PtxOperand *operand = &instruction->operands[instruction->operand_count++];
        if (instruction->opcode == PTX_OP_BRA)
            parse_label_operand(parser, operand);
        else
            parse_operand(parser, operand);
    } while (parser_accept(parser, ','));
}

/* To mov and cvta, "array[2]" is the address of the element. */
static void fold_element_address(PtxInstruction *instruction, const PtxLocation *locations)
{
    if ((instruction->opcode != PTX_OP_MOV && instruction->opcode != PTX_OP_CVTA) || instruction->operand_count != 2)
        return;
    PtxOperand *source = &instruction->operands[1];
    if (source->kind != PTX_OPERAND_ADDRESS || source->count != 1 || *locations[1].text == '[')
        return;
    uint64_t offset = source->integer;
    *source = source->items[0];
    source->integer = offset;
}

static void keep(Parser *parser, PtxInstruction *instruction)
{
    size_t size = instruction->operand_count * sizeof(PtxOperand);
    instruction->operands = memcpy(arena_alloc(parser->arena, size), instruction->operands, size);
    VECTOR_PUSH(parser->arena, &parser->body.instructions, *instruction);
}

static void parse_instruction(Parser *parser, Token name, const PtxOperand *guard)
{
    PtxLocation location = token_location(&name);
    if (parser_at(parser, TOKEN_DOTTED))
        gather_mnemonic(parser, &name);
    const Mnemonic *mnemonic = mnemonic_find(parser, &name, location);
    PtxOperand operands[PTX_MAX_OPERANDS];
    PtxLocation locations[PTX_MAX_OPERANDS];
    PtxInstruction instruction = mnemonic->instruction;
    instruction.location = location;
    instruction.guard = guard;
    instruction.operands = operands;
    if (instruction.opcode == PTX_OP_CALL)
        parse_call_operands(parser, &instruction);
    else
        parse_operands(parser, &instruction, locations);
    parser_expect(parser, ';');
    if (instruction.opcode != PTX_OP_CALL) {
        fold_element_address(&instruction, locations);
        check_operands(parser, mnemonic, &instruction, locations);
    }
    if (parser_keeps_code(parser))
        keep(parser, &instruction);
}

static const PtxOperand *parse_guard(Parser *parser)
{
    PtxOperand *guard = ARENA_NEW(parser->scratch, PtxOperand);
    PtxLocation location = parser_here(parser);
    parse_operand(parser, guard);
    if (guard->kind != PTX_OPERAND_REGISTER || guard->variable->type != PTX_TYPE_PRED)
        parser_fail(parser, location, "a guard must be a predicate register");
    return guard;
}

static void parse_directive(Parser *parser)
{
    if (!parse_annotation(parser) && !parse_variables(parser, parse_linkage(parser)))
        parser_expected(parser, "a statement");
}

static void parse_statement(Parser *parser)
{
    if (parser_at(parser, '{')) {
        size_t scope = scope_open(parser);
        parse_block(parser);
        scope_close(parser, scope);
        return;
    }
    if (parser_at(parser, TOKEN_DOTTED)) {
        parse_directive(parser);
        return;
    }
    const PtxOperand *guard = parser_accept(parser, '@') ? parse_guard(parser) : NULL;
    if (!parser_at(parser, TOKEN_NAME))
        parser_expected(parser, guard ? "an instruction" : "a statement or '}'");
    size_t first_word = parser->lexer.token.length;
    lexer_join_dotted(&parser->lexer);
    Token name = parser_take(parser);
    if (!guard && name.length == first_word && parser_accept(parser, ':'))
        parse_labelled(parser, &name);
    else
        parse_instruction(parser, name, guard);
}

void parse_block(Parser *parser)
{
    parser_expect(parser, '{');
    while (!parser_accept(parser, '}')) {
        Shape shape;
        if (parser_accept(parser, ';') || repeats_skip(parser, &shape))
            continue;
        parse_statement(parser);
        repeats_note(parser, &shape);
    }
}

void parse_implicit_return(Parser *parser)
{
    size_t count = parser->body.instructions.count;
    const PtxInstruction *last = count > parser->body.last_label ? &parser->body.instructions.items[count - 1] : NULL;
    if (last && !last->guard &&
        (last->opcode == PTX_OP_RET || last->opcode == PTX_OP_EXIT || last->opcode == PTX_OP_BRA))
        return;
    PtxLocation location = parser->body.symbol->begin;
    Token name = {TOKEN_NAME, location.line, "ret", strlen("ret"), 0};
    PtxInstruction instruction = mnemonic_find(parser, &name, location)->instruction;
    instruction.location = location;
    VECTOR_PUSH(parser->arena, &parser->body.instructions, instruction);
}
