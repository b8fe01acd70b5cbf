// Gathers a binary's symbols from all the places that hold them.
#pragma once

#include "elf/file.h"
#include "elf/symbol_table.h"

// Fills and indexes `table` with functions and data objects: those in the .symtab of `full`, which
// is the binary or its debug file, and in the binary's .dynsym, and its PLT stubs and GOT slots.
// If `full` is NULL, the binary's MiniDebugInfo stands in for it. Returns whether local symbols
// were to be had.
bool elf_load_symbols(const struct elf_file *binary, const struct elf_file *full,
                      struct symbol_table *table);

// Finds the value of a symbol in .symtab by its name.
MUST_CHECK bool elf_symbol_value(const struct elf_file *file, const char *name, uint64_t *value);
