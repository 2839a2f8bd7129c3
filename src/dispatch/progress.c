/* Progress is shown in whole lines, since the application may be in the middle of a line of its own. */
#include "dispatch/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/locked.h"
#include "base/log.h"
#include "base/os.h"

enum {
    SECOND = 1000000000,
    TICK = SECOND / 10,
    TICKS_BEFORE_FIRST_LINE = 20,
    TICKS_BETWEEN_LINES = 30,
    IDLE_TICKS_TO_END = 10,
    SHOWN_NAME_BYTES = 48
};

static _Atomic uint64_t total_nanoseconds;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_ticker;
static unsigned waiting_threads;
static unsigned begun_waits; /* since the ticker started */
static char latest_name[SHOWN_NAME_BYTES];

void progress_count_since(uint64_t start)
{
    total_nanoseconds += os_nanoseconds() - start;
}

void progress_report_total(void)
{
    log_message(LOG_INFO, "loading modules and kernels took %.2f ms in all", (double)total_nanoseconds / 1e6);
}

static void show(unsigned ticks)
{
    if (ticks >= TICKS_BEFORE_FIRST_LINE && (ticks - TICKS_BEFORE_FIRST_LINE) % TICKS_BETWEEN_LINES == 0)
        fprintf(stderr, "cuprite: compiling kernels for their first run: %u s so far, now number %u (%s)\n",
                ticks / (SECOND / TICK), begun_waits, latest_name);
}

static void *tick(void *unused)
{
    LOCKED(&lock);
    for (unsigned held = 0, idle = 0; idle < IDLE_TICKS_TO_END;) {
        pthread_mutex_unlock(&lock);
        nanosleep(&(struct timespec){.tv_nsec = TICK}, NULL);
        pthread_mutex_lock(&lock);
        idle = waiting_threads ? 0 : idle + 1;
        if (waiting_threads)
            show(++held);
    }
    has_ticker = false;
    begun_waits = 0;
    return unused;
}

void progress_begin_wait(const char *kernel_name)
{
    LOCKED(&lock);
    waiting_threads++;
    begun_waits++;
    snprintf(latest_name, sizeof latest_name, "%s", kernel_name);
    pthread_t ticker;
    if (has_ticker || !log_enabled(LOG_ERROR) || !isatty(STDERR_FILENO) || pthread_create(&ticker, NULL, tick, NULL))
        return;
    pthread_detach(ticker);
    has_ticker = true;
}

void progress_end_wait(void)
{
    LOCKED(&lock);
    waiting_threads--;
}
