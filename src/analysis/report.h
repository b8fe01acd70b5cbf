// Sums a profile's tallies into rows, by the keys of a plan, and puts the rows in order.
#pragma once

#include "analysis/report_plan.h"

struct measures {
    uint64_t of[MEASURE_COUNT];
};

// Rows form a tree with a level for each key, under a root that has none. A flat report shows the
// leaves, each with the labels of its ancestors.
struct report_row {
    uint32_t parent; // NO_ID for the root.
    uint32_t label;  // Among the labels of its level.
};

// The rows for one event, or for the events of a group side by side.
struct report_section {
    u32_vec events;
    bool is_recorded_group;
    ID_TABLE(struct report_row) rows;
    VEC(struct measures) measures; // For each row, one for each event.
    u32_vec shown;                 // Leaves; or for a hierarchy, each row before its children.
};

// The distinct values of one key.
struct report_level {
    ID_TABLE(struct identity) identities;
    VEC(struct subject) examples;
    VEC(struct label) labels;
};

struct report {
    const struct profile *profile;
    const struct report_plan *plan;
    const struct report_options *options;
    VEC(struct report_section) sections; // Only those with samples.
    VEC(struct report_level) levels;
    struct key_scope scope;
};

// The arguments must outlive `report`.
void report_build(struct report *report, const struct profile *profile,
                  const struct report_plan *plan, const struct report_options *options);

static inline const struct measures *report_measures(const struct report_section *section,
                                                     uint32_t row)
{
    return &section->measures.items[row * section->events.count];
}

// How many keys lead to `row`.
unsigned report_depth(const struct report_section *section, uint32_t row);

// The label that `row` or its ancestor has at `level`, which is less than the row's depth.
const struct label *report_label(const struct report *report, const struct report_section *section,
                                 uint32_t row, unsigned level);

void report_deinit(struct report *report);
