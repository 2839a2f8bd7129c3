/* cuprite scan: the kernels of a module.
 *
 * A large library has a gigabyte of PTX, which is too much to translate, but only some hundreds of different words in
 * it: instructions with their modifiers, and special registers. So the text is only skimmed, and the compiler is asked
 * about a kernel when it has a word that no accepted kernel had. A file's first small kernels are asked about anyway.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "compile.h"
#include "ptx/bounds.h"
#include "scan.h"

enum {
    ALWAYS_CHECKED_BYTES = 256 << 10, /* a module this small is parsed even if it has no new word */
    ALWAYS_CHECKED_KERNELS = 32,
    MOST_LINKED_BYTES = 64 << 20
};

typedef struct Word {
    bool is_accepted;
    const char *refusal; /* where the word alone is the cause */
} Word;

typedef struct Span {
    const char *start;
    size_t length;
} Span;

/* The function that is being skimmed. */
typedef struct Function {
    bool is_kernel;
    bool has_parameters;
    bool has_work; /* it reads a parameter or decides something */
    bool calls;
    bool traps;
} Function;

typedef struct Skim {
    bool accepts; /* the text is known to translate */
    bool has_new_word;
    const char *refusal;
    Function function;
    uint64_t kernels;
    uint64_t placeholders;
} Skim;

static Map words;

static bool starts_with(Span span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

static bool contains(Span span, const char *part)
{
    for (; span.length; span.start++, span.length--)
        if (starts_with(span, part))
            return true;
    return false;
}

static void meet_word(Skim *skim, Span text)
{
    Word *word = map_get(&words, text.start, text.length);
    if (!word) {
        word = ARENA_NEW(&command_arena, Word);
        *map_slot(&words, &command_arena, arena_string(&command_arena, text.start, text.length), text.length) = word;
    }
    word->is_accepted |= skim->accepts;
    skim->has_new_word |= !word->is_accepted;
    if (!skim->refusal)
        skim->refusal = word->refusal;
}

/* Where the real code is NVIDIA's machine code, the PTX may ignore its parameters, and only complain. */
static void end_function(Skim *skim)
{
    Function function = skim->function;
    skim->kernels += function.is_kernel;
    skim->placeholders +=
        function.is_kernel && !function.has_work && (function.traps || (function.calls && function.has_parameters));
    skim->function = (Function){0};
}

static void skim_directive(Skim *skim, Span word, Span statement)
{
    if (starts_with(word, ".loc") || starts_with(word, ".reg") || starts_with(word, ".b"))
        return;
    if (contains(word, "cluster"))
        meet_word(skim, word);
    statement.length = MIN(statement.length, 32); /* the name is not a directive, and may be long */
    if (contains(statement, ".entry") || contains(statement, ".func")) {
        end_function(skim);
        skim->function.is_kernel = contains(statement, ".entry");
    }
    /* A call's arguments are declared as a kernel's parameters are, but end in a semicolon. */
    if (starts_with(word, ".param") && statement.start[strcspn(statement.start, ";\n")] != ';')
        skim->function.has_parameters = true;
}

/* Only mov and cvt read one, as their last operand. Other registers have short names. */
static void skim_special_register(Skim *skim, Span statement)
{
    const char *end = statement.start + statement.length;
    const char *name = end;
    while (name > statement.start && name[-1] != '%' && name[-1] != ',')
        name--;
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz_");
    if (name > statement.start && name[-1] == '%' && length > 3)
        meet_word(skim, (Span){name - 1, length + 1});
}

static void skim_instruction(Skim *skim, Span word, Span statement)
{
    Function *function = &skim->function;
    bool traps = starts_with(word, "trap") || starts_with(word, "brkpt");
    /* Any other word without a dot may be a name, on a line that continues a call. */
    if (memchr(word.start, '.', word.length) || traps)
        meet_word(skim, word);
    if (starts_with(word, "mov") || starts_with(word, "cvt"))
        skim_special_register(skim, statement);
    if (function->has_work)
        return;
    function->traps |= traps;
    function->calls |= starts_with(word, "call");
    function->has_work = !starts_with(word, "st.") && contains(word, ".param") && !contains(statement, "retval");
}

static void skim_text(Skim *skim, const char *at)
{
    while (*at) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || (at[length] && strchr("._:$", at[length])))
            length++;
        if (*at == '@' || *at == '/') {
            skim->function.has_work |= *at == '@';
            at += strcspn(at, *at == '@' ? " \t\n" : "\n");
        } else if (!length || at[length - 1] == ':') {
            at += MAX(length, 1);
        } else {
            Span statement = {at, strcspn(at, ";\n")};
            if (*at == '.')
                skim_directive(skim, (Span){at, length}, statement);
            else if (islower((unsigned char)*at))
                skim_instruction(skim, (Span){at, length}, statement);
            at += statement.length;
        }
    }
    end_function(skim);
}

/* The part of a diagnostic that is the same for every kernel. */
static const char *reason_of(const Diagnostic *diagnostic, const char *kernel)
{
    const char *reason = strstr(diagnostic->text, "error: ");
    reason = reason ? reason + strlen("error: ") : diagnostic->text;
    const char *subject = arena_format(&command_arena, "kernel %s ", kernel);
    if (strncmp(reason, subject, strlen(subject)) == 0)
        reason += strlen(subject);
    const char *end = strstr(reason, " (in kernel");
    return arena_string(&command_arena, reason, end ? (size_t)(end - reason) : strcspn(reason, "\n"));
}

static void blame_word(const char *reason)
{
    bool is_whole_cause = strstr(reason, "' is an instruction that") || strstr(reason, "' has the modifier");
    Word *word = is_whole_cause ? map_get(&words, reason + 1, strcspn(reason + 1, "'")) : NULL;
    if (word && !word->is_accepted)
        word->refusal = reason;
}

static void count_refusal(Findings *findings, const char *reason, const char *kernel)
{
    size_t i = 0;
    while (i < findings->refusals.count && strcmp(findings->refusals.items[i].reason, reason) != 0)
        i++;
    if (i == findings->refusals.count)
        VECTOR_PUSH(&command_arena, &findings->refusals,
                    (Refusal){reason, arena_string(&command_arena, kernel, strlen(kernel)), 0});
    findings->refusals.items[i].kernel_count++;
    findings->refused_kernels++;
}

static CUresult check_kernel(Program *program, uint32_t number, const char *target, Arena *arena, Findings *findings,
                             Diagnostic *diagnostic)
{
    const char *name = program_kernel(program, number).name;
    const char *slice;
    Skim skim = {0};
    size_t size;
    CUresult sliced = program_slice(program, number, arena, &slice, &size, diagnostic);
    if (sliced != CUDA_SUCCESS && sliced != CUDA_ERROR_NOT_SUPPORTED)
        return sliced;
    if (size > PTX_MAX_SLICE_BYTES) {
        count_refusal(findings, reason_of(diagnostic, name), name);
        return CUDA_SUCCESS;
    }
    skim_text(&skim, slice);
    /* The driver also tells a placeholder by the machine code beside it. */
    if (sliced == CUDA_ERROR_NOT_SUPPORTED) {
        findings->placeholder_kernels += !skim.placeholders;
        skim.refusal = "its PTX is a placeholder for machine code";
    }
    bool is_early = size <= ALWAYS_CHECKED_BYTES && findings->checked_kernels++ < ALWAYS_CHECKED_KERNELS;
    if ((skim.has_new_word || is_early) && !skim.refusal) {
        CompileOptions options = {.target = target, .engine = compiler_engine(), .stage = CODEGEN_STAGE_IR};
        CUresult result = compile_kernels(&options, program, number, 1, arena, &(CodegenJob){0}, diagnostic);
        if (result == CUDA_SUCCESS)
            skim_text(&(Skim){.accepts = true}, slice);
        else if (result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_INVALID_PTX)
            blame_word(skim.refusal = reason_of(diagnostic, name));
        else
            return result;
    }
    if (skim.refusal)
        count_refusal(findings, skim.refusal, name);
    return CUDA_SUCCESS;
}

static void count_invalid(Findings *findings, const Diagnostic *diagnostic)
{
    if (findings->invalid_modules++ == 0)
        findings->first_invalidity = arena_string(&command_arena, diagnostic->text, strcspn(diagnostic->text, "\n"));
}

static CUresult check_kernels(const void *bytes, size_t size, const char *target, Findings *findings,
                              Diagnostic *diagnostic)
{
    Program *program;
    TRY(program_open(&(ProgramImage){bytes, size, "PTX", true}, &program, diagnostic));
    program_keep_text(program);
    bool is_valid = program_prepare(program, diagnostic) == CUDA_SUCCESS;
    if (!is_valid)
        count_invalid(findings, diagnostic);
    Arena arena = {0};
    CUresult result = CUDA_SUCCESS;
    for (uint32_t i = 0; is_valid && result == CUDA_SUCCESS && i < program_kernel_count(program); i++) {
        result = check_kernel(program, i, target, &arena, findings, diagnostic);
        arena_reset(&arena);
    }
    arena_free(&arena);
    program_release(program);
    return result;
}

/* Counts the kernels, and says whether they need a closer look. */
static CUresult skim_module(const ImagePtx *ptx, Findings *findings, bool *needs_check, size_t *size,
                            Diagnostic *diagnostic)
{
    char *text;
    TRY(image_decode(ptx, &text, size, diagnostic));
    Skim skim = {0};
    skim_text(&skim, text);
    free(text);
    findings->modules_with_ptx++;
    findings->kernels += skim.kernels;
    findings->placeholder_kernels += skim.placeholders;
    *needs_check = skim.has_new_word || *size <= ALWAYS_CHECKED_BYTES;
    return CUDA_SUCCESS;
}

bool scan_has_unchecked_code(const Findings *findings)
{
    return findings->linked_bytes > MOST_LINKED_BYTES;
}

static CUresult keep_part(const ProgramImage *part, size_t text_bytes, Findings *findings, Diagnostic *diagnostic)
{
    findings->linked_bytes += text_bytes;
    if (scan_has_unchecked_code(findings))
        return CUDA_SUCCESS;
    if (!findings->linker)
        TRY(program_linker_create(&findings->linker));
    if (program_linker_add(findings->linker, part, diagnostic) != CUDA_SUCCESS)
        count_invalid(findings, diagnostic);
    return CUDA_SUCCESS;
}

CUresult scan_link_parts(const char *target, Findings *findings, Diagnostic *diagnostic)
{
    void *image;
    size_t size;
    if (!findings->linker || scan_has_unchecked_code(findings))
        return CUDA_SUCCESS;
    if (program_linker_complete(findings->linker, &image, &size, diagnostic) == CUDA_SUCCESS)
        return check_kernels(image, size, target, findings, diagnostic);
    count_invalid(findings, diagnostic);
    return CUDA_SUCCESS;
}

void scan_forget_parts(Findings *findings)
{
    if (findings->linker)
        program_linker_destroy(findings->linker);
    findings->linker = NULL;
}

CUresult scan_module(const void *bytes, size_t size, ImageCode code, const char *target, Findings *findings,
                     Diagnostic *diagnostic)
{
    Image image;
    CUresult result = image_open(bytes, size, &image, diagnostic);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
        findings->modules_without_ptx += !image_is_without_code(bytes, size);
        return CUDA_SUCCESS;
    }
    TRY(result);
    bool needs_check = false;
    size_t text_bytes;
    result = skim_module(image.parts, findings, &needs_check, &text_bytes, diagnostic);
    image_close(&image);
    TRY(result);
    if (code == IMAGE_CODE_RELOCATABLE)
        return keep_part(&(ProgramImage){bytes, size, "PTX", true}, text_bytes, findings, diagnostic);
    return needs_check ? check_kernels(bytes, size, target, findings, diagnostic) : CUDA_SUCCESS;
}
