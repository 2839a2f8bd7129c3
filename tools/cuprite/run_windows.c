/* cuprite run, on Windows. The application is a child that shares this process's console and streams, and gets the end
 * of its command line letter for letter: not every program parses quotes as the C library does. */
#include <errno.h>
#include <string.h>

#include "command.h"
#include "run.h"
#include "windows/inject.h"

#include <shellapi.h>

/* The part of the command line that holds its last `count` arguments. */
static wchar_t *last_arguments(int count)
{
    wchar_t *line = GetCommandLineW();
    int total;
    LocalFree(CommandLineToArgvW(line, &total));
    wchar_t *start = arena_alloc(&command_arena, (wcslen(line) + 1) * sizeof *line);
    for (size_t length = 1; line[length - 1]; length++) {
        int begun;
        start[length - 1] = line[length - 1];
        LocalFree(CommandLineToArgvW(start, &begun));
        if (begun > total - count)
            return wcscpy(start, line + length - 1);
    }
    return start;
}

/* XLA takes the first ptxas on PATH, and Triton prefers the one that it comes with. The DLLs' folder is there for
 * applications that look for the driver's file themselves. */
static bool prepare_environment(void)
{
    char folder[OS_PATH_BYTES];
    const char *path = os_environment("PATH");
    if (os_installed_path(OS_LIBRARIES, "", folder) != 0)
        return false;
    for (char *slash = folder; (slash = strchr(slash, '/'));)
        *slash = '\\';
    const char *toolchain = arena_format(&command_arena, "%s" TOOLCHAIN_FOLDER, folder);
    return os_set_environment("TRITON_PTXAS_PATH", arena_format(&command_arena, "%s\\ptxas.exe", toolchain)) &&
           os_set_environment("PATH", arena_format(&command_arena, "%s;%s;%s", toolchain, folder, path ? path : ""));
}

/* The application gets Ctrl+C too, and decides. */
static BOOL WINAPI outlast_interrupt(DWORD event)
{
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

/* Ending this process ends the application, but not the processes that it has started. */
static void tie_to_this_process(HANDLE process)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (job && SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        AssignProcessToJobObject(job, process);
}

static int explain_failure(const char *application)
{
    int error = os_last_error();
    return command_error(error == ENOENT ? NOT_FOUND : NOT_EXECUTABLE, "cannot run '%s': %s", application,
                         strerror(error));
}

int run_application(char **application)
{
    int count = 0;
    while (application[count])
        count++;
    if (!prepare_environment())
        return command_error(LAUNCHER_FAILED, "cannot set the application's PATH");
    STARTUPINFOW start;
    PROCESS_INFORMATION child;
    GetStartupInfoW(&start);
    if (!CreateProcessW(NULL, last_arguments(count), NULL, NULL, true, CREATE_SUSPENDED, NULL, NULL, &start, &child))
        return explain_failure(application[0]);
    tie_to_this_process(child.hProcess);

    /* Under another launcher, the process has been given the DLLs as it was created. */
    Diagnostic diagnostic;
    if (!GetModuleHandleA(INJECT_REDIRECT_LIBRARY) && inject_libraries(child.hProcess, &diagnostic) != CUDA_SUCCESS) {
        TerminateProcess(child.hProcess, LAUNCHER_FAILED);
        return command_error(LAUNCHER_FAILED, "%s", diagnostic.text);
    }
    SetConsoleCtrlHandler(outlast_interrupt, true);
    ResumeThread(child.hThread);
    WaitForSingleObject(child.hProcess, INFINITE);
    DWORD status = LAUNCHER_FAILED;
    GetExitCodeProcess(child.hProcess, &status);
    return (int)status;
}
