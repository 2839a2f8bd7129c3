/* Prints the nanoseconds that the host spends on one launch, with whichever driver the loader finds. The launches come
 * in bursts that the queue can hold, so that the host never waits for the GPU. The figure is the median burst's. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "session.h"

enum {
    BURSTS = 501,
    BURST_LAUNCHES = 200
};

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

int main(void)
{
    CUstream stream = session_start();
    CUfunction function;
    MUST(cuKernelGetFunction(&function, session_empty_kernel(4)));
    double times[BURSTS];
    for (int burst = 0; burst < BURSTS; burst++) {
        double start = nanoseconds();
        for (int i = 0; i < BURST_LAUNCHES; i++)
            MUST(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, session_parameters, NULL));
        times[burst] = (nanoseconds() - start) / BURST_LAUNCHES;
        MUST(cuStreamSynchronize(stream));
    }
    qsort(times, BURSTS, sizeof *times, compare_times);
    printf("%.0f\n", times[BURSTS / 2]);
    return 0;
}
