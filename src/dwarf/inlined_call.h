// A call that the compiler replaced with the body of the function, as a link in a chain that leads
// out to the function that was compiled. Within one file, equal chains are equal pointers, and so
// are equal names.
#pragma once

#include "dwarf/source_line.h"

struct inlined_call {
    // The linkage name, still mangled. Where the compiler gave none (C; gcc's lambdas and functions
    // with internal linkage) it is the plain name, as perf and llvm-symbolizer show. Never NULL.
    const char *function;
    struct source_line site;           // Where it was called.
    const struct inlined_call *caller; // NULL if the caller was not itself inlined.
};
