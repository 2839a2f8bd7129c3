/* Reading settings from the environment. */
#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/os.h"

typedef struct Word {
    const char *start;
    int length;
} Word;

static Word trimmed(const char *start, size_t length)
{
    while (length && isspace((unsigned char)start[0])) {
        start++;
        length--;
    }
    while (length && isspace((unsigned char)start[length - 1]))
        length--;
    return (Word){start, (int)length};
}

static Word word_of(const char *value)
{
    return value ? trimmed(value, strlen(value)) : (Word){"", 0};
}

static CUresult find_name(const char *setting, Word word, const char *const *names, int *choice, Diagnostic *diagnostic)
{
    char allowed[256] = "";
    for (int i = 0; names[i]; i++) {
        if (strncasecmp(word.start, names[i], word.length) == 0 && !names[i][word.length]) {
            *choice = i;
            return CUDA_SUCCESS;
        }
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", i ? ", " : "", names[i]);
    }
    return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE, "%s cannot be '%.*s'; use one of: %s", setting, word.length,
                    word.start, allowed);
}

CUresult setting_parse_choice(const char *setting, const char *text, const char *const *names, int *choice,
                              Diagnostic *diagnostic)
{
    Word word = word_of(text);
    return word.length ? find_name(setting, word, names, choice, diagnostic) : CUDA_SUCCESS;
}

CUresult setting_parse_set(const char *setting, const char *text, const char *const *names, uint32_t *set,
                           Diagnostic *diagnostic)
{
    Word list = word_of(text);
    if (!list.length)
        return CUDA_SUCCESS;
    uint32_t members = 0;
    for (const char *next = list.start; *next; next += *next == ',') {
        size_t length = strcspn(next, ",");
        Word word = trimmed(next, length);
        next += length;
        if (!word.length)
            continue;
        int choice = 0;
        TRY(find_name(setting, word, names, &choice, diagnostic));
        members |= 1U << choice;
    }
    *set = members;
    return CUDA_SUCCESS;
}

CUresult setting_parse_number(const char *setting, const char *text, uint64_t least, uint64_t most, uint64_t *number,
                              Diagnostic *diagnostic)
{
    Word word = word_of(text);
    if (!word.length)
        return CUDA_SUCCESS;
    char *end;
    errno = 0;
    uint64_t value = strtoull(word.start, &end, 10);
    if (!isdigit((unsigned char)word.start[0]) || end != word.start + word.length || errno || value < least ||
        value > most)
        return diagnose(diagnostic, CUDA_ERROR_INVALID_VALUE,
                        "%s cannot be '%.*s'; use a whole number from %" PRIu64 " to %" PRIu64, setting, word.length,
                        word.start, least, most);
    *number = value;
    return CUDA_SUCCESS;
}

CUresult setting_choice(const char *setting, const char *const *names, int *choice, Diagnostic *diagnostic)
{
    return setting_parse_choice(setting, os_environment(setting), names, choice, diagnostic);
}

CUresult setting_set(const char *setting, const char *const *names, uint32_t *set, Diagnostic *diagnostic)
{
    return setting_parse_set(setting, os_environment(setting), names, set, diagnostic);
}

CUresult setting_number(const char *setting, uint64_t least, uint64_t most, uint64_t *number, Diagnostic *diagnostic)
{
    return setting_parse_number(setting, os_environment(setting), least, most, number, diagnostic);
}

const char *setting_path(const char *setting)
{
    return word_of(os_environment(setting)).length ? os_environment(setting) : NULL;
}

#define HIP_SDKS "C:/Program Files/AMD/ROCm"

/* Each release has a folder named by its number, and they are visited in order. */
static void note_sdk(const char *name, OsPathKind kind, void *newest)
{
    if (kind == OS_PATH_FOLDER)
        snprintf(newest, OS_PATH_BYTES, HIP_SDKS "/%s", name);
}

void setting_rocm_folder(char *folder, size_t size)
{
    char usual[OS_PATH_BYTES] = OS_CHOOSE("/opt/rocm", HIP_SDKS);
    const char *root = setting_path(OS_CHOOSE("ROCM_PATH", "HIP_PATH"));
    if (!root && OS_IS_WINDOWS)
        os_directory_list(HIP_SDKS, note_sdk, usual);
    snprintf(folder, size, "%s/%s", root ? root : usual, OS_CHOOSE("lib", "bin"));
}
