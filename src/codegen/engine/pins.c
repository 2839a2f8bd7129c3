/* comgr has no interface to its IR, but it prints and reads it. So what pin_incoming of workarounds.c does through
 * LLVM's API is done here to the text, between the optimiser and the back end. LLVM prints one instruction on a line,
 * and after each label the block's predecessors. The conditions of branches are pinned too, for an older comgr. */
#include "codegen/engine/pins.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"

#define WAVE_SIZE_QUERY "i32 @llvm.amdgcn.wavefrontsize()"

/* Names are kept without their '%'. */
typedef struct Block {
    const char *name;
    const char *only_predecessor;
    bool ends_in_switch;
    bool ends_in_jump;
    Text pins; /* which go before the jump or branch */
} Block;

typedef struct Line {
    char *text;
    Block *block; /* NULL in an entry block without a label, which is no "else" */
} Line;

typedef struct Incoming {
    const char *value;
    const char *block;
} Incoming;

typedef VECTOR(Incoming) IncomingList;

typedef struct Function {
    Arena *arena;
    VECTOR(Line) lines;
    Map blocks;
    Map definitions; /* from a value's name to its instruction, from the opcode on */
    Map homes;       /* from a value's name to its block */
    unsigned pin_count;
} Function;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static Block *find_block(const Function *function, const char *name)
{
    return map_get(&function->blocks, name, strlen(name));
}

static Block *read_label(Function *function, const char *line)
{
    static const char list[] = "; preds = %";
    Block *block = ARENA_NEW(function->arena, Block);
    block->name = arena_string(function->arena, line, strcspn(line, ":"));
    const char *predecessors = strstr(line, list);
    if (predecessors && !strchr(predecessors, ','))
        block->only_predecessor = predecessors + strlen(list);
    *map_slot(&function->blocks, function->arena, block->name, strlen(block->name)) = block;
    return block;
}

static void read_line(Function *function, char *text)
{
    Block *block = function->lines.count ? function->lines.items[function->lines.count - 1].block : NULL;
    if (text[0] && !strchr(" ;}", text[0]))
        block = read_label(function, text);
    if (block) {
        block->ends_in_switch |= starts_with(text, "  switch ");
        block->ends_in_jump |= starts_with(text, "  br label ");
    }
    char *equals = starts_with(text, "  %") ? strstr(text, " = ") : NULL;
    if (equals) {
        const char *name = text + strlen("  %");
        *map_slot(&function->definitions, function->arena, name, equals - name) = equals + strlen(" = ");
        *map_slot(&function->homes, function->arena, name, equals - name) = block;
    }
    VECTOR_PUSH(function->arena, &function->lines, (Line){text, block});
}

static bool may_be_free(const Function *function, const char *value, const char *type)
{
    static const char *const opcodes[] = {
        "addrspacecast ", "bitcast ",  "extract", "fneg ", "fpext ",  "fpto",   "fptrunc ", "freeze ", "getelementptr ",
        "insertvalue ",   "inttoptr ", "ptrto",   "sext ", "sitofp ", "trunc ", "uitofp ",  "zext ",   NULL};
    const char *instruction = value[0] == '%' ? map_get(&function->definitions, value + 1, strlen(value + 1)) : NULL;
    return instruction && (type[0] == '<' || starts_with_any(instruction, opcodes) || strstr(instruction, " @llvm."));
}

/* The block whose branch alone leads to this one, or NULL. */
static const char *find_fork(const Function *function, const char *name)
{
    const Block *block = find_block(function, name);
    const Block *fork = block && block->only_predecessor ? find_block(function, block->only_predecessor) : NULL;
    return fork && !fork->ends_in_switch ? fork->name : NULL;
}

/* Whether the phi ends a plain if or if-else, or starts a loop of one block. */
static bool is_plain(const Function *function, const Block *block, const IncomingList *list, size_t index)
{
    if (list->count != 2)
        return false;
    const char *fork = find_fork(function, list->items[index].block);
    const char *other = list->items[1 - index].block;
    return strcmp(other, block->name) == 0 ||
           (fork && (strcmp(fork, other) == 0 || fork == find_fork(function, other)));
}

/* Each is "[ VALUE, %BLOCK ]". The brackets of an array have no blank inside them. Gives what follows the last. */
static const char *read_incoming(Arena *arena, const char *text, IncomingList *list)
{
    for (const char *start; (start = strstr(text, "[ "));) {
        start += strlen("[ ");
        text = strstr(start, " ]");
        char *value = arena_string(arena, start, text - start);
        char *comma = strrchr(value, ',');
        *comma = '\0';
        VECTOR_PUSH(arena, list, (Incoming){value, comma + strlen(", %")});
        text += strlen(" ]");
    }
    return text;
}

static const char *read_type(Arena *arena, const char *text)
{
    static const char *const flags[] = {"afn ",  "arcp ", "contract ", "fast ", "ninf ",
                                        "nnan ", "nsz ",  "reassoc ",  NULL};
    while (starts_with_any(text, flags))
        text = strchr(text, ' ') + 1;
    return arena_string(arena, text, strstr(text, " [ ") - text);
}

static const char *pin(Function *function, Block *block, const char *value, const char *type)
{
    const char *name = arena_format(function->arena, "%%pin.%u", function->pin_count++);
    text_format(&block->pins, function->arena,
                "  %s.size = call " WAVE_SIZE_QUERY "\n"
                "  %s.always = icmp ne i32 %s.size, %d\n"
                "  %s = select i1 %s.always, %s %s, %s zeroinitializer\n",
                name, name, name, ENGINE_NO_WAVE_SIZE, name, name, type, value, type);
    return name;
}

static void pin_phi(Function *function, Line *line, const char *operands)
{
    Arena *arena = function->arena;
    const char *type = read_type(arena, operands);
    IncomingList list = {0};
    const char *rest = read_incoming(arena, operands, &list);
    Text text = {0};
    text_append(&text, arena, line->text, strstr(operands, " [ ") - line->text);
    for (size_t i = 0; i < list.count; i++) {
        const char *value = list.items[i].value;
        Block *from = find_block(function, list.items[i].block);
        if (from && from->ends_in_jump && !is_plain(function, line->block, &list, i) &&
            may_be_free(function, value, type))
            value = pin(function, from, value, type);
        text_format(&text, arena, "%s [ %s, %%%s ]", i ? "," : "", value, list.items[i].block);
    }
    text_format(&text, arena, "%s", rest);
    line->text = text.bytes;
}

/* Up to LLVM 19, SIAnnotateControlFlow gathers the lanes that leave a loop where the condition is defined. If that is
 * in an inner loop, it counts only those that took the last trip. The back end itself makes such a loop of a narrow
 * cmpxchg, whose success comes by an extractvalue. A pin defines the condition beside its branch. */
static void pin_condition(Function *function, Line *line, const char *operands)
{
    const char *rest = strchr(operands, ',');
    const char *value = arena_string(function->arena, operands, rest - operands);
    const Block *home = value[0] == '%' ? map_get(&function->homes, value + 1, strlen(value + 1)) : NULL;
    if (!home || !line->block)
        return;
    if (home != line->block ||
        starts_with(map_get(&function->definitions, value + 1, strlen(value + 1)), "extractvalue "))
        line->text = arena_format(function->arena, "  br i1 %s%s", pin(function, line->block, value, "i1"), rest);
}

static void write_line(Text *output, Arena *arena, const char *line)
{
    text_append(output, arena, line, strlen(line));
    text_append(output, arena, "\n", 1);
}

static void write_function(Function *function, Text *output)
{
    for (size_t i = 0; i < function->lines.count; i++) {
        Line *line = &function->lines.items[i];
        const char *after_name = starts_with(line->text, "  %") ? strstr(line->text, " = ") : "";
        if (starts_with(after_name, " = phi "))
            pin_phi(function, line, after_name + strlen(" = phi "));
        else if (starts_with(line->text, "  br i1 "))
            pin_condition(function, line, line->text + strlen("  br i1 "));
    }
    for (size_t i = 0; i < function->lines.count; i++) {
        const Line *line = &function->lines.items[i];
        if (line->block && line->block->pins.length && starts_with(line->text, "  br "))
            text_append(output, function->arena, line->block->pins.bytes, line->block->pins.length);
        write_line(output, function->arena, line->text);
    }
}

/* Cuts the next line off the text. On Windows it ends in CR and LF. */
static char *take_line(char **text)
{
    char *line = *text;
    char *end = line + strcspn(line, "\r\n");
    *text = end + strspn(end, "\r\n");
    *end = '\0';
    return line;
}

void pins_insert(void *data)
{
    Compilation *compilation = data;
    Arena *arena = compilation->arena;
    char *text = arena_string(arena, compilation->bytes.data, compilation->bytes.size);
    Text output = {0};
    bool has_query = strstr(text, WAVE_SIZE_QUERY);
    while (*text) {
        char *line = take_line(&text);
        write_line(&output, arena, line);
        if (!starts_with(line, "define "))
            continue;
        Function function = {.arena = arena};
        while (*text && *text != '}')
            read_line(&function, take_line(&text));
        write_function(&function, &output);
    }
    if (!has_query)
        write_line(&output, arena, "declare " WAVE_SIZE_QUERY);
    compilation->bytes = (Bytes){output.bytes, output.length};
}
