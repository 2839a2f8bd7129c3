/* The hash table: open addressing with linear probing, at most half full. Most keys are short names, which are hashed
 * and compared as words. */
#include "base/map.h"

#include <string.h>

#include "base/hash.h"

enum {
    FIRST_CAPACITY = 16,
    WORD_BYTES = 8,
    HALF_BYTES = 4
};

struct MapEntry {
    const char *key;
    size_t length;
    uint64_t hash;
    void *value;
};

static inline uint64_t read_bytes(const char *bytes, size_t count)
{
    uint64_t word = 0;
    memcpy(&word, bytes, count);
    return word;
}

/* No two words give the same. */
static inline uint64_t mix(uint64_t word)
{
    word *= UINT64_C(0x9e3779b97f4a7c15);
    return word ^ word >> 32;
}

/* Keys of one length, up to a word, have different hashes. */
static inline uint64_t hash_key(const char *key, size_t length)
{
    if (length > 2 * WORD_BYTES)
        return hash_short(key, length);
    if (length > WORD_BYTES)
        return mix(mix(mix(read_bytes(key, WORD_BYTES)) + read_bytes(key + length - WORD_BYTES, WORD_BYTES)));
    if (length >= HALF_BYTES)
        return mix(mix(read_bytes(key, HALF_BYTES) << 32 | read_bytes(key + length - HALF_BYTES, HALF_BYTES)));
    return length
               ? mix(read_bytes(key, 1) << 16 | read_bytes(key + length / 2, 1) << 8 | read_bytes(key + length - 1, 1))
               : 0;
}

/* For keys of one length and one hash. */
static inline bool are_equal(const char *a, const char *b, size_t length)
{
    if (length > 2 * WORD_BYTES)
        return memcmp(a, b, length) == 0;
    return length <= WORD_BYTES || read_bytes(a, WORD_BYTES) == read_bytes(b, WORD_BYTES);
}

/* The entry that holds the key, or the empty one where it belongs. */
static inline MapEntry *find(const Map *map, const char *key, size_t length, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->length == length && are_equal(entry->key, key, length)))
            return entry;
    }
}

static void grow(Map *map, Arena *arena)
{
    Map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY};
    larger.entries = ARENA_ARRAY(arena, MapEntry, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++) {
        const MapEntry *entry = &map->entries[i];
        if (entry->key)
            *find(&larger, entry->key, entry->length, entry->hash) = *entry;
    }
    *map = larger;
}

void *map_get(const Map *map, const char *key, size_t length)
{
    return map->count ? find(map, key, length, hash_key(key, length))->value : NULL;
}

void **map_slot(Map *map, Arena *arena, const char *key, size_t length)
{
    if (map->count * 2 >= map->capacity)
        grow(map, arena);
    uint64_t hash = hash_key(key, length);
    MapEntry *entry = find(map, key, length, hash);
    if (!entry->key) {
        *entry = (MapEntry){.key = key, .length = length, .hash = hash};
        map->count++;
    }
    return &entry->value;
}
