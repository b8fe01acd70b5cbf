#include "arch/decoder.h"
#include "unit.h"

#include <elf.h>

#define ADDRESS 0x401000

struct sample {
    const char *bytes;
    size_t size;
    enum flow flow;
    const char *text;
    const char *reference; // The part of the text that names `referenced`.
    uint64_t referenced;
};
#define BYTES(literal) literal, sizeof(literal) - 1

// Decodes the sample with other bytes after it, none of which it may take.
static void check(uint16_t machine, enum syntax syntax, const struct sample *sample)
{
    AUTO(decoder_destroyp) struct decoder *decoder = NULL;
    assert_ok(decoder_create(machine, syntax, &decoder));
    uint8_t code[32];
    memset(code, 0x90, sizeof(code));
    memcpy(code, sample->bytes, sample->size);

    AUTO_BUFFER struct buffer text = {0};
    struct instruction instruction = decoder_decode(decoder, code, sizeof(code), ADDRESS, &text);
    if (sample->text)
        assert_string_equal(buffer_string(&text), sample->text);
    assert_int_equal(instruction.size, sample->size);
    assert_int_equal(instruction.flow, sample->flow);
    assert_int_equal(instruction.reference != REFERENCE_NONE, sample->reference != NULL);
    if (!sample->reference)
        return;
    text.count = instruction.reference_end;
    assert_string_equal(buffer_string(&text) + instruction.reference_start, sample->reference);
    assert_int_equal(instruction.referenced, sample->referenced);
}

TEST(x86_flow_and_references)
{
    static const struct sample samples[] = {
        {BYTES("\xc3"), FLOW_RETURN, "ret"},
        {BYTES("\xeb\xfe"), FLOW_JUMP, "jmp    401000", "401000", ADDRESS},
        {BYTES("\x75\x10"), FLOW_BRANCH, "jne    401012", "401012", ADDRESS + 0x12},
        {BYTES("\xe8\xfb\xef\xff\xff"), FLOW_CALL, "call   400000", "400000", 0x400000},
        {BYTES("\x3e\xff\xe0"), FLOW_JUMP, "notrack jmp *%rax"},
        {BYTES("\xc6\xf8\xff"), FLOW_NEXT, "xabort $0xff"},
        {BYTES("\x9b\xd9\x38"), FLOW_NEXT, "fstcw  (%rax)"},
        {BYTES("\x9b"), FLOW_NEXT, "fwait"},
        // The distance counts from the end of the instruction, past its immediate.
        {BYTES("\xc6\x05\x10\x00\x00\x00\x01"), FLOW_NEXT, "movb   $0x1,0x10(%rip)", "0x10(%rip)",
         ADDRESS + 0x17},
    };
    array_each(sample, samples)
        check(EM_X86_64, SYNTAX_ATT, sample);
    check(EM_X86_64, SYNTAX_INTEL,
          &(struct sample){BYTES("\xff\x15\x10\x00\x00\x00"), FLOW_CALL,
                           "call   QWORD PTR [rip+0x10]", "[rip+0x10]", ADDRESS + 0x16});
    check(EM_386, SYNTAX_ATT,
          &(struct sample){BYTES("\xe9\x00\x00\x00\x80"), FLOW_JUMP, "jmp    80401005", "80401005",
                           0x80401005});
}

TEST(unknown_x86_instructions_keep_their_size)
{
    static const struct sample samples[] = {
        {BYTES("\x06"), FLOW_UNKNOWN, ".byte  0x06"},
        // Opcodes that no extension has taken, in each encoding.
        {BYTES("\x0f\x38\xff\xc0"), FLOW_UNKNOWN, ".byte  0x0f,0x38,0xff,0xc0"},
        {BYTES("\x66\x48\x0f\x3a\xff\x44\x24\x08\x01"), FLOW_UNKNOWN},
        {BYTES("\xc5\xf8\xff\x05\x01\x02\x03\x04"), FLOW_UNKNOWN},
        {BYTES("\xc4\xe2\x79\xff\x04\x25\x01\x02\x03\x04"), FLOW_UNKNOWN},
        {BYTES("\x62\xf3\x7d\x48\xff\x80\x01\x02\x03\x04\x05"), FLOW_UNKNOWN},
    };
    array_each(sample, samples)
        check(EM_X86_64, SYNTAX_ATT, sample);
}

// Whether or not the installed Zydis knows them.
TEST(apx_instructions_keep_their_size)
{
    static const struct sample samples[] = {
        {BYTES("\xd5\x18\x89\xc0")},                         // mov %rax,%r16
        {BYTES("\xd5\x18\xb8\1\2\3\4\5\6\7\7")},             // movabs $...,%r16
        {BYTES("\xd5\xc8\xaf\xc0")},                         // imul %rax,%r16
        {BYTES("\x62\xf4\xfc\x18\x81\xc3\x01\x02\x03\x04")}, // add $...,%rbx,%rax
    };
    AUTO(decoder_destroyp) struct decoder *decoder = NULL;
    assert_ok(decoder_create(EM_X86_64, SYNTAX_ATT, &decoder));
    AUTO_BUFFER struct buffer text = {0};
    array_each(sample, samples) {
        const uint8_t *code = (const uint8_t *)sample->bytes;
        assert_int_equal(decoder_decode(decoder, code, sample->size + 1, 0, &text).size,
                         sample->size);
    }
}

TEST(arm64_flow_and_references)
{
    static const struct sample samples[] = {
        {BYTES("\xc0\x03\x5f\xd6"), FLOW_RETURN, "ret"},
        {BYTES("\xff\xff\xff\x17"), FLOW_JUMP, "b      400ffc", "400ffc", ADDRESS - 4},
        {BYTES("\x04\x00\x00\x94"), FLOW_CALL, "bl     401010", "401010", ADDRESS + 16},
        {BYTES("\x41\x00\x00\x54"), FLOW_BRANCH, "b.ne   401008", "401008", ADDRESS + 8},
        {BYTES("\xe0\xff\xff\xb4"), FLOW_BRANCH, "cbz    x0, 400ffc", "400ffc", ADDRESS - 4},
        {BYTES("\x40\x00\x08\x36"), FLOW_BRANCH, "tbz    w0, #1, 401008", "401008", ADDRESS + 8},
        {BYTES("\x20\x00\x3f\xd6"), FLOW_CALL, "blr    x1"},
        {BYTES("\x20\x00\x1f\xd6"), FLOW_JUMP, "br     x1"},
        {BYTES("\x00\x00\x00\xb0"), FLOW_NEXT, "adrp   x0, 402000", "402000", 0x402000},
        {BYTES("\xff\xff\xff\xff"), FLOW_UNKNOWN, ".byte  0xff,0xff,0xff,0xff"},
    };
    array_each(sample, samples)
        check(EM_AARCH64, SYNTAX_ATT, sample);
}

static void decode_noise(uint16_t machine, enum syntax syntax, uint64_t seed)
{
    AUTO(decoder_destroyp) struct decoder *decoder = NULL;
    assert_ok(decoder_create(machine, syntax, &decoder));
    AUTO_BUFFER struct buffer text = {0};
    for (int round = 0; round < 100000; round++) {
        size_t size = 1 + next_random(&seed) % 16;
        AUTO_FREE uint8_t *code = xmalloc(size);
        for (size_t i = 0; i < size; i++)
            code[i] = (uint8_t)(next_random(&seed) >> 24);
        if (round % 2)
            code[0] = (uint8_t) "\x0f\x62\xc4\xc5\xd5\x9b\xf3"[round / 2 % 7];

        text.count = 0;
        struct instruction instruction = decoder_decode(decoder, code, size, ADDRESS, &text);
        assert_in_range(instruction.size, 1, size);
        assert_in_range(text.count, 1, UINT8_MAX);
        assert_in_range(instruction.reference_end, instruction.reference_start, text.count);
        vec_each(character, &text)
            assert_in_range(*character, ' ', '~');
    }
}

TEST(any_bytes_give_printable_text_and_make_progress)
{
    decode_noise(EM_X86_64, SYNTAX_ATT, 1);
    decode_noise(EM_X86_64, SYNTAX_INTEL, 2);
    decode_noise(EM_386, SYNTAX_ATT, 3);
    decode_noise(EM_386, SYNTAX_INTEL, 4);
    decode_noise(EM_AARCH64, SYNTAX_ATT, 5);
}

TEST(other_machines_are_refused)
{
    struct decoder *decoder;
    assert_fails(decoder_create(EM_RISCV, SYNTAX_ATT, &decoder), "only x86 and arm64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_flow_and_references),
        cmocka_unit_test(unknown_x86_instructions_keep_their_size),
        cmocka_unit_test(apx_instructions_keep_their_size),
        cmocka_unit_test(arm64_flow_and_references),
        cmocka_unit_test(any_bytes_give_printable_text_and_make_progress),
        cmocka_unit_test(other_machines_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
