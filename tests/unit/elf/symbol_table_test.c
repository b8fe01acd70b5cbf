#include "elf/symbol_table.h"
#include "unit.h"

static const struct symbol *latest_holder(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *holder = NULL;
    vec_each(symbol, &table->symbols)
        if (symbol->start <= address && address < symbol->end)
            holder = symbol;
    return holder;
}

TEST(the_latest_symbol_that_holds_an_address_owns_it)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        AUTO(symbol_table_deinit) struct symbol_table table = {0};
        uint64_t base = round % 2 ? UINT64_MAX - 128 : 0;
        for (uint64_t count = next_random(&seed) % 24; count; count--) {
            uint64_t start = base + next_random(&seed) % 100;
            vec_push(&table.symbols, (struct symbol){start, start + next_random(&seed) % 30, ""});
        }
        symbol_table_index(&table);
        for (uint64_t offset = 0; offset <= 128; offset++)
            assert_ptr_equal(symbol_table_find(&table, base + offset),
                             latest_holder(&table, base + offset));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_latest_symbol_that_holds_an_address_owns_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
