/* The history is one entry of the cache, and each slice another. Two processes that add to the history in the same
 * instant may lose one addition, which a later run makes again. */
#include "dispatch/history.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "base/locked.h"
#include "dispatch/cache.h"
#include "dispatch/compiler.h"
#include "ptx/index.h"

enum {
    MOST_ENTRIES = 8192,
    FASTEST_COMPRESSION = 1
};

/* Slices, and the hashes that name them, change only with the format of the index. */
static Hash key_of(const char *kind, Hash subject)
{
    uint64_t format[] = {PTX_INDEX_FORMAT, sizeof(HistoryEntry)};
    return hash_append(hash_append(subject, format, sizeof format), kind, strlen(kind));
}

static Hash history_key(void)
{
    return key_of("history", (Hash){0});
}

History history_read(void)
{
    void *bytes;
    size_t size;
    return cache_load(history_key(), &bytes, &size) ? (History){bytes, size / sizeof(HistoryEntry)} : (History){0};
}

Hash history_application(void)
{
    char path[OS_PATH_BYTES];
    return os_program_path(path) == 0 ? hash_bytes(path, strlen(path)) : (Hash){0};
}

static bool has_entry(const History *history, const CodeOrder *order, Hash application)
{
    for (const HistoryEntry *entry = history->entries; entry != history->entries + history->count; entry++)
        if (hash_equal(entry->order.kernel, order->kernel) && hash_equal(entry->application, application) &&
            code_orders_equal(&entry->order, order))
            return true;
    return false;
}

static void append(History *history, const CodeOrder *order, Hash application)
{
    Hash build;
    Diagnostic unused;
    HistoryEntry *entries = realloc(history->entries, (history->count + 1) * sizeof *entries);
    if (!entries)
        return;
    history->entries = entries;
    if (compiler_identity(&build, &unused) != CUDA_SUCCESS)
        return;
    HistoryEntry *added = memset(&entries[history->count++], 0, sizeof *added);
    memcpy(&added->order, order, sizeof *order);
    added->application = application;
    added->build = build;
    size_t kept = MIN(history->count, MOST_ENTRIES);
    cache_store(history_key(), entries + history->count - kept, kept * sizeof *entries);
}

/* A warm start reads the history once. */
void history_note(const CodeOrder *order)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static History known;
    static Hash application;
    LOCKED(&lock);
    if (!cache_is_on() || has_entry(&known, order, application))
        return;
    free(known.entries);
    known = history_read();
    application = history_application();
    if (!has_entry(&known, order, application))
        append(&known, order, application);
}

/* A source is kept as its name, a NUL, and the compressed slice. */
void history_keep_source(Hash kernel, const CodeSource *source)
{
    size_t name_size = strlen(source->name) + 1;
    size_t room = ZSTD_compressBound(source->slice_size);
    char *bytes = cache_is_on() ? malloc(name_size + room) : NULL;
    if (!bytes)
        return;
    memcpy(bytes, source->name, name_size);
    size_t size = ZSTD_compress(bytes + name_size, room, source->slice, source->slice_size, FASTEST_COMPRESSION);
    if (!ZSTD_isError(size))
        cache_store(key_of("source", kernel), bytes, name_size + size);
    free(bytes);
}

static bool unpack_source(const char *bytes, size_t size, Arena *arena, CodeSource *source)
{
    size_t name_size = strnlen(bytes, size) + 1;
    if (name_size > size)
        return false;
    size_t slice_size = ZSTD_getFrameContentSize(bytes + name_size, size - name_size);
    char *slice = slice_size < PTRDIFF_MAX ? arena_alloc(arena, slice_size + 1) : NULL;
    *source = (CodeSource){arena_string(arena, bytes, name_size - 1), slice, slice_size};
    return slice && source->name &&
           ZSTD_decompress(slice, slice_size, bytes + name_size, size - name_size) == slice_size;
}

bool history_find_source(Hash kernel, Arena *arena, CodeSource *source)
{
    void *bytes;
    size_t size;
    if (!cache_load(key_of("source", kernel), &bytes, &size))
        return false;
    bool found = unpack_source(bytes, size, arena, source);
    free(bytes);
    return found;
}
