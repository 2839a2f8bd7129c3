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

CUresult cuprite_enqueue(CUstream handle, CupriteWork work, const void *arguments, size_t argument_bytes)
{
    TRY(process_enter(NEEDS_WORK));
    REQUIRE(work && (arguments || !argument_bytes));
    REQUIRE_OR(dispatch_backend->queue_native, CUDA_ERROR_NOT_SUPPORTED);
    Stream *stream;
    TRY(stream_from_handle(handle, &stream));
    NativeWork native = {work, arguments, argument_bytes};
    if (stream_is_clear(stream))
        return stream_end(stream, native_work_run(&native, stream->queue));
    return stream_submit(stream, &(Work){.kind = WORK_NATIVE, .native = native});
}
