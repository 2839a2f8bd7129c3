/* Compile jobs: the pool of compiler processes, and what their failures mean to the user. */
#include "dispatch/compiler.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/settings.h"

enum {
    MAX_WORKERS = 64,
    DEFAULT_TIMEOUT_SECONDS = 600,
    MAX_TIMEOUT_SECONDS = 86400
};

const char *const compiler_engine_names[] = {[CODEGEN_ENGINE_LLVM] = "llvm", [CODEGEN_ENGINE_COMGR] = "comgr", NULL};

static int engine;
static unsigned capacity;
static uint64_t timeout_seconds;
static char path[OS_PATH_BYTES];
static Hash settings_identity;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t vacancy;
    unsigned vacancies; /* how many more jobs may run at once */
    unsigned idle_count;
    OsChannel idle[MAX_WORKERS];
    bool identified;
    Hash identity;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .vacancy = PTHREAD_COND_INITIALIZER};

static CUresult choose_path(Diagnostic *diagnostic)
{
    const char *chosen = setting_path("CUPRITE_COMPILER");
    int error = chosen ? 0 : os_installed_path(OS_PROGRAMS, "cuprite-compile" OS_PROGRAM_ENDING, path);
    if (chosen && snprintf(path, sizeof path, "%s", chosen) >= OS_PATH_BYTES)
        error = ENAMETOOLONG;
    if (error)
        return diagnose(diagnostic, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                        "cannot tell where cuprite-compile is: %s; set CUPRITE_COMPILER to its path", strerror(error));
    return CUDA_SUCCESS;
}

CUresult compiler_open(Diagnostic *diagnostic)
{
    while (pool.idle_count)
        os_channel_close(pool.idle[--pool.idle_count]);
    pool.vacancies = capacity = MIN(MAX(os_processor_count(), 2), MAX_WORKERS);
    pool.identified = false;

    engine = OS_CHOOSE(CODEGEN_ENGINE_LLVM, CODEGEN_ENGINE_COMGR);
    timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    TRY(setting_choice("CUPRITE_ENGINE", compiler_engine_names, &engine, diagnostic));
    TRY(setting_number("CUPRITE_COMPILE_TIMEOUT", 1, MAX_TIMEOUT_SECONDS, &timeout_seconds, diagnostic));
    const char *comgr = setting_path("CUPRITE_COMGR");
    settings_identity = comgr ? hash_bytes(comgr, strlen(comgr)) : (Hash){0};
    return choose_path(diagnostic);
}

CodegenEngine compiler_engine(void)
{
    return engine;
}

unsigned compiler_capacity(void)
{
    return capacity;
}

static CUresult cannot_start(const char *cause, Diagnostic *diagnostic)
{
    return diagnose(diagnostic, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                    "cannot start the compiler %s: %s; install Cuprite again" OS_ON_LINUX(", with bin/ next to lib/"),
                    path, cause);
}

static CUresult identify_file(Hash *identity, Diagnostic *diagnostic)
{
    int error = os_file_identity(path, identity);
    if (error)
        return cannot_start(strerror(error), diagnostic);
    *identity = hash_append(settings_identity, identity, sizeof *identity);
    return CUDA_SUCCESS;
}

CUresult compiler_identity(Hash *identity, Diagnostic *diagnostic)
{
    pthread_mutex_lock(&pool.lock);
    CUresult result = pool.identified ? CUDA_SUCCESS : identify_file(&pool.identity, diagnostic);
    pool.identified = result == CUDA_SUCCESS;
    *identity = pool.identity;
    pthread_mutex_unlock(&pool.lock);
    return result;
}

static uint64_t deadline_after(uint64_t seconds)
{
    return os_nanoseconds() + seconds * 1000000000;
}

static CUresult start_worker(OsChannel *worker, Diagnostic *diagnostic)
{
    /* Code from another build must not be cached under this one's keys. */
    Hash expected;
    Hash present;
    TRY(compiler_identity(&expected, diagnostic));
    TRY(identify_file(&present, diagnostic));
    if (!hash_equal(expected, present))
        return diagnose(diagnostic, CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                        "the compiler %s was replaced while this program ran; start the program again", path);

    log_message(LOG_INFO, "starting the compiler %s", path);
    int error = os_server_start(path, PROTOCOL_SERVE_ARGUMENT, deadline_after(timeout_seconds), worker);
    if (error == ENOMEM)
        return diagnose(diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "there is no memory to start the compiler");
    if (error)
        return cannot_start(error == EPIPE ? "it ended at once" : strerror(error), diagnostic);
    return CUDA_SUCCESS;
}

/* Waits for a vacancy. Gives whether a warm worker came with it. */
static bool enter_pool(OsChannel *worker)
{
    pthread_mutex_lock(&pool.lock);
    while (!pool.vacancies)
        pthread_cond_wait(&pool.vacancy, &pool.lock);
    pool.vacancies--;
    bool warm = pool.idle_count > 0;
    if (warm)
        *worker = pool.idle[--pool.idle_count];
    pthread_mutex_unlock(&pool.lock);
    return warm;
}

static void leave_pool(const OsChannel *worker)
{
    pthread_mutex_lock(&pool.lock);
    if (worker)
        pool.idle[pool.idle_count++] = *worker;
    pool.vacancies++;
    pthread_cond_signal(&pool.vacancy);
    pthread_mutex_unlock(&pool.lock);
}

typedef struct Exchange {
    Arena *arena;
    const char *subject;
    uint64_t seconds;
    ProtocolMessage request;
    ProtocolMessage reply;
} Exchange;

/* A failure ends the worker. */
static int ask(OsChannel worker, Exchange *exchange)
{
    uint64_t deadline = deadline_after(exchange->seconds);
    int error = protocol_send(worker, exchange->request, deadline);
    if (!error)
        error = protocol_receive(worker, exchange->arena, &exchange->reply, deadline);
    if (error)
        os_channel_close(worker);
    return error;
}

static CUresult explain(int error, const Exchange *exchange, Diagnostic *diagnostic)
{
    if (error == ENOMEM)
        return diagnose(diagnostic, CUDA_ERROR_OUT_OF_MEMORY, "there is no memory to compile %s", exchange->subject);
    if (error == ETIMEDOUT)
        return diagnose(diagnostic, CUDA_ERROR_TIMEOUT,
                        "the compiler did not finish %s in %" PRIu64 " s; raise CUPRITE_COMPILE_TIMEOUT to wait longer",
                        exchange->subject, exchange->seconds);
    return diagnose(diagnostic, CUDA_ERROR_INVALID_PTX,
                    "the compiler %s on %s; unless the machine is short of memory this is a bug in Cuprite: please "
                    "report it with the kernel",
                    error == EPIPE ? "crashed" : "gave a malformed answer", exchange->subject);
}

static CUresult ask_any_worker(bool warm, OsChannel *worker, Exchange *exchange, Diagnostic *diagnostic)
{
    /* A warm worker may have left for want of work, so only a new one's death is the kernel's doing. */
    int error = warm ? ask(*worker, exchange) : EPIPE;
    if (error == EPIPE) {
        TRY(start_worker(worker, diagnostic));
        error = ask(*worker, exchange);
    }
    return error ? explain(error, exchange, diagnostic) : CUDA_SUCCESS;
}

CUresult compiler_run(Arena *arena, CodegenJob *job, const char *subject, ProtocolMessage *reply,
                      Diagnostic *diagnostic)
{
    Exchange exchange = {.arena = arena, .subject = subject, .seconds = timeout_seconds * MAX(job->kernel_count, 1)};
    if (protocol_write_request(arena, job, &exchange.request) != CUDA_SUCCESS)
        return explain(ENOMEM, &exchange, diagnostic);

    OsChannel worker = {0};
    CUresult result = ask_any_worker(enter_pool(&worker), &worker, &exchange, diagnostic);
    leave_pool(result == CUDA_SUCCESS ? &worker : NULL);
    TRY(result);

    ProtocolOutcome outcome;
    if (protocol_read_reply(arena, exchange.reply, job, &outcome) != CUDA_SUCCESS)
        return explain(EPROTO, &exchange, diagnostic);
    if (outcome.result != CUDA_SUCCESS)
        return diagnose(diagnostic, outcome.result, "%s", outcome.diagnostic);
    *reply = exchange.reply;
    return CUDA_SUCCESS;
}
