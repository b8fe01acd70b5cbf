#include "base/id_table.h"

static void place(struct id_index *index, uint64_t slot)
{
    size_t mask = index->slot_count - 1;
    size_t position = (slot >> 32) & mask;
    while (index->slots[position])
        position = (position + 1) & mask;
    index->slots[position] = slot;
}

static void grow(struct id_index *index)
{
    struct id_index old = *index;
    index->slot_count = old.slot_count ? old.slot_count * 2 : 16;
    // Not calloc(): a fresh page that is read before it is written takes two faults, and the second
    // interrupts every other thread.
    index->slots = xreallocarray(NULL, index->slot_count, sizeof(uint64_t));
    memset(index->slots, 0, index->slot_count * sizeof(uint64_t));
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i])
            place(index, old.slots[i]);
    free(old.slots);
}

uint32_t id_index_add(struct id_index *index, uint32_t hash, size_t count)
{
    if (count >= INT32_MAX)
        out_of_memory();
    if (count * 2 >= index->slot_count)
        grow(index);
    place(index, (uint64_t)hash << 32 | (count + 1));
    return (uint32_t)count;
}

void id_index_deinit(struct id_index *index)
{
    free(index->slots);
    *index = (struct id_index){0};
}
