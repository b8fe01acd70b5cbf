// All the trees of entries that describe one binary: its own units and type units, its dwz file's
// and its split units. Every thread sees the same sections, so the address of an entry's bytes
// names that entry for all of them.
#pragma once

#include "dwarf/split.h"

// The address of an entry's bytes, or 0 for none.
typedef uintptr_t entry_id;

static inline entry_id entry_id_of(const Dwarf_Die *entry)
{
    return (entry_id)entry->addr;
}

struct forest;

// Opens all split units. The arguments must outlive the result.
NEVER_NULL struct forest *forest_create(struct debug_elf *file, struct readers *readers,
                                        struct units *units, struct split_files *split_files,
                                        unsigned jobs);
void forest_destroy(struct forest *forest);

struct debug_elf *forest_file(const struct forest *forest);

// The roots of all units, in an order that is the same in each run.
size_t forest_root_count(const struct forest *forest);
entry_id forest_root(const struct forest *forest, size_t index);

// One thread's libdw handles.
struct forest_reader {
    struct forest *forest;
    struct reader *whole;
    struct tree *splits; // By unit, opened on first use.
};

struct forest_reader forest_reader_open(struct forest *forest);
void forest_reader_close(struct forest_reader *reader);

MUST_CHECK bool forest_find(struct forest_reader *reader, entry_id id, Dwarf_Die *entry);

// What it takes to read the addresses and location lists of one unit.
struct unit_context {
    const struct debug_elf *file;
    uint64_t base_address;
    uint64_t bias; // As in struct unit_root.
    struct cursor address_table;
    struct cursor location_lists;
    uint64_t list_offsets; // Where the unit's table of offsets lies in `location_lists`.
    uint16_t version;
    uint8_t address_size;
    uint8_t offset_size;
    bool is_split;
};

// Of the unit that holds `entry`.
struct unit_context forest_unit_context(const struct forest *forest, Dwarf_Die *entry);

// Steps through the ranges of an entry's code. Those of discarded code are left out.
struct range_iterator {
    Dwarf_Die *entry;
    ptrdiff_t position;
    Dwarf_Addr base;
    uint64_t start;
    uint64_t end;
};

// Entries can share one long list, so each range read is taken from `*budget`.
bool range_iterator_next(struct range_iterator *iterator, const struct unit_context *unit,
                         uint64_t *budget);
