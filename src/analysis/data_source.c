#include "analysis/data_source.h"

#include "base/buffer.h"
#include "datatype/access.h"

#include <linux/perf_event.h>

#define PART(source, name, width) ((source) >> PERF_MEM_##name##_SHIFT & ((1u << (width)) - 1))

// The level and the TLB both start with bits for "unknown", "hit" and "miss".
#define FIRST_PLACE_BIT 3

unsigned data_source_direction(uint64_t source)
{
    return (source & PERF_MEM_OP_LOAD ? ACCESS_LOADS : 0) |
           (source & PERF_MEM_OP_STORE ? ACCESS_STORES : 0);
}

// Joins the names of the set bits. `names` ends with NULL.
static const char *name_bits(uint64_t bits, const char *const *names, const char *suffix,
                             struct arena *storage)
{
    AUTO_BUFFER struct buffer text = {0};
    for (; *names; names++, bits >>= 1)
        if (bits & 1)
            buffer_format(&text, "%s%s", text.count ? " or " : "", *names);
    return text.count ? arena_format(storage, "%s%s", buffer_string(&text), suffix) : NULL;
}

static const char *hit_or_miss(uint64_t bits)
{
    return bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : "";
}

const char *data_source_level(uint64_t source, struct arena *storage)
{
    static const char *const by_number[16] = {
        NULL,   "L1",       "L2",  "L3",  "L4",        "L2 MHB",  "Memory-side Cache",
        "L0",   "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
        "PMEM",
    };
    static const char *const by_bit[] = {
        "L1",
        "LFB/MAB",
        "L2",
        "L3",
        "Local RAM",
        "Remote RAM (1 hop)",
        "Remote RAM (2 hops)",
        "Remote Cache (1 hop)",
        "Remote Cache (2 hops)",
        "I/O",
        "Uncached",
        NULL,
    };
    uint64_t bits = PART(source, LVL, 14);
    const char *numbered = by_number[PART(source, LVLNUM, 4)];
    if (!numbered) // Older kernels have only the bits.
        return name_bits(bits >> FIRST_PLACE_BIT, by_bit, hit_or_miss(bits), storage);
    return arena_format(storage, "%s%s%s", PART(source, REMOTE, 1) ? "Remote " : "", numbered,
                        bits & PERF_MEM_LVL_MISS ? " miss" : " hit");
}

const char *data_source_snoop(uint64_t source, struct arena *storage)
{
    static const char *const names[] = {"None", "Hit", "Miss", "HitM", "Fwd", "Peer", NULL};
    return name_bits(PART(source, SNOOP, 5) >> 1 | PART(source, SNOOPX, 2) << 4, names, "",
                     storage);
}

const char *data_source_tlb(uint64_t source, struct arena *storage)
{
    static const char *const names[] = {"L1", "L2", "Walker", "Fault", NULL};
    uint64_t bits = PART(source, TLB, 7);
    return name_bits(bits >> FIRST_PLACE_BIT, names, hit_or_miss(bits), storage);
}

const char *data_source_locked(uint64_t source)
{
    uint64_t bits = PART(source, LOCK, 2);
    return !source || bits & PERF_MEM_LOCK_NA ? NULL : bits & PERF_MEM_LOCK_LOCKED ? "Yes" : "No";
}
