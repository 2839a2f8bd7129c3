/* cuprite run: starts an application with Cuprite's libraries in place of NVIDIA's. */
#include "run.h"

#include <errno.h>
#include <string.h>

#include "command.h"
#include "dispatch/trace.h"

static int run(int argument_count, char **arguments)
{
    (void)argument_count;
    char **application = arguments + 1;
    const char *trace = NULL;
    if (application[0] && strcmp(application[0], "--trace") == 0) {
        if (!(trace = application[1]) || strcmp(trace, "--") == 0)
            return command_error(COMMAND_MISUSED, "--trace needs the name of a file");
        application += 2;
    } else if (application[0] && strncmp(application[0], "--trace=", strlen("--trace=")) == 0) {
        trace = *application++ + strlen("--trace=");
    }
    if (application[0] && strcmp(application[0], "--") == 0)
        application++;
    else if (application[0] && application[0][0] == '-')
        return command_error(COMMAND_MISUSED, "run has no option '%s'; put -- before the application", application[0]);
    if (!application[0])
        return command_error(COMMAND_MISUSED, "name the application: cuprite run -- APPLICATION [ARGUMENT...]");
    int error = trace ? trace_create(trace) : 0;
    if (error == EEXIST)
        return command_error(LAUNCHER_FAILED, "%s exists and is not a trace; give --trace another name", trace);
    if (error)
        return command_error(LAUNCHER_FAILED, "cannot write %s: %s", trace, strerror(error));
    return run_application(application);
}

const Command run_command = {
    .name = "run",
    .summary = "run a CUDA application on Cuprite",
    .help = "Usage: cuprite run [--trace FILE] [--] APPLICATION [ARGUMENT...]\n"
            "       zluda_with [--trace FILE] [--] APPLICATION [ARGUMENT...]\n\n"
            "Runs the application, and every process that it starts, with Cuprite's driver and libraries in place of\n"
            "NVIDIA's, and makes its run-time compilers give PTX.\n"
            "The exit status is the application's; or 127 if it is not found, 126 if it cannot be run,\n"
            "and 125 if Cuprite's own files are at fault.\n\n"
            "  --trace FILE  record every driver call, compile, copy and launch, and the PTX of what fails,\n"
            "                as JSON that Perfetto opens\n",
    .run = run,
};
