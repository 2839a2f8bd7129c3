/* Which devices the application sees. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/os.h"
#include "base/settings.h"
#include "driver/device.h"

int device_count;
static Device devices[DEVICE_LIMIT];

static int compare_pci_addresses(const void *left, const void *right)
{
    const BackendDeviceInfo *a = dispatch_backend->device_info(*(const int *)left);
    const BackendDeviceInfo *b = dispatch_backend->device_info(*(const int *)right);
    if (a->pci_domain != b->pci_domain)
        return a->pci_domain - b->pci_domain;
    return a->pci_bus != b->pci_bus ? a->pci_bus - b->pci_bus : a->pci_device - b->pci_device;
}

static CUresult order_devices(int *order, int count)
{
    static const char *const orders[] = {"FASTEST_FIRST", "PCI_BUS_ID", NULL};
    int by_address = 0;
    Diagnostic diagnostic;
    if (setting_choice("CUDA_DEVICE_ORDER", orders, &by_address, &diagnostic) != CUDA_SUCCESS)
        return log_failure(CUDA_ERROR_INVALID_DEVICE, "%s", diagnostic.text);
    if (by_address)
        qsort(order, count, sizeof *order, compare_pci_addresses);
    return CUDA_SUCCESS;
}

static bool begins_uuid(const char *text, size_t length, const uint8_t uuid[16])
{
    char whole[64] = "GPU";
    char *end = whole + strlen(whole);
    for (int i = 0; i < 16; i++)
        end += sprintf(end, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x", uuid[i]);
    return length > strlen("GPU-") && strncasecmp(text, whole, length) == 0;
}

/* An entry is a position in `order`, or enough of a UUID to tell it from the others. Gives -1 for anything else. */
static int find_entry(const char *entry, size_t length, const int *order, int count)
{
    if (isdigit((unsigned char)*entry)) {
        long position = strtol(entry, NULL, 10);
        return position < count ? order[position] : -1;
    }
    int found = -1;
    int matches = 0;
    for (int index = 0; index < count; index++) {
        if (begins_uuid(entry, length, dispatch_backend->device_info(index)->uuid)) {
            found = index;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

static void add_device(int index)
{
    devices[device_count] =
        (Device){.ordinal = device_count, .index = index, .info = dispatch_backend->device_info(index)};
    device_count++;
}

/* The list ends at its first entry that names no device. */
static CUresult add_listed_devices(const char *list, const int *order, int count)
{
    static const char blanks[] = " \t\r\n";
    bool listed[DEVICE_LIMIT] = {0};
    for (const char *entry = list; entry; entry = strchr(entry, ',')) {
        entry += entry != list;
        entry += strspn(entry, blanks);
        int index = find_entry(entry, strcspn(entry, ", \t\r\n"), order, count);
        if (index < 0)
            break;
        if (listed[index])
            return log_failure(CUDA_ERROR_INVALID_DEVICE, "CUDA_VISIBLE_DEVICES=%s names a device twice", list);
        listed[index] = true;
        add_device(index);
    }
    if (!device_count)
        return log_failure(CUDA_ERROR_NO_DEVICE, "CUDA_VISIBLE_DEVICES=%s hides every device; unset it to see all %d",
                           list, count);
    return CUDA_SUCCESS;
}

CUresult devices_open(int backend_devices)
{
    int count = MIN(backend_devices, DEVICE_LIMIT);
    int order[DEVICE_LIMIT];
    for (int index = 0; index < count; index++)
        order[index] = index;
    if (!dispatch_backend->obeys_cuda_settings) {
        TRY(order_devices(order, count));
        const char *list = os_environment("CUDA_VISIBLE_DEVICES"); /* empty is not the same as unset */
        if (list)
            return add_listed_devices(list, order, count);
    }
    for (int position = 0; position < count; position++)
        add_device(order[position]);
    return CUDA_SUCCESS;
}

Device *device_at(CUdevice ordinal)
{
    return &devices[ordinal];
}

CUresult device_from_ordinal(CUdevice ordinal, Device **device)
{
    REQUIRE_OR(ordinal >= 0 && ordinal < device_count, CUDA_ERROR_INVALID_DEVICE);
    *device = device_at(ordinal);
    return CUDA_SUCCESS;
}

CUresult device_from_location(const CUmemLocation *location, Device **device)
{
    REQUIRE(location && location->type == CU_MEM_LOCATION_TYPE_DEVICE);
    REQUIRE(device_from_ordinal(location->id, device) == CUDA_SUCCESS);
    return CUDA_SUCCESS;
}
