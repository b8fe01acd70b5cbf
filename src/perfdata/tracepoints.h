// The formats of a recording's tracepoints, from its tracing data. This wraps libtraceevent.
#pragma once

#include "perfdata/recording.h"

struct tracepoint_field {
    const char *name;
    uint32_t offset; // In a sample's raw data.
    uint32_t size;
};

struct tracepoint {
    const char *name;                    // "sched:sched_switch"
    VEC(struct tracepoint_field) fields; // Without those that all tracepoints share.
};

// NULL if the event is no tracepoint or the recording lacks its format. The first call parses the
// tracing data, so threads must not race for it. The result lives as long as the recording.
const struct tracepoint *recording_tracepoint(const struct recording *recording, uint32_t event);

struct tracepoints;
void tracepoints_destroy(struct tracepoints *tracepoints);
