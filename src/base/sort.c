#include "base/sort.h"

#include "base/alloc.h"

#define RADIX_BITS 8
#define RADIX (1u << RADIX_BITS)
#define INSERTION_SORT_LIMIT 48

static void insertion_sort(struct keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed item = items[i];
        size_t hole = i;
        for (; hole > 0 && items[hole - 1].key > item.key; hole--)
            items[hole] = items[hole - 1];
        items[hole] = item;
    }
}

static void scatter(const struct keyed *from, struct keyed *to, size_t count, unsigned shift)
{
    size_t starts[RADIX + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % RADIX + 1]++;
    for (size_t digit = 1; digit < RADIX; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % RADIX]++] = from[i];
}

void sort_keyed(struct keyed *items, size_t count)
{
    if (count <= INSERTION_SORT_LIMIT) {
        insertion_sort(items, count);
        return;
    }

    // Addresses share most of their bits, so most digits need no pass.
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;

    AUTO_FREE struct keyed *spare = xreallocarray(NULL, count, sizeof(*spare));
    struct keyed *current = items;
    for (unsigned shift = 0; shift < 64; shift += RADIX_BITS) {
        if ((varying >> shift) % RADIX == 0)
            continue;
        struct keyed *other = current == items ? spare : items;
        scatter(current, other, count, shift);
        current = other;
    }
    if (current != items)
        memcpy(items, current, count * sizeof(*items));
}

void sort_items(void *items, size_t count, size_t item_size, size_t key_offset)
{
    char *bytes = items;
    AUTO_FREE struct keyed *order = xreallocarray(NULL, count, sizeof(*order));
    bool sorted = true;
    for (size_t i = 0; i < count; i++) {
        memcpy(&order[i].key, bytes + i * item_size + key_offset, sizeof(uint64_t));
        order[i].value = i;
        sorted &= i == 0 || order[i - 1].key <= order[i].key;
    }
    if (sorted)
        return;
    sort_keyed(order, count);

    AUTO_FREE char *unsorted = xmemdup(items, count * item_size);
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + i * item_size, unsorted + order[i].value * item_size, item_size);
}
