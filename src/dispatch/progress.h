/* The time for which loading code holds the application up, and telling a user at a terminal about a long wait. */
#pragma once

#include "base/common.h"

/* Adds the time since `start`, a value of os_nanoseconds, to the total. */
void progress_count_since(uint64_t start);
/* Logs the total. */
void progress_report_total(void);

/* These bracket a wait for the compiler. Waits that follow each other closely count as one. */
void progress_begin_wait(const char *kernel_name);
void progress_end_wait(void);
