// A sample as plugins see it: in this machine's byte order, aligned, and with perf's values for
// what was not recorded.
#pragma once

#include "perfdata/sample.h"

#include <perf/perf_dlfilter.h>

// Starts zeroed, and serves one sample after another.
struct plugin_sample {
    struct perf_dlfilter_sample fields;
    bool is_plain; // `fields` was last filled from a sample without details.

    // For the parts that cannot be used where they lie in the record.
    u64_vec chain;
    u64_vec raw;
    VEC(struct branch) branches;
};

// `sample` has its tail. The fields may point into that.
MUST_CHECK struct error *plugin_sample_fill(struct plugin_sample *shown,
                                            const struct recording *recording,
                                            const struct sample *sample);

void plugin_sample_deinit(struct plugin_sample *shown);
