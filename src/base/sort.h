// Sorting and searching by a 64-bit key, which is how addresses and times are kept.
#pragma once

#include "base/util.h"

#include <string.h>

struct keyed {
    uint64_t key;
    uint64_t value;
};

// Ascending, stable and linear in `count`.
void sort_keyed(struct keyed *items, size_t count);

// As sort_keyed(), for items of any size whose uint64_t key lies at `key_offset`.
void sort_items(void *items, size_t count, size_t item_size, size_t key_offset);
#define sort_by(items, count, member) \
    sort_items(items, count, sizeof(*(items)), offsetof(__typeof__(*(items)), member))

// How many of the sorted items have a key of at most `key`. The last of those is the range, row or
// version that can hold it.
static inline size_t count_items_up_to(const void *items, size_t count, size_t item_size,
                                       size_t key_offset, uint64_t key)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        uint64_t middle;
        memcpy(&middle, (const char *)items + (low + half) * item_size + key_offset,
               sizeof(middle));
        low = middle <= key ? low + count - half : low;
        count = half;
    }
    return low;
}
#define count_up_to(items, count, member, key) \
    count_items_up_to(items, count, sizeof(*(items)), offsetof(__typeof__(*(items)), member), key)
