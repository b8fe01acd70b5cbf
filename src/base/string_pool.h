// Interned strings: equal strings get one dense id and one stable copy. A zeroed pool is empty.
#pragma once

#include "base/arena.h"
#include "base/id_table.h"

struct string_pool {
    VEC(const char *) strings; // By id.
    struct id_index index;
    struct arena storage;
};

// Interns the first `length` bytes of `text`, none of which is NUL.
uint32_t string_pool_intern_bytes(struct string_pool *pool, const char *text, size_t length);
uint32_t string_pool_intern(struct string_pool *pool, const char *string);

// The id of `string`, or NO_ID.
uint32_t string_pool_find(const struct string_pool *pool, const char *string);

static inline const char *string_pool_get(const struct string_pool *pool, uint32_t id)
{
    return pool->strings.items[id];
}

// The pool's own copy of `string`.
static inline const char *string_pool_keep(struct string_pool *pool, const char *string)
{
    return string_pool_get(pool, string_pool_intern(pool, string));
}

void string_pool_deinit(struct string_pool *pool);
