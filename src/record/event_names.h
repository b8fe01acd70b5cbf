// The names of the events that are the same on every machine: hardware, software and cache events.
#pragma once

#include "base/arena.h"
#include "perfdata/attr.h"

struct named_event {
    const char *name;
    const char *alias; // May be NULL.
    uint32_t type;
    uint64_t config;
};

// Ends with an empty row.
extern const struct named_event named_events[];

// The canonical name of a cache event, such as "L1-dcache-load-misses".
const char *cache_event_name(uint64_t config, struct arena *arena);

// Sets the type and config that `name` stands for, which may also be a raw event such as "r1a8".
bool event_from_name(const char *name, struct event_attr *attr);
