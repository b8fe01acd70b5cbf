// A function's variables, arranged for a walk over its instructions.
#pragma once

#include "code/flow_graph.h"
#include "datatype/field.h"

// Before some instruction, a register points `offset` bytes into an object of `target`.
struct binding {
    const struct type *target; // NULL for void.
    const struct variable_home *home;
    int64_t offset;
};

// Starts zeroed, and can be built again and again.
struct bindings {
    const struct variable_home *homes;

    // A variable is bound where it comes to its register, where that is written, and where a block
    // starts. Of those for one instruction, the variable that came last is last.
    VEC(struct binding) by_instruction;
    u32_vec instruction_starts; // One more than there are instructions.

    // The indexes of the homes in memory that each block overlaps, in the same order.
    u32_vec by_block;
    u32_vec block_starts;
};

void bindings_build(struct bindings *bindings, const struct flow_graph *graph,
                    const struct function_variables *function);
void bindings_deinit(struct bindings *bindings);
