// A node is hashed by its whole path and not by its parent's id. So all of a stack's slots are
// known, and can be on their way from memory, before the first of them is searched.
#include "profile/stack_table.h"

static bool is_node(const struct stack_table *table, uint32_t id, uint32_t parent,
                    const struct location *location)
{
    struct tree_node node = table->nodes.items[id];
    if (node.parent != parent)
        return false;
    return parent == NO_ID ? node.key == location->offset
                           : location_equals(&table->locations.keys.items[node.key], location);
}

static uint32_t intern_node(struct stack_table *table, uint32_t parent,
                            const struct known_frame *frame)
{
    uint32_t hash = (uint32_t)frame->hash;
    size_t probes = 0;
    for (uint32_t id; (id = id_index_next(&table->index, hash, &probes)) != NO_ID;)
        if (is_node(table, id, parent, &frame->location))
            return id;

    uint32_t key = parent == NO_ID ? (uint32_t)frame->location.offset
                                   : id_table_intern(&table->locations, &frame->location);
    vec_push(&table->nodes, (struct tree_node){parent, key});
    return id_index_add(&table->index, hash, table->nodes.count - 1);
}

uint32_t stack_table_intern(struct stack_table *table, uint32_t root_key,
                            const struct frame *frames, size_t count)
{
    // A stack mostly has the outer frames of the one before it, and those need no search.
    const struct location root = {.offset = root_key};
    size_t shared = 0;
    while (shared < MIN(table->latest.count, count + 1) &&
           location_equals(&table->latest.items[shared].location,
                           shared ? &frames[count - shared].location : &root))
        shared++;

    table->latest.count = shared;
    for (size_t depth = shared; depth <= count; depth++) {
        const struct location *location = depth ? &frames[count - depth].location : &root;
        uint64_t hash = XXH3_64bits_withSeed(location, sizeof(*location),
                                             depth ? vec_last(&table->latest)->hash : 0);
        id_index_prefetch(&table->index, (uint32_t)hash);
        vec_push(&table->latest, (struct known_frame){*location, hash});
    }
    struct known_frame *path = table->latest.items;
    for (size_t depth = shared; depth <= count; depth++)
        path[depth].node = intern_node(table, depth ? path[depth - 1].node : NO_ID, &path[depth]);
    return path[count].node;
}

void stack_table_deinit(struct stack_table *table)
{
    vec_deinit(&table->nodes);
    id_table_deinit(&table->locations);
    id_index_deinit(&table->index);
    vec_deinit(&table->latest);
}
