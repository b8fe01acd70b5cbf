// Where a file's bytes lie once it is loaded: offsets to link-time addresses, and back to bytes.
#pragma once

#include "elf/file.h"

struct layout_run {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
};

// A zeroed layout is empty.
typedef VEC(struct layout_run) elf_layout;

// Whether it is a debug file, whose segments of code are hollow.
bool elf_lost_its_code(const struct elf_file *file);

// Of a binary, or of the binary that a debug file was split from.
elf_layout elf_layout_of(const struct elf_file *file);

// The address of `offset`; the offset itself if the layout is empty.
uint64_t elf_layout_address(const elf_layout *layout, uint64_t offset);

// Replaces `bytes` with those that the file puts at `address`.
MUST_CHECK struct error *elf_read_loaded(const struct elf_file *file, uint64_t address, size_t size,
                                         struct buffer *bytes);
