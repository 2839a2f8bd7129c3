/* A case of the PTX corpus: a file of kernels, with what each gave on an NVIDIA GPU. tests/conformance/ptx/README.md
 * has the format. The conformance tests run them all, and `cuprite selftest` runs some. */
#pragma once

#include "recording.h"
#include "spec.h"

typedef enum {
    VERDICT_PASS,
    VERDICT_UNSUPPORTED,
    VERDICT_INCORRECT,
    VERDICT_TIMEOUT,
    VERDICT_ERROR,
    VERDICT_COUNT
} Verdict;

extern const char *const verdict_names[VERDICT_COUNT];

typedef struct {
    const char *path;
    char *ptx;
    Recording recording;
    void *module; /* once a kernel has run */
} CaseFile;

CaseFile case_file_open(const char *path);
void case_file_close(CaseFile *file);
Spec case_file_spec(const CaseFile *file, const char *kernel);
/* Runs the kernel and compares its output with the recording, or else adds it to the recording. */
Verdict case_file_run(CaseFile *file, const char *kernel, bool records);
