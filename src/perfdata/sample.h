// A sample, in two parts: the few fields that every analysis reads, and the rest on request.
#pragma once

#include "base/cursor.h"
#include "perfdata/recording.h"

// Where the event does not record them, `pid`, `tid` and `cpu` are NO_ID, and the rest are 0,
// except that `time` is then made up to place the sample among the sideband records.
struct sample {
    uint64_t ip;
    uint64_t time;
    uint64_t period; // The attribute's, if not recorded; the counter's increase, under `:S`.
    uint64_t address;
    uint64_t id;
    uint64_t stream_id;
    uint32_t pid, tid, cpu;
    uint32_t event;
    uint32_t layout; // The event whose attribute shapes `tail`: under `:S`, the group's leader.
    uint16_t misc;
    struct cursor tail; // From the call chain on.
};

struct sample_registers {
    uint64_t abi;         // PERF_SAMPLE_REGS_ABI_NONE if there are none.
    uint64_t mask;        // Which registers, in perf's numbering.
    struct cursor values; // A 64-bit word for each bit of the mask.
};

// The cursors point into the record, and are empty for what it lacks.
struct sample_detail {
    struct cursor callchain; // 64-bit words.
    struct cursor raw;
    struct cursor branches; // Three 64-bit words each: from, to and flags.
    struct cursor branch_counters;
    uint64_t branch_hw_index;
    struct sample_registers user_registers;
    struct sample_registers interrupt_registers;
    struct cursor stack;     // The part of the copy that the kernel filled.
    uint64_t stack_capacity; // The size of the whole copy.
    uint64_t weight;
    uint16_t instruction_latency; // With the next, the rest of PERF_SAMPLE_WEIGHT_STRUCT.
    uint16_t weight3;
    uint64_t data_source;
    uint64_t transaction;
    uint64_t physical_address;
    uint64_t cgroup;
    uint64_t data_page_size;
    uint64_t code_page_size;
    struct cursor aux;
};

// The first two details, for a loop that needs no others. Each steps over its own part of a copy of
// the sample's `tail`, in this order. `type` is the attribute's `sample_type`.
static inline struct cursor sample_take_callchain(struct cursor *tail, uint64_t type)
{
    return cursor_items(tail, type & PERF_SAMPLE_CALLCHAIN ? cursor_u64(tail) : 0,
                        sizeof(uint64_t));
}

static inline struct cursor sample_take_raw(struct cursor *tail, uint64_t type)
{
    return cursor_slice(tail, type & PERF_SAMPLE_RAW ? cursor_u32(tail) : 0);
}

// Fails if the fields do not fit in the record.
MUST_CHECK struct error *sample_decode_detail(const struct recording *recording,
                                              const struct sample *sample,
                                              struct sample_detail *detail);

struct branch {
    uint64_t from, to;
    uint64_t flags; // The kernel's bit fields, with the first (`mispred`) in bit 0.
};

// Steps over one of a detail's `branches`. False at the end.
bool sample_next_branch(struct cursor *branches, struct branch *branch);
