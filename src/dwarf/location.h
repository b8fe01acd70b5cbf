// Location lists, and the few shapes of location expression that tie a variable to a register or an
// address. They are read here because libdw keeps every expression that it has ever decoded.
#pragma once

#include "dwarf/forest.h"

enum piece_base {
    PIECE_REGISTER,
    PIECE_FRAME_BASE,
    PIECE_CFA,
    PIECE_ABSOLUTE,
    PIECE_THREAD_BLOCK,
};

// A variable, or some of its bytes, as `loads` loads from `base` plus `offset`: none if that sum
// is the value, one if it is the value's address, two if a pointer to the value lies there.
struct piece {
    enum piece_base base;
    uint64_t register_number;
    uint64_t offset;
    unsigned loads;
    uint64_t start; // Within the variable.
    uint64_t size;  // 0 for all of it.
};

struct piece_iterator {
    struct cursor expression;
    uint64_t position; // Within the variable.
};

// Steps to the next piece that has such a shape.
bool piece_iterator_next(struct piece_iterator *iterator, const struct unit_context *unit,
                         struct piece *piece);

// False if the entry's attribute `name` is absent, or is a list.
bool location_expression(Dwarf_Die *entry, unsigned name, const struct unit_context *unit,
                         struct piece_iterator *pieces);

struct location_list {
    struct cursor rest; // It has failed if the list is damaged.
    uint64_t base;

    uint64_t start;
    uint64_t end;
    struct piece_iterator pieces;
};

// False if the entry has no list for DW_AT_location.
bool location_list_open(Dwarf_Die *entry, const struct unit_context *unit,
                        struct location_list *list);

// Steps to the next range of code. Each item read is taken from `*budget`.
bool location_list_next(struct location_list *list, const struct unit_context *unit,
                        uint64_t *budget);
