/* ptx-run: runs corpus kernels, in the order given, through whichever libcuda.so.1 the dynamic loader finds.
 *
 * Each kernel's report ends with a line `=> VERDICT`. A failed call may have ruined the context, so the process stops
 * after an ERROR; a kernel that takes too long ends it with SIGALRM. tests/conformance/run starts it again on the rest.
 */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "corpus/case.h"
#include "corpus/compare.h"
#include "corpus/device.h"
#include "corpus/inputs.h"

typedef enum {
    MODE_COMPARE,
    MODE_RECORD,
    MODE_SHOW
} Mode;

static void show_kernel(const CaseFile *file, const char *kernel)
{
    Spec spec = case_file_spec(file, kernel);
    uint8_t *inputs = inputs_make(&spec);
    const uint8_t *expected = recording_find(&file->recording, kernel, spec.threads * spec.out.size);
    printf("%s:%s\n", file->path, kernel);
    for (size_t thread = 0; thread < spec.threads; thread++) {
        printf("%6zu", thread);
        record_print(":", &spec.in, inputs, thread);
        if (expected)
            record_print(" ->", &spec.out, expected, thread);
        putchar('\n');
    }
    free(inputs);
}

static _Noreturn void usage(void)
{
    die("usage: ptx-run [--record | --show] [--timeout SECONDS] FILE.ptx:KERNEL...");
}

int main(int argc, char **argv)
{
    int mode = MODE_COMPARE;
    unsigned timeout = 0;
    const struct option options[] = {{"record", no_argument, &mode, MODE_RECORD},
                                     {"show", no_argument, &mode, MODE_SHOW},
                                     {"timeout", required_argument, NULL, 't'},
                                     {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 't')
            timeout = (unsigned)strtoul(optarg, NULL, 10);
        else if (option)
            usage();
    }
    if (optind == argc)
        usage();
    setvbuf(stdout, NULL, _IOLBF, 0); /* keeps reports in step with the driver's messages */
    alarm(timeout);
    if (mode != MODE_SHOW)
        device_start(os_library_open("libcuda.so.1", OS_LIBRARY_LOAD));

    CaseFile file = {0};
    Verdict verdict = VERDICT_PASS;
    for (int i = optind; i < argc && verdict != VERDICT_ERROR; i++) {
        char *kernel = strstr(argv[i], ".ptx:");
        if (!kernel)
            usage();
        kernel += strlen(".ptx");
        *kernel++ = '\0';
        alarm(timeout);
        /* A file stays loaded for its next kernel. */
        if (!file.path || strcmp(file.path, argv[i]) != 0) {
            case_file_close(&file);
            file = case_file_open(argv[i]);
        }
        if (mode == MODE_SHOW) {
            show_kernel(&file, kernel);
        } else {
            verdict = case_file_run(&file, kernel, mode == MODE_RECORD);
            printf("=> %s\n", verdict_names[verdict]);
        }
    }
    if (verdict == VERDICT_ERROR)
        file.module = NULL; /* the context may be in no state to unload it */
    case_file_close(&file);
    return 0;
}
