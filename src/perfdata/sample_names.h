// perf's names for the numbers in a sample's detail: registers and kinds of branch.
#pragma once

#include "perfdata/sample.h"

// Steps over one of a sample's registers, on the ELF `machine` that recorded it. False at the end.
bool sample_next_register(struct sample_registers *registers, uint16_t machine, const char **name,
                          uint64_t *value);

struct branch_traits {
    bool mispredicted, predicted, not_taken;
    bool in_transaction, aborted;
    uint16_t cycles;
    const char *type; // These two are NULL if unknown.
    const char *speculation;
};

struct branch_traits branch_traits(const struct branch *branch);
