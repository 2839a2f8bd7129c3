/* See listing.h. A process that has started the driver, and sees the devices, answers for itself. */
#include "libs/nvml/listing.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/os.h"
#include "cuprite.h"
#include "libs/nvml/device.h"

#define MASK "CUDA_VISIBLE_DEVICES"

static const uint64_t patience_nanoseconds = UINT64_C(60) * 1000000000;

typedef struct Question {
    bool is_of_memory;
    CUuuid uuid;
} Question;

typedef struct Answer {
    CUresult result;
    Listing listing;
    DeviceMemory memory;
} Answer;

static CUresult describe(nvmlDevice_t device, CUdevice ordinal)
{
    const char *backend;
    TRY(cuprite_device_target(ordinal, &backend, NULL));
    device->is_amd = strcmp(backend, "hip") == 0;
    TRY(cuDeviceGetName(device->name, sizeof device->name, ordinal));
    TRY(cuDeviceGetUuid_v2(&device->uuid, ordinal));
    TRY(cuDeviceComputeCapability(&device->major, &device->minor, ordinal));
    TRY(cuDeviceGetAttribute(&device->domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, ordinal));
    TRY(cuDeviceGetAttribute(&device->bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, ordinal));
    return cuDeviceGetAttribute(&device->slot, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, ordinal);
}

static CUresult list_here(Listing *listing)
{
    TRY(cuDeviceGetCount(&listing->count));
    listing->count = MIN(listing->count, LISTING_MOST_DEVICES);
    for (CUdevice ordinal = 0; ordinal < listing->count; ordinal++)
        TRY(describe(&listing->devices[ordinal], ordinal));
    return CUDA_SUCCESS;
}

bool listing_find_ordinal(const CUuuid *uuid, CUdevice *ordinal)
{
    int count;
    CUuuid each;
    if (cuDeviceGetCount(&count) != CUDA_SUCCESS)
        return false;
    for (*ordinal = 0; *ordinal < count; ++*ordinal)
        if (cuDeviceGetUuid_v2(&each, *ordinal) == CUDA_SUCCESS && memcmp(&each, uuid, sizeof each) == 0)
            return true;
    return false;
}

/* Only a context can ask the driver how much memory is free. */
static CUresult measure_here(CUdevice ordinal, DeviceMemory *memory)
{
    CUcontext context;
    TRY(cuDevicePrimaryCtxRetain(&context, ordinal));
    CUresult result = cuCtxPushCurrent_v2(context);
    if (result == CUDA_SUCCESS) {
        result = cuMemGetInfo_v2(&memory->free_bytes, &memory->total_bytes);
        cuCtxPopCurrent_v2(&context);
    }
    cuDevicePrimaryCtxRelease_v2(ordinal);
    return result;
}

static CUresult answer_here(const Question *question, Answer *answer)
{
    CUdevice ordinal;
    TRY(cuInit(0));
    if (!question->is_of_memory)
        return list_here(&answer->listing);
    return listing_find_ordinal(&question->uuid, &ordinal) ? measure_here(ordinal, &answer->memory)
                                                           : CUDA_ERROR_INVALID_DEVICE;
}

NVML_EXPORT int cuprite_serve_listing(void)
{
    static Answer answer;
    OsChannel channel;
    Question question;
    if (os_server_accept(&channel) != 0 || !os_set_environment(MASK, NULL) ||
        os_channel_receive(channel, &question, sizeof question, OS_NO_DEADLINE) != 0)
        return EXIT_FAILURE;
    answer.result = answer_here(&question, &answer);
    return os_channel_send(channel, &answer, sizeof answer, OS_NO_DEADLINE) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static CUresult ask(Question question, Answer *answer)
{
    char path[OS_PATH_BYTES];
    OsChannel channel;
    uint64_t deadline = os_nanoseconds() + patience_nanoseconds;
    int error = os_installed_path(OS_PROGRAMS, "cuprite" OS_PROGRAM_ENDING, path);
    if (!error)
        error = os_server_start(path, LISTING_ARGUMENT, deadline, &channel);
    if (!error) {
        error = os_channel_send(channel, &question, sizeof question, deadline);
        if (!error)
            error = os_channel_receive(channel, answer, sizeof *answer, deadline);
        os_channel_close(channel);
    }
    if (error)
        return log_failure(CUDA_ERROR_OPERATING_SYSTEM,
                           "NVML has no answer from the program 'cuprite': %s; run 'cuprite doctor'", strerror(error));
    return answer->result;
}

CUresult listing_take(Listing *listing)
{
    Answer answer = {0};
    if (!os_environment(MASK) && list_here(listing) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    TRY(ask((Question){0}, &answer));
    *listing = answer.listing;
    return CUDA_SUCCESS;
}

CUresult listing_measure_memory(const CUuuid *uuid, DeviceMemory *memory)
{
    CUdevice ordinal;
    Answer answer = {0};
    if (listing_find_ordinal(uuid, &ordinal))
        return measure_here(ordinal, memory);
    TRY(ask((Question){true, *uuid}, &answer));
    *memory = answer.memory;
    return CUDA_SUCCESS;
}
