/* What tools see of the driver: its recent error messages, and the profiler's switches. */
#include <errno.h>
#include <stdio.h>

#include "base/os.h"
#include "dispatch/trace.h"
#include "driver/context.h"

enum {
    KEPT_MESSAGES = 100,
    MESSAGE_BYTES = 256
};

typedef struct Listener {
    CUlogsCallbackHandle handle;
    CUlogsCallback callback;
    void *data;
} Listener;

static pthread_mutex_t message_lock = PTHREAD_MUTEX_INITIALIZER;
static char messages[KEPT_MESSAGES][MESSAGE_BYTES]; /* a ring; an iterator counts the messages before it */
static CUlogIterator message_count;

static pthread_mutex_t listener_lock = PTHREAD_MUTEX_INITIALIZER;
static List listeners;

static void keep_message(const char *text)
{
    LOCKED(&message_lock);
    snprintf(messages[message_count++ % KEPT_MESSAGES], MESSAGE_BYTES, "%.*s\n", MESSAGE_BYTES - 2, text);
}

void tools_note_error(char *text)
{
    keep_message(text);
    trace_event("error", "error", os_nanoseconds(), (TraceField[]){{"message", text}, {0}});
    LOCKED(&listener_lock);
    for (size_t i = 0; i < listeners.count; i++) {
        const Listener *listener = listeners.items[i];
        listener->callback(listener->data, CU_LOG_LEVEL_ERROR, text, strlen(text));
    }
}

CUresult api_cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *handle)
{
    Listener *listener;
    REQUIRE(callback);
    TRY_NEW_HANDLE(listener, HANDLE_LISTENER);
    listener->callback = callback;
    listener->data = data;
    GIVE(handle, listener->handle);
    LOCKED(&listener_lock);
    CUresult result = list_push(&listeners, listener);
    if (result != CUDA_SUCCESS)
        handle_delete(listener);
    return result;
}

CUresult api_cuLogsUnregisterCallback(CUlogsCallbackHandle handle)
{
    Listener *listener = handle_find(HANDLE_LISTENER, handle);
    LOCKED(&listener_lock);
    REQUIRE(list_remove(&listeners, listener));
    handle_delete(listener);
    return CUDA_SUCCESS;
}

CUresult api_cuLogsCurrent(CUlogIterator *iterator, unsigned flags)
{
    (void)flags;
    REQUIRE(iterator);
    LOCKED(&message_lock);
    *iterator = message_count;
    return CUDA_SUCCESS;
}

/* Gives the newest messages that fit. */
CUresult api_cuLogsDumpToMemory(CUlogIterator *iterator, char *buffer, size_t *size, unsigned flags)
{
    REQUIRE(buffer && size && *size && flags == 0);
    LOCKED(&message_lock);
    CUlogIterator available = MIN(message_count - (iterator ? *iterator : 0), KEPT_MESSAGES);
    CUlogIterator first = message_count;
    for (size_t length = 0; message_count - first < available; first--)
        if ((length += strlen(messages[(first - 1) % KEPT_MESSAGES])) >= *size)
            break;
    *size = 0;
    *buffer = '\0';
    for (; first != message_count; first++)
        *size += sprintf(buffer + *size, "%s", messages[first % KEPT_MESSAGES]);
    GIVE(iterator, message_count);
    return CUDA_SUCCESS;
}

CUresult api_cuLogsDumpToFile(CUlogIterator *iterator, const char *path, unsigned flags)
{
    char text[sizeof messages];
    size_t size = sizeof text;
    REQUIRE(path);
    TRY(api_cuLogsDumpToMemory(iterator, text, &size, flags));
    FILE *file = os_file_open(path, "w");
    if (!file || ((fputs(text, file) < 0) | fclose(file)))
        return log_failure(CUDA_ERROR_OPERATING_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    return CUDA_SUCCESS;
}

/* These tell an attached profiler of NVIDIA's when to collect. None can be attached, and CUDA then does nothing. */

CUresult api_cuProfilerStart(void)
{
    Context *context;
    return context_current(&context);
}

CUresult api_cuProfilerStop(void)
{
    return api_cuProfilerStart();
}
