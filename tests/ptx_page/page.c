/* Prints docs/ptx.md from the table of instructions. Each word of each form is tried on each kind of target, with the
 * form's other groups at their first alternative, so the page also shows that every form lowers to valid IR. */
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "probe.h"
#include "ptx/bounds.h"
#include "ptx/vocabulary.h"

static const struct {
    PtxOpcode opcode;
    const char *words;
} forms[] = {
#define FORM(opcode, words, operands) {PTX_OP_##opcode, words},
#include "ptx/forms.def"
#undef FORM
};

static const struct {
    const char *name;
    const char *target;
} targets[] = {{"CDNA", "gfx942"}, {"RDNA", "gfx1100"}, {"CPU", "x86-64-v3"}, {"NVIDIA", "sm_86"}};

#define EVERYWHERE ((1U << COUNT_OF(targets)) - 1)

static const char introduction[] = "# PTX\n\n"
                                   "<!-- Made from src/ptx/forms.def by the target update_ptx_page. -->\n\n"
                                   "Cuprite reads PTX up to ISA %d.%d, for any `.target`, with 64-bit addresses. Text "
                                   "that is not PTX fails its module\n"
                                   "with `CUDA_ERROR_INVALID_PTX`. An instruction that is refused below, or one from a "
                                   "later ISA, fails only the kernels\n"
                                   "that reach it. Either way the message gives the line.\n\n"
                                   "## Limits\n\n"
                                   "| | at most |\n|---|---|\n"
                                   "| text of a module | %d GiB |\n"
                                   "| text of a kernel, with all that it reaches | %d MiB |\n"
                                   "| nesting of blocks, brackets and operators | %d |\n"
                                   "| registers declared in a function | %d |\n"
                                   "| dimensions of an array | %d |\n"
                                   "| `.const` variables of a module | %d KiB |\n"
                                   "| static `.shared` variables of a kernel | %d KiB |\n"
                                   "| parameters of a kernel | %d bytes |\n\n";

static const char emulation[] =
    "## Native and emulated\n\n"
    "Whatever is not listed here or refused is native: one instruction or a few.\n\n"
    "| | Vega, RDNA 1 and 2 | CDNA | RDNA 3 and 4 | CPU | NVIDIA |\n|---|---|---|---|---|---|\n"
    "| `add`, `mul`, `fma` with `.rz`, `.rm`, `.rp` | native | native | native | emulated | native |\n"
    "| `div`, `rcp`, `sqrt` with those | emulated | emulated | emulated | emulated | native |\n"
    "| `cvt` with those | emulated | emulated | emulated | emulated | emulated |\n"
    "| `.ftz` on `f32` | native (1) | native (1) | native (1) | emulated | emulated |\n"
    "| `f16` arithmetic | native | native | native | emulated | native |\n"
    "| `bf16`, `tf32` and smaller floats | emulated | emulated | emulated | emulated | emulated |\n"
    "| `.approx` functions but `tanh` | native | native | native | emulated | native |\n"
    "| `dp4a` | native (2) | native (2) | native | emulated | native |\n"
    "| `tanh`, `dp2a`, `fns`, video instructions | emulated | emulated | emulated | emulated | emulated |\n"
    "| `mma`, `wmma` on `f16`, `bf16`, 4- and 8-bit types | emulated | MFMA (3) | WMMA (4) | emulated | native (4) |\n"
    "| `mma`, `wmma` on `tf32` | emulated | emulated | emulated | emulated | native |\n"
    "| `mma`, `wmma` on `f64` and `b1` | emulated | emulated | emulated | emulated | emulated |\n"
    "| `ldmatrix` | emulated | emulated | emulated | emulated | native |\n"
    "| `stmatrix`, `movmatrix`, `match`, `redux` | emulated | emulated | emulated | emulated | emulated |\n"
    "| `cp.async`, `mbarrier`, textures, surfaces | emulated | emulated | emulated | emulated | emulated |\n\n"
    "1. If no instruction of the kernel needs `f32` subnormals, as under `--use_fast_math`.\n"
    "2. With operands of one signedness, on the chips that have `v_dot4`.\n"
    "3. As (4), but not for `u8`, `bf16` on gfx908, or where the two warps of a wave may have branched apart. "
    "gfx90a's\n"
    "   MFMA flushes subnormal operands.\n"
    "4. For shapes of 16 rows or more. Sparse operands are made dense first.\n\n"
    "## Instructions\n\n"
    "| instruction | types | modifiers and spaces | refused |\n|---|---|---|---|\n";

typedef struct Row {
    Arena *arena;
    const char *opcode;
    Map seen;
    Text types;
    Text modifiers;
    Text refused;
    bool is_translated;
} Row;

static void list(Row *row, Text *column, const char *word, const char *note)
{
    const char *entry = arena_format(row->arena, "`%s`%s", word, note);
    void **slot = map_slot(&row->seen, row->arena, entry, strlen(entry));
    if (!*slot)
        text_format(column, row->arena, "%s%s", column->length ? " " : "", entry);
    *slot = row;
}

static const char *first_alternative(Arena *arena, const char *text)
{
    return arena_string(arena, text, strcspn(text, "|? "));
}

/* The form's mnemonic with `word`, which points into its words. NULL gives the plainest one. */
static const char *spell(const Row *row, const char *words, const char *word)
{
    const char *mnemonic = row->opcode;
    for (const char *group = words; *(group += strspn(group, " ")) && *group != '*'; group += strcspn(group, " ")) {
        const char *end = group + strcspn(group, " ");
        bool has_word = word && word >= group && word < end;
        if (has_word || end[-1] != '?')
            mnemonic =
                arena_format(row->arena, "%s.%s", mnemonic, first_alternative(row->arena, has_word ? word : group));
    }
    return mnemonic;
}

/* Lists the mnemonic if any target refuses it, and says whether some target translates it. */
static bool try_mnemonic(Row *row, const char *mnemonic, const char *ending)
{
    unsigned refusing = 0;
    const char *names = "";
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        Verdict verdict = probe(row->arena, mnemonic, targets[i].target);
        if (verdict == VERDICT_BROKEN)
            arena_abandon(row->arena, CUDA_ERROR_INVALID_PTX);
        if (verdict == VERDICT_REFUSED) {
            names = arena_format(row->arena, "%s%s%s", names, refusing ? ", " : "", targets[i].name);
            refusing |= 1U << i;
        }
    }
    if (refusing)
        list(row, &row->refused, arena_format(row->arena, "%s%s", mnemonic + strlen(row->opcode), ending),
             refusing == EVERYWHERE ? "" : arena_format(row->arena, " (on %s)", names));
    return refusing != EVERYWHERE;
}

static void add_form(Row *row, const char *words)
{
    bool is_open = strchr(words, '*');
    if (!is_open && !try_mnemonic(row, spell(row, words, NULL), "..."))
        return;
    row->is_translated |= !is_open;
    for (const char *at = words; *(at += strspn(at, "|? ")) && *at != '*'; at += strcspn(at, "|? ")) {
        const char *word = first_alternative(row->arena, at);
        if (try_mnemonic(row, spell(row, words, at), is_open ? "..." : ""))
            list(row, ptx_find_type(word, strlen(word)) ? &row->types : &row->modifiers, word, "");
    }
}

static void print_row(void *data)
{
    Row *row = data;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (strcmp(ptx_opcode_name(forms[i].opcode), row->opcode) == 0)
            add_form(row, forms[i].words);
    printf("| `%s` | %s | %s | %s |\n", row->opcode, text_string(&row->types), text_string(&row->modifiers),
           row->is_translated ? text_string(&row->refused) : "all");
}

int main(void)
{
    printf(introduction, PTX_NEWEST_VERSION / 10, PTX_NEWEST_VERSION % 10, PTX_MAX_TEXT_BYTES >> 30,
           PTX_MAX_SLICE_BYTES >> 20, PTX_MAX_NESTING, PTX_MAX_REGISTERS, PTX_MAX_DIMENSIONS,
           PTX_MAX_CONSTANT_BYTES >> 10, PTX_MAX_STATIC_SHARED_BYTES >> 10, PTX_MAX_PARAMETER_BYTES);
    fputs(emulation, stdout);
    for (PtxOpcode opcode = 0; opcode < PTX_OP_COUNT; opcode++) {
        Arena arena = {0};
        CUresult result = arena_run(&arena, print_row, &(Row){.arena = &arena, .opcode = ptx_opcode_name(opcode)});
        arena_free(&arena);
        if (result != CUDA_SUCCESS)
            return 1;
    }
    return 0;
}
