/* A launch that follows a like one takes a short cut. It must be checked and described as the first was. */
#include "support.h"

/* Stores the sum of the grid's width, the block's height and the size of dynamic shared memory. */
static const char shape_ptx[] =
    PTX_HEADER ".visible .entry shape(.param .u64 p) {\n"
               ".reg .b64 %p; .reg .b32 %a, %b, %c; ld.param.u64 %p, [p];\n"
               "mov.u32 %a, %nctaid.x; mov.u32 %b, %ntid.y; mov.u32 %c, %dynamic_smem_size;\n"
               "add.u32 %a, %a, %b; add.u32 %a, %a, %c; st.u32 [%p], %a; ret; }\n";

TEST(each_launch_has_its_own_shape)
{
    CUfunction shape = load_kernel(shape_ptx, "shape", &(CUmodule){0});
    CUdeviceptr word = new_word();
    static const unsigned shapes[][3] = {{1, 1, 0}, {2, 1, 0}, {2, 1, 64}, {2, 300, 64}, {3, 300, 0}, {3, 1, 0}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const unsigned *size = shapes[i];
        OK(cuLaunchKernel(shape, size[0], 1, 1, 2, size[1], 1, size[2], NULL, (void *[]){&word}, NULL));
        assert_int_equal(read_word(word), size[0] + size[1] + size[2]);
    }
}

TEST(a_bad_launch_fails_after_a_good_one)
{
    CUfunction shape = load_kernel(shape_ptx, "shape", &(CUmodule){0});
    CUdeviceptr word = new_word();
    void *parameters[] = {&word};
    static const unsigned bad[][7] = {
        {0, 1, 1, 1, 2, 1, 0},    {1, 0, 1, 1, 2, 1, 0}, {1, 1, 65536, 1, 2, 1, 0}, {1U << 31, 1, 1, 1, 2, 1, 0},
        {1, 1, 1, 2049, 1, 1, 0}, {1, 1, 1, 1, 2, 0, 0}, {1, 1, 1, 1, 2, 1, 49153},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const unsigned *size = bad[i];
        OK(cuLaunchKernel(shape, 1, 1, 1, 1, 2, 1, 0, NULL, parameters, NULL));
        FAILS(cuLaunchKernel(shape, size[0], size[1], size[2], size[3], size[4], size[5], size[6], NULL, parameters,
                             NULL),
              INVALID_VALUE);
    }
    FAILS(cuLaunchKernel(shape, 1, 1, 1, 1, 2, 1, 0, NULL, NULL, NULL), INVALID_VALUE);
    FAILS(cuLaunchKernel(shape, 1, 1, 1, 1, 2, 1, 0, NULL, (void *[]){NULL}, NULL), INVALID_VALUE);
    OK(cuFuncSetAttribute(shape, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 16));
    FAILS(cuLaunchKernel(shape, 1, 1, 1, 1, 2, 1, 32, NULL, parameters, NULL), INVALID_VALUE);
}

TEST(a_library_kernel_outlasts_a_reset)
{
    CUlibrary library;
    CUkernel kernel;
    CUcontext context;
    OK(cuLibraryLoadData(&library, digit_ptx, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "digit"));
    for (int round = 0; round < 2; round++) {
        CUdeviceptr word = new_word();
        OK(launch((CUfunction)kernel, NULL, word, 4));
        OK(launch((CUfunction)kernel, NULL, word, 2));
        assert_int_equal(read_word(word), 42);
        OK(cuDevicePrimaryCtxReset_v2(0));
        OK(cuDevicePrimaryCtxRetain(&context, 0));
    }
}

RUN_TESTS(cmocka_unit_test(each_launch_has_its_own_shape), cmocka_unit_test(a_bad_launch_fails_after_a_good_one),
          cmocka_unit_test(a_library_kernel_outlasts_a_reset))
