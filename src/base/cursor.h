// The one bounds-checked reader of binary data. A read past the end yields zeroes and sets
// `failed`, which stays set, so a parser reads a whole structure and then checks once.
#pragma once

#include "base/util.h"

#include <string.h>

struct cursor {
    const uint8_t *next;
    size_t left;
    bool swap; // The data's byte order is not this machine's.
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
    return (struct cursor){.next = bytes, .left = size, .swap = swap};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->left = 0;
    cursor->failed = true;
}

// Steps over `size` bytes and returns them, or NULL if there are too few. They may be unaligned.
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (unlikely(size > cursor->left)) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->next;
    if (size)
        cursor->next += size;
    cursor->left -= size;
    return bytes;
}

// As cursor_bytes(), for an untrusted `count` of items.
static inline const uint8_t *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return cursor_bytes(cursor,
                        __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

// Steps over `size` bytes and returns a cursor over them.
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
    struct cursor slice = cursor_over(cursor_bytes(cursor, size), size, cursor->swap);
    if (cursor->failed)
        cursor_fail(&slice);
    return slice;
}

// As cursor_slice(), for an untrusted `count` of items.
static inline struct cursor cursor_items(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return cursor_slice(cursor,
                        __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_copy(struct cursor *cursor, void *destination, size_t size)
{
    const uint8_t *bytes = cursor_bytes(cursor, size);
    if (likely(bytes))
        memcpy(destination, bytes, size);
    else
        memset(destination, 0, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value;
    cursor_copy(cursor, &value, sizeof(value));
    return value;
}

#define DEFINE_CURSOR_READ(bits)                                              \
    static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)        \
    {                                                                         \
        uint##bits##_t value;                                                 \
        cursor_copy(cursor, &value, sizeof(value));                           \
        return unlikely(cursor->swap) ? __builtin_bswap##bits(value) : value; \
    }
DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)
#undef DEFINE_CURSOR_READ

// Steps over a NUL-terminated string and returns it, or "" on failure.
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0;
    const uint8_t *bytes = cursor_bytes(cursor, length + 1);
    return bytes ? (const char *)bytes : "";
}

// An integer of 1, 2, 4 or 8 bytes. Any other size fails.
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    switch (size) {
    case 1:
        return cursor_u8(cursor);
    case 2:
        return cursor_u16(cursor);
    case 4:
        return cursor_u32(cursor);
    case 8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

// DWARF's variable-length integers. Bits past the 64th are dropped.
static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    uint64_t shift = 0;
    uint8_t byte;
    do {
        byte = cursor_u8(cursor);
        if (likely(shift < 64))
            value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80);
    if (is_signed && shift < 64 && (byte & 0x40))
        value |= UINT64_MAX << shift;
    return value;
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

// The reverse of cursor_unsigned(): writes the low `size` bytes of `value`, at most 8.
static inline void store_unsigned(uint8_t *bytes, size_t size, uint64_t value, bool swap)
{
    bool big_endian = swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    for (size_t i = 0; i < size; i++, value >>= 8)
        bytes[big_endian ? size - 1 - i : i] = (uint8_t)value;
}
