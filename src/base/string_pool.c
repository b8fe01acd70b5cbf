#include "base/string_pool.h"

static uint32_t find(const struct string_pool *pool, const char *text, size_t length, uint32_t hash)
{
    size_t probes = 0;
    for (uint32_t id; (id = id_index_next(&pool->index, hash, &probes)) != NO_ID;) {
        const char *known = string_pool_get(pool, id);
        if (strncmp(known, text, length) == 0 && known[length] == '\0')
            return id;
    }
    return NO_ID;
}

uint32_t string_pool_intern_bytes(struct string_pool *pool, const char *text, size_t length)
{
    uint32_t hash = id_hash(text, length);
    uint32_t id = find(pool, text, length, hash);
    if (id == NO_ID) {
        id = id_index_add(&pool->index, hash, pool->strings.count);
        vec_push(&pool->strings, arena_copy(&pool->storage, text, length));
    }
    return id;
}

uint32_t string_pool_intern(struct string_pool *pool, const char *string)
{
    return string_pool_intern_bytes(pool, string, strlen(string));
}

uint32_t string_pool_find(const struct string_pool *pool, const char *string)
{
    size_t length = strlen(string);
    return find(pool, string, length, id_hash(string, length));
}

void string_pool_deinit(struct string_pool *pool)
{
    vec_deinit(&pool->strings);
    id_index_deinit(&pool->index);
    arena_deinit(&pool->storage);
}
