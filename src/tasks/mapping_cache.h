// Remembers where addresses were found, since samples and frames hop between a few mappings.
// Each worker has its own. A zeroed cache is empty.
#pragma once

#include "tasks/address_space.h"

#define MAPPING_CACHE_SET_BITS 5
#define MAPPING_CACHE_REGION_BITS 21

struct known_mapping {
    const struct address_space *space; // A space never changes, so this never goes stale.
    struct mapping mapping;
};

struct mapping_cache {
    struct known_mapping sets[1 << MAPPING_CACHE_SET_BITS][2]; // By a hash of the region.
};

// As address_space_find(). The result is valid until the next search.
static inline const struct mapping *
mapping_cache_find(struct mapping_cache *cache, const struct address_space *space, uint64_t address)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (address >> MAPPING_CACHE_REGION_BITS) * golden_ratio;
    struct known_mapping *set = cache->sets[hash >> (64 - MAPPING_CACHE_SET_BITS)];
    const struct known_mapping *known = &set[!mapping_holds(&set[0].mapping, address)];
    if (likely(known->space == space && mapping_holds(&known->mapping, address)))
        return &known->mapping;
    set[1] = set[0];
    set[0] = (struct known_mapping){space, address_space_find(space, address)};
    return &set[0].mapping;
}
