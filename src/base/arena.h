// A bump allocator for many small objects that die together. A zeroed arena is empty.
// One thread at a time may allocate.
#pragma once

#include "base/alloc.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t room;
};

// Zeroed, and aligned for pointers and 64-bit integers.
NEVER_NULL void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

// Copies `length` bytes and terminates them.
NEVER_NULL char *arena_copy(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *string);
NEVER_NULL PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);

// Hands everything that `other` holds over to `arena`.
void arena_adopt(struct arena *arena, struct arena *other);

void arena_deinit(struct arena *arena);
