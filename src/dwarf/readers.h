// Lends each thread a libdw handle of its own on a file and its dwz file, since libdw is not
// thread-safe. Handles are reused, with what they have learnt of the units.
#pragma once

#include "dwarf/debug_info.h"
#include "dwarf/tree.h"

struct reader {
    struct tree tree;
    struct tree alt;
    struct readers *owner;
    struct reader *next_idle;
};

struct readers;

// The arguments must outlive the result.
NEVER_NULL struct readers *readers_create(struct debug_elf *file,
                                          const struct debug_info_options *options);
void readers_destroy(struct readers *readers);

// Reads, in parallel, the sections that the first readers_borrow() would have to.
void readers_prepare(struct readers *readers);

// The dwz file, or NULL.
struct debug_elf *readers_alt_file(struct readers *readers);

NEVER_NULL struct reader *readers_borrow(struct readers *readers);
void reader_return(struct reader *reader);
DEFINE_AUTO(struct reader *, reader_return)
