/* cuprite generate: the manual page and the shells' completions, made from the commands' own help. */
#include <stdio.h>
#include <string.h>

#include "base/settings.h"
#include "command.h"

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

/* Prints each long option of the command, without its dashes, between `before` and `after`. */
static void print_options(const Command *command, const char *before, const char *after)
{
    for (const char *line = command->help; *line; line = next_line(line)) {
        const char *name = strncmp(line, "  -", strlen("  -")) == 0 ? strstr(line, "--") : NULL;
        if (name)
            printf("%s%.*s%s", before, (int)strcspn(name + 2, " \n"), name + 2, after);
    }
    printf("%shelp%s", before, after);
}

static void print_roff(const char *text)
{
    for (const char *line = text; *line; line = next_line(line)) {
        fputs("\\&", stdout);
        for (const char *letter = line; *letter && *letter != '\n'; letter++)
            printf("%s%c", strchr("-\\", *letter) ? "\\" : "", *letter);
        putchar('\n');
    }
}

static void print_manual(void)
{
    puts(".TH CUPRITE 1 \"\" \"Cuprite " CUPRITE_VERSION "\"\n"
         ".SH NAME\ncuprite, zluda_with \\- run CUDA programs on AMD GPUs\n"
         ".SH SYNOPSIS\n.B cuprite\n.I command\n.RI [ argument ...]\n"
         ".SH DESCRIPTION\nCuprite stands in for NVIDIA's driver and libraries. It compiles a program's PTX for an AMD "
         "GPU and launches it through HIP.\n"
         ".SH COMMANDS");
    for (size_t i = 0; commands[i]; i++) {
        printf(".SS %s: %s\n.nf\n", commands[i]->name, commands[i]->summary);
        print_roff(commands[i]->help);
        puts(".fi");
    }
    puts(".SH EXIT STATUS\nUnless a command says otherwise: 0 for success, 1 for failure, 2 for wrong usage.\n"
         ".SH ENVIRONMENT\n"
         ".TP\n.B CUPRITE_BACKEND\nWhere kernels run: hip (the default), cpu or nvidia.\n"
         ".TP\n.B CUPRITE_CACHE_DIR\nThe folder of the kernel cache.\n"
         ".TP\n.B CUPRITE_LOG\nWhat goes to standard error: off, error (the default), info or debug.\n"
         ".PP\nThe rest are in settings.md, in Cuprite's documentation folder.");
}

static void print_bash(void)
{
    fputs("_cuprite() {\n    local words= word=${COMP_WORDS[COMP_CWORD]}\n"
          "    if ((COMP_CWORD == 1)); then\n        words='--help --version",
          stdout);
    for (size_t i = 0; commands[i]; i++)
        printf(" %s", commands[i]->name);
    puts("'\n    elif [[ $word == -* ]]; then\n        case ${COMP_WORDS[1]} in");
    for (size_t i = 0; commands[i]; i++) {
        printf("        %s) words='", commands[i]->name);
        print_options(commands[i], "--", " ");
        puts("' ;;");
    }
    puts("        esac\n    fi\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
         "complete -o default -F _cuprite cuprite");
}

static void print_zsh(void)
{
    fputs("#compdef cuprite\nif ((CURRENT == 2)); then\n    compadd -- --help --version", stdout);
    for (size_t i = 0; commands[i]; i++)
        printf(" %s", commands[i]->name);
    puts("\nelif [[ $PREFIX == -* ]]; then\n    case $words[2] in");
    for (size_t i = 0; commands[i]; i++) {
        printf("    %s) compadd -- ", commands[i]->name);
        print_options(commands[i], "--", " ");
        puts(";;");
    }
    puts("    esac\nelse\n    _files\nfi");
}

static void print_fish(void)
{
    for (size_t i = 0; commands[i]; i++) {
        const char *name = commands[i]->name;
        printf("complete -c cuprite -n __fish_use_subcommand -f -a %s -d \"%s\"\n", name, commands[i]->summary);
        print_options(commands[i],
                      arena_format(&command_arena, "complete -c cuprite -n '__fish_seen_subcommand_from %s' -l ", name),
                      "\n");
    }
}

static int run(int argument_count, char **arguments)
{
    static const char *const kinds[] = {"man", "bash", "zsh", "fish", NULL};
    static void (*const printers[])(void) = {print_manual, print_bash, print_zsh, print_fish};
    Diagnostic diagnostic = {"name one thing to generate; see 'cuprite generate --help'"};
    int kind = -1;
    if (argument_count == 2)
        setting_parse_choice("what to generate", arguments[1], kinds, &kind, &diagnostic);
    if (kind < 0)
        return command_error(COMMAND_MISUSED, "%s", diagnostic.text);
    printers[kind]();
    return COMMAND_SUCCEEDED;
}

const Command generate_command = {
    .name = "generate",
    .summary = "print the manual page or a shell's completions",
    .help = "Usage: cuprite generate man|bash|zsh|fish\n\n"
            "Prints the manual page, or the completions for a shell. The packages install them.\n",
    .run = run,
};
