/* The survey of HIP and the devices. */
#include "survey.h"

#include <string.h>

#include "base/settings.h"
#include "command.h"
#include "isolate.h"
#include "product.h"
#include "report.h"

CUresult survey_device(int ordinal, SurveyedDevice *device)
{
    const char *backend, *target;
    TRY(product.cuprite_device_target(ordinal, &backend, &target));
    snprintf(device->backend, sizeof device->backend, "%s", backend);
    snprintf(device->target, sizeof device->target, "%s", target);
    TRY(product.cuDeviceGetName(device->name, sizeof device->name, ordinal));
    TRY(product.cuDeviceGetPCIBusId(device->address, sizeof device->address, ordinal));
    TRY(product.cuDeviceTotalMem_v2(&device->memory, ordinal));
    return product.cuDeviceGetAttribute(&device->is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, ordinal);
}

static CUresult survey_devices(Survey *survey)
{
    TRY(product.cuDeviceGetCount(&survey->device_count));
    survey->device_count = MIN(survey->device_count, SURVEY_MAX_DEVICES);
    for (int i = 0; i < survey->device_count; i++)
        TRY(survey_device(i, &survey->devices[i]));
    return CUDA_SUCCESS;
}

static void note_hip(const char *path, void *data)
{
    Survey *survey = data;
    if (strstr(strrchr(path, '/'), "amdhip64"))
        snprintf(survey->hip_path, sizeof survey->hip_path, "%s", path);
}

static void survey_hip(Survey *survey)
{
    os_library_visit(note_hip, survey);
    void *hip = survey->hip_path[0] ? os_library_open(survey->hip_path, OS_LIBRARY_IF_LOADED) : NULL;
    int (*get_version)(int *) = hip ? os_library_symbol(hip, "hipRuntimeGetVersion") : NULL;
    int version;
    if (get_version && get_version(&version) == 0)
        survey->hip_release = version / 100000;
}

static void run_survey(JobRequest request, void *reply)
{
    (void)request;
    Survey *survey = reply;
    survey->result = product_start(&survey->failure);
    if (survey->result == CUDA_SUCCESS)
        survey->result = product_explain(survey_devices(survey), &survey->failure);
    survey_hip(survey);
}

const Job survey_job = {sizeof(Survey), run_survey};

const Survey *survey_take(void)
{
    Survey *survey = ARENA_NEW(&command_arena, Survey);
    Diagnostic cause;
    CUresult result = isolate_run(&survey_job, (JobRequest){0}, SURVEY_SECONDS, survey, &cause);
    if (result != CUDA_SUCCESS) {
        *survey = (Survey){.result = result};
        diagnose(&survey->failure, result, "the driver did not start (%s); repair the installation of HIP", cause.text);
    }
    return survey;
}

/* Those that change what a report proves. */
static void report_settings(void)
{
    static const char *const names[] = {"HSA_OVERRIDE_GFX_VERSION",
                                        "CUPRITE_BACKEND",
                                        "CUPRITE_ENGINE",
                                        "CUPRITE_COMGR",
                                        "CUPRITE_COMPILER",
                                        "CUPRITE_FORCE",
                                        "CUPRITE_BLAS",
                                        "CUPRITE_DNN",
                                        "CUPRITE_FFT"};
    report_begin_list("settings");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (setting_path(names[i]))
            report_text(NULL, "%s=%s", names[i], setting_path(names[i]));
    report_end();
}

void survey_report_versions(const Survey *survey)
{
    char system[256];
    os_describe(system, sizeof system);
    report_text("cuprite", CUPRITE_VERSION);
    report_text("system", "%s", system);
    if (survey->hip_release)
        report_text("hip_version", "%d.%d", survey->hip_release / 100, survey->hip_release % 100);
    if (survey->hip_path[0])
        report_text("hip_library", "%s", survey->hip_path);
    report_settings();
}

void survey_report_device(const SurveyedDevice *device)
{
    report_text("name", "%s", device->name);
    report_text("backend", "%s", device->backend);
    report_text("target", "%s", device->target);
    report_text("pci_address", "%s", device->address);
    report_number("memory_mib", device->memory >> 20);
    report_flag("integrated", device->is_integrated);
}
