// The GNU build id, which ties a recording to the exact binaries that ran.
#pragma once

#include "base/util.h"

#include <string.h>

// perf.data has room for no more. A longer id is cut to this.
#define BUILD_ID_MAX 20

struct build_id {
    uint8_t size;                // 0 when unknown.
    uint8_t bytes[BUILD_ID_MAX]; // Zero past `size`.
};

struct build_id_text {
    char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id build_id_from(const void *bytes, size_t size);
struct build_id_text build_id_text(const struct build_id *id);

// Old recordings pad a short id with zeroes and lose its size, so the sizes are not compared.
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}
