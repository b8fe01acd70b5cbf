// Turns a sample's process addresses into locations. Samples come in runs from one thread, and
// frames hop between a few binaries, so a locator remembers where it looked. Each worker has its
// own.
#pragma once

#include "perfdata/sample.h"
#include "symbolize/place.h"
#include "tasks/timeline.h"

#define LOCATOR_SET_BITS 5
#define LOCATOR_REGION_BITS 21

struct known_mapping {
    const struct address_space *space; // A space never changes, so this never goes stale.
    struct mapping mapping;
};

struct locator {
    const struct timeline *timeline;
    struct task_state task;
    struct known_mapping known[1 << LOCATOR_SET_BITS][2]; // By a hash of the address's region.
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
    return true;
}

// Whose addresses are looked up in which of the task's spaces. A guest's are in none.
static inline const struct address_space *locator_space(const struct locator *locator,
                                                        uint16_t mode)
{
    return mode == PERF_RECORD_MISC_USER     ? locator->task.user
           : mode == PERF_RECORD_MISC_KERNEL ? locator->task.kernel
                                             : NULL;
}

static inline struct location locator_find_in(struct locator *locator,
                                              const struct address_space *space, uint64_t address,
                                              uint16_t mode)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    struct known_mapping *set =
        locator->known[(address >> LOCATOR_REGION_BITS) * golden_ratio >> (64 - LOCATOR_SET_BITS)];
    const struct known_mapping *known = &set[!mapping_holds(&set[0].mapping, address)];
    if (unlikely(known->space != space || !mapping_holds(&known->mapping, address))) {
        set[1] = set[0];
        set[0] = (struct known_mapping){space, address_space_find(space, address)};
        known = &set[0];
    }
    // The bias of a gap is 0.
    return (struct location){address + known->mapping.bias, known->mapping.file, mode};
}

// `mode` says whose address it is: PERF_RECORD_MISC_USER, and so on.
static inline struct location locator_find(struct locator *locator, uint64_t address, uint16_t mode)
{
    return locator_find_in(locator, locator_space(locator, mode), address, mode);
}
