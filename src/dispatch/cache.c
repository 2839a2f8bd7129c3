/* The disk cache: one file for each key, in one folder. A file appears by rename and ends in a checksum of its key and
 * contents, so there are no locks and nothing needs syncing. Reading a file renews its time, and the oldest go first.
 */
#include "dispatch/cache.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/os.h"
#include "base/settings.h"

/* The folder's name changes with the layout of its files. */
#define FORMAT_FOLDER "v1"

enum {
    DEFAULT_MEBIBYTES = 2048,
    KEY_DIGITS = 32,
    NAME_BYTES = 48,
    DISK_BLOCK = 4096,
    /* Listing the folder is slow, so it is done once for each such part of the limit that a process writes. */
    ALLOWANCE_PARTS = 16
};

/* A temporary file of this age has lost its writer. */
static const int64_t abandoned_after_nanoseconds = INT64_C(3600) * 1000000000;

static char folder[OS_PATH_BYTES - NAME_BYTES];
static uint64_t limit; /* 0 while the cache is off */
static pthread_mutex_t allowance_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t allowance; /* what may still be written before the folder is listed again */
static atomic_bool has_complained;

typedef struct StoredFile {
    char name[NAME_BYTES];
    uint64_t size;
    int64_t age;
} StoredFile;

typedef struct Listing {
    StoredFile *files;
    size_t count;
    size_t capacity;
    bool incomplete;
} Listing;

static void complain(const char *place, const char *cause)
{
    if (!atomic_exchange(&has_complained, true))
        log_message(LOG_ERROR, "cannot keep compiled kernels in %s: %s; set CUPRITE_CACHE_DIR to a folder of your own",
                    place, cause);
}

CUresult cache_open(Diagnostic *diagnostic)
{
    uint64_t mebibytes = DEFAULT_MEBIBYTES;
    limit = 0;
    allowance = 0;
    has_complained = false;
    TRY(setting_number("CUPRITE_CACHE_SIZE", 0, UINT32_MAX, &mebibytes, diagnostic));
    if (!mebibytes)
        return CUDA_SUCCESS;

    char path[OS_PATH_BYTES];
    char standard[OS_PATH_BYTES];
    const char *chosen = setting_path("CUPRITE_CACHE_DIR");
    if (!chosen && !os_cache_directory(standard)) {
        complain("the home folder", OS_CHOOSE("HOME", "LOCALAPPDATA") " is not set");
        return CUDA_SUCCESS;
    }
    int length =
        snprintf(path, sizeof path, "%s%s/" FORMAT_FOLDER, chosen ? chosen : standard, chosen ? "" : "/cuprite");
    int error = length < OS_PATH_BYTES ? os_directory_make_private(path, standard) : ENAMETOOLONG;
    if (!error && snprintf(folder, sizeof folder, "%s", standard) >= (int)sizeof folder)
        error = ENAMETOOLONG;
    if (error)
        complain(path, error == EPERM ? "other users can write there" : strerror(error));
    else
        limit = mebibytes << 20;
    return CUDA_SUCCESS;
}

bool cache_is_on(void)
{
    return limit;
}

const char *cache_folder(void)
{
    return folder;
}

uint64_t cache_limit(void)
{
    return limit;
}

static void path_of_key(Hash key, char path[OS_PATH_BYTES])
{
    snprintf(path, OS_PATH_BYTES, "%s/%016" PRIx64 "%016" PRIx64, folder, key.high, key.low);
}

static bool is_sound(Hash key, const char *file, size_t file_size)
{
    if (file_size < sizeof(Hash))
        return false;
    Hash checksum = hash_append(key, file, file_size - sizeof(Hash));
    return memcmp(file + file_size - sizeof(Hash), &checksum, sizeof checksum) == 0;
}

bool cache_load(Hash key, void **bytes, size_t *size)
{
    if (!limit)
        return false;
    char path[OS_PATH_BYTES];
    path_of_key(key, path);
    char *file;
    size_t file_size;
    if (os_file_read_private(path, limit, (void **)&file, &file_size) != 0)
        return false;
    if (is_sound(key, file, file_size)) {
        *bytes = file;
        *size = file_size - sizeof(Hash);
        return true;
    }
    log_message(LOG_INFO, "ignoring the damaged cache file %s", path);
    free(file);
    return false;
}

/* Another process may have been first. */
static bool remove_file(const char *name)
{
    char path[OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int error = os_file_remove(path);
    return !error || error == ENOENT;
}

static void list_file(const OsFileEntry *entry, void *data)
{
    Listing *listing = data;
    size_t length = strlen(entry->name);
    if (strspn(entry->name, "0123456789abcdef") != KEY_DIGITS || length >= NAME_BYTES)
        return;
    if (length > KEY_DIGITS && entry->age_nanoseconds > abandoned_after_nanoseconds) {
        remove_file(entry->name);
        return;
    }
    if (listing->count == listing->capacity) {
        size_t capacity = MAX(2 * listing->capacity, 64);
        StoredFile *files = realloc(listing->files, capacity * sizeof *files);
        if (!files) {
            listing->incomplete = true;
            return;
        }
        listing->files = files;
        listing->capacity = capacity;
    }
    StoredFile *file = &listing->files[listing->count++];
    *file = (StoredFile){.size = align_up(entry->size, DISK_BLOCK), .age = entry->age_nanoseconds};
    memcpy(file->name, entry->name, length);
}

static int compare_ages(const void *left, const void *right)
{
    int64_t a = ((const StoredFile *)left)->age;
    int64_t b = ((const StoredFile *)right)->age;
    return (a > b) - (a < b);
}

/* This read does not count as a use. A file that is being written, or has gone, is not damaged. */
static bool is_damaged(const StoredFile *stored)
{
    Hash key;
    char path[OS_PATH_BYTES];
    void *file;
    size_t size;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): list_file has checked the digits
    if (stored->name[KEY_DIGITS] || sscanf(stored->name, "%16" SCNx64 "%16" SCNx64, &key.high, &key.low) != 2)
        return false;
    path_of_key(key, path);
    int error = os_file_read(path, limit, &file, &size);
    if (error)
        return error != ENOENT;
    bool sound = is_sound(key, file, size);
    free(file);
    return !sound;
}

static void apply_rule(CacheRule rule, const Listing *listing, CacheTally *tally)
{
    uint64_t wanted_bytes = 0;
    for (const StoredFile *file = listing->files; file < listing->files + listing->count; file++) {
        bool damaged = rule.verifies && is_damaged(file);
        bool wanted = !(damaged && rule.removes_damaged) && file->age <= rule.kept_nanoseconds;
        tally->damaged += damaged;
        wanted_bytes += wanted ? file->size : 0;
        if (wanted && wanted_bytes <= rule.kept_bytes && rule.kept_bytes) {
            tally->entries++;
            tally->bytes += file->size;
        } else if (remove_file(file->name)) {
            tally->removed++;
        } else {
            tally->irremovable++;
        }
    }
}

bool cache_sweep(CacheRule rule, CacheTally *tally)
{
    /* The user may have deleted the folder to clear the cache. */
    char unused[OS_PATH_BYTES];
    Listing listing = {0};
    *tally = (CacheTally){0};
    bool listed = os_directory_make_private(folder, unused) == 0 &&
                  os_directory_visit(folder, list_file, &listing) == 0 && !listing.incomplete;
    if (listed && listing.count) {
        qsort(listing.files, listing.count, sizeof *listing.files, compare_ages);
        apply_rule(rule, &listing, tally);
    }
    free(listing.files);
    return listed;
}

static bool make_room(uint64_t bytes)
{
    pthread_mutex_lock(&allowance_lock);
    if (bytes > allowance) {
        uint64_t wanted = MAX(bytes, limit / ALLOWANCE_PARTS);
        CacheRule rule = CACHE_KEEP_ALL;
        rule.kept_bytes = limit - wanted;
        allowance = cache_sweep(rule, &(CacheTally){0}) ? wanted : 0;
    }
    bool fits = bytes <= allowance;
    if (fits)
        allowance -= bytes;
    pthread_mutex_unlock(&allowance_lock);
    return fits;
}

void cache_store(Hash key, const void *bytes, size_t size)
{
    uint64_t disk_bytes = align_up(size + sizeof(Hash), DISK_BLOCK);
    if (disk_bytes > limit / 2 || !make_room(disk_bytes))
        return;
    char path[OS_PATH_BYTES];
    path_of_key(key, path);
    Hash checksum = hash_append(key, bytes, size);
    int error = os_file_replace(path, bytes, size, &checksum, sizeof checksum);
    if (error)
        complain(folder, strerror(error));
}
