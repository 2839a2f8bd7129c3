/* Stands in for ptxas and, under that name, for nvlink. A framework that compiles at run time hands their output to the
 * driver unread. NVIDIA's would write machine code, which Cuprite cannot run; these check or link the PTX and write
 * PTX. Options that tune machine code have nothing to act on. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "dispatch/program.h"
#include "image/image.h"
#include "ptx/bounds.h"

/* Frameworks choose a PTX version by this. Triton before 3.5 refuses any release 13. */
#define RELEASE "Cuda compilation tools, release 12.9, V12.9.86"

typedef struct Request {
    bool links;
    bool wants_version;
    const char *output;
    const char *text; /* given in place of a file */
    char **inputs;
    int input_count;
} Request;

/* `names` has a blank on both sides of each name. */
static bool is_among(const char *option, const char *names)
{
    char word[64];
    snprintf(word, sizeof word, " %.*s ", (int)strcspn(option, "="), option);
    return strstr(names, word);
}

static bool takes_value(const char *option)
{
    return is_among(option, " -o --output-file -ias --input-as-string -arch --arch --gpu-name -O --opt-level -m "
                            "--machine -maxrregcount --maxrregcount -fmad --fmad -e --entry -Ofc --Ofast-compile "
                            "-maxntid --maxntid -minnctapersm --minnctapersm -split-compile --split-compile "
                            "-regUsageLevel --register-usage-level -dlcm --def-load-cache -dscm --def-store-cache "
                            "-allow-expensive-optimizations --allow-expensive-optimizations -L --library-path ");
}

/* The inputs are gathered at the front of `arguments`. */
static CUresult read_request(char **arguments, Request *request, Diagnostic *diagnostic)
{
    request->inputs = arguments;
    for (char **next = arguments; *next;) {
        char *argument = *next++;
        const char *equals = strchr(argument, '=');
        const char *value = NULL;
        if (argument[0] != '-')
            request->inputs[request->input_count++] = argument;
        else if (takes_value(argument) && !(value = equals ? equals + 1 : *next++))
            return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "%s needs a value", argument);
        else if (is_among(argument, " -o --output-file "))
            request->output = value;
        else if (is_among(argument, " -ias --input-as-string "))
            request->text = value;
        else if (is_among(argument, " -V --version "))
            request->wants_version = true;
    }
    return CUDA_SUCCESS;
}

static CUresult write_file(const char *path, const void *bytes, size_t size, Diagnostic *diagnostic)
{
    FILE *file = os_file_open(path, "wb");
    bool written = file && fwrite(bytes, 1, size, file) == size;
    if (!file || fclose(file) != 0 || !written)
        return diagnose(diagnostic, CUDA_ERROR_OPERATING_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    return CUDA_SUCCESS;
}

/* The output ends with a NUL, because the driver will be given it without a size. */
static CUresult pass_on(const Request *request, ProgramLinker *linker, ProgramImage input, Diagnostic *diagnostic)
{
    TRY(program_linker_add(linker, &input, diagnostic));
    return write_file(request->output, input.bytes, input.size, diagnostic);
}

/* XLA learns the newest version from NVIDIA's words for refusing an absurd one. */
static CUresult check_version(const char *text, Diagnostic *diagnostic)
{
    char major[8], minor[8];
    if (sscanf(text, " .version %7[0-9].%7[0-9]", major, minor) != 2 || strlen(minor) == 1)
        return CUDA_SUCCESS;
    return diagnose(diagnostic, CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                    "Unsupported .version %s.%s; current version is '%d.%d'", major, minor, PTX_NEWEST_VERSION / 10,
                    PTX_NEWEST_VERSION % 10);
}

static CUresult assemble(const Request *request, ProgramLinker *linker, Diagnostic *diagnostic)
{
    if (request->input_count != (request->text ? 0 : 1))
        return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "give one input: ptxas [OPTION...] FILE -o OUTPUT");
    if (request->text) {
        TRY(check_version(request->text, diagnostic));
        return pass_on(request, linker, (ProgramImage){.bytes = request->text, .size = strlen(request->text) + 1},
                       diagnostic);
    }
    const char *path = request->inputs[0];
    void *text;
    size_t size;
    int error = os_file_read(path, IMAGE_MAX_TEXT_BYTES, &text, &size);
    if (error)
        return diagnose(diagnostic, CUDA_ERROR_FILE_NOT_FOUND, "cannot read %s: %s", path, strerror(error));
    CUresult result =
        pass_on(request, linker, (ProgramImage){.bytes = text, .size = size + 1, .name = path}, diagnostic);
    free(text);
    return result;
}

static CUresult link_inputs(const Request *request, ProgramLinker *linker, Diagnostic *diagnostic)
{
    void *image;
    size_t size;
    for (int i = 0; i < request->input_count; i++)
        TRY(program_linker_add_file(linker, request->inputs[i], diagnostic));
    TRY(program_linker_complete(linker, &image, &size, diagnostic));
    return write_file(request->output, image, size, diagnostic);
}

static CUresult serve(const char *name, char **arguments, Diagnostic *diagnostic)
{
    Request request = {.links = strstr(name, "nvlink"), .output = "elf.o"};
    TRY(read_request(arguments, &request, diagnostic));
    if (request.wants_version) {
        printf("%s: Cuprite's stand-in, which writes PTX\n" RELEASE "\n", name);
        return CUDA_SUCCESS;
    }
    ProgramLinker *linker;
    if (program_linker_create(&linker) != CUDA_SUCCESS)
        return diagnose(diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
    CUresult result = (request.links ? link_inputs : assemble)(&request, linker, diagnostic);
    program_linker_destroy(linker);
    return result;
}

int main(int argument_count, char **arguments)
{
    arguments = os_start_program(arguments, &argument_count);
    if (argument_count < 1)
        return EXIT_FAILURE;
    const char *name = os_path_name(arguments[0]);
    Diagnostic diagnostic;
    if (serve(name, arguments + 1, &diagnostic) == CUDA_SUCCESS)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s (Cuprite): %s\n", name, diagnostic.text);
    return EXIT_FAILURE;
}
