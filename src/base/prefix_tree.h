// Sequences that share their beginnings, kept as (parent, key) pairs. Call stacks are kept so.
#pragma once

#include "base/vec.h"

struct tree_node {
    uint32_t parent; // An earlier node, or NO_ID for a root.
    uint32_t key;
};

typedef VEC(struct tree_node) tree_node_vec;

// Replaces `nodes` with the one tree that holds each of their sequences once, whatever order they
// were found in: level by level, and by parent and key within a level. So parents ascend, and a
// node's children lie side by side. Returns the new index of each old node; the caller frees it.
NEVER_NULL uint32_t *prefix_tree_merge(tree_node_vec *nodes);
