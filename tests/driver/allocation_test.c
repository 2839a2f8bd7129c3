/* The driver's own use of the heap: a launch allocates nothing, and when any one allocation fails, the call says so and
 * nothing leaks. The program replaces the C library's allocator to count and to fail. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuprite.h"
#include "workload.h"

static _Thread_local long allocations; /* of this thread */
static _Thread_local long doomed = -1; /* the one that fails */
static atomic_long live;

/* What the stand-in for HIP allocates is not the driver's doing. */
static bool is_counted(void *caller)
{
    Dl_info place;
    return !dladdr(caller, &place) || !strstr(place.dli_fname, "libamdhip64");
}

static bool fails_now(void *caller)
{
    if (!is_counted(caller) || allocations++ != doomed)
        return false;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name): glibc's names */
void *__libc_realloc(void *old, size_t size);
void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *memory);

#define REPLACEMENT __attribute__((visibility("default")))

REPLACEMENT void *realloc(void *old, size_t size)
{
    if (fails_now(__builtin_return_address(0)))
        return NULL;
    live += !old;
    return __libc_realloc(old, size);
}

REPLACEMENT void *calloc(size_t count, size_t size)
{
    if (fails_now(__builtin_return_address(0)))
        return NULL;
    live++;
    return __libc_calloc(count, size);
}

REPLACEMENT void *malloc(size_t size)
{
    if (fails_now(__builtin_return_address(0)))
        return NULL;
    live++;
    return __libc_calloc(1, size);
}

REPLACEMENT void free(void *memory)
{
    live -= memory != NULL;
    __libc_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */

static bool is_on_cpu(void)
{
    const char *backend;
    OK(cuprite_device_target(0, &backend, NULL));
    return strcmp(backend, "cpu") == 0;
}

static CUresult do_nothing(void *native_stream, const void *arguments)
{
    (void)native_stream;
    (void)arguments;
    return CUDA_SUCCESS;
}

static void launch_in_every_way(CUstream stream, CUkernel kernel, CUdeviceptr word, unsigned threads)
{
    void *parameters[] = {&word, &(unsigned){0}};
    CUlaunchAttribute priority = {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY};
    CUlaunchConfig config = {1, 1, 1, threads, 1, 1, 0, stream, &priority, 1};
    OK(launch(digit, stream, word, 0));
    OK(cuLaunchKernel((CUfunction)kernel, threads, 1, 1, threads, 1, 1, threads, stream, parameters, NULL));
    OK(cuLaunchKernelEx(&config, digit, parameters, NULL));
    cuprite_enqueue(stream, do_nothing, NULL, 0);
    OK(cuStreamSynchronize(stream));
}

TEST(launches_allocate_nothing)
{
    CUlibrary library;
    CUkernel kernel;
    OK(cuLibraryLoadData(&library, digit_ptx, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "digit"));
    CUstream streams[] = {new_stream(), NULL, CU_STREAM_PER_THREAD};
    CUdeviceptr word = new_word();
    for (int i = 0; i < 3; i++)
        launch_in_every_way(streams[i], kernel, word, 1);
    long before = allocations;
    for (unsigned round = 0; round < 200; round++)
        launch_in_every_way(streams[round % 3], kernel, word, 1 + round);
    /* The CPU back end may start a few more of its threads. */
    assert_in_range(allocations - before, 0, is_on_cpu() ? 50 : 0);
}

/* Gives whether that allocation was reached. */
static bool run_with_failure(long number)
{
    doomed = allocations + number;
    CUresult result = workload_run(NULL);
    bool reached = allocations > doomed;
    doomed = -1;
    if (result != CUDA_SUCCESS && (!reached || result != CUDA_ERROR_OUT_OF_MEMORY))
        fail_msg("allocation %ld gave error %d", number, result);
    OK(cuCtxSynchronize());
    return reached;
}

static long live_once_settled(long expected)
{
    for (int i = 0; i < 100 && live > expected; i++)
        usleep(1000);
    return live;
}

/* A leak grows with every sweep. What the process keeps for good, such as the back end's threads, soon stops growing.
 */
TEST(each_allocation_may_fail)
{
    if (!is_on_cpu())
        skip(); /* the simulator does not survive it */
    for (int sweep = 0; sweep < 10; sweep++) {
        long kept = live_once_settled(0);
        long number = 0;
        while (run_with_failure(number))
            number++;
        assert_true(number > 50);
        if (live_once_settled(kept) <= kept)
            return;
    }
    fail_msg("every sweep leaked");
}

RUN_TESTS(cmocka_unit_test(launches_allocate_nothing), cmocka_unit_test(each_allocation_may_fail))
