#include "text/terminal.h"
#include "unit.h"

#include <locale.h>

TEST(names_cannot_drive_a_terminal)
{
    static const struct {
        const char *name;
        const char *shown;
        size_t width;
    } cases[] = {
        {"main", "main", 4},
        {"a\033[2J\n", "a\\x1b[2J\\x0a", 12},
        {"\xc2\x9b\x7f", "\\xc2\\x9b\\x7f", 12},
        {"\xff\xe4\xb8", "\\xff\\xe4\\xb8", 12},
        {"\xe2\x80\xae\xe2\x80\xac", "\\xe2\\x80\\xae\\xe2\\x80\\xac", 24},
        {"é中", "é中", 3},
    };
    array_each(row, cases) {
        AUTO_BUFFER struct buffer text = {0};
        assert_int_equal(text_add_name(&text, row->name), row->width);
        assert_int_equal(text_width(row->name), row->width);
        assert_string_equal(buffer_string(&text), row->shown);
    }
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_cannot_drive_a_terminal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
