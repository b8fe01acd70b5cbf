// Decodes machine instructions one at a time, and spells them as objdump does.
// A decoder serves one thread at a time.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Where control goes after an instruction.
enum flow {
    FLOW_NEXT,
    FLOW_JUMP,
    FLOW_BRANCH, // A conditional jump.
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_UNKNOWN, // The bytes are no instruction that the library knows.
};

// How an instruction's text names an address that follows from its own.
enum reference {
    REFERENCE_NONE,
    REFERENCE_DIRECT,   // As a last operand in bare hexadecimal: "jne 11c0", "adrp x0, 11000".
    REFERENCE_RELATIVE, // As a distance: "0x2e50(%rip)".
};

struct instruction {
    uint64_t address;
    uint64_t referenced; // The address that it names.
    uint8_t size;
    uint8_t flow;      // An enum flow.
    uint8_t reference; // An enum reference.

    // The part of its text that stands for `referenced`.
    uint8_t reference_start;
    uint8_t reference_end;
};

// Only x86 has a choice.
enum syntax {
    SYNTAX_ATT,
    SYNTAX_INTEL,
};

struct decoder;

// `machine` is as ELF numbers it.
MUST_CHECK struct error *decoder_create(uint16_t machine, enum syntax syntax,
                                        struct decoder **decoder);
void decoder_destroy(struct decoder *decoder);
DEFINE_AUTO(struct decoder *, decoder_destroy)

// Decodes the first instruction in `size` bytes, which lie at `address`, and appends its text, in
// printable ASCII. It always takes from 1 to `size` bytes: what is unknown is spelled as data.
struct instruction decoder_decode(struct decoder *decoder, const uint8_t *code, size_t size,
                                  uint64_t address, struct buffer *text);
