/* Running the kernels of a case. */
#include "case.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compare.h"
#include "device.h"
#include "inputs.h"

enum {
    GUARD_BYTES = 256,
    POISON = 0xcd
};

const char *const verdict_names[] = {"PASS", "UNSUPPORTED", "INCORRECT", "TIMEOUT", "ERROR"};

CaseFile case_file_open(const char *path)
{
    return (CaseFile){.path = path, .ptx = read_file(path), .recording = recording_read(path)};
}

void case_file_close(CaseFile *file)
{
    if (file->module && !device_unload(file->module))
        die("cannot unload %s", file->path);
    free(file->ptx);
    recording_free(&file->recording);
}

Spec case_file_spec(const CaseFile *file, const char *kernel)
{
    Spec spec;
    if (!spec_read(file->ptx, kernel, &spec))
        die("%s has no valid description of the kernel %s", file->path, kernel);
    return spec;
}

static Verdict judge_output(CaseFile *file, const char *kernel, bool records, const Spec *spec, const uint8_t *inputs,
                            const uint8_t *output)
{
    size_t size = spec->threads * spec->out.size;
    for (size_t i = size; i < size + GUARD_BYTES; i++) {
        if (output[i] != POISON) {
            puts("wrote past the end of its output");
            return VERDICT_INCORRECT;
        }
    }
    if (records) {
        recording_append(&file->recording, kernel, size, output);
        return VERDICT_PASS;
    }
    const uint8_t *expected = recording_find(&file->recording, kernel, size);
    if (!expected) {
        printf("no recorded output of %zu bytes\n", size);
        return VERDICT_ERROR;
    }
    return outputs_agree(spec, inputs, expected, output) ? VERDICT_PASS : VERDICT_INCORRECT;
}

Verdict case_file_run(CaseFile *file, const char *kernel, bool records)
{
    Spec spec = case_file_spec(file, kernel);
    void *module = file->module, *function;
    if (!module && !device_load(file->ptx, &module))
        return VERDICT_UNSUPPORTED;
    file->module = module;
    if (!device_find_kernel(module, kernel, &function))
        return VERDICT_UNSUPPORTED;
    size_t size = spec.threads * spec.out.size + GUARD_BYTES;
    uint8_t *inputs = inputs_make(&spec);
    uint8_t *output = memset(need(malloc(size)), POISON, size);
    Verdict verdict;
    if (device_run(function, &spec, inputs, output, size))
        verdict = judge_output(file, kernel, records, &spec, inputs, output);
    else
        verdict = device_refused() ? VERDICT_UNSUPPORTED : VERDICT_ERROR;
    free(output);
    free(inputs);
    return verdict;
}
