// Interning: gives each distinct key a dense id, in order of first appearance. This is also the
// project's hash map: keep the values in a vector indexed by id. A zeroed table is empty.
#pragma once

#include "base/vec.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// The open-addressed part. A slot holds 32 bits of hash above the id plus one; 0 is vacant.
struct id_index {
    uint64_t *slots;
    size_t slot_count; // Zero or a power of two.
};

// Keys are hashed and compared as bytes, so `key_type` must have no padding.
// `keys.items[id]` is the key of an id, and `keys.count` the number of ids.
#define ID_TABLE(key_type)     \
    struct {                   \
        VEC(key_type) keys;    \
        struct id_index index; \
    }

// The id of `*key`, or NO_ID. Several threads may search a table that nobody changes.
#define id_table_find(table, key)                                                       \
    ({                                                                                  \
        const __typeof__(*(table)->keys.items) *sought_ = (key);                        \
        id_index_find(&(table)->index, (table)->keys.items, sought_, sizeof(*sought_)); \
    })

// The id of `*key`, which is added if it is new. A new key's id is the previous `keys.count`.
#define id_table_intern(table, key)                                                               \
    ({                                                                                            \
        const __typeof__(*(table)->keys.items) *key_ = (key);                                     \
        uint32_t id_ = id_table_find(table, key_);                                                \
        if (unlikely(id_ == NO_ID)) {                                                             \
            id_ =                                                                                 \
                id_index_add(&(table)->index, id_hash(key_, sizeof(*key_)), (table)->keys.count); \
            vec_push(&(table)->keys, *key_);                                                      \
        }                                                                                         \
        id_;                                                                                      \
    })

#define id_table_deinit(table)            \
    do {                                  \
        vec_deinit(&(table)->keys);       \
        id_index_deinit(&(table)->index); \
    } while (0)

// What follows is for tables whose keys have no fixed size.

static inline __attribute__((always_inline)) uint32_t id_hash(const void *key, size_t size)
{
    return (uint32_t)XXH3_64bits(key, size);
}

static inline void id_index_prefetch(const struct id_index *index, uint32_t hash)
{
    if (index->slots)
        __builtin_prefetch(&index->slots[hash & (index->slot_count - 1)]);
}

// Steps through the ids that were added with `hash`, and ends with NO_ID. `*probes` starts at 0.
static inline uint32_t id_index_next(const struct id_index *index, uint32_t hash, size_t *probes)
{
    if (unlikely(!index->slots))
        return NO_ID;
    for (;;) {
        uint64_t slot = index->slots[(hash + (*probes)++) & (index->slot_count - 1)];
        if (slot >> 32 == hash || !slot)
            return (uint32_t)slot - 1;
    }
}

static inline __attribute__((always_inline)) uint32_t
id_index_find(const struct id_index *index, const void *keys, const void *key, size_t size)
{
    if (unlikely(!keys))
        return NO_ID;
    uint32_t hash = id_hash(key, size);
    size_t probes = 0;
    uint32_t id;
    do
        id = id_index_next(index, hash, &probes);
    while (id != NO_ID && memcmp((const char *)keys + id * size, key, size) != 0);
    return id;
}

// Adds the next id, which equals the `count` of those before it, and returns it.
uint32_t id_index_add(struct id_index *index, uint32_t hash, size_t count);

void id_index_deinit(struct id_index *index);
