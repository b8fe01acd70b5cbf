// Pairs the begins and ends of the kernel's waits, which come in time order. Each task has a stack
// of open waits, since one can nest inside another: an interrupt's, or that for a semaphore's own
// spinlock. Zeroed but for `waits`, it has none.
#pragma once

#include "analysis/lock_waits.h"

// Task, softirq, interrupt and NMI, each with a sleeping lock's or rwlock's inner spinlock.
#define MAX_NESTED_WAITS 8

// A lock:contention_begin or _end.
struct lock_event {
    uint64_t time;
    uint64_t lock;
    uint32_t flags; // Of a begin.
    uint32_t tid, cpu;
};

struct open_wait {
    uint64_t lock;
    uint64_t since;
    uint64_t losses; // How many had been told when it began.
    uint32_t flags;  // Of its latest begin.
    uint32_t cpu;
    uint32_t key; // In `waits->keys`. NO_ID if it is paired but not counted.
};

struct open_waits {
    size_t count;
    struct open_wait items[MAX_NESTED_WAITS];
};

struct lock_pairs {
    struct lock_waits *waits;
    ID_TABLE(uint64_t) tasks;
    VEC(struct open_waits) open; // By task.
    uint64_t losses;
    ID_TABLE(uint32_t) lossy_cpus;
    u64_vec latest_losses; // For each of those, what `losses` became.
};

// The wait that the event opens, whose `key` the caller sets; NULL if it goes on with an open one.
struct open_wait *lock_pairs_begin(struct lock_pairs *pairs, const struct lock_event *event);

// Adds the wait's time to its key, if the end `is_kept`. An end without a begin is a gap only if
// it also `is_selected`.
void lock_pairs_end(struct lock_pairs *pairs, const struct lock_event *event, bool is_kept,
                    bool is_selected);

// Events were dropped just before now. `cpu` is NO_ID if it is not known where.
void lock_pairs_lose(struct lock_pairs *pairs, uint32_t cpu);

// Counts the waits that are still open as gaps.
void lock_pairs_finish(struct lock_pairs *pairs);

void lock_pairs_deinit(struct lock_pairs *pairs);
