#include "text/topology.h"

#include "text/terminal.h"

#include <inttypes.h>

void feature_add_string(struct feature_text *feature, const char *before, const char *after)
{
    buffer_add_string(feature->text, before);
    text_add_name(feature->text, feature_string(&feature->contents));
    buffer_add_string(feature->text, after);
}

static void add_siblings(struct feature_text *feature, const char *label)
{
    feature_each(feature)
        feature_add_string(feature, label, "\n");
}

// The feature has grown twice: by each CPU's core and socket, and then by dies.
void feature_add_cpu_topology(struct feature_text *feature)
{
    struct cursor *contents = &feature->contents;
    add_siblings(feature, "# sibling sockets : ");
    AUTO_BUFFER struct buffer threads = {0};
    struct buffer *text = feature->text;
    feature->text = &threads;
    add_siblings(feature, "# sibling threads : ");
    feature->text = text;

    struct cursor counts;
    recording_feature(feature->recording, FEATURE_NRCPUS, &counts);
    uint32_t cpus = cursor_u32(&counts);
    struct cursor cores = {0}, dies = {0};
    if (contents->left >= (uint64_t)cpus * 2 * sizeof(uint32_t))
        cores = cursor_items(contents, cpus, 2 * sizeof(uint32_t));
    if (cores.left && contents->left > (uint64_t)cpus * sizeof(uint32_t)) {
        add_siblings(feature, "# sibling dies    : ");
        dies = cursor_items(contents, cpus, sizeof(uint32_t));
    }
    buffer_add(text, threads.items, threads.count);
    if (!cores.left)
        buffer_add_string(text, "# Core ID and Socket ID information is not available\n");
    for (uint32_t cpu = 0; cores.left; cpu++) {
        buffer_format(text, "# CPU %" PRIu32 ": Core ID %d, ", cpu, (int)cursor_u32(&cores));
        if (dies.left)
            buffer_format(text, "Die ID %d, ", (int)cursor_u32(&dies));
        buffer_format(text, "Socket ID %d\n", (int)cursor_u32(&cores));
    }
}

void feature_add_numa_topology(struct feature_text *feature)
{
    feature_each(feature) {
        uint32_t node = cursor_u32(&feature->contents);
        uint64_t total = cursor_u64(&feature->contents);
        uint64_t unused = cursor_u64(&feature->contents);
        buffer_format(feature->text,
                      "# node%" PRIu32 " meminfo  : total = %" PRIu64 " kB, free = %" PRIu64
                      " kB\n# node%" PRIu32,
                      node, total, unused, node);
        feature_add_string(feature, " cpu list : ", "\n");
    }
}

void feature_add_caches(struct feature_text *feature)
{
    struct cursor *contents = &feature->contents;
    buffer_add_string(feature->text, "# CPU cache info:\n");
    cursor_u32(contents); // The version.
    feature_each(feature) {
        buffer_format(feature->text, "#  L%" PRIu32 " ", cursor_u32(contents));
        cursor_array(contents, 3, sizeof(uint32_t)); // The line size, sets and ways.
        text_add_left(feature->text, feature_string(contents), 15);
        buffer_add_char(feature->text, ' ');
        text_add_right(feature->text, feature_string(contents), 8);
        feature_add_string(feature, " [", "]\n");
    }
}

// Adds the bits that are set as "0,2-5", and returns their number.
static uint64_t add_bitmap(struct buffer *text, struct cursor words)
{
    uint64_t count = 0, run = 0, word = 0;
    for (uint64_t bit = 0, end = words.left * 8; bit <= end; bit++, word >>= 1) {
        if (bit % 64 == 0)
            word = cursor_u64(&words);
        if (word & 1) {
            run++;
        } else if (run) {
            buffer_format(text, "%s%" PRIu64, count ? "," : "", bit - run);
            if (run > 1)
                buffer_format(text, "-%" PRIu64, bit - 1);
            count += run;
            run = 0;
        }
    }
    return count;
}

void feature_add_memory_topology(struct feature_text *feature)
{
    struct cursor *contents = &feature->contents;
    cursor_u64(contents); // The version.
    uint64_t block_size = cursor_u64(contents);
    uint64_t count = cursor_u64(contents);
    buffer_format(feature->text, "# memory nodes (nr %" PRIu64 ", block size %#" PRIx64 "):\n",
                  count, block_size);
    for (; count && !contents->failed; count--) {
        uint64_t node = cursor_u64(contents);
        cursor_u64(contents); // The size of the bitmap, which it repeats.
        uint64_t bits = cursor_u64(contents);
        AUTO_BUFFER struct buffer blocks = {0};
        struct cursor words = cursor_items(contents, bits / 64 + !!(bits % 64), sizeof(uint64_t));
        uint64_t size = block_size * add_bitmap(&blocks, words);
        const char *unit = "BKMG";
        for (; size >= KIB && unit[1]; unit++)
            size /= KIB;
        buffer_format(feature->text, "#  %3" PRIu64 " [%" PRIu64 "%c]: %s\n", node, size, *unit,
                      buffer_string(&blocks));
    }
}

void feature_add_hybrid_topology(struct feature_text *feature)
{
    buffer_add_string(feature->text, "# hybrid cpu system:\n");
    feature_each(feature) {
        feature_add_string(feature, "# ", " cpu list : ");
        feature_add_string(feature, "", "\n");
    }
}
