#include "elf/demangle.h"
#include "unit.h"

TEST(names_become_readable)
{
    static const char *const pairs[][2] = {
        {"_ZN4shop4cart3addEi", "shop::cart::add(int)"},
        {"_ZN4shop4cart3addEi.cold", "shop::cart::add(int) [clone .cold]"},
        {"_Znwm@plt", "operator new(unsigned long)@plt"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write"},
        {"_ZN4shop13Cart$LT$T$GT$3add17h0123456789abcdefE", "shop::Cart<T>::add"},
        {"_RINvCs1234_4shop4spinAhj4_EB2_", "shop::spin::<[u8; 4]>"},
        {"_RNvCs1234_4shop4spin.llvm.42", "shop::spin"},
    };
    AUTO_BUFFER struct buffer text = {0};
    array_each(pair, pairs) {
        assert_true(demangle((*pair)[0], &text));
        assert_string_equal(buffer_string(&text), (*pair)[1]);
    }
}

TEST(other_names_are_left_alone)
{
    static const char *const names[] = {"", "_", "i", "main", "_Z", "_Zebra", "_Run", "_ZN4shop"};
    AUTO_BUFFER struct buffer text = {0};
    array_each(name, names)
        assert_false(demangle(*name, &text));
}

TEST(a_long_name_is_demangled)
{
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_string(&name, "_Z3000");
    buffer_fill(&name, 'f', 3000);
    buffer_add_char(&name, 'v');
    assert_true(demangle(buffer_string(&name), &text));
    assert_int_equal(text.count, 3002);
}

TEST(a_name_that_doubles_at_each_step_is_given_up)
{
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_string(&name, "_Z1f1aIiiE");
    for (const char *step = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *step; step++)
        buffer_format(&name, "S_IS%c_S%c_E", *step, *step);
    assert_false(demangle(buffer_string(&name), &text));
    assert_in_range(text.count, 100 * KIB, MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_become_readable),
        cmocka_unit_test(other_names_are_left_alone),
        cmocka_unit_test(a_long_name_is_demangled),
        cmocka_unit_test(a_name_that_doubles_at_each_step_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
