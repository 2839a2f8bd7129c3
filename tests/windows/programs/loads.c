/* Loads the driver by the name or path that it is given. */
#include "base/os_windows.h"
#include "workload.h"

int main(int count, char **arguments)
{
    arguments = os_start_program(arguments, &count);
    HMODULE library = LoadLibraryW(os_widen_path(arguments[1], &(WidePath){0}));
    CHECK(library == NULL);
#define FIND(name) .name = os_library_symbol(library, #name),
    run_workload((Driver){WORKLOAD_FUNCTIONS(FIND)}, WORKLOAD_PTX);
    return 0;
}
