#include "base/parse.h"
#include "unit.h"

TEST(a_number_is_the_whole_text)
{
    uint64_t value;
    assert_true(parse_u64("18446744073709551615", 10, &value) && value == UINT64_MAX);
    assert_true(parse_u64("ff", 16, &value) && value == 255);
    assert_true(parse_u64("0x10", 0, &value) && value == 16);

    static const char *const wrong[] = {"",   " 1", "1 ",  "-1",   "+1",
                                        "1k", "ff", "1.5", "0x10", "18446744073709551616"};
    array_each(text, wrong)
        if (parse_u64(*text, 10, &value))
            fail_msg("'%s' was accepted", *text);
}

TEST(prefixes_and_suffixes)
{
    assert_string_equal(after_prefix("no-source", "no-"), "source");
    assert_null(after_prefix("no", "no-"));
    assert_true(ends_with("ext4.ko", ".ko") && ends_with(".ko", ".ko"));
    assert_false(ends_with("ko", ".ko") || ends_with("a.ko.xz", ".ko"));
}

TEST(lines_are_the_same_however_the_file_was_saved)
{
    static const char *const files[] = {
        "a b\nc\n", "a b\nc", "a b\r\nc\r\n", "a b\rc\r", "\ufeffa b\r\nc", "\n \ta b \n\t\nc\n\n",
    };
    array_each(file, files) {
        AUTO_BUFFER struct buffer contents = {0};
        buffer_add_string(&contents, *file);
        char *rest = text_start(&contents);
        assert_string_equal(next_line(&rest), "a b");
        assert_string_equal(next_line(&rest), "c");
        assert_null(next_line(&rest));
        assert_null(next_line(&rest));
    }

    AUTO_BUFFER struct buffer empty = {0};
    assert_string_equal(text_start(&empty), "");
}

TEST(number_lists_expand_their_ranges)
{
    AUTO_VEC u32_vec numbers = {0};
    assert_ok(parse_number_list("7, 2-4 0\n", 7, &numbers));
    assert_ok(parse_number_list("4294967294-4294967295", UINT32_MAX, &numbers));
    static const uint32_t expected[] = {7, 2, 3, 4, 0, UINT32_MAX - 1, UINT32_MAX};
    assert_int_equal(numbers.count, ARRAY_SIZE(expected));
    assert_memory_equal(numbers.items, expected, sizeof(expected));
}

TEST(bad_number_lists_say_why)
{
    AUTO_VEC u32_vec numbers = {0};
    static const char *const malformed[] = {"a", "3-1", "1-", "-1", "1-2-3", "1;2"};
    array_each(text, malformed)
        assert_fails(parse_number_list(*text, 9, &numbers), "is not a list of numbers");
    assert_fails(parse_number_list("8-10", 9, &numbers), "past the limit of 9");
    assert_fails(parse_number_list(" , ", 9, &numbers), "empty");
    assert_fails(parse_number_list("0-4294967295", UINT32_MAX, &numbers), "names more than");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_is_the_whole_text),
        cmocka_unit_test(prefixes_and_suffixes),
        cmocka_unit_test(lines_are_the_same_however_the_file_was_saved),
        cmocka_unit_test(number_lists_expand_their_ranges),
        cmocka_unit_test(bad_number_lists_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
