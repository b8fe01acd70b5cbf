// The places where an image's files may be. Private to this layer.
#pragma once

#include "image/kind.h"

// Paths to try, in order.
struct search {
    const struct image *image;
    bool process_lives;
    VEC(char *) paths;
};

struct search search_begin(const struct image *image);
void search_end(struct search *search);
#define AUTO_SEARCH AUTO(search_end)

// Adds a path on this machine.
PRINTF_LIKE(2) void search_here(struct search *search, const char *format, ...);

// Adds a path of the recorded machine: under --symfs, as it stands, and as the process sees it.
PRINTF_LIKE(2) void search_recorded(struct search *search, const char *format, ...);

// Adds one of the files that the build-id caches keep for `id`, if that is known.
void search_cache(struct search *search, const struct build_id *id, const char *name);

// Adds the debug file that a distribution installs for `id`, if that is known.
void search_debug_package(struct search *search, const struct build_id *id);
