/* The choice of back end, made once for the process. */
#pragma once

#include "dispatch/backend.h"

/* The back end in use; NULL until dispatch_open has succeeded. */
extern HIDDEN const Backend *dispatch_backend;

/* Reads the settings and opens the back end that CUPRITE_BACKEND names among `backends`, which ends with NULL and
 * starts with the default. Call it once, before anything else in this folder. A failure has been logged. */
CUresult dispatch_open(const Backend *const *backends, int *device_count);

/* From now on kernels may be handed managed, mapped or peer memory. Call it before such memory reaches the
 * application. */
void dispatch_note_host_visible_memory(void);
