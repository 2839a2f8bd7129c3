/* What the benchmarks of launches share: a context, and empty kernels. Any failure ends the program. */
#pragma once

#include "cuda/driver.h"

enum {
    MOST_PARAMETERS = 16,
    MOST_PADDING = 256
};

#define MUST(call) session_require(call, #call)
void session_require(CUresult result, const char *call);

/* Makes the primary context of device 0 current, and gives a stream that does not block. */
CUstream session_start(void);
/* The kernel "empty". Its parameters have 8 and 4 bytes in turn, and any padding is one more. The next call overwrites
 * the text. */
const char *session_empty_ptx(int parameter_count, unsigned padding);
CUkernel session_empty_kernel(int parameter_count);
/* Values for any such kernel. */
extern void *session_parameters[MOST_PARAMETERS];
