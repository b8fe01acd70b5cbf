// What each architecture provides to arch/decoder.c, and the spelling that they share.
#pragma once

#include "arch/decoder.h"

// The first member of each architecture's own decoder.
struct decoder {
    // `instruction` comes zeroed but for its address. For FLOW_UNKNOWN, only the size is wanted.
    void (*decode)(struct decoder *decoder, const uint8_t *code, size_t size,
                   struct instruction *instruction, struct buffer *text);
    void (*deinit)(struct decoder *decoder); // May be NULL.
};

struct decoder *x86_decoder_create(bool is_64_bit, enum syntax syntax);
MUST_CHECK struct error *arm64_decoder_create(struct decoder **decoder);

// Adds the space between the mnemonic, which began at `start`, and the operands.
static inline void pad_mnemonic(struct buffer *text, size_t start)
{
    enum {
        OPERAND_COLUMN = 7
    };
    buffer_fill(text, ' ', MAX(1, OPERAND_COLUMN - (ptrdiff_t)(text->count - start)));
}
