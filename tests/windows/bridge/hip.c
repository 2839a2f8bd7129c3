/* The HIP SDK's runtime, under Wine: the simulator, with what differs on Windows. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "bridge.h"
#include "hip_backend/hip_abi.h"

typedef struct HostCall {
    void(WINAPI *function)(void *data);
    void *data;
} HostCall;

/* The simulator runs host functions one at a time, on a thread that Wine does not know. Windows code cannot run there,
 * so they are handed over to one that it does. */
static HostCall *handed;
static sem_t was_handed, has_run;

static DWORD WINAPI run_host_calls(void *unused)
{
    (void)unused;
    for (;;) {
        if (sem_wait(&was_handed) == 0) {
            handed->function(handed->data);
            sem_post(&has_run);
        }
    }
    return 0;
}

static void start_thread(void)
{
    sem_init(&was_handed, 0, 0);
    sem_init(&has_run, 0, 0);
    CreateThread(NULL, 0, run_host_calls, NULL, 0, NULL);
}

static void hand_over(void *call)
{
    handed = call;
    sem_post(&was_handed);
    while (sem_wait(&has_run) != 0)
        continue;
    free(call);
}

static int launch_host_function(const char *name, Function *function, uintptr_t *words)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_thread);
    HostCall *call = malloc(sizeof *call);
    *call = (HostCall){(void *)words[1], (void *)words[2]};
    words[1] = (uintptr_t)hand_over;
    words[2] = (uintptr_t)call;
    return pass_on(name, function, words);
}

static int call_hip(const char *name, Function *function, uintptr_t *words)
{
    if (strcmp(name, "hipLaunchHostFunc") == 0)
        return launch_host_function(name, function, words);
    if (strncmp(name, "hipIpc", strlen("hipIpc")) == 0)
        return hipErrorNotSupported;
    int result = pass_on(name, function, words);
    if (result == hipSuccess && strcmp(name, "hipGetDevicePropertiesR0600") == 0) {
        hipDeviceProp_tR0600 *properties = (void *)words[0];
        memcpy(properties->luid, "adapter", sizeof properties->luid);
        properties->luidDeviceNodeMask = 1;
    }
    return result;
}

#define HIP_FUNCTION(name, ...) BRIDGE(name, call_hip)
#include "hip_backend/hip_functions.def"
