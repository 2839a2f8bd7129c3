/* Reports. They are written as they are made, so a slow command shows its progress. */
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/settings.h"
#include "command.h"

enum {
    MAX_DEPTH = 8,
    INDENT = 2
};

typedef enum LevelKind {
    LEVEL_OBJECT,
    LEVEL_LIST,
    LEVEL_ROW
} LevelKind;

typedef struct Level {
    LevelKind kind;
    const char *key;
    size_t count; /* of what has been written in it */
    const int *widths;
    int padding; /* that a row's last value left over */
} Level;

static struct {
    bool is_json;
    bool hides_user;
    Level levels[MAX_DEPTH];
    int depth;
} report;

static void print_key(const char *key)
{
    for (; *key; key++)
        putchar(*key == '_' ? ' ' : *key);
    putchar(':');
}

/* Begins a line for a member of this level. A level shows its own heading only when it gets its first member. */
static void begin_line(int depth)
{
    Level *level = &report.levels[depth];
    bool is_first = level->count++ == 0 && depth > 0;
    if (is_first)
        begin_line(depth - 1);
    if (is_first && level->key) {
        print_key(level->key);
        putchar('\n');
    }
    if (!is_first || level->key)
        printf("%*s", depth * INDENT, "");
    if (level->kind == LEVEL_LIST)
        fputs("- ", stdout);
}

static void begin_json_member(const char *key)
{
    printf("%s\n%*s", report.levels[report.depth].count++ ? "," : "", (report.depth + 1) * INDENT, "");
    if (key)
        printf("\"%s\": ", key);
}

/* What a file or a device is called must not steer the terminal. */
static void print_plain(const char *text)
{
    for (; *text; text++) {
        if (*text == '\n')
            putchar(' ');
        else
            putchar((unsigned char)*text < ' ' || *text == '\x7f' ? '?' : *text);
    }
}

static void put_cell(Level *row, const char *text)
{
    if (!row->count)
        begin_line(report.depth);
    else if (text[0])
        printf("%*s", row->padding + INDENT, "");
    print_plain(text);
    row->padding = MAX(*row->widths - (int)strlen(text), 0);
    row->widths += *row->widths != 0;
}

static void put(const char *key, const char *text, const char *json)
{
    Level *level = &report.levels[report.depth];
    if (report.is_json) {
        begin_json_member(key);
        fputs(json, stdout);
    } else if (level->kind == LEVEL_ROW) {
        put_cell(level, text);
    } else {
        begin_line(report.depth);
        if (key) {
            print_key(key);
            putchar(' ');
        }
        print_plain(text);
        putchar('\n');
    }
}

static void begin(Level level)
{
    if (report.is_json) {
        begin_json_member(level.key);
        putchar(level.kind == LEVEL_LIST ? '[' : '{');
    }
    report.levels[++report.depth] = level;
}

void report_open(bool as_json)
{
    report.is_json = as_json;
    if (as_json)
        putchar('{');
}

void report_close(void)
{
    if (report.is_json)
        puts("\n}");
}

void report_hide_user(void)
{
    report.hides_user = true;
}

void report_begin_list(const char *key)
{
    begin((Level){.kind = LEVEL_LIST, .key = key});
}

void report_begin_object(const char *key)
{
    begin((Level){.kind = LEVEL_OBJECT, .key = key});
}

void report_begin_row(const int *widths)
{
    begin((Level){.kind = LEVEL_ROW, .widths = widths});
}

void report_end(void)
{
    const Level *level = &report.levels[report.depth--];
    if (report.is_json && level->count)
        printf("\n%*s", (report.depth + 1) * INDENT, "");
    if (report.is_json)
        putchar(level->kind == LEVEL_LIST ? ']' : '}');
    else if (level->kind == LEVEL_ROW)
        putchar('\n');
    fflush(stdout);
}

static bool is_separator(char letter)
{
    return letter == '/' || letter == '\\';
}

/* The length of the setting's value if the text starts with it, and otherwise 0. */
static size_t match_setting(const char *text, const char *setting)
{
    const char *value = setting_path(setting);
    size_t length = 0;
    for (; value && value[length]; length++)
        if (text[length] != value[length] && !(is_separator(text[length]) && is_separator(value[length])))
            return 0;
    return length > 1 ? length : 0;
}

/* The same for anybody's home folder, since under sudo the settings are root's. */
static size_t match_any_home(const char *text)
{
    static const char *const parents[] = {"home", "users"};
    for (size_t i = 0; is_separator(*text) && i < COUNT_OF(parents); i++) {
        size_t length = 1 + strlen(parents[i]);
        if (strncasecmp(text + 1, parents[i], length - 1) == 0 && is_separator(text[length]))
            return length + 1 + strcspn(text + length + 1, "/\\:");
    }
    return 0;
}

static size_t match_user(const char *text)
{
    return match_setting(text, "SUDO_USER") ?: match_setting(text, "USER") ?: match_setting(text, "USERNAME");
}

static const char *without_user(const char *text)
{
    Text hidden = {0};
    bool is_in_path = false;
    while (*text) {
        size_t home = MAX(match_setting(text, "HOME"), match_setting(text, "USERPROFILE")) ?: match_any_home(text);
        size_t user = is_in_path ? match_user(text) : 0;
        is_in_path = home || is_separator(*text) || (is_in_path && *text != ' ');
        if (home || user)
            text_format(&hidden, &command_arena, "%s", home ? "~" : "USER");
        else
            text_append(&hidden, &command_arena, text, 1);
        text += home ? home : MAX(user, 1);
    }
    return text_string(&hidden);
}

void report_text(const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(&command_arena, format, arguments);
    va_end(arguments);
    if (report.hides_user)
        text = without_user(text);
    Text json = {0};
    json_append_string(&json, &command_arena, text, strlen(text));
    put(key, text, json.bytes);
}

void report_number(const char *key, uint64_t number)
{
    const char *digits = arena_format(&command_arena, "%" PRIu64, number);
    put(key, digits, digits);
}

void report_flag(const char *key, bool flag)
{
    put(key, flag ? "yes" : "no", flag ? "true" : "false");
}
