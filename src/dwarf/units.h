// The compilation units of a file, and which of them holds an address. The list is made on first
// use, from any thread, and from the units themselves: clang writes no .debug_aranges.
#pragma once

#include "dwarf/readers.h"

#define NO_OFFSET UINT64_MAX

struct unit {
    uint64_t entry;        // The offset of its root in .debug_info.
    uint64_t size;         // Of all its entries.
    uint64_t line_table;   // The offset in .debug_line, or NO_OFFSET.
    const char *directory; // Where it was compiled, or NULL.
    bool is_skeleton;      // Its entries are in a .dwo file.
};

struct units;

// The arguments must outlive the result.
NEVER_NULL struct units *units_create(struct debug_file *file, struct readers *readers);
void units_destroy(struct units *units);

// The id of the unit that holds the code at `address`, or NO_ID.
uint32_t units_find(struct units *units, uint64_t address);

const struct unit *units_get(const struct units *units, uint32_t id);

// The directory of the unit whose line table is at `line_table`, or NULL.
const char *units_compilation_directory(struct units *units, uint64_t line_table);
