// The tables behind `switch` and computed `goto`: finds the one that an indirect jump reads, from
// the instructions before it, and reads its targets from the binary.
#pragma once

#include "code/flow_graph.h"

// A target is origin + entry * scale.
struct jump_table {
    uint64_t address;
    uint64_t origin;
    uint32_t count; // 0 if no comparison bounds the index.
    uint16_t entry_size;
    uint8_t scale;
    bool is_signed;
};
_Static_assert(sizeof(struct jump_table) == 24, "tables are hashed as bytes");

// Both need only the graph's instructions. False if the jump has no shape that is known.
bool jump_table_find(const struct flow_graph *graph, uint32_t jump, struct jump_table *table);

// Appends the indexes of the instructions that the table leads to. It ends at `end`, or sooner at
// the first entry that is no instruction of the function.
void jump_table_read(const struct flow_graph *graph, struct image *image,
                     const struct jump_table *table, uint64_t end, u32_vec *targets);
