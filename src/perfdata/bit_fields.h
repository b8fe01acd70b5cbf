// C bit fields from a big-endian writer, which fills a word from its top bit downwards.
#pragma once

#include "base/util.h"

// Rearranges such a word so that its first field lies at bit 0. `widths` gives the leading fields;
// the rest are single bits.
static inline uint64_t reverse_bit_fields(uint64_t word, const uint8_t *widths, size_t count)
{
    uint64_t result = 0;
    for (unsigned field = 0, position = 0; position < 64; field++) {
        unsigned width = field < count ? widths[field] : 1;
        result |= word << position >> (64 - width) << position;
        position += width;
    }
    return result;
}
