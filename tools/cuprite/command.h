/* The subcommands of cuprite. A new one is a Command and a row in main.c. */
#pragma once

#include "base/arena.h"

enum {
    COMMAND_SUCCEEDED,
    COMMAND_FAILED,
    COMMAND_MISUSED
};

typedef struct Command {
    const char *name;
    const char *summary;
    /* The manual page and the shells' completions are made from this too: an option starts a line, after two blanks. */
    const char *help;
    /* The arguments start with the command's name. Gives the exit status. */
    int (*run)(int argument_count, char **arguments);
} Command;

extern const Command cache_command;
extern const Command compile_command;
extern const Command doctor_command;
extern const Command generate_command;
extern const Command precompile_command;
extern const Command run_command;
extern const Command scan_command;
extern const Command selftest_command;

/* Ends with NULL. */
extern const Command *const commands[];

/* A command runs under arena_run of this, so its main thread need not check what it allocates here. */
extern Arena command_arena;

/* Writes a line to standard error and gives `status`. */
int command_error(int status, const char *format, ...) PRINTF_LIKE(2);

/* An option is either a flag or takes a value. */
typedef struct CommandOption {
    const char *name;
    bool *flag;
    const char **value;
} CommandOption;

/* `options` ends with a zeroed one. Gives the other arguments, which end with NULL; or says what is wrong and gives
 * NULL. */
char **command_read_options(int argument_count, char **arguments, const CommandOption *options);
