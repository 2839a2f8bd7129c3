/* Initialisation, and the ends of threads and of the process. */
#include "driver/process.h"

#include "base/os.h"
#include "base/settings.h"
#include "dispatch/progress.h"
#include "dispatch/trace.h"
#include "driver/device.h"

_Thread_local Thread this_thread;
_Atomic CUresult process_state = CUDA_ERROR_NOT_INITIALIZED;
bool process_launches_block;
atomic_bool process_is_plain;

static CUresult initialization;
static pthread_key_t thread_key;

uint64_t unique_id(void)
{
    static _Atomic uint64_t last;
    return ++last;
}

static void end_thread(void *data)
{
    Thread *thread = data;
    for (size_t i = 0; process_state == CUDA_SUCCESS && i < thread->own_streams.count; i++)
        api_cuStreamDestroy_v2(thread->own_streams.items[i]);
    list_free(&thread->own_streams);
    list_free(&thread->covered);
}

void thread_clean_up_at_exit(void)
{
    pthread_setspecific(thread_key, &this_thread);
}

static void cease_to_be_plain(void)
{
    if (process_is_plain)
        process_is_plain = false;
}

void thread_set_in_host_function(bool inside)
{
    cease_to_be_plain();
    this_thread.in_host_function = inside;
}

CUresult process_admit(EntryNeeds needs, bool null_is_own_stream)
{
    if (needs == NEEDS_ANYTIME)
        return CUDA_SUCCESS;
    TRY(atomic_load_explicit(&process_state, memory_order_acquire));
    if (null_is_own_stream)
        cease_to_be_plain();
    this_thread.null_is_own_stream = null_is_own_stream;
    return needs == NEEDS_WORK && this_thread.in_host_function ? CUDA_ERROR_NOT_PERMITTED : CUDA_SUCCESS;
}

static void close_entries(CUresult reason)
{
    cease_to_be_plain();
    initialization = reason;
    process_state = reason;
}

/* A child has neither the back end's threads nor its hold on the devices. */
static void disown_in_child(void)
{
    close_entries(CUDA_ERROR_NOT_INITIALIZED);
}

static void end_process(void)
{
    close_entries(CUDA_ERROR_DEINITIALIZED);
    progress_report_total();
}

static CUresult start(void)
{
    static const Backend *const backends[] = {&hip_backend, OS_ON_LINUX(&cpu_backend, &nvidia_backend, ) NULL};
    int backend_devices;
    log_observe_errors(tools_note_error);
    TRY(dispatch_open(backends, &backend_devices));
    TRY(devices_open(backend_devices));

    /* Frameworks leave all sorts of values in this one, and NVIDIA's driver acts only on 1. */
    uint64_t blocking = 0;
    Diagnostic ignored;
    setting_number("CUDA_LAUNCH_BLOCKING", 0, 1, &blocking, &ignored);
    process_launches_block = blocking;

    /* Exit handlers run newest first, so ours runs before those of the runtime that the back end has just loaded. */
    if (pthread_key_create(&thread_key, end_thread) || !os_after_fork(disown_in_child) || atexit(end_process))
        return CUDA_ERROR_OUT_OF_MEMORY;
    process_is_plain = !log_enabled(LOG_INFO) && !trace_is_on();
    process_state = CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

static void initialize(void)
{
    initialization = start();
}

CUresult api_cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    REQUIRE(flags == 0);
    pthread_once(&once, initialize);
    return initialization;
}

CUresult api_cuDriverGetVersion(int *version)
{
    REQUIRE(version);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}
