// Gathers a binary's symbols from all the places that hold them.
#pragma once

#include "elf/file.h"
#include "elf/symbol_table.h"

// A binary can have several times as many data objects as functions, and most questions need none.
enum symbol_scope {
    SYMBOLS_OF_CODE, // What lies in executable sections, and PLT stubs.
    SYMBOLS_OF_DATA, // What lies in the others, and GOT slots.
};

// Fills and indexes `table` from the .symtab of `full`, which is the binary or its debug file, and
// from the binary's dynamic linking sections. If `full` is NULL, the binary's MiniDebugInfo stands
// in for it. Returns whether local symbols were to be had.
bool elf_load_symbols(const struct elf_file *binary, const struct elf_file *full,
                      enum symbol_scope scope, struct symbol_table *table);

// Finds the value of a symbol in .symtab by its name.
MUST_CHECK bool elf_symbol_value(const struct elf_file *file, const char *name, uint64_t *value);
