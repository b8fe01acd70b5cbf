// Small reads from images, at offsets, for consumers that ask once for each sample. It keeps what
// it reads. A zeroed reader is empty, and serves one thread at a time.
#pragma once

#include "arch/decoder.h"
#include "base/id_table.h"
#include "image/image.h"

#define LONGEST_INSTRUCTION 15

struct instruction_bytes {
    uint8_t size; // 0 if there is no code there, or it is no instruction.
    uint8_t bytes[LONGEST_INSTRUCTION];
};

struct code_spot {
    const struct image *image;
    uint64_t offset;
};

struct code_reader {
    ID_TABLE(struct code_spot) page_ids;
    VEC(struct buffer) pages; // Short at the end of a file.
    ID_TABLE(struct code_spot) instruction_ids;
    VEC(struct instruction_bytes) instructions;
    struct decoder *decoder; // For `machine`. NULL if there is none.
    uint16_t machine;
};

// Copies up to `size` bytes, and returns how many could be had.
size_t code_reader_copy(struct code_reader *reader, struct image *image, uint64_t offset,
                        uint8_t *bytes, size_t size);

// The result is valid until the reader is asked for another instruction.
const struct instruction_bytes *code_reader_instruction(struct code_reader *reader,
                                                        struct image *image, uint64_t offset);

void code_reader_deinit(struct code_reader *reader);
