// The long parts of a recording's header, which describe its machine's processors and memory.
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

// A feature on its way to becoming text. A printer reads `contents`, whose failure marks the
// feature as malformed.
struct feature_text {
    struct buffer *text;
    const struct recording *recording;
    struct cursor contents;
};

// Reads a string, and adds `before`, the string and `after`.
void feature_add_string(struct feature_text *feature, const char *before, const char *after);

// Runs the body once for each item of a list that starts with its length, while there is data.
#define feature_each(feature)                                     \
    for (uint32_t items_left_ = cursor_u32(&(feature)->contents); \
         items_left_ && !(feature)->contents.failed; items_left_--)

void feature_add_cpu_topology(struct feature_text *feature);
void feature_add_numa_topology(struct feature_text *feature);
void feature_add_caches(struct feature_text *feature);
void feature_add_memory_topology(struct feature_text *feature);
void feature_add_hybrid_topology(struct feature_text *feature);
