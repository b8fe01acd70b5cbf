// The two refinements of an event: terms between slashes, and modifiers after them.
#pragma once

#include "record/events.h"

// Applies a list such as "mem-loads,ldlat=30,period=1000". `pmu` is NULL for an event that is not
// named through one.
MUST_CHECK struct error *event_apply_terms(struct event_spec *event, const struct pmu *pmu,
                                           const char *terms, struct arena *arena);

// Applies letters such as "upp".
MUST_CHECK struct error *event_apply_modifiers(struct event_spec *event, const char *modifiers);

// Makes a hardware, cache or raw event count on one kind of core.
void event_bind_to_core(struct event_spec *event, const struct pmu *core);

static inline bool attr_is_for_core(const struct event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
           attr->type == PERF_TYPE_RAW;
}
