/* The log. */
#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/settings.h"

static pthread_once_t threshold_once = PTHREAD_ONCE_INIT;
_Atomic LogLevel log_threshold = LOG_DEBUG;
static void (*_Atomic error_observer)(char *text);

static void write_line(const char *text)
{
    fprintf(stderr, "cuprite: %s\n", text);
    fflush(stderr); /* Windows buffers it, unless it is a console */
}

static void read_threshold(void)
{
    static const char *const names[] = {"off", "error", "info", "debug", NULL};
    int level = LOG_ERROR;
    Diagnostic diagnostic;
    if (setting_choice("CUPRITE_LOG", names, &level, &diagnostic) != CUDA_SUCCESS)
        write_line(diagnostic.text);
    log_threshold = level;
}

bool log_enabled(LogLevel level)
{
    if (level > log_threshold)
        return false;
    pthread_once(&threshold_once, read_threshold);
    return level <= log_threshold;
}

static void log_formatted(LogLevel level, const char *format, va_list arguments)
{
    void (*observer)(char *text) = level == LOG_ERROR ? error_observer : NULL;
    if (!log_enabled(level) && !observer)
        return;
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    if (log_enabled(level))
        write_line(text);
    if (observer)
        observer(text);
}

void log_observe_errors(void (*observer)(char *text))
{
    error_observer = observer;
}

void log_message(LogLevel level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_formatted(level, format, arguments);
    va_end(arguments);
}

CUresult log_failure(CUresult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_formatted(LOG_ERROR, format, arguments);
    va_end(arguments);
    return result;
}
