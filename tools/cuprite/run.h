/* The part of `cuprite run` that each system has its own of. */
#pragma once

/* As in the shell and env(1), so that they differ from most applications' own. */
enum {
    LAUNCHER_FAILED = 125,
    NOT_EXECUTABLE,
    NOT_FOUND
};

/* `application` is the end of this program's own arguments. Gives the exit status. */
int run_application(char **application);
