/* Jobs in processes of their own. Each is a server that answers one request. */
#include "isolate.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/os.h"
#include "command.h"

static const Job *const jobs[] = {&survey_job, &library_job, &rival_job, &check_job};

typedef struct Order {
    size_t job;
    JobRequest request;
} Order;

CUresult isolate_run(const Job *job, JobRequest request, uint64_t seconds, void *reply, Diagnostic *diagnostic)
{
    Order order = {.request = request};
    while (jobs[order.job] != job)
        order.job++;
    uint64_t deadline = os_nanoseconds() + seconds * 1000000000;
    char path[OS_PATH_BYTES];
    OsChannel channel;
    int error = os_own_path(path);
    if (!error)
        error = os_server_start(path, ISOLATE_ARGUMENT, deadline, &channel);
    if (error)
        return diagnose(diagnostic, CUDA_ERROR_OPERATING_SYSTEM, "cannot start a process: %s", strerror(error));
    error = os_channel_send(channel, &order, sizeof order, deadline);
    if (!error)
        error = os_channel_receive(channel, reply, job->reply_size, deadline);
    os_channel_close(channel);
    if (error == ETIMEDOUT)
        return diagnose(diagnostic, CUDA_ERROR_TIMEOUT, "no answer in %" PRIu64 " s", seconds);
    return error ? diagnose(diagnostic, CUDA_ERROR_UNKNOWN, "the process crashed") : CUDA_SUCCESS;
}

int isolate_serve(void)
{
    OsChannel channel;
    Order order;
    if (os_server_accept(&channel) != 0 || os_channel_receive(channel, &order, sizeof order, OS_NO_DEADLINE) != 0 ||
        order.job >= COUNT_OF(jobs))
        return command_error(COMMAND_MISUSED, ISOLATE_ARGUMENT " is for Cuprite's own use");
    /* The driver's errors go into the reply instead. */
    if (!os_environment("CUPRITE_LOG"))
        os_set_environment("CUPRITE_LOG", "off");
    const Job *job = jobs[order.job];
    void *reply = arena_alloc(&command_arena, job->reply_size);
    job->run(order.request, reply);
    return os_channel_send(channel, reply, job->reply_size, OS_NO_DEADLINE) == 0 ? COMMAND_SUCCEEDED : COMMAND_FAILED;
}
