#include "base/arena.h"

#include <string.h>

#define BLOCK_SIZE (16 * KIB)

struct arena_block {
    struct arena_block *next;
    uint64_t payload[];
};

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = xcalloc(1, sizeof(*block) + size);
    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)block->payload;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX)
        out_of_memory();
    total = align_up(total, sizeof(uint64_t));

    // A large object gets a block of its own, and the current block stays open.
    if (total > BLOCK_SIZE / 4)
        return add_block(arena, total);
    if (!arena->next || total > arena->room) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->room = BLOCK_SIZE;
    }
    char *memory = arena->next;
    arena->next += total;
    arena->room -= total;
    return memory;
}

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
    return arena_copy(arena, string, strlen(string));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvformat(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    struct arena_block **end = &other->blocks;
    while (*end)
        end = &(*end)->next;
    *end = arena->blocks;
    arena->blocks = other->blocks;
    *other = (struct arena){0};
}

void arena_deinit(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}
