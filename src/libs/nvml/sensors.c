/* Readings from the amdgpu driver's files in sysfs. What it does not report is NVML_ERROR_NOT_SUPPORTED. */
#include <stdio.h>
#include <stdlib.h>

#include "base/os.h"
#include "libs/nvml/device.h"

#ifndef PCI_DEVICES /* tests name a folder of their own */
#define PCI_DEVICES "/sys/bus/pci/devices"
#endif
#define MONITOR "hwmon/hwmon*/"

static bool read_number(const char *path, void *value)
{
    char text[32], *end;
    FILE *file = os_file_open(path, "r");
    if (!file)
        return false;
    bool has_text = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    *(unsigned long long *)value = has_text ? strtoull(text, &end, 0) : 0;
    return has_text && end != text;
}

/* Of several files that match, the first that can be read counts. */
nvmlReturn_t sensor_read(nvmlDevice_t device, const char *pattern, unsigned long long *value)
{
    char folder[OS_PATH_BYTES];
    snprintf(folder, sizeof folder, PCI_DEVICES "/%04x:%02x:%02x.0", device->domain, device->bus, device->slot);
    return device->is_amd && os_path_find(folder, pattern, read_number, value) ? NVML_SUCCESS
                                                                               : NVML_ERROR_NOT_SUPPORTED;
}

static nvmlReturn_t give(nvmlDevice_t device, const char *pattern, unsigned divisor, unsigned *output)
{
    unsigned long long value;
    NVML_TRY(device_enter(device, output));
    NVML_TRY(sensor_read(device, pattern, &value));
    *output = (value + divisor / 2) / divisor;
    return NVML_SUCCESS;
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *percent)
{
    NVML_TRY(device_enter(device, percent));
    NVML_TRY(give(device, "gpu_busy_percent", 1, &percent->gpu));
    return give(device, "mem_busy_percent", 1, &percent->memory);
}

/* At the edge of the chip, or at its hottest spot where that is all there is. */
NVML_EXPORT nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                                  unsigned *degrees)
{
    NVML_REQUIRE(sensor == NVML_TEMPERATURE_GPU);
    return give(device, MONITOR "temp{1,2}_input", 1000, degrees);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t *reading)
{
    NVML_TRY(device_enter(device, reading));
    if (reading->version != NVML_STRUCT_VERSION(nvmlTemperature_t, 1))
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    return nvmlDeviceGetTemperature(device, reading->sensorType, (unsigned *)&reading->temperature);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *milliwatts)
{
    return give(device, MONITOR "power1_{average,input}", 1000, milliwatts);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned *milliwatts)
{
    return give(device, MONITOR "power1_cap", 1000, milliwatts);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned *milliwatts)
{
    return nvmlDeviceGetPowerManagementLimit(device, milliwatts);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t clock, unsigned *megahertz)
{
    NVML_TRY(device_enter(device, megahertz));
    NVML_REQUIRE(clock <= NVML_CLOCK_VIDEO);
    if (clock == NVML_CLOCK_VIDEO)
        return NVML_ERROR_NOT_SUPPORTED;
    return give(device, clock == NVML_CLOCK_MEM ? MONITOR "freq2_input" : MONITOR "freq1_input", 1000000, megahertz);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned *lanes)
{
    return give(device, "current_link_width", 1, lanes);
}

NVML_EXPORT nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned *generation)
{
    static const unsigned speeds[] = {2, 5, 8, 16, 32, 64}; /* in whole GT/s */
    unsigned speed;
    NVML_TRY(device_enter(device, generation));
    NVML_TRY(give(device, "current_link_speed", 1, &speed));
    for (unsigned i = 0; i < COUNT_OF(speeds); i++) {
        if (speeds[i] == speed) {
            *generation = i + 1;
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_NOT_SUPPORTED;
}

/* What frameworks and monitors link to or ask for, and an AMD GPU has no answer to. */
#define UNSUPPORTED(name)                              \
    NVML_EXPORT nvmlReturn_t nvmlDeviceGet##name(void) \
    {                                                  \
        return NVML_ERROR_NOT_SUPPORTED;               \
    }

UNSUPPORTED(Architecture)
UNSUPPORTED(Brand)
UNSUPPORTED(ComputeMode)
UNSUPPORTED(CpuAffinity)
UNSUPPORTED(DecoderUtilization)
UNSUPPORTED(EncoderUtilization)
UNSUPPORTED(FanSpeed)
UNSUPPORTED(FieldValues)
UNSUPPORTED(GpuFabricInfoV)
UNSUPPORTED(GraphicsRunningProcesses_v3)
UNSUPPORTED(MaxClockInfo)
UNSUPPORTED(MigMode)
UNSUPPORTED(MinorNumber)
UNSUPPORTED(NvLinkCapability)
UNSUPPORTED(NvLinkRemoteDeviceType)
UNSUPPORTED(NvLinkRemotePciInfo_v2)
UNSUPPORTED(NvLinkState)
UNSUPPORTED(P2PStatus)
UNSUPPORTED(PerformanceState)
UNSUPPORTED(Serial)
