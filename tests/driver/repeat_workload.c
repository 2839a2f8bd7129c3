/* For hip_failures_test.py. `repeat_workload FILE` runs the workload twice, with the IPC handle in that file, and
 * prints each result. With no argument it prints such a handle, and keeps its memory until its input ends. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "workload.h"

static int lend_memory(void)
{
    CUipcMemHandle handle;
    start(NULL);
    OK(cuIpcGetMemHandle(&handle, new_word()));
    fwrite(&handle, sizeof handle, 1, stdout);
    fflush(stdout);
    return getchar() != EOF;
}

/* It gives back what was destroyed while still in use, and ends when it has. */
static bool is_deferring_thread(const char *path, void *unused)
{
    (void)unused;
    char name[32] = "";
    FILE *file = fopen(path, "r");
    bool is_named = file && fgets(name, sizeof name, file);
    if (file)
        fclose(file);
    return is_named && strcmp(name, "cuprite-defer\n") == 0;
}

int main(int argc, char **argv)
{
    CUipcMemHandle handle;
    if (argc == 1)
        return lend_memory();
    FILE *file = fopen(argv[1], "rb");
    assert_non_null(file);
    assert_int_equal(fread(&handle, sizeof handle, 1, file), 1);
    fclose(file);
    for (int round = 0; round < 2; round++) {
        const char *name;
        OK(cuGetErrorName(workload_run(&handle), &name));
        fprintf(stderr, "workload: %s\n", name);
    }
    while (os_path_find("/proc/self/task", "*/comm", is_deferring_thread, NULL))
        usleep(1000);
    return 0;
}
