// Derives a frame's rule from its code, by following that to a return. This serves what has no
// call frame information: most linkers' PLTs, the C runtime's start-up code, and assembly.
#pragma once

#include "image/frames.h"
#include "unwind/abi.h"

struct code_window code_window_at(struct image *image, uint64_t address);

// As image_find_frame_row(), with a known mistake put right.
bool described_row_at(const struct abi *abi, struct image *image, uint64_t address,
                      struct cfi_row *row);

// False if no path from `address` soon returns with its stack accounted for.
bool code_scan(const struct abi *abi, struct image *image, uint64_t address, bool after_call,
               struct cfi_row *row);

// For code whose call frame information holds only between its prologue and its epilogue: follows
// it to a return, or to the next call or branch and the row there. On failure `row` is unchanged.
bool code_scan_to_branch(const struct abi *abi, struct image *image, uint64_t address,
                         struct cfi_row *row);
