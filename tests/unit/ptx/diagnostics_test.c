/* What is refused, and what is said about it. */
#include <stdio.h>
#include <string.h>

#include "ptx/bounds.h"
#include "support.h"

static void a_diagnostic_shows_the_line_and_a_caret(void **state)
{
    (void)state;
    const char *expected = "m.ptx:6:15: error: '%x' is not declared\n"
                           "line 6 |  mov.u32 %r0, %x;\n"
                           "       |               ^";
    assert_int_equal(try_index(HEADER KERNEL("\tmov.u32 %r0, %x;")), CUDA_ERROR_INVALID_PTX);
    assert_string_equal(diagnostic.text, expected);
    try_index(
        ".version 8.7\r\n.target sm_86\r\n/* a\r\nb */\r\n.entry k() { .reg .b32 %r0;\r\n\tmov.u32 %r0, %x;\r\n}");
    assert_string_equal(diagnostic.text, expected);
}

static void a_long_line_is_shown_around_the_caret(void **state)
{
    (void)state;
    assert_invalid(repeated(HEADER ".entry k() {", " ret;", 1000, " oops; }"), "m.ptx:4:5014:");
    assert_mentions("ret; oops; }\n");
    assert_in_range(strlen(diagnostic.text), 1, 400);
}

static void what_does_not_start_as_ptx_is_no_image(void **state)
{
    (void)state;
    assert_int_equal(try_index(""), CUDA_ERROR_INVALID_IMAGE);
    assert_int_equal(try_index(".VERSION 8.7\n.target sm_86"), CUDA_ERROR_INVALID_IMAGE);
    assert_mentions("'.version'");
    assert_int_equal(try_index("\xef\xbb\xbf" HEADER), CUDA_ERROR_INVALID_IMAGE);
    assert_mentions("byte order mark");
}

static const char *text_of(const char *valid, const char *invalid)
{
    static char text[512];
    snprintf(text, sizeof text, "%s%s\n//\nret;\nret;\n%s }%64s",
             HEADER ".entry k() {\n.reg .b32 %r<4>; .reg .f32 %f;\n", valid, invalid, "");
    return text;
}

/* An instruction with the shape of an earlier one is passed over, so whatever differs must be part of its shape. */
static void a_fault_is_found_after_a_like_instruction(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"add.s32 %r0, %r1, %r3;", "add.s32 %r0, %r1, %r4;", "'%r4' is not declared"},
        {"add.s32 %r0, %r1, %r3;", "add.s32 %r0, %r1, %r10;", "'%r10' is not declared"},
        {".reg .b64 %q<4>; add.s32 %r0, %r1, %r3;", "add.s32 %r0, %r1, %q3;", "operand 3"},
        {"add.s32 %r0, %r1, %r3;", "{ .reg .b64 %r<2>; add.s32 %r2, %r2, %r1; }", "operand 3"},
        {"add.s32 %r0, %r1, %r3;", "{ .reg .b64 %r1; add.s32 %r2, %r2, %r1; }", "operand 3"},
        {"{ .reg .b32 %s<2>; add.s32 %s0, %s0, %s1; }", "add.s32 %s0, %s0, %s1;", "'%s0' is not declared"},
        {"add.s32 %r0+0, %r1, 1;", "add.s32 %r0+4, %r1, 1;", "operand 1"},
        {"add.s32 %r0, %r1, 10;", "add.s32 %r0, %r1, 09;", "not a number"},
        {"add.s32 %r0, %r1, 10;", "add.s32 %r0, %r1, 1a;", "not a number"},
        {"add.f32 %f, %f, 0f3F800000;", "add.f32 %f, %f, 0f3F80000G;", "not a number"},
        {"add.f32 %f, %f, 0f3F800000;", "add.f32 %f, %f, 1;", "operand 3"},
        {".reg .b32 a, b; { a: bra a; }", "bra b;", "no label 'b'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *body = text_of(cases[i][0], cases[i][1]);
        assert_invalid(body, cases[i][2]);
        assert_mentions("m.ptx:10:");
    }
}

static void faults_of_the_text_are_named(void **state)
{
    (void)state;
    assert_invalid("// by hand\r.version 8.7\r.target sm_86\r", "CR alone");
    assert_invalid(".version 8.7\r.target sm_86 // Ampere\r.entry k() { ret; }\r\n", "CR alone");
    must_index(".version 8.7\r.target sm_86\r.entry k() { ret; }\r");
    assert_invalid(HEADER "/* open", "comment has no end");
    assert_invalid(HEADER ".file 1 \"open\n", "string has no end");
    assert_invalid(HEADER "\n// \xc3\xa9", "m.ptx:5:4: error: PTX must be ASCII");
    assert_invalid(HEADER ".entry k() { ret;", "the text ends");
    assert_invalid(HEADER ".global .u32 x = 18446744073709551616;", "not a number");
    assert_invalid(HEADER ".global .u32 x = 09;", "not a number");
    assert_invalid(HEADER ".global .f32 x = 0f3F80;", "not a number");
    assert_invalid(HEADER ".global .u32 x = 1 / 0;", "division by zero");
    assert_invalid(".version 8.7\n.target sm_86\n.address_size 32", "must be 64");
    assert_invalid(".version 8.7\n.target gfx1100", "'gfx1100'");
}

static void faults_of_declarations_are_named(void **state)
{
    (void)state;
    assert_invalid(HEADER ".global .u32 x; .global .u32 x;", "'x' is defined twice");
    assert_invalid(HEADER ".global .u32 x; .func x() { ret; }", "'x' is declared in two ways");
    assert_invalid(HEADER ".func f(.param .b32 a); .func f(.param .b64 a) { ret; }", "two ways");
    assert_invalid(HEADER ".global .u32 x[2] = {1, 2, 3};", "too many initial values");
    assert_invalid(HEADER ".shared .u32 x = 1;", "cannot have an initial value");
    assert_invalid(HEADER ".global .u32 x[];", "needs a size");
    assert_invalid(HEADER ".global .align 3 .u32 x;", "power of two");
    assert_invalid(HEADER ".extern .global .u32 x;" KERNEL("ld.u32 %r0, [x];"), "'x' is used but not defined");
    assert_invalid(HEADER KERNEL("a: a: ret;"), "'a' is declared twice");
    assert_invalid(HEADER KERNEL("{ inner: ret; } bra inner;"), "no label 'inner'");
    assert_invalid(HEADER KERNEL("mov.u32 %r4, 0;"), "'%r4' is not declared");
}

static void faults_of_instructions_are_named(void **state)
{
    (void)state;
    assert_invalid(HEADER KERNEL("ADD.u32 %r0, %r0, 1;"), "no instruction 'ADD.u32'");
    assert_invalid(HEADER KERNEL("add.fast.u32 %r0, %r0, 1;"), "cannot take '.fast'");
    assert_invalid(HEADER KERNEL("mul.u32 %r0, %r0, 1;"), "not a form of 'mul'");
    assert_invalid(HEADER KERNEL("cvt.f32.s32 %f, %r0;"), "not a form of 'cvt'");
    assert_invalid(HEADER KERNEL("add.u32 %r0, %r0;"), "needs more operands");
    assert_invalid(HEADER KERNEL("add.u32 %r0, %r0, %f;"), "m.ptx:6:19: error: operand 3");
    assert_invalid(HEADER KERNEL("add.u32 %d, %r0, 1;"), "operand 1");
    assert_invalid(HEADER KERNEL("add.u32 %r0, %tid.x, 1;"), "operand 2");
    assert_invalid(HEADER KERNEL("ld.v2.u32 {%r0, %r1, %r2}, [%d];"), "operand 1");
    assert_invalid(HEADER ".shared .u32 s;" KERNEL("ld.global.u32 %r0, [s];"), "operand 2");
    assert_invalid(HEADER KERNEL("@%r0 ret;"), "guard");
    assert_invalid(HEADER ".func f(.reg .b32 a) { ret; }" KERNEL("call f, (%d);"), "declaration of 'f'");
    assert_invalid(HEADER KERNEL("call %d, (%r0);"), "needs a prototype");
}

static void nesting_is_limited(void **state)
{
    (void)state;
    const size_t deep = 100000;
    const char *opened = repeated(HEADER ".entry k() ", "{", PTX_MAX_NESTING, "");
    must_index(repeated(opened, "}", PTX_MAX_NESTING, ""));
    assert_invalid(repeated(HEADER ".entry k() ", "{", PTX_MAX_NESTING + 1, ""), "nesting");
    assert_invalid(repeated(HEADER ".global .u32 x = ", "(", deep, ""), "nesting");
    assert_invalid(repeated(HEADER ".global .u32 x = ", "-", deep, ""), "nesting");
    assert_invalid(repeated(HEADER ".global .u32 x = ", "1 ? ", deep, ""), "nesting");
    assert_invalid(repeated(HEADER ".global .u32 x[1]; .entry k() { st.u32 ", "x[", deep, ""), "nesting");
    assert_invalid(repeated(HEADER ".global .u32 x", "[1]", PTX_MAX_DIMENSIONS + 1, ";"), "dimensions");
}

static void sizes_are_limited(void **state)
{
    (void)state;
    must_index(HEADER ".entry k() { .reg .b32 %r<16777216>; mov.u32 %r16777215, 0; }");
    assert_int_equal(must_parse("k")->kernel->variable_count, 1);
    assert_invalid(HEADER ".entry k() { .reg .b32 %r<16777216>, one; }", "number of registers");
    assert_invalid(HEADER ".entry k() { .reg .b32 %r<4294967297>; }", "number of registers");
    assert_invalid(HEADER ".global .b64 x[1 << 31][1 << 31];", "1 TiB");
    assert_invalid(HEADER ".const .b8 a[65536], b;", "65536");
    assert_invalid(HEADER ".entry k(.param .b8 p[32765]) { ret; }", "32764");
    assert_invalid(HEADER ".shared .b8 s[49153];" KERNEL("mov.u32 %r0, s;"), "49152");

    /* The size alone decides, so no such text is needed. */
    PtxIndex *index;
    assert_int_equal(ptx_index_build("m.ptx", HEADER, (size_t)PTX_MAX_TEXT_BYTES + 1, &index, &diagnostic),
                     CUDA_ERROR_INVALID_PTX);
    assert_mentions("1 GiB");
}

static void newer_ptx_fails_only_the_kernels_that_reach_it(void **state)
{
    (void)state;
    must_index(".version 12.0\n.target sm_200\n.address_size 64\n"
               ".func f() {\n  { teleport.far; } }\n"
               ".entry bad() { call f; }\n"
               ".entry good() { ret; }");
    assert_int_equal(must_parse("good")->kernel->instruction_count, 1);
    PtxModule *module;
    assert_int_equal(try_parse("bad", &module), CUDA_ERROR_INVALID_PTX);
    assert_mentions("m.ptx:5:5: error: there is no instruction 'teleport.far' (this is PTX 12.0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_diagnostic_shows_the_line_and_a_caret),
        cmocka_unit_test(a_long_line_is_shown_around_the_caret),
        cmocka_unit_test(what_does_not_start_as_ptx_is_no_image),
        cmocka_unit_test(a_fault_is_found_after_a_like_instruction),
        cmocka_unit_test(faults_of_the_text_are_named),
        cmocka_unit_test(faults_of_declarations_are_named),
        cmocka_unit_test(faults_of_instructions_are_named),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(sizes_are_limited),
        cmocka_unit_test(newer_ptx_fails_only_the_kernels_that_reach_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
