/* cuprite: the command line. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/os.h"
#include "command.h"
#include "isolate.h"
#include "libs/nvml/listing.h"
#include "product.h"

const Command *const commands[] = {
    &run_command,     &doctor_command,   &scan_command, &selftest_command, &precompile_command, &cache_command,
    &compile_command, &generate_command, NULL,
};

typedef struct Invocation {
    int argument_count;
    char **arguments; /* from the command's name on */
    int status;
} Invocation;

static void print_help(FILE *stream)
{
    fputs("Usage: cuprite COMMAND [ARGUMENT...]\n"
          "       cuprite --help | --version\n\n"
          "Runs CUDA programs on AMD GPUs.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-12s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'cuprite COMMAND --help' describes one.\n", stream);
}

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run(int argument_count, char **arguments)
{
    if (argument_count <= 0) {
        print_help(stderr);
        return COMMAND_MISUSED;
    }
    if (asks_for_help(arguments[0])) {
        print_help(stdout);
        return COMMAND_SUCCEEDED;
    }
    if (strcmp(arguments[0], "--version") == 0) {
        puts("cuprite " CUPRITE_VERSION);
        return COMMAND_SUCCEEDED;
    }
    if (strcmp(arguments[0], ISOLATE_ARGUMENT) == 0)
        return isolate_serve();
    if (strcmp(arguments[0], LISTING_ARGUMENT) == 0)
        return product_serve_nvml();
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(arguments[0], commands[i]->name) != 0)
            continue;
        if (argument_count == 1 || !asks_for_help(arguments[1]))
            return commands[i]->run(argument_count, arguments);
        fputs(commands[i]->help, stdout);
        return COMMAND_SUCCEEDED;
    }
    return command_error(COMMAND_MISUSED, "there is no command '%s'; 'cuprite --help' lists them", arguments[0]);
}

static void invoke(void *data)
{
    Invocation *invocation = data;
    invocation->status = run(invocation->argument_count, invocation->arguments);
}

int main(int argument_count, char **arguments)
{
    arguments = os_start_program(arguments, &argument_count);
    Invocation invocation = {argument_count - 1, arguments + 1, COMMAND_FAILED};
    if (argument_count > 0 && strncasecmp(os_path_name(arguments[0]), "zluda_with", strlen("zluda_with")) == 0) {
        arguments[0] = "run";
        invocation = (Invocation){argument_count, arguments, COMMAND_FAILED};
    }
    if (arena_run(&command_arena, invoke, &invocation) != CUDA_SUCCESS)
        return command_error(COMMAND_FAILED, "out of memory");
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_error(COMMAND_FAILED, "cannot write to standard output");
    return invocation.status;
}
