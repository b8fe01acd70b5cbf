// Interns stacks as (parent, frame) nodes, so that a stack is one integer. Each worker has its own.
// A zeroed table is empty.
#pragma once

#include "base/id_table.h"
#include "base/prefix_tree.h"
#include "profile/walker.h"

// One frame of the latest stack, with the hash and the node of the stack that it ends.
struct known_frame {
    struct location location;
    uint64_t hash;
    uint32_t node;
};

struct stack_table {
    tree_node_vec nodes; // A root's key is what the caller gave; any other's is in `locations`.
    ID_TABLE(struct location) locations;
    struct id_index index;
    VEC(struct known_frame) latest; // The root, and then the outermost frame.
};

// The node of the innermost of `frames`, which come innermost first, under the root `root_key`.
uint32_t stack_table_intern(struct stack_table *table, uint32_t root_key,
                            const struct frame *frames, size_t count);

void stack_table_deinit(struct stack_table *table);
