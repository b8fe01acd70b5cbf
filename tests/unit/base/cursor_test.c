#include "base/cursor.h"
#include "unit.h"

static const uint8_t counting[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

#define HOST_IS_LITTLE (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

TEST(reads_either_byte_order_unaligned)
{
    struct cursor big = cursor_over(counting, sizeof(counting), HOST_IS_LITTLE);
    assert_int_equal(cursor_u8(&big), 0x01);
    assert_int_equal(cursor_u16(&big), 0x0203);
    assert_int_equal(cursor_u32(&big), 0x04050607);
    assert_int_equal(cursor_u64(&big), 0x08090a0b0c0d0e0f);
    assert_false(big.failed || big.left);

    struct cursor little = cursor_over(counting, sizeof(counting), !HOST_IS_LITTLE);
    assert_int_equal(cursor_u16(&little), 0x0201);
    assert_int_equal(cursor_u32(&little), 0x06050403);
    assert_int_equal(cursor_u64(&little), 0x0e0d0c0b0a090807);
}

TEST(a_failure_yields_zeroes_and_lasts)
{
    struct cursor cursor = cursor_over(counting, 7, false);
    assert_int_equal(cursor_u64(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor_slice(&cursor, 0).failed);
    assert_true(cursor.failed);
}

TEST(a_count_cannot_wrap_around)
{
    struct cursor cursor = cursor_over(counting, sizeof(counting), false);
    assert_ptr_equal(cursor_array(&cursor, 3, 2), counting);
    assert_int_equal(cursor.left, sizeof(counting) - 6);
    assert_null(cursor_array(&cursor, (UINT64_C(1) << 61) + 1, 8));
    assert_true(cursor.failed);
}

TEST(a_slice_has_its_own_end)
{
    struct cursor cursor = cursor_over(counting, sizeof(counting), HOST_IS_LITTLE);
    struct cursor slice = cursor_slice(&cursor, 3);
    assert_int_equal(cursor_u16(&slice), 0x0102);
    assert_int_equal(cursor_u16(&slice), 0);
    assert_true(slice.failed);
    assert_int_equal(cursor_u8(&cursor), 4);
    assert_false(cursor.failed);

    slice = cursor_slice(&cursor, sizeof(counting));
    assert_true(slice.failed && cursor.failed);
    assert_int_equal(slice.left, 0);
}

TEST(a_string_must_end_inside_the_data)
{
    struct cursor cursor = cursor_over("one\0\0cut", 8, false);
    assert_string_equal(cursor_string(&cursor), "one");
    assert_string_equal(cursor_string(&cursor), "");
    assert_false(cursor.failed);
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.failed);

    struct cursor empty = cursor_over(NULL, 0, false);
    assert_string_equal(cursor_string(&empty), "");
    assert_true(empty.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_either_byte_order_unaligned),
        cmocka_unit_test(a_failure_yields_zeroes_and_lasts),
        cmocka_unit_test(a_count_cannot_wrap_around),
        cmocka_unit_test(a_slice_has_its_own_end),
        cmocka_unit_test(a_string_must_end_inside_the_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
