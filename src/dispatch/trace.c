/* Writing the trace. Each event takes the place of the file's ending, and puts the ending after itself. */
#include "dispatch/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/os.h"
#include "base/settings.h"

#define BEGINNING "{\"traceEvents\": ["
#define ENDING "\n]}\n"

typedef struct Event {
    const char *category;
    const char *name;
    uint64_t start;
    uint64_t duration;
    const TraceField *fields;
    Arena arena;
    Text text;
} Event;

static char trace_path[OS_PATH_BYTES];
atomic_int trace_state = -1;

/* Whoever forgets the trace's name gives the application's. */
static bool is_something_else(const char *path)
{
    OsPathKind kind;
    char start[sizeof BEGINNING] = "";
    FILE *file = os_path_kind(path, &kind) == 0 && kind == OS_PATH_FILE ? os_file_open(path, "rb") : NULL;
    if (!file)
        return false;
    size_t length = fread(start, 1, strlen(BEGINNING), file);
    fclose(file);
    return length && strcmp(start, BEGINNING) != 0;
}

int trace_create(const char *path)
{
    if (is_something_else(path))
        return EEXIST;
    FILE *file = os_file_open(path, "wb");
    if (!file)
        return errno;
    fputs(BEGINNING "\n{\"ph\": \"M\", \"name\": \"cuprite\", \"pid\": 0}" ENDING, file);
    char absolute[OS_PATH_BYTES];
    int error = fclose(file) == 0 ? os_path_resolve(path, absolute) : errno;
    if (!error && !os_set_environment(TRACE_SETTING, absolute))
        error = ENOMEM;
    return error;
}

static void read_setting(void)
{
    const char *path = setting_path(TRACE_SETTING);
    trace_state = path && snprintf(trace_path, sizeof trace_path, "%s", path) < OS_PATH_BYTES;
}

bool trace_read_setting(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
    return trace_state;
}

/* The system's own ids are too large for the format. */
static unsigned thread_number(void)
{
    static atomic_uint count;
    static _Thread_local unsigned number;
    if (!number)
        number = ++count;
    return number;
}

/* Times are in microseconds. They are printed as integers, since the application's locale may have a decimal comma. */
static void format_event(void *data)
{
    Event *event = data;
    Text *text = &event->text;
    Arena *arena = &event->arena;
    text_format(text, arena, ",\n{\"ph\": \"X\", \"cat\": \"%s\", \"name\": ", event->category);
    json_append_string(text, arena, event->name, strlen(event->name));
    text_format(text, arena,
                ", \"pid\": %u, \"tid\": %u, \"ts\": %" PRIu64 ".%03u, \"dur\": %" PRIu64 ".%03u, \"args\": {",
                os_process_id(), thread_number(), event->start / 1000, (unsigned)(event->start % 1000),
                event->duration / 1000, (unsigned)(event->duration % 1000));
    const char *separator = "";
    for (const TraceField *field = event->fields; field->name; field++) {
        if (!field->text)
            continue;
        text_format(text, arena, "%s\"%s\": ", separator, field->name);
        json_append_string(text, arena, field->text, strlen(field->text));
        separator = ", ";
    }
    text_format(text, arena, "}}" ENDING);
}

void trace_event(const char *category, const char *name, uint64_t start, const TraceField *fields)
{
    if (!trace_is_on())
        return;
    Event event = {
        .category = category, .name = name, .start = start, .duration = os_nanoseconds() - start, .fields = fields};
    int error = ENOMEM;
    if (arena_run(&event.arena, format_event, &event) == CUDA_SUCCESS)
        error = os_file_amend(trace_path, strlen(ENDING), event.text.bytes, event.text.length);
    arena_free(&event.arena);
    if (error && atomic_exchange(&trace_state, 0))
        log_message(LOG_ERROR, "cannot add to the trace %s: %s; it ends here", trace_path, strerror(error));
}
