/* Kernels of ggml that race. The stand-ins here have their names and parameters. Those for outputs that overlap an
 * input reverse it, one element for each block, which no order of the blocks gets right in place. */
#include <stdio.h>

#include "support.h"

enum {
    EXPERTS = 4,
    ROWS = 1024,
    COUNT = ROWS * EXPERTS
};

typedef struct Kind {
    const char *name;
    const char *parameters; /* with `in` and `out` among them */
    unsigned in, out;
    int numbers[18]; /* the other parameters */
} Kind;

#define WORD(name) ", .param .u32 " #name
#define THREE_WORDS(name) ", .param .align 4 .b8 " #name "[12]"

static const Kind gated_product = {
    "_Z13mul_mat_vec_fI6__halffLi1ELi256ELb1EEvPKT_PKfPKi31ggml_cuda_mm_fusion_args_devicePfiiiii5uint3iiiSA_iii",
    ".param .u64 x, .param .u64 in, .param .u64 ids, .param .align 8 .b8 fusion[32], .param .u64 out" WORD(a) WORD(b)
        WORD(c) WORD(d) WORD(e) THREE_WORDS(f) WORD(g) WORD(h) WORD(i) THREE_WORDS(j) WORD(k) WORD(l) WORD(m),
    1,
    4,
    {[5] = COUNT / 2}};
static const Kind router = {"_Z13topk_moe_cudaILi4ELb0EEvPKfPfPiS2_iiff15topk_moe_config",
                            ".param .u64 in, .param .u64 out, .param .u64 ids, .param .u64 bias" WORD(a) WORD(b) WORD(c)
                                WORD(d) ", .param .align 1 .b8 config[3]",
                            0,
                            1,
                            {[4] = ROWS, [5] = EXPERTS}};
static const Kind older_router = {"_Z13topk_moe_cudaILi4ELb1ELb0EEvPKfPfPiiif",
                                  ".param .u64 in, .param .u64 weights, .param .u64 out" WORD(a) WORD(b) WORD(c),
                                  0,
                                  2,
                                  {[3] = ROWS, [4] = 1}};

static CUfunction load_stand_in(const Kind *kind)
{
    char ptx[2048];
    snprintf(ptx, sizeof ptx,
             PTX_HEADER ".visible .entry %s(%s) {\n.reg .u32 n, v;\n.reg .u64 p, q;\n"
                        "ld.param.u64 p, [in];\nld.param.u64 q, [out];\nmov.u32 n, %%ctaid.x;\n"
                        "mad.wide.u32 q, n, 4, q;\nsub.u32 n, %d, n;\nmad.wide.u32 p, n, 4, p;\n"
                        "ld.global.u32 v, [p];\nst.global.u32 [q], v;\n}\n",
             kind->name, kind->parameters, COUNT - 1);
    return load_kernel(ptx, kind->name, &(CUmodule){0});
}

static void launch_stand_in(const Kind *kind, CUfunction function, CUdeviceptr in, CUdeviceptr out, CUstream stream)
{
    uint64_t values[18][4] = {0};
    void *parameters[18];
    for (unsigned i = 0; i < 18; i++) {
        values[i][0] = i == kind->in ? in : i == kind->out ? out : (uint64_t)kind->numbers[i];
        parameters[i] = values[i];
    }
    OK(cuLaunchKernel(function, COUNT, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
}

static void fill(CUdeviceptr in)
{
    unsigned words[COUNT];
    for (unsigned i = 0; i < COUNT; i++)
        words[i] = i;
    OK(cuMemcpyHtoD_v2(in, words, sizeof words));
    OK(cuCtxSynchronize());
}

static void expect_reversed(CUdeviceptr out)
{
    unsigned words[COUNT];
    OK(cuCtxSynchronize());
    OK(cuMemcpyDtoH_v2(words, out, sizeof words));
    for (unsigned i = 0; i < COUNT; i++)
        assert_int_equal(words[i], COUNT - 1 - i);
}

/* The launches with no overlap come first, since a kernel remembers its latest launch. The graph has
 * several steps, so that the back end gets a graph of its own, and is updated from one shift to the next. */
static void check(const Kind *kind)
{
    static const int shifts[] = {COUNT, -COUNT, 0, 8, -8, COUNT / 2};
    CUfunction function = load_stand_in(kind);
    CUstream stream = new_stream();
    CUdeviceptr memory, other;
    CUgraphExec executable = NULL;
    OK(cuMemAlloc_v2(&memory, sizeof(unsigned[3][COUNT])));
    OK(cuMemAlloc_v2(&other, sizeof(unsigned)));
    CUdeviceptr in = memory + sizeof(unsigned[COUNT]);
    for (size_t i = 0; i < sizeof shifts / sizeof *shifts; i++) {
        CUdeviceptr out = in + shifts[i] * (int64_t)sizeof(unsigned);
        fill(in);
        launch_stand_in(kind, function, in, out, stream);
        expect_reversed(out);

        CUgraph graph;
        OK(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        OK(cuMemsetD32Async(other, 0, 1, stream));
        launch_stand_in(kind, function, in, out, stream);
        OK(cuStreamEndCapture(stream, &graph));
        if (executable)
            OK(cuGraphExecUpdate_v2(executable, graph, &(CUgraphExecUpdateResultInfo){0}));
        else
            OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
        for (int replay = 0; replay < 3; replay++) {
            fill(in);
            OK(cuGraphLaunch(executable, stream));
            expect_reversed(out);
        }
    }
}

TEST(a_gated_product_may_overwrite_its_vector)
{
    check(&gated_product);
}

TEST(a_router_may_overwrite_its_logits)
{
    check(&router);
    check(&older_router);
}

/* Each warp puts a word in shared memory, reads that of the next warp, and then overwrites its own. */
TEST(a_second_reduction_waits_for_the_first)
{
    static const char name[] = "_Z14group_norm_f32ILi1024EEvPKfPfiif";
    char ptx[2048];
    snprintf(ptx, sizeof ptx,
             PTX_HEADER ".visible .entry %s(.param .u64 count) {\n.reg .u32 own, next, v;\n.reg .u64 p;\n"
                        ".shared .align 4 .b8 words[128];\nmov.u32 v, %%tid.x;\nshr.u32 v, v, 5;\n"
                        "mov.u32 next, words;\nmad.lo.u32 own, v, 4, next;\nadd.u32 v, v, 1;\nand.b32 v, v, 31;\n"
                        "mad.lo.u32 next, v, 4, next;\nst.shared.u32 [own], 1;\nbar.sync 0;\nld.shared.u32 v, [next];\n"
                        "shfl.sync.bfly.b32 v, v, 16, 31, -1;\nst.shared.u32 [own], 0;\n"
                        "ld.param.u64 p, [count];\nred.global.add.u32 [p], v;\n}\n",
             name);
    CUdeviceptr count = new_word();
    CUfunction function = load_kernel(ptx, name, &(CUmodule){0});
    OK(cuLaunchKernel(function, 8, 1, 1, 1024, 1, 1, 0, NULL, (void *[]){&count}, NULL));
    assert_int_equal(read_word(count), 8 * 1024);
}

/* Each of 16 lanes stores a word, and then copies that of the next lane to a second row. */
TEST(a_table_of_pairs_is_made_in_step)
{
    static const char name[] = "_Z16svd_music_kernelILi32EEvPi";
    char ptx[1024];
    snprintf(ptx, sizeof ptx,
             PTX_HEADER ".visible .entry %s(.param .u64 table) {\n.reg .u32 v;\n.reg .u64 p;\n.reg .pred idle;\n"
                        "mov.u32 v, %%tid.x;\nsetp.gt.u32 idle, v, 15;\n@idle ret;\nld.param.u64 p, [table];\n"
                        "mad.wide.u32 p, v, 4, p;\nst.global.u32 [p], v;\nld.global.u32 v, [p+4];\n"
                        "st.global.u32 [p+128], v;\n}\n",
             name);
    CUdeviceptr table;
    OK(cuMemAlloc_v2(&table, sizeof(unsigned[48])));
    OK(cuMemsetD32_v2(table, 99, 48));
    CUfunction function = load_kernel(ptx, name, &(CUmodule){0});
    OK(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, NULL, (void *[]){&table}, NULL));
    for (unsigned lane = 0; lane < 15; lane++)
        assert_int_equal(read_word(table + sizeof(unsigned) * (32 + lane)), lane + 1);
}

RUN_TESTS(cmocka_unit_test(a_table_of_pairs_is_made_in_step),
          cmocka_unit_test(a_gated_product_may_overwrite_its_vector),
          cmocka_unit_test(a_router_may_overwrite_its_logits), cmocka_unit_test(a_second_reduction_waits_for_the_first))
