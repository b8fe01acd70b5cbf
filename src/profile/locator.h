// Turns a sample's process addresses into locations. Samples come in runs from one thread and one
// binary, so a locator remembers where it last looked. Each worker has its own.
#pragma once

#include "perfdata/sample.h"
#include "symbolize/place.h"
#include "tasks/timeline.h"

struct locator {
    const struct timeline *timeline;
    struct task_state task;
    struct mapping user; // The latest found in each space.
    struct mapping kernel;
};

// Needed again whenever the timeline has advanced.
static inline struct locator locator_for(const struct timeline *timeline)
{
    return (struct locator){.timeline = timeline, .task.since = 1}; // Covers no time at all.
}

// Turns to the sample's thread, as of its time. True if that is not the state it had before.
static inline bool locator_enter(struct locator *locator, const struct sample *sample)
{
    if (likely(task_state_covers(&locator->task, sample->pid, sample->tid, sample->time)))
        return false;
    locator->task = timeline_find(locator->timeline, sample->pid, sample->tid, sample->time);
    locator->user = locator->kernel = (struct mapping){0};
    return true;
}

// `mode` says whose address it is: PERF_RECORD_MISC_USER, and so on.
static inline struct location locator_find(struct locator *locator, uint64_t address, uint16_t mode)
{
    bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    if (unlikely(!in_kernel && mode != PERF_RECORD_MISC_USER))
        return (struct location){.offset = address, .image = NO_ID, .mode = mode};

    struct mapping *mapping = in_kernel ? &locator->kernel : &locator->user;
    if (!mapping_holds(mapping, address))
        *mapping =
            address_space_find(in_kernel ? locator->task.kernel : locator->task.user, address);
    return (struct location){
        .offset = mapping->file == NO_ID ? address : address + mapping->bias,
        .image = mapping->file,
        .mode = mode,
    };
}
