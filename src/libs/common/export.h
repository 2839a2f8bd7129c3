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
