/* Messages to the user, on standard error. CUPRITE_LOG chooses how many: off, error (the default), info or debug. */
#pragma once

#include <stdatomic.h>

#include "base/common.h"

typedef enum LogLevel {
    LOG_OFF,
    LOG_ERROR,
    LOG_INFO,
    LOG_DEBUG
} LogLevel;

bool log_enabled(LogLevel level);

/* The level in force; until the setting has been read, the most talkative. A hint that spares a call. */
extern HIDDEN _Atomic LogLevel log_threshold;

/* Writes "cuprite: MESSAGE" and a newline, in one piece. */
void log_message(LogLevel level, const char *format, ...) PRINTF_LIKE(2);
/* Logs an error and returns `result`. */
CUresult log_failure(CUresult result, const char *format, ...) PRINTF_LIKE(2);
/* From now on `observer` also gets every error, whatever CUPRITE_LOG says. */
void log_observe_errors(void (*observer)(char *text));
