#include "arch/backend.h"
#include "arch/semantics.h"

#include <elf.h>

struct error *decoder_create(uint16_t machine, enum syntax syntax, struct decoder **decoder)
{
    switch (machine) {
    case EM_386:
    case EM_X86_64:
        *decoder = x86_decoder_create(machine == EM_X86_64, syntax);
        return NULL;
    case EM_AARCH64:
        return arm64_decoder_create(decoder);
    default:
        return error_create("only x86 and arm64 code can be disassembled, not ELF machine %u; "
                            "'singe report -s srcline' shows the hot lines",
                            machine);
    }
}

const struct architecture *architecture_of(uint16_t machine)
{
    return machine == EM_X86_64    ? &x86_64_architecture
           : machine == EM_AARCH64 ? &arm64_architecture
                                   : NULL;
}

void decoder_destroy(struct decoder *decoder)
{
    if (decoder->deinit)
        decoder->deinit(decoder);
    free(decoder);
}

struct instruction decoder_decode(struct decoder *decoder, const uint8_t *code, size_t size,
                                  uint64_t address, struct buffer *text)
{
    struct instruction instruction = {.address = address};
    decoder->decode(decoder, code, size, &instruction, text);
    if (instruction.flow == FLOW_UNKNOWN)
        for (size_t i = 0; i < instruction.size; i++)
            buffer_format(text, "%s0x%02x", i ? "," : ".byte  ", code[i]);
    return instruction;
}
