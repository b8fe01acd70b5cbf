// A recording reduced to counts on integer keys, with a name for each distinct place.
// Its contents and their order do not depend on the number of threads.
#pragma once

#include "perfdata/recording.h"
#include "symbolize/place.h"

struct filter;
struct timeline;

struct weight {
    uint64_t samples;
    uint64_t period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

// The samples that agree on all of these.
struct tally {
    uint32_t event;
    uint32_t task;     // In the timeline; NO_ID unless asked for.
    uint32_t cpu;      // NO_ID unless asked for and recorded.
    uint32_t location; // Indexes both `locations` and `places`.
    struct weight weight;
};

struct event_totals {
    struct weight all;  // Within the time and CPU filters: what percentages are taken of.
    struct weight kept; // Within all filters: the sum of the event's tallies.
};

// What an analysis needs to be kept apart and found out.
struct profile_request {
    bool by_task;
    bool by_cpu;
    enum place_depth depth;
    const struct filter *filter;
    const struct image_options *images;
    unsigned jobs;
    struct notices *notices;
};

struct profile {
    struct recording *recording; // Borrowed.
    struct timeline *timeline;
    struct image_set *images;
    VEC(struct tally) tallies; // Only those that pass the filter.
    VEC(struct location) locations;
    struct place *places;
    struct event_totals *totals; // For each of the recording's events.
};

// Reads the recording to its end. `profile` needs profile_deinit() even after a failure.
MUST_CHECK struct error *profile_load(struct profile *profile, struct recording *recording,
                                      const struct profile_request *request);

void profile_deinit(struct profile *profile);
