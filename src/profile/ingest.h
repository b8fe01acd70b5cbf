// The loop that every sample goes through. Each worker counts its chunks into tables of its own,
// on integer keys alone; profile/merge.h then joins the workers' tables.
#pragma once

#include "perfdata/window.h"
#include "profile/locator.h"
#include "profile/profile.h"

struct tally_key {
    struct location location;
    uint32_t context;
    uint32_t zero;
};

// Starts zeroed, but for `request`. Workers lie side by side, hence the alignment.
struct ingester {
    _Alignas(CACHE_LINE) const struct profile_request *request;
    struct chunk_reader reader;
    ID_TABLE(struct context) contexts;
    ID_TABLE(struct tally_key) tallies;
    VEC(struct weight) weights;  // Parallel to `tallies`.
    VEC(struct weight) rejected; // By event: what the task filters turned away.
};

MUST_CHECK struct error *ingest_chunk(struct ingester *ingester, const struct profile *profile,
                                      const struct chunk *chunk);

void ingester_deinit(struct ingester *ingester);
