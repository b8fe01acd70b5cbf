// Opens events, and finds out what this kernel and this user's privileges allow.
#pragma once

#include "base/error.h"
#include "record/events.h"

// perf_event_open(). `thread` and `cpu` are NO_ID for any. Returns -1 and sets errno on failure.
int event_open(const struct event_attr *attr, uint32_t thread, uint32_t cpu, int leader_fd);

// Whether the kernel accepts the event for this process's own user-space code.
bool event_works(struct event_attr attr, const char *cpus);

// Flags and read formats that older kernels lack.
struct kernel_support {
    uint64_t flags;
    uint64_t read_format;
    bool inherited_reads; // PERF_SAMPLE_READ together with inheritance.
};

struct kernel_support probe_kernel(void);

// After the kernel has refused `event` with `code`, changes it to the next best thing, if there is
// one that the user's request allows.
bool event_fall_back(struct event_spec *event, int code, struct arena *arena);

// Says why the kernel has refused `event` for `thread` with `code`, and what would fix it.
MUST_CHECK struct error *event_explain_refusal(const struct event_spec *event, uint32_t thread,
                                               int code);
