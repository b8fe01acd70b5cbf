// The results of an instruction's operations, from what the machine knows of their operands.
#pragma once

#include "datatype/machine.h"

// What an instruction reads besides registers.
struct inputs {
    struct value words[2]; // From REGISTER_MEMORY on.
};

// For `struct machine`.
uint64_t arithmetic_lowest_address(struct image *image, const struct function_variables *function);

struct value arithmetic_result(const struct machine *machine, const struct inputs *inputs,
                               const struct operation *operation);
struct lineage arithmetic_lineage(const struct machine *machine, const struct operation *operation);
