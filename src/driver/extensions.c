/* The functions of cuprite.h. */
#include "cuprite.h"
#include "driver/process.h"
#include "driver/stream/stream.h"

CUresult cuprite_device_target(CUdevice ordinal, const char **backend, const char **target)
{
    Device *device;
    TRY(process_enter(NEEDS_QUERY));
    TRY(device_from_ordinal(ordinal, &device));
    GIVE(backend, dispatch_backend->name);
    GIVE(target, device->info->target);
    return CUDA_SUCCESS;
}

static __attribute__((noinline)) CUresult enqueue_checked(CUstream handle, const NativeWork *work)
{
    TRY(process_enter(NEEDS_WORK));
    REQUIRE(work->function && (work->arguments || !work->argument_bytes));
    REQUIRE_OR(dispatch_backend->queue_native, CUDA_ERROR_NOT_SUPPORTED);
    return stream_submit_to(handle, &(Work){.kind = WORK_NATIVE, .native = *work});
}

CUresult cuprite_enqueue(CUstream handle, CupriteWork work, const void *arguments, size_t argument_bytes)
{
    NativeWork native = {work, arguments, argument_bytes};
    Stream *stream;
    if (!work || !arguments || !process_is_plain)
        return enqueue_checked(handle, &native);
    TRY(stream_from_handle(handle, &stream));
    if (!stream_is_clear(stream) || !dispatch_backend->queue_native)
        return enqueue_checked(handle, &native);
    return stream_end(stream, native_work_run(&native, stream->queue));
}
