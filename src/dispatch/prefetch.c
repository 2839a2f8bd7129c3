/* The queue of compiles that nobody waits for yet, and its threads, which exist only while it has work. */
#include "dispatch/prefetch.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/locked.h"
#include "base/log.h"
#include "dispatch/compiler.h"
#include "dispatch/history.h"

enum {
    POLL_NANOSECONDS = 2000000
};

typedef struct Request {
    CodeOrder order;
    uint64_t due;
    struct Request *next;
} Request;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Request *requests; /* the oldest first */
static unsigned thread_count;
static bool has_watcher;

static void remove_request(Request **link)
{
    Request *request = *link;
    *link = request->next;
    free(request);
}

/* With the lock. NULL if there is none. */
static Request **find_due_request(void)
{
    uint64_t now = os_nanoseconds();
    Request **link = &requests;
    while (*link && (*link)->due > now)
        link = &(*link)->next;
    return *link ? link : NULL;
}

static void compile(const CodeOrder *order)
{
    Arena arena = {0};
    CodeSource source;
    BackendCode code;
    Diagnostic diagnostic;
    if (!code_find(order, &arena, &code) && history_find_source(order->kernel, &arena, &source) &&
        code_compile(order, &source, &arena, &code, &diagnostic) != CUDA_SUCCESS)
        log_message(LOG_INFO, "could not compile %s ahead of its launch", source.name);
    arena_free(&arena);
}

static void *serve(void *unused);

/* With the lock. One thread at a time watches the queue, and one compiler is always left for the application. */
static void start_watcher(void)
{
    pthread_t thread;
    if (!requests || has_watcher || thread_count + 1 >= compiler_capacity() ||
        pthread_create(&thread, NULL, serve, NULL))
        return;
    pthread_detach(thread);
    thread_count++;
    has_watcher = true;
}

/* With the lock, as the watcher. False if the queue has run empty. */
static bool await_order(CodeOrder *order)
{
    Request **link = NULL;
    while (requests && !(link = find_due_request())) {
        pthread_mutex_unlock(&lock);
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
        pthread_mutex_lock(&lock);
    }
    has_watcher = false;
    if (!link)
        return false;
    *order = (*link)->order;
    remove_request(link);
    return true;
}

static void *serve(void *unused)
{
    LOCKED(&lock);
    for (CodeOrder order; await_order(&order); has_watcher = true) {
        start_watcher();
        pthread_mutex_unlock(&lock);
        compile(&order);
        pthread_mutex_lock(&lock);
        if (has_watcher)
            break;
    }
    thread_count--;
    return unused;
}

void prefetch_add(const CodeOrder *order, uint64_t delay)
{
    LOCKED(&lock);
    Request **link = &requests;
    for (; *link; link = &(*link)->next)
        if (code_orders_equal(&(*link)->order, order))
            return;
    if (!(*link = malloc(sizeof **link)))
        return;
    **link = (Request){*order, os_nanoseconds() + delay, NULL};
    start_watcher();
}

void prefetch_cancel(Hash kernel)
{
    LOCKED(&lock);
    for (Request **link = &requests; *link;) {
        if (hash_equal((*link)->order.kernel, kernel))
            remove_request(link);
        else
            link = &(*link)->next;
    }
}

void prefetch_history(const char *target)
{
    static atomic_bool has_run;
    if (atomic_exchange(&has_run, true))
        return;
    Hash application = history_application();
    History history = history_read();
    for (const HistoryEntry *entry = history.entries; entry != history.entries + history.count; entry++)
        if (hash_equal(entry->application, application) && strcmp(entry->order.target, target) == 0)
            prefetch_add(&entry->order, 0);
    free(history.entries);
}
