/* Runs its one argument as a command line, without the PATH that the launcher has set. */
#include "base/os_windows.h"
#include "workload.h"

int main(int count, char **arguments)
{
    CHECK(count != 2 || !SetEnvironmentVariableA("PATH", NULL));
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    DWORD status;
    CHECK(!CreateProcessA(NULL, arguments[1], NULL, NULL, true, 0, NULL, NULL, &start, &child));
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return (int)status;
}
