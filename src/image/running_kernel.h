// Where the code of this machine's kernel and modules lies, and which builds they are.
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/error.h"
#include "base/vec.h"

struct kernel_map {
    const char *path; // "[kernel.kallsyms]"; a module's file, or "[name]" if that is not installed.
    struct build_id build_id;
    uint64_t start, end;
};
typedef VEC(struct kernel_map) kernel_map_vec;

// Appends the kernel, and then its modules by address. Fails if the kernel hides its addresses.
MUST_CHECK struct error *running_kernel_maps(struct arena *arena, kernel_map_vec *maps);
