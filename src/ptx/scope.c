/* Names: the module's symbols, and the nested scopes of a function.
 *
 * A range such as %r<100> is one binding, whose members come into being when they are used. */
#include "ptx/parser.h"

enum {
    MAX_MEMBER_DIGITS = 9
};

static void note_mention(Parser *parser, const Symbol *symbol, const Token *name)
{
    if (parser->mode == PARSE_LINK_INPUT)
        VECTOR_PUSH(parser->arena, &parser->mentions, (Mention){name->text, symbol});
}

Symbol *symbol_create(Parser *parser, const Token *name, bool is_hidden)
{
    Symbol *symbol = ARENA_NEW(parser->arena, Symbol);
    symbol->name = arena_string(parser->arena, name->text, name->length);
    symbol->number = parser->symbols.count;
    symbol->is_hidden = is_hidden;
    VECTOR_PUSH(parser->arena, &parser->symbols, symbol);
    if (!is_hidden) {
        *map_slot(&parser->names, parser->arena, name->text, name->length) = symbol;
        note_mention(parser, symbol, name);
    }
    return symbol;
}

Symbol *symbol_find(Parser *parser, const Token *name)
{
    Symbol *symbol = map_get(&parser->names, name->text, name->length);
    if (symbol)
        note_mention(parser, symbol, name);
    return symbol;
}

/* A weak definition gives way to any other, which is what lets the linker join modules as they are. */
Symbol *symbol_declare(Parser *parser, const Token *name, Linkage linkage, bool defines)
{
    Symbol *symbol = symbol_find(parser, name);
    if (!symbol)
        symbol = symbol_create(parser, name, false);
    else if (!defines)
        return NULL;
    else if (symbol->is_defined && linkage == LINKAGE_WEAK)
        symbol = symbol_create(parser, name, true);
    else if (symbol->is_defined && symbol->linkage != LINKAGE_WEAK)
        parser_fail(parser, token_location(name), "'%.*s' is defined twice", TOKEN_TEXT(name));
    symbol->linkage = linkage;
    symbol->is_defined = defines;
    return symbol;
}

void symbol_use(Parser *parser, Symbol *symbol, const Token *name)
{
    Symbol *user = parser->body.symbol;
    if (!symbol->first_use.text)
        symbol->first_use = token_location(name);
    if (user && symbol->last_user != user) {
        symbol->last_user = user;
        VECTOR_PUSH(parser->arena, &user->references, symbol->number);
    }
    if (symbol->variable && !symbol->is_listed && parser_keeps_code(parser)) {
        symbol->is_listed = true;
        symbol->variable->index = parser->variables.count;
        VECTOR_PUSH(parser->arena, &parser->variables, symbol->variable);
    }
}

size_t scope_open(Parser *parser)
{
    parser_descend(parser);
    parser->body.depth++;
    return parser->body.label_uses.count;
}

/* Uses that this scope has no label for are left to the one around it. */
static void resolve_labels(Parser *parser, size_t first)
{
    Body *body = &parser->body;
    size_t kept = first;
    for (size_t i = first; i < body->label_uses.count; i++) {
        LabelUse use = body->label_uses.items[i];
        const Binding *binding = map_get(&body->names, use.name.text, use.name.length);
        if (binding && binding->label && binding->depth == body->depth)
            *use.label = *binding->label;
        else if (body->depth > 1)
            body->label_uses.items[kept++] = use;
        else
            parser_fail(parser, token_location(&use.name), "there is no label '%.*s'", TOKEN_TEXT(&use.name));
    }
    body->label_uses.count = kept;
}

static void forget_ranges(Body *body)
{
    memset(body->known_ranges, 0, sizeof body->known_ranges);
}

void scope_close(Parser *parser, size_t opened)
{
    Body *body = &parser->body;
    resolve_labels(parser, opened);
    for (; body->newest && body->newest->depth == body->depth; body->newest = body->newest->older) {
        Binding *binding = body->newest;
        *map_slot(binding->map, parser->scratch, binding->name, binding->length) = binding->shadowed;
        if (binding->range)
            forget_ranges(body);
    }
    body->depth--;
    parser_ascend(parser);
}

static uint64_t initial_bit(const char *name)
{
    return UINT64_C(1) << (*name & 63);
}

Binding *scope_bind(Parser *parser, const Token *name, uint32_t range)
{
    Body *body = &parser->body;
    Map *map = range ? &body->ranges : &body->names;
    void **slot = map_slot(map, parser->scratch, name->text, name->length);
    Binding *shadowed = *slot;
    if (shadowed && shadowed->depth == body->depth)
        parser_fail(parser, token_location(name), "'%.*s' is declared twice", TOKEN_TEXT(name));
    Binding *binding = ARENA_NEW(parser->scratch, Binding);
    *binding = (Binding){
        .range = range,
        .map = map,
        .name = name->text,
        .length = name->length,
        .depth = body->depth,
        .shadowed = shadowed,
        .older = body->newest,
    };
    uint64_t initial = !range && is_digit(name->text[name->length - 1]) ? initial_bit(name->text) : 0;
    if (range || initial & ~body->numbered_initials)
        forget_ranges(body);
    body->numbered_initials |= initial;
    body->newest = binding;
    *slot = binding;
    return binding;
}

/* The innermost range that has a member of this name. */
static Binding *find_range(const Body *body, const Token *name)
{
    size_t stem = name->length;
    uint32_t member = 0;
    for (uint32_t weight = 1; is_digit(name->text[stem - 1]) && name->length - stem < MAX_MEMBER_DIGITS; weight *= 10)
        member += weight * (name->text[--stem] - '0');
    Binding *range = stem < name->length ? map_get(&body->ranges, name->text, stem) : NULL;
    while (range && member >= range->range)
        range = range->shadowed;
    return range;
}

const Binding *scope_sole_range(const Parser *parser, const char *stem, size_t length)
{
    return parser->body.numbered_initials & initial_bit(stem) ? NULL : map_get(&parser->body.ranges, stem, length);
}

static PtxVariable *range_member(Parser *parser, Binding *range, const Token *name)
{
    size_t digits = range->length;
    while (digits + 1 < name->length && name->text[digits] == '0')
        digits++;
    void **slot = map_slot(&range->members, parser->scratch, name->text + digits, name->length - digits);
    if (!*slot) {
        PtxVariable *member = ARENA_NEW(parser->scratch, PtxVariable);
        *member = *range->variable;
        member->name = arena_string(parser->scratch, name->text, name->length);
        *slot = member;
    }
    return *slot;
}

void scope_adopt(Parser *parser, PtxVariable *variable)
{
    Body *body = &parser->body;
    variable->owner = body->symbol->function;
    variable->index = body->variables.count;
    VECTOR_PUSH(parser->scratch, &body->variables, variable);
}

Meaning scope_resolve(Parser *parser, const Token *name)
{
    Binding *range = find_range(&parser->body, name);
    bool is_only_member = range && !(parser->body.numbered_initials & initial_bit(name->text));
    Binding *binding = is_only_member ? NULL : map_get(&parser->body.names, name->text, name->length);
    Meaning meaning = {0};
    if (range && (!binding || range->depth > binding->depth))
        meaning.variable = parser_keeps_code(parser) ? range_member(parser, range, name) : range->variable;
    else if (binding)
        meaning = (Meaning){binding->variable, binding->symbol, binding->table};
    else
        meaning.symbol = symbol_find(parser, name);

    if (meaning.symbol) {
        symbol_use(parser, meaning.symbol, name);
        meaning.variable = meaning.symbol->variable;
    } else if (meaning.variable && !meaning.variable->owner) {
        scope_adopt(parser, meaning.variable);
    }
    return meaning;
}

PtxLabel *scope_use_label(Parser *parser, const Token *name)
{
    PtxLabel *label = ARENA_NEW(parser->scratch, PtxLabel);
    VECTOR_PUSH(parser->scratch, &parser->body.label_uses, (LabelUse){*name, label});
    return label;
}
