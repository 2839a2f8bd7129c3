/* What the driver finds when it starts, for `doctor` and `selftest`. */
#pragma once

#include "base/diagnostic.h"
#include "base/os.h"

enum {
    SURVEY_MAX_DEVICES = 64,
    SURVEY_SECONDS = 60
};

typedef struct SurveyedDevice {
    char name[256];
    char backend[16];
    char target[32];
    char address[16]; /* on the PCI bus */
    size_t memory;
    int is_integrated;
} SurveyedDevice;

typedef struct Survey {
    CUresult result;
    Diagnostic failure;           /* its cause and, after a semicolon, its remedy */
    char hip_path[OS_PATH_BYTES]; /* empty unless a usable HIP was loaded */
    int hip_release;              /* 604 for 6.4; 0 if it is unknown */
    int device_count;
    SurveyedDevice devices[SURVEY_MAX_DEVICES];
} Survey;

/* Starts the driver in another process. */
const Survey *survey_take(void);
/* Reports the versions of Cuprite, the system and HIP, and the settings in force. */
void survey_report_versions(const Survey *survey);
/* Reports the device's facts, as members of the current object. */
void survey_report_device(const SurveyedDevice *device);
/* For a job that has started the driver. */
CUresult survey_device(int ordinal, SurveyedDevice *device);
