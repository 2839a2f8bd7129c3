/* The exported symbols and cuGetProcAddress, all made from the table of entry points. */
#include "dispatch/trace.h"
#include "driver/call_trace.h"
#include "driver/process.h"

#define EXPORTED __attribute__((visibility("default")))

/* EACH(f, types...) is f(type, name) for each parameter, with commas between. The name for a lone `void` is empty. */
#define EACH(f, ...) TWELFTH(__VA_ARGS__, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, )(f, __VA_ARGS__)
#define TWELFTH(a, b, c, d, e, f, g, h, i, j, k, count, ...) EACH_##count
#define EACH_1(f, type) f(type, SECOND_OF(IS_##type(), a, ))
#define EACH_2(f, type, ...) f(type, b), EACH_1(f, __VA_ARGS__)
#define EACH_3(f, type, ...) f(type, c), EACH_2(f, __VA_ARGS__)
#define EACH_4(f, type, ...) f(type, d), EACH_3(f, __VA_ARGS__)
#define EACH_5(f, type, ...) f(type, e), EACH_4(f, __VA_ARGS__)
#define EACH_6(f, type, ...) f(type, g), EACH_5(f, __VA_ARGS__)
#define EACH_7(f, type, ...) f(type, h), EACH_6(f, __VA_ARGS__)
#define EACH_8(f, type, ...) f(type, i), EACH_7(f, __VA_ARGS__)
#define EACH_9(f, type, ...) f(type, j), EACH_8(f, __VA_ARGS__)
#define EACH_10(f, type, ...) f(type, k), EACH_9(f, __VA_ARGS__)
#define EACH_11(f, type, ...) f(type, l), EACH_10(f, __VA_ARGS__)
#define IS_void() ,
#define SECOND_OF(...) SECOND(__VA_ARGS__)
#define SECOND(first, second, ...) second
#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name
#define DESCRIPTION(spelling, ...) {.type = #spelling __VA_OPT__(, .value = &__VA_ARGS__, .size = sizeof(spelling))}

/* TWIN_<kind>(f, symbol, ...) is f(the twin's suffix, symbol, ...), or nothing where there is no twin. */
#define TWIN_NONE(f, ...)
#define TWIN_PTSZ(f, ...) f(_ptsz, __VA_ARGS__)
#define TWIN_PTDS(f, ...) f(_ptds, __VA_ARGS__)

/* CUPRITE_LOG=info shows the calls that fail, and debug shows all. */
static __attribute__((noinline)) CUresult traced(const char *symbol, CUresult result)
{
    LogLevel level = result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY ? LOG_DEBUG : LOG_INFO;
    if (log_enabled(level))
        log_message(level, "%s: %s", symbol, result_name(result));
    return result;
}

static CUresult refuse(const char *symbol, atomic_bool *reported)
{
    if (trace_is_on()) {
        TracedCall call;
        call_trace_begin(&call, symbol, &(CallArgument){0});
        call_trace_end(&call, CUDA_ERROR_NOT_SUPPORTED);
    }
    return atomic_exchange(reported, true) ? CUDA_ERROR_NOT_SUPPORTED : unsupported(symbol);
}

#define DEFINE_ENTRY(suffix, symbol, needs, ...)                                                             \
    static __attribute__((noinline)) CUresult checked_##symbol##suffix(EACH(PARAMETER, __VA_ARGS__))         \
    {                                                                                                        \
        TracedCall call;                                                                                     \
        bool is_traced = trace_is_on();                                                                      \
        if (is_traced)                                                                                       \
            call_trace_begin(&call, #symbol #suffix, (CallArgument[]){EACH(DESCRIPTION, __VA_ARGS__), {0}}); \
        CUresult result = process_admit(needs, #suffix[0]);                                                  \
        if (result == CUDA_SUCCESS)                                                                          \
            result = api_##symbol(EACH(ARGUMENT, __VA_ARGS__));                                              \
        if (is_traced)                                                                                       \
            call_trace_end(&call, result);                                                                   \
        return traced(#symbol #suffix, result);                                                              \
    }                                                                                                        \
    EXPORTED CUresult symbol##suffix(EACH(PARAMETER, __VA_ARGS__))                                           \
    {                                                                                                        \
        if (!#suffix[0] && atomic_load_explicit(&process_is_plain, memory_order_relaxed))                    \
            return api_##symbol(EACH(ARGUMENT, __VA_ARGS__));                                                \
        return checked_##symbol##suffix(EACH(ARGUMENT, __VA_ARGS__));                                        \
    }
#define DEFINE_MISSING(suffix, symbol)                      \
    EXPORTED MISSING_FUNCTION CUresult symbol##suffix(void) \
    {                                                       \
        static atomic_bool reported;                        \
        return refuse(#symbol #suffix, &reported);          \
    }
#define ENTRY(name, revision, version, twin, needs, ...)       \
    DEFINE_ENTRY(, name##revision, NEEDS_##needs, __VA_ARGS__) \
    TWIN_##twin(DEFINE_ENTRY, name##revision, NEEDS_##needs, __VA_ARGS__)
#define MISSING(name, revision, version, twin) \
    DEFINE_MISSING(, name##revision) TWIN_##twin(DEFINE_MISSING, name##revision)
#include "cuda/entries.def"

#define DEFINE_ALIAS(suffix, symbol, other) \
    EXPORTED __typeof__(other##suffix) symbol##suffix __attribute__((alias(#other #suffix)));
#define ALIAS(name, revision, version, twin, other) \
    DEFINE_ALIAS(, name##revision, name##other) TWIN_##twin(DEFINE_ALIAS, name##revision, name##other)
#include "cuda/entries.def"

/* Lookup */

typedef struct Revision {
    const char *name;
    int version;
    void *function;
    void *twin;
} Revision;

enum {
    FIRST_VERSION_WITH_TWINS = 7000
};

#define TWIN_FIELD(suffix, symbol) .twin = symbol##suffix
#define ROW(base, revision, since, kind) \
    {.name = #base, .version = since, .function = base##revision, TWIN_##kind(TWIN_FIELD, base##revision)},
static const Revision revisions[] = {
#define ENTRY(name, revision, version, twin, ...) ROW(name, revision, version, twin)
#define ALIAS(name, revision, version, twin, other) ROW(name, revision, version, twin)
#define MISSING(name, revision, version, twin) ROW(name, revision, version, twin)
#include "cuda/entries.def"
};

static CUdriverProcAddressQueryResult find_function(const char *name, int version, bool wants_twin, void **function)
{
    bool is_known = false;
    *function = NULL;
    for (const Revision *revision = revisions; revision < revisions + COUNT_OF(revisions); revision++) {
        if (!revision->version || strcmp(revision->name, name) != 0) {
            if (is_known)
                break;
            continue;
        }
        is_known = true;
        bool gives_twin = wants_twin && revision->twin;
        if (version >= MAX(revision->version, gives_twin ? FIRST_VERSION_WITH_TWINS : 0))
            *function = gives_twin ? revision->twin : revision->function;
    }
    if (*function)
        return CU_GET_PROC_ADDRESS_SUCCESS;
    return is_known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
}

CUresult api_cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                                 CUdriverProcAddressQueryResult *status)
{
    REQUIRE(name && function && version <= CUDA_VERSION);
    REQUIRE(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    bool wants_twin = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    CUdriverProcAddressQueryResult found = find_function(name, version, wants_twin, function);
    GIVE(status, found);
    return CUDA_SUCCESS;
}

CUresult api_cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    TRY(api_cuGetProcAddress_v2(name, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
