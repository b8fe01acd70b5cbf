// A thread that starts while singe attaches may inherit counters and then get its own as well; the
// kernel does not tell. So for each thread, event and CPU, only the first counter heard from
// counts.
#pragma once

#include "record/peek.h"

struct echo_source {
    uint32_t tid, event, cpu;
};

struct echo_claim {
    const struct counter *counter;
    uint64_t time;
};

// Starts zeroed.
struct echoes {
    ID_TABLE(struct echo_source) sources;
    VEC(struct echo_claim) claims; // In the order of `sources`.
    ID_TABLE(uint32_t) tids;
    u64_vec births; // In the order of `tids`.
};

// A thread id may be used again, by a thread with other counters.
void echoes_note_birth(struct echoes *echoes, uint32_t tid, uint64_t time);

bool echoes_is_repeat(struct echoes *echoes, const struct peeked_sample *sample);

void echoes_deinit(struct echoes *echoes);
