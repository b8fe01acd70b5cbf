// The compilation units of a file, and which of them holds an address. The list is made on first
// use, from any thread, and from the units themselves: clang writes no .debug_aranges.
#pragma once

#include "dwarf/readers.h"

struct unit {
    uint64_t entry;         // The offset of its root in .debug_info.
    uint64_t size;          // Of all its entries.
    uint64_t line_table;    // The offset in .debug_line, or NO_OFFSET.
    const char *directory;  // Where it was compiled, or NULL.
    const char *dwo_name;   // The file that holds its entries, if it is a mere skeleton.
    uint64_t address_table; // The offset of its part of .debug_addr, or NO_OFFSET.
};

// The entries of one unit, as one thread sees them.
struct unit_root {
    Dwarf_Die entry;
    uint64_t size;
    uint64_t bias; // To be added to each address that libdw returns. See split.c.
};

struct units;

// The arguments must outlive the result.
NEVER_NULL struct units *units_create(struct debug_elf *file, struct readers *readers);
void units_destroy(struct units *units);

// The id of the unit that holds the code at `address`, or NO_ID.
uint32_t units_find(struct units *units, uint64_t address);

size_t units_count(struct units *units);
const struct unit *units_get(const struct units *units, uint32_t id);

// The unit's part of .debug_addr.
struct cursor units_address_table(const struct units *units, const struct unit *unit);

// The directory of the unit whose line table is at `line_table`, or NULL.
const char *units_compilation_directory(struct units *units, uint64_t line_table);
