/* Running work, and the kinds of it that call back into the application. */
#include "driver/stream/work.h"

#include "driver/process.h"
#include "driver/stream/event.h"

CUresult work_run(const Work *work, Stream *stream)
{
    switch (work->kind) {
    case WORK_KERNEL:
        return launch_kernel(&work->kernel.launch, stream->queue, &stream->space);
    case WORK_COPY:
        return work->copy.plan.width ? dispatch_backend->copy(stream->queue, &work->copy.plan) : CUDA_SUCCESS;
    case WORK_FILL:
        return dispatch_backend->fill(stream->queue, &work->fill);
    case WORK_HOST:
        return host_work_run(&work->host, stream);
    case WORK_NATIVE:
        return native_work_run(&work->native, stream->queue);
    case WORK_WORDS:
        return word_work_run(&work->words, stream);
    case WORK_RECORD:
        return event_record(work->event, stream);
    case WORK_WAIT:
        return event_await(work->event, stream);
    default:
        return CUDA_SUCCESS;
    }
}

/* Host functions */

typedef struct HostCall {
    HostWork work;
    Context *context;
} HostCall;

/* After a fault a callback is told of it, and a host function does not run. */
static void call_host(void *data)
{
    HostCall *call = data;
    context_after_wait(call->context, CUDA_SUCCESS);
    CUresult status = context_fault(call->context);
    thread_set_in_host_function(true);
    if (call->work.callback)
        call->work.callback(call->work.stream, status, call->work.data);
    else if (status == CUDA_SUCCESS)
        call->work.function(call->work.data);
    thread_set_in_host_function(false);
    free(call);
}

CUresult host_work_run(const HostWork *work, Stream *stream)
{
    HostCall *call;
    TRY_NEW(call);
    *call = (HostCall){*work, stream->context};
    CUresult result = dispatch_backend->host_call(stream->queue, call_host, call);
    if (result != CUDA_SUCCESS)
        free(call);
    return result;
}

CUresult api_cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    REQUIRE(function);
    return stream_submit_to(stream, &(Work){.kind = WORK_HOST, .host = {.function = function, .data = data}});
}

CUresult api_cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void *data, unsigned flags)
{
    Stream *stream;
    REQUIRE(callback && flags == 0);
    TRY(stream_from_handle(handle, &stream));
    TRY(stream_forbid_capture(stream));
    return stream_submit(stream,
                         &(Work){.kind = WORK_HOST, .host = {.callback = callback, .stream = handle, .data = data}});
}
