// A growable run of bytes, for building text or binary records. A zeroed buffer is empty.
#pragma once

#include "base/vec.h"

struct buffer {
    char *items;
    size_t count;
    size_t capacity;
};

#define AUTO_BUFFER AUTO_VEC

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    vec_append(buffer, bytes, size);
}

static inline void buffer_add_char(struct buffer *buffer, char character)
{
    vec_push(buffer, character);
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, string, strlen(string));
}

// Adds `count` copies of `character`; none if `count` is negative.
void buffer_fill(struct buffer *buffer, char character, ptrdiff_t count);

// Fast equivalents of "%*lu", "%*lx" and "%*.2f", for output that has a line per item.
void buffer_add_decimal(struct buffer *buffer, uint64_t value, int width);
void buffer_add_hex(struct buffer *buffer, uint64_t value, int width);
void buffer_add_hundredths(struct buffer *buffer, double value, int width);

// Two hexadecimal digits for each byte.
void buffer_add_hex_bytes(struct buffer *buffer, const uint8_t *bytes, size_t count);

PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);

// The contents as a C string, valid until the next change. The terminator is not counted.
const char *buffer_string(struct buffer *buffer);

// The contents as a C string that the caller frees. Leaves the buffer empty.
NEVER_NULL char *buffer_release(struct buffer *buffer);
