// Measures instructions that are newer than Zydis, so that those after them are still found.
// Extensions keep to a regular shape: prefixes, an opcode in some map, a ModRM byte with what it
// calls for, and an immediate whose size follows from the map and the opcode.
#include "arch/x86.h"
#include "base/cursor.h"

enum escape {
    ESCAPE_LEGACY = 0x0f,
    ESCAPE_EVEX = 0x62,
    ESCAPE_VEX3 = 0xc4,
    ESCAPE_VEX2 = 0xc5,
    ESCAPE_REX2 = 0xd5,
};

enum map {
    MAP_NONE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
    MAP_PROMOTED, // The classic integer instructions, in APX's EVEX form.
    MAP_MSR = 7,
};

struct opcode {
    enum map map;
    uint8_t value;
    bool is_16_bit;
};

#define IS_AMONG(byte, set) (memchr(set, byte, sizeof(set) - 1) != NULL)

static bool is_prefix(uint8_t byte, bool is_64_bit)
{
    return IS_AMONG(byte, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3") ||
           (is_64_bit && byte >> 4 == 4);
}

static struct opcode read_opcode(struct cursor *cursor, uint8_t escape)
{
    struct opcode opcode = {.map = MAP_0F};
    uint8_t first = cursor_u8(cursor);
    switch (escape) {
    case ESCAPE_LEGACY:
        if (first != 0x38 && first != 0x3a)
            return (struct opcode){MAP_0F, first};
        opcode.map = first == 0x38 ? MAP_0F38 : MAP_0F3A;
        break;
    case ESCAPE_VEX2:
        break;
    case ESCAPE_VEX3:
        opcode.map = first & 0x1f;
        cursor_u8(cursor);
        break;
    case ESCAPE_EVEX:
        opcode.map = first & 7;
        opcode.is_16_bit = (cursor_u8(cursor) & 0x83) == 1;
        cursor_u8(cursor);
        break;
    default:
        opcode.map = MAP_NONE;
    }
    opcode.value = cursor_u8(cursor);
    return opcode;
}

static void skip_address(struct cursor *cursor, uint8_t modrm)
{
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    if (mode == 3)
        return;
    if (base == 4)
        base = cursor_u8(cursor) & 7;
    cursor_bytes(cursor, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static size_t immediate_size(struct opcode opcode, uint8_t modrm)
{
    bool is_test = (modrm >> 3 & 7) < 2;
    switch (opcode.map) {
    case MAP_0F:
        return IS_AMONG(opcode.value, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6");
    case MAP_0F3A:
        return 1;
    case MAP_PROMOTED:
        if (IS_AMONG(opcode.value, "\x69\x81") || (opcode.value == 0xf7 && is_test))
            return opcode.is_16_bit ? 2 : 4;
        return IS_AMONG(opcode.value, "\x24\x2c\x6b\x80\x83\xc0\xc1") ||
               (opcode.value == 0xf6 && is_test);
    case MAP_MSR:
        return 4;
    default:
        return 0;
    }
}

// APX's REX2 only adds registers to an old instruction, which Zydis can measure behind a plain REX.
static void skip_rex2(const ZydisDecoder *zydis, struct cursor *cursor, const uint8_t *prefixes,
                      size_t prefix_count)
{
    uint8_t payload = cursor_u8(cursor);
    uint8_t plain[2 * ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t head = prefix_count;
    memcpy(plain, prefixes, prefix_count);
    plain[head++] = 0x40 | (payload & 0x0f);
    if (payload & 0x80)
        plain[head++] = ESCAPE_LEGACY;
    memcpy(plain + head, cursor->next, cursor->left);

    ZydisDecodedInstruction decoded;
    if (ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(zydis, NULL, plain, head + cursor->left, &decoded)))
        cursor_bytes(cursor, decoded.length - head);
    else
        cursor_fail(cursor);
}

uint8_t x86_unknown_size(const ZydisDecoder *zydis, const uint8_t *code, size_t size)
{
    bool is_64_bit = zydis->machine_mode == ZYDIS_MACHINE_MODE_LONG_64;
    struct cursor cursor =
        cursor_over(code, MIN(size, (size_t)ZYDIS_MAX_INSTRUCTION_LENGTH), false);
    size_t prefix_count = 0;
    uint8_t escape;
    while (is_prefix(escape = cursor_u8(&cursor), is_64_bit))
        prefix_count++;

    if (escape == ESCAPE_REX2 && is_64_bit) {
        skip_rex2(zydis, &cursor, code, prefix_count);
    } else {
        struct opcode opcode = read_opcode(&cursor, escape);
        if (opcode.map == MAP_NONE || opcode.map > MAP_MSR)
            return 1;
        uint8_t modrm = cursor_u8(&cursor);
        skip_address(&cursor, modrm);
        cursor_bytes(&cursor, immediate_size(opcode, modrm));
    }
    return cursor.failed ? 1 : (uint8_t)(cursor.next - code);
}
