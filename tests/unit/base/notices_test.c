#include "base/buffer.h"
#include "base/notices.h"
#include "base/parallel.h"
#include "unit.h"

static struct buffer received;

static void receive(const char *text)
{
    buffer_format(&received, "%s;", text);
}

static void assert_drains(struct notices *notices, const char *expected)
{
    notices_drain(notices, receive);
    AUTO_FREE char *text = buffer_release(&received);
    assert_string_equal(text, expected);
}

TEST(a_notice_is_passed_on_once)
{
    AUTO(notices_deinit) struct notices notices = {0};
    assert_drains(&notices, "");
    notices_add(&notices, "no symbols in %s", "a.out");
    assert_drains(&notices, "no symbols in a.out;");
    notices_add(&notices, "no symbols in a.out");
    notices_add(&notices, "another");
    assert_drains(&notices, "another;");
}

TEST(items_under_one_heading_share_a_line)
{
    AUTO(notices_deinit) struct notices notices = {0};
    for (char item[] = "g"; *item >= 'a'; item[0]--)
        notices_add_item(&notices, "missing", item);
    notices_add_item(&notices, "missing too", "z");
    notices_add(&notices, "missing");
    assert_drains(&notices, "missing;missing: a, b, c, d, e and 2 more;missing too: z;");
}

static void add_descending(void *notices, size_t index, __attribute__((unused)) unsigned worker)
{
    notices_add(notices, "%zu", 4 - index % 5);
}

TEST(thread_timing_does_not_show)
{
    AUTO(notices_deinit) struct notices notices = {0};
    parallel_for(8, 5000, add_descending, &notices);
    assert_drains(&notices, "0;1;2;3;4;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_notice_is_passed_on_once),
        cmocka_unit_test(items_under_one_heading_share_a_line),
        cmocka_unit_test(thread_timing_does_not_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
