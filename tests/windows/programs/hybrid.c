/* Stands for the runtime that cudart 13 asks the driver for, and shows only that cudart reaches it. */
#include <stdlib.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): NVIDIA's name
__attribute__((visibility("default"))) void __cudaGetProcAddress(void)
{
    _Exit(13);
}
