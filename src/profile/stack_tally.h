// Counts walks by how they ended, and tells the user what to change for those that fell short.
#pragma once

#include "image/image.h"

// Why a walk stopped.
enum stack_end {
    STACK_COMPLETE,
    STACK_TOO_DEEP, // It reached the limit that was asked for, or the kernel's.
    STACK_COPY_TOO_SHORT,
    STACK_NO_RULE,
    STACK_BINARY_MISSING,
    STACK_END_COUNT,
};

// A zeroed tally is empty.
struct stack_tally {
    uint64_t counts[STACK_END_COUNT];
};

void stack_tally_add(struct stack_tally *sum, const struct stack_tally *more);

// One notice for each reason: how many stacks of how many, and what to change.
void stack_tally_explain(const struct stack_tally *tally, struct image_set *images,
                         struct notices *notices);

void stack_tally_deinit(struct stack_tally *tally);
