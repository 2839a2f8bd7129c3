/* The operating system, on Windows: server processes.
 *
 * The channel is a named pipe, which unlike an anonymous one works both ways and can be waited for with a deadline. It
 * is the server's standard input. The server is in a job of its own, which ends it when the job's one handle is closed.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/os_windows.h"

enum {
    PIPE_BYTES = 1 << 16
};

static const char greeting[8] = "serving";

static DWORD milliseconds_until(uint64_t deadline)
{
    uint64_t now = os_nanoseconds();
    return now < deadline ? MIN((deadline - now) / 1000000 + 1, INFINITE) : 0;
}

static int transfer_some(HANDLE pipe, bool sends, char *bytes, DWORD *count, HANDLE event, uint64_t deadline)
{
    OVERLAPPED request = {.hEvent = event};
    bool is_done =
        sends ? WriteFile(pipe, bytes, *count, NULL, &request) : ReadFile(pipe, bytes, *count, NULL, &request);
    if (!is_done && GetLastError() != ERROR_IO_PENDING)
        return os_last_error();
    bool is_late = !is_done && WaitForSingleObject(event, milliseconds_until(deadline)) != WAIT_OBJECT_0;
    if (is_late)
        CancelIoEx(pipe, &request);
    if (GetOverlappedResult(pipe, &request, count, true))
        return 0;
    return is_late ? ETIMEDOUT : os_last_error();
}

static int transfer(OsChannel channel, bool sends, char *bytes, size_t size, uint64_t deadline)
{
    HANDLE event = CreateEventW(NULL, true, false, NULL);
    if (!event)
        return os_last_error();
    int error = 0;
    for (size_t done = 0; !error && done < size;) {
        DWORD count = MIN(size - done, PIPE_BYTES);
        error = transfer_some(LongToHandle(channel.descriptor), sends, bytes + done, &count, event, deadline);
        done += count;
    }
    CloseHandle(event);
    return error;
}

int os_channel_send(OsChannel channel, const void *bytes, size_t size, uint64_t deadline)
{
    return transfer(channel, true, (char *)bytes, size, deadline);
}

int os_channel_receive(OsChannel channel, void *bytes, size_t size, uint64_t deadline)
{
    return transfer(channel, false, bytes, size, deadline);
}

void os_channel_close(OsChannel channel)
{
    CloseHandle(LongToHandle(channel.descriptor));
    if (channel.keeper)
        CloseHandle(LongToHandle(channel.keeper));
}

/* The pipe takes one client, so nobody else has come between if ours connects. */
static int make_pipe(HANDLE *ours, HANDLE *theirs)
{
    static atomic_uint count;
    char name[96];
    WidePath wide;
    snprintf(name, sizeof name, "//./pipe/cuprite-%u-%u-%" PRIx64, os_process_id(), count++, os_nanoseconds());
    *ours = CreateNamedPipeW(os_widen_path(name, &wide),
                             PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                             PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    if (*ours == INVALID_HANDLE_VALUE)
        return os_last_error();
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = true};
    *theirs =
        CreateFileW(wide.text, GENERIC_READ | GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, FILE_FLAG_OVERLAPPED, NULL);
    if (*theirs != INVALID_HANDLE_VALUE)
        return 0;
    int error = os_last_error();
    CloseHandle(*ours);
    return error;
}

/* The process inherits the pipe and standard error, and none of the application's other handles. */
static int spawn(const char *path, const char *argument, HANDLE pipe, PROCESS_INFORMATION *process)
{
    char line[OS_PATH_BYTES];
    WidePath wide_line;
    if (snprintf(line, sizeof line, "\"%s\" %s", path, argument) >= OS_PATH_BYTES)
        return ENAMETOOLONG;
    os_widen_path(line, &wide_line);
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW start = {{.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = pipe}, malloc(size)};
    if (!start.lpAttributeList)
        return ENOMEM;
    HANDLE self = GetCurrentProcess();
    HANDLE handles[2] = {pipe};
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    if (errors != INVALID_HANDLE_VALUE &&
        DuplicateHandle(self, errors, self, &handles[1], 0, true, DUPLICATE_SAME_ACCESS))
        start.StartupInfo.hStdError = handles[1];
    InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
    bool has_started =
        UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles,
                                  (handles[1] ? 2 : 1) * sizeof(HANDLE), NULL, NULL) &&
        CreateProcessW(os_widen_path(path, &(WidePath){0}), wide_line.text, NULL, NULL, true,
                       EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS, NULL, NULL, &start.StartupInfo, process);
    int error = has_started ? 0 : os_last_error();
    DeleteProcThreadAttributeList(start.lpAttributeList);
    free(start.lpAttributeList);
    if (handles[1])
        CloseHandle(handles[1]);
    return error;
}

/* Without a job the server still ends, when it next uses the channel. */
static HANDLE confine(HANDLE process)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (job && SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        AssignProcessToJobObject(job, process);
    return job;
}

int os_server_start(const char *path, const char *argument, uint64_t deadline, OsChannel *channel)
{
    HANDLE ours, theirs = NULL;
    PROCESS_INFORMATION process = {0};
    int error = make_pipe(&ours, &theirs);
    if (error)
        return error;
    *channel = (OsChannel){.descriptor = HandleToLong(ours)};
    error = spawn(path, argument, theirs, &process);
    CloseHandle(theirs);
    if (!error) {
        char answer[sizeof greeting];
        channel->keeper = HandleToLong(confine(process.hProcess));
        CloseHandle(process.hThread);
        CloseHandle(process.hProcess);
        error = os_channel_receive(*channel, answer, sizeof answer, deadline);
        if (!error && memcmp(answer, greeting, sizeof greeting) != 0)
            error = EPROTO;
    }
    if (error)
        os_channel_close(*channel);
    return error;
}

int os_server_accept(OsChannel *channel)
{
    HANDLE pipe = GetStdHandle(STD_INPUT_HANDLE);
    if (GetFileType(pipe) != FILE_TYPE_PIPE)
        return EINVAL;
    /* A crash is for the client to report, not for a dialogue. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, 0);
    *channel = (OsChannel){.descriptor = HandleToLong(pipe)};
    return os_channel_send(*channel, greeting, sizeof greeting, OS_NO_DEADLINE);
}
