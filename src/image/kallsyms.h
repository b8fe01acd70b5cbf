// The kernel's list of its own symbols, in the form of /proc/kallsyms or System.map.
#pragma once

#include "base/error.h"
#include "base/notices.h"
#include "elf/symbol_table.h"

// A gap this wide separates two regions, such as per-CPU offsets and code.
#define WIDEST_KERNEL_SYMBOL (64 * MIB)

// Code that was loaded after boot.
struct loaded_symbol {
    struct symbol symbol;
    const char *owner; // "[ext4]", "[bpf]".
};

// The file gives no sizes, so each symbol reaches to the next.
struct kallsyms {
    struct symbol_table core;         // It also holds the names of `loaded`.
    VEC(struct loaded_symbol) loaded; // Ascending.
    uint64_t anchor_address;          // 0 if the anchor is not listed.
};

// `anchor` may be NULL. Fails if the file has no symbols, or hides their addresses; some bad lines
// are only a notice. `kallsyms` is left empty on failure.
MUST_CHECK struct error *kallsyms_read(const char *path, const char *anchor,
                                       struct notices *notices, struct kallsyms *kallsyms);

void kallsyms_deinit(struct kallsyms *kallsyms);
