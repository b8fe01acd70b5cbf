#include "profile/walker.h"

bool event_has_stacks(const struct event *event)
{
    const uint64_t copy = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    uint64_t type = event->attr.sample_type;
    return type & PERF_SAMPLE_CALLCHAIN || (type & copy) == copy;
}

static uint16_t mode_of_marker(uint64_t marker)
{
    switch (marker) {
    case PERF_CONTEXT_HV:
        return PERF_RECORD_MISC_HYPERVISOR;
    case PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case PERF_CONTEXT_USER:
        return PERF_RECORD_MISC_USER;
    case PERF_CONTEXT_GUEST_KERNEL:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    case PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_USER;
    default:
        return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
}

struct error *walker_walk(struct walker *walker, struct locator *locator,
                          const struct sample *sample)
{
    struct sample_detail detail;
    TRY(sample_decode_detail(walker->recording, sample, &detail));
    walker->frames.count = 0;
    walker->end = STACK_COMPLETE;
    uint16_t mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool is_first = true;
    while (detail.callchain.left && walker->end == STACK_COMPLETE) {
        uint64_t address = cursor_u64(&detail.callchain);
        if (address >= PERF_CONTEXT_MAX) {
            mode = mode_of_marker(address);
            is_first = true;
        } else if (walker->frames.count == walker->max_depth) {
            walker->end = STACK_TOO_DEEP;
        } else {
            struct frame frame = {locator_find(locator, address, mode), address};
            frame.location.is_return_address = !is_first;
            vec_push(&walker->frames, frame);
            is_first = false;
        }
    }
    walker->recorded_count = walker->frames.count;
    walker->ends.counts[walker->end]++;
    return NULL;
}

void walker_deinit(struct walker *walker)
{
    vec_deinit(&walker->frames);
    stack_tally_deinit(&walker->ends);
}
