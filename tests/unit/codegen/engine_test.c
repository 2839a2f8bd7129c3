/* The LLVM engine, on IR that is written by hand. */
#include "codegen/engine/engine.h"

#include <llvm-c/Support.h>
#include <string.h>

#include "support.h"

/* The SLP vectoriser would pair the two products. */
static const char squares[] = "target triple = \"amdgcn-amd-amdhsa\"\n"
                              "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n"
                              "  %q = getelementptr half, ptr addrspace(1) %p, i64 1\n"
                              "  %a = load half, ptr addrspace(1) %p, align 4\n"
                              "  %b = load half, ptr addrspace(1) %q\n"
                              "  %c = fmul half %a, %a\n"
                              "  %d = fmul half %b, %b\n"
                              "  store half %c, ptr addrspace(1) %p, align 4\n"
                              "  store half %d, ptr addrspace(1) %q\n"
                              "  ret void\n"
                              "}\n";

static void options_outlast_a_comgr_that_resets_them(void **state)
{
    (void)state;
    Target target;
    Diagnostic diagnostic;
    Arena arena = {0};
    assert_true(amdgpu_find_target("gfx1100", &target));
    for (int round = 0; round < 2; round++) {
        Compilation compilation = {&arena, &target, &diagnostic, {squares, strlen(squares)}, 0};
        assert_int_equal(llvm_compile(&compilation, CODEGEN_STAGE_OPTIMISED_IR), CUDA_SUCCESS);
        assert_non_null(strstr(compilation.bytes.data, "fmul half"));
        LLVMParseCommandLineOptions(2, (const char *[]){"comgr", "-vectorize-slp=true"}, NULL);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(options_outlast_a_comgr_that_resets_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
