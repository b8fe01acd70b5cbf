// Finds the instruction that caused a sample which was taken just after it.
#pragma once

#include "code/flow_graph.h"
#include "datatype/access.h"

struct culprit {
    uint32_t instruction;
    enum {
        CULPRIT_RAN_LAST,   // But for a jump: the sampled registers are as it left them.
        CULPRIT_IS_SAMPLED, // It has yet to run.
        CULPRIT_RETURNED,   // It is a call, and what stalled was the callee's return.
        CULPRIT_UNSURE,     // It is the sampled instruction, for want of a better.
    } kind;
};

struct culprit skid_find_culprit(const struct flow_graph *graph, uint32_t sampled, enum skid skid);
