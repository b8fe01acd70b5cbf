// The loop that every sample goes through. Each worker counts its chunks into tables of its own,
// on integer keys alone; profile/merge.h then joins the workers' tables.
#pragma once

#include "perfdata/window.h"
#include "profile/profile.h"
#include "profile/walker.h"

// The location is spelled out, so that a sample without a stack costs one search.
struct tally_key {
    struct location location;
    uint32_t context;
    uint32_t stack;
};

// One frame of the latest stack, with the node that it ends.
struct known_frame {
    struct location location;
    uint32_t node;
};

// Workers lie side by side, hence the alignment.
struct ingester {
    _Alignas(CACHE_LINE) const struct profile_request *request;
    const struct profile *profile;
    struct chunk_reader reader;
    struct walker walker;

    ID_TABLE(struct context) contexts;
    ID_TABLE(struct location) locations;
    ID_TABLE(struct tree_node) stacks; // As in the profile, but in this worker's ids.
    ID_TABLE(struct tally_key) tallies;
    VEC(struct weight) weights;  // Parallel to `tallies`.
    VEC(struct weight) rejected; // By event: what the task filters turned away.

    VEC(struct known_frame) latest; // Outermost first.
    uint32_t latest_root;
};

void ingester_init(struct ingester *ingester, const struct profile *profile,
                   const struct profile_request *request);

MUST_CHECK struct error *ingest_chunk(struct ingester *ingester, const struct chunk *chunk);

void ingester_deinit(struct ingester *ingester);
