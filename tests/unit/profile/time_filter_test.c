#include "profile/time_filter.h"
#include "unit.h"

TEST(seconds_keep_every_nanosecond)
{
    AUTO(time_filter_deinit) struct time_filter filter = {0};
    assert_ok(time_filter_parse(&filter, ",1.5 1700000000.000000001,1700000000.000000002"));
    assert_true(time_filter_keeps(&filter, 1500000000));
    assert_false(time_filter_keeps(&filter, 1500000001));
    assert_false(time_filter_keeps(&filter, UINT64_C(1700000000000000000)));
    assert_true(time_filter_keeps(&filter, UINT64_C(1700000000000000002)));
    assert_false(time_filter_keeps(&filter, UINT64_C(1700000000000000003)));
}

TEST(slices_hold_each_moment_once)
{
    const char *slices[] = {"25%/1", "25%/2", "50%-75%", "25%/4"};
    unsigned holders[1002] = {0};
    array_each(slice, slices) {
        AUTO(time_filter_deinit) struct time_filter filter = {0};
        assert_ok(time_filter_parse(&filter, *slice));
        time_filter_anchor(&filter, 5000, 6001);
        for (size_t i = 0; i < ARRAY_SIZE(holders); i++)
            holders[i] += time_filter_keeps(&filter, 5000 + i);
    }
    array_each(count, holders)
        assert_int_equal(*count, 1);
}

TEST(nonsense_is_refused)
{
    const char *texts[] = {"",     "2,1",    "1,2,3",   "1.0000000001,", "x",
                           "10%/", "10%/11", "0%-101%", "20%-10%",       "99999999999,"};
    array_each(text, texts) {
        AUTO(time_filter_deinit) struct time_filter filter = {0};
        assert_fails(time_filter_parse(&filter, *text), "is not a range");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seconds_keep_every_nanosecond),
        cmocka_unit_test(slices_hold_each_moment_once),
        cmocka_unit_test(nonsense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
