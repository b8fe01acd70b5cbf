#include "perfdata/data_source.h"

#include <linux/perf_event.h>

#define PART(source, name, width) \
    ((unsigned)((source) >> PERF_MEM_##name##_SHIFT) & ((1U << (width)) - 1))

// The level and the TLB both start with bits for "unknown", "hit" and "miss".
#define FIRST_PLACE_BIT 3

// Names each bit that is set, from a list that ends with NULL.
static bool add_alternatives(struct buffer *text, unsigned set, const char *const *names)
{
    bool any = false;
    for (; *names; names++, set >>= 1) {
        if (set & 1) {
            buffer_add_string(text, any ? " or " : "");
            buffer_add_string(text, *names);
            any = true;
        }
    }
    return any;
}

static const char *hit_or_miss(unsigned bits)
{
    return bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : "";
}

bool data_source_add_level(struct buffer *text, uint64_t source)
{
    static const char *const by_number[16] = {NULL,
                                              "L1",
                                              "L2",
                                              "L3",
                                              "L4",
                                              "L2 MHB",
                                              "Memory-side Cache",
                                              "Unknown level 7",
                                              "Uncached",
                                              "CXL",
                                              "I/O",
                                              "Any cache",
                                              "LFB/MAB",
                                              "RAM",
                                              "PMEM"};
    static const char *const by_bit[] = {"L1",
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
                                         NULL};
    static const char *const hops[8] = {NULL, "core, same node ", "node, same socket ",
                                        "socket, same board ", "board "};
    unsigned levels = PART(source, LVL, 14);
    const char *numbered = by_number[PART(source, LVLNUM, 4)];
    if (numbered) {
        buffer_add_string(text, PART(source, REMOTE, 1) ? "Remote " : "");
        buffer_add_string(text, hops[PART(source, HOPS, 3)] ?: "");
        buffer_add_string(text, numbered);
    } else if (!add_alternatives(text, levels >> FIRST_PLACE_BIT, by_bit)) {
        return false; // Older kernels have only the bits.
    }
    buffer_add_string(text, hit_or_miss(levels));
    return true;
}

bool data_source_add_snoop(struct buffer *text, uint64_t source)
{
    static const char *const names[] = {"N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer", NULL};
    unsigned snoops = PART(source, SNOOP, 5) | PART(source, SNOOPX, 2) << 5;
    return snoops > PERF_MEM_SNOOP_NA && add_alternatives(text, snoops, names);
}

// A lookup can miss in one TLB and hit in the next.
static void add_tlb_outcome(struct buffer *text, uint64_t source)
{
    buffer_add_string(text, hit_or_miss(PART(source, TLB, 3) & PERF_MEM_TLB_HIT));
    buffer_add_string(text, hit_or_miss(PART(source, TLB, 3) & PERF_MEM_TLB_MISS));
}

bool data_source_add_tlb(struct buffer *text, uint64_t source)
{
    static const char *const names[] = {"N/A", "L1", "L2", "Walker", "Fault", NULL};
    unsigned lookup = PART(source, TLB, 7);
    unsigned places = lookup >> FIRST_PLACE_BIT;
    if (!places)
        return false;
    add_alternatives(text, places << 1 | (lookup & PERF_MEM_TLB_NA), names);
    add_tlb_outcome(text, source);
    return true;
}

bool data_source_add_lock(struct buffer *text, uint64_t source)
{
    unsigned bits = PART(source, LOCK, 2);
    if (bits & PERF_MEM_LOCK_NA)
        return false;
    buffer_add_string(text, bits & PERF_MEM_LOCK_LOCKED ? "Yes" : "No");
    return true;
}

static bool add_part(struct buffer *text, const char *title, data_source_part *add, uint64_t source)
{
    buffer_add_string(text, title);
    bool known = add(text, source);
    buffer_add_string(text, known ? "" : "N/A");
    return known;
}

void data_source_describe(struct buffer *text, uint64_t source)
{
    static const char *const operations[] = {"N/A", "LOAD", "STORE", "PFETCH", "EXEC", "No"};
    static const char *const blocks[] = {" N/A", " Data", " Addr", " Data Addr"};

    buffer_add_string(text, "|OP ");
    buffer_add_string(text, operations[__builtin_ctz(PART(source, OP, 5) | 1U << 5)]);
    // perf leaves the space for a hit or a miss even where there is neither.
    if (add_part(text, "|LVL ", data_source_add_level, source) &&
        !*hit_or_miss(PART(source, LVL, 3)))
        buffer_add_char(text, ' ');
    add_part(text, "|SNP ", data_source_add_snoop, source);
    if (!add_part(text, "|TLB ", data_source_add_tlb, source))
        add_tlb_outcome(text, source);
    add_part(text, "|LCK ", data_source_add_lock, source);
    unsigned blocked = PART(source, BLK, 3);
    buffer_add_string(text, "|BLK ");
    buffer_add_string(text, blocks[blocked & PERF_MEM_BLK_NA ? 0 : blocked >> 1]);
}
