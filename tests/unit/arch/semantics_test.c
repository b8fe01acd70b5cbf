#include "arch/semantics.h"
#include "unit.h"

enum {
    RAX = 0,
    RBX = 3,
    RDI = 5,
    RSP = 7,
    SP = 31,
    NONE = REGISTER_NONE
};
enum {
    LOADS = 1,
    STORES = 2
};

struct example {
    const char *bytes;
    uint8_t length;
    int direction;
    uint16_t size;
    uint8_t base, index;
    int64_t displacement;
    uint32_t written;
};

static void check(const struct architecture *architecture, const struct example *example)
{
    struct semantics meaning;
    architecture->describe((const uint8_t *)example->bytes, example->length, 0x1000, &meaning);
    assert_int_equal(meaning.size, example->length);
    assert_int_equal(meaning.memory.loads * LOADS + meaning.memory.stores * STORES,
                     example->direction);
    assert_int_equal(meaning.memory.size, example->size);
    assert_int_equal(meaning.memory.address.base, example->base);
    assert_int_equal(meaning.memory.address.index, example->index);
    assert_int_equal(meaning.memory.address.constant, example->displacement);
    assert_int_equal(meaning.written, example->written);
}

TEST(x86_operands)
{
    static const struct example examples[] = {
        {"\x48\x8b\x47\x08", 4, LOADS, 8, RDI, NONE, 8, 1 << RAX},   // mov 8(%rdi),%rax
        {"\xff\x44\x87\xfc", 4, LOADS | STORES, 4, RDI, RAX, -4, 0}, // incl -4(%rdi,%rax,4)
        {"\x8a\x3d\x10\x00\x00\x00", 6, LOADS, 1, REGISTER_PC, NONE, 0x1016,
         1 << RBX},                                             // mov 16(%rip),%bh
        {"\x48\x8d\x47\x08", 4, 0, 0, NONE, NONE, 0, 1 << RAX}, // lea 8(%rdi),%rax
        {"\x0f\x1f\x40\x00", 4, 0, 0, NONE, NONE, 0, 0},        // nopl 0(%rax)
        {"\x53", 1, STORES, 8, RSP, NONE, -8, 1 << RSP},        // push %rbx
        {"\xff\x50\x10", 3, LOADS, 8, RAX, NONE, 16, 0},        // call *16(%rax)
    };
    array_each(example, examples)
        check(&x86_64_architecture, example);
}

TEST(arm64_operands)
{
    static const struct example examples[] = {
        {"\x20\x04\x40\xf9", 4, LOADS, 8, 1, NONE, 8, 1 << 0},          // ldr x0, [x1, #8]
        {"\x20\x44\x00\xb8", 4, STORES, 4, 1, NONE, 0, 1 << 1},         // str w0, [x1], #4
        {"\x20\x78\x62\x78", 4, LOADS, 2, 1, 2, 0, 1 << 0},             // ldrh w0, [x1, x2, lsl #1]
        {"\xfd\x7b\xbf\xa9", 4, STORES, 16, SP, NONE, -16, 1U << SP},   // stp x29, x30, [sp, #-16]!
        {"\x20\x04\xc0\x3d", 4, LOADS, 16, 1, NONE, 16, 0},             // ldr q0, [x1, #16]
        {"\x41\x00\x20\xf8", 4, LOADS | STORES, 8, 2, NONE, 0, 1 << 1}, // ldadd x0, x1, [x2]
        {"\x1f\x04\x00\xf1", 4, 0, 0, NONE, NONE, 0, 0},                // cmp x0, #1
    };
    array_each(example, examples)
        check(&arm64_architecture, example);
}

TEST(any_bytes_make_progress)
{
    const struct architecture *architectures[] = {&x86_64_architecture, &arm64_architecture};
    uint64_t seed = 1;
    for (int round = 0; round < 200000; round++) {
        uint64_t code[] = {next_random(&seed), next_random(&seed)};
        size_t size = 1 + next_random(&seed) % sizeof(code);
        struct semantics meaning;
        architectures[round % 2]->describe((const uint8_t *)code, size, seed, &meaning);
        assert_in_range(meaning.size, 1, size);
        assert_in_range(meaning.operation_count, 0, ARRAY_SIZE(meaning.operations));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_operands),
        cmocka_unit_test(arm64_operands),
        cmocka_unit_test(any_bytes_make_progress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
