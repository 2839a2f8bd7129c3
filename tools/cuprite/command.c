/* What the subcommands share. */
#include "command.h"

#include <getopt.h>
#include <stdio.h>

enum {
    MAX_OPTIONS = 16
};

Arena command_arena;

int command_error(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("cuprite: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

char **command_read_options(int argument_count, char **arguments, const CommandOption *options)
{
    struct option known[MAX_OPTIONS + 1] = {0};
    for (size_t i = 0; i < MAX_OPTIONS && options[i].name; i++)
        known[i] =
            (struct option){.name = options[i].name, .has_arg = options[i].flag ? no_argument : required_argument};
    for (int letter, found; (letter = getopt_long(argument_count, arguments, ":", known, &found)) != -1;) {
        if (letter || (options[found].value && !optarg[0])) {
            const char *word = letter == '?' && optopt ? (char[]){'-', optopt, '\0'} : arguments[optind - 1];
            command_error(COMMAND_MISUSED, "%s '%s'; see 'cuprite %s --help'",
                          letter == '?' ? "there is no option" : "an option lacks its value, at", word, arguments[0]);
            return NULL;
        }
        if (options[found].flag)
            *options[found].flag = true;
        else
            *options[found].value = optarg;
    }
    return arguments + optind;
}
