// Gives names to locations: the expensive work, done once for each distinct place, in parallel.
#pragma once

#include "image/image.h"

// Where a sample fell, as integers.
struct location {
    uint64_t offset;            // The process address, if there is no image.
    uint32_t image;             // NO_ID if nothing was mapped there.
    uint16_t mode;              // PERF_RECORD_MISC_USER, and so on.
    uint16_t is_return_address; // If so, it is looked up at its value minus one.
};
_Static_assert(sizeof(struct location) == 16, "locations are hashed as bytes");

// What a location turned out to be.
struct place {
    struct image *image;         // NULL if nothing was mapped there.
    uint64_t address;            // Link-time; the offset, until symbols are resolved.
    const struct symbol *symbol; // NULL if unknown.
    struct source_line line;
};

// How much to find out. Each level includes those before it.
enum place_depth {
    PLACE_IMAGE,
    PLACE_SYMBOL,
    PLACE_LINE,
};

// Fills `places[i]` for each of `locations`.
void places_resolve(struct image_set *images, const struct location *locations, size_t count,
                    enum place_depth depth, unsigned jobs, struct place *places);
