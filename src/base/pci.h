/* Addresses on the PCI bus, as programs write them. */
#pragma once

#include <stdlib.h>

#include "base/common.h"

typedef struct PciAddress {
    long domain, bus, device;
} PciAddress;

/* Reads [DOMAIN:]BUS:DEVICE[.FUNCTION], in hexadecimal. */
static inline bool pci_read_address(const char *text, PciAddress *address)
{
    *address = (PciAddress){0};
    for (int count = 1;; count++) {
        char *end;
        *address = (PciAddress){address->bus, address->device, strtol(text, &end, 16)};
        if (end == text || *end != ':' || count == 3)
            return end != text && count > 1;
        text = end + 1;
    }
}
