/* How a library that stands in for one of NVIDIA's exports its functions. */
#pragma once

#include "base/log.h"

#define LIBRARY_EXPORT __attribute__((visibility("default")))

/* A function that is not implemented. It exists so that a program that links to it still starts. */
#define LIBRARY_MISSING(name, status)                        \
    LIBRARY_EXPORT MISSING_FUNCTION int name(void)           \
    {                                                        \
        log_message(LOG_ERROR, #name " is not implemented"); \
        return status;                                       \
    }

/* The answer to GetProperty. False for what is not a libraryPropertyType. */
static inline bool library_property(unsigned property, int major, int minor, int *value)
{
    const int values[] = {major, minor, 0};
    if (!value || property >= COUNT_OF(values))
        return false;
    *value = values[property];
    return true;
}
