// The entries of a .symtab or .dynsym section.
#pragma once

#include "elf/file.h"

struct symbol_entry {
    const char *name; // Never NULL.
    uint64_t value;
    uint64_t size;
    uint16_t section;
    uint8_t type;
    uint8_t binding;
    uint8_t visibility;
};

struct symbol_section {
    const struct elf_file *file;
    uint64_t offset;
    struct buffer names;
    size_t count;

    struct buffer window; // Some of the entries.
    size_t window_start;
    size_t window_length;
};

// Reads the file's section of `type`. One that is absent or damaged has no entries.
struct symbol_section symbol_section_read(const struct elf_file *file, uint32_t type);

// Past the end, an entry with no name. Go through a .symtab in order: it is read in parts.
struct symbol_entry symbol_section_get(struct symbol_section *section, size_t index);

void symbol_section_deinit(struct symbol_section *section);
#define AUTO_SYMBOL_SECTION AUTO(symbol_section_deinit)
