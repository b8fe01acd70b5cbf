// The subject is this test's own program.
#include "base/file.h"
#include "elf/compressed.h"
#include "elf/identity.h"
#include "elf/layout.h"
#include "elf/symbols.h"
#include "unit.h"

#include <zstd.h>

#define SELF "/proc/self/exe"

static const char greeting[] = "hello";

static const char *name_at(const struct elf_file *file, enum symbol_scope scope, uint64_t address,
                           struct symbol_table *table)
{
    assert_true(elf_load_symbols(file, file, scope, table));
    const struct symbol *symbol = symbol_table_find(table, address);
    return symbol ? symbol->name : "";
}

TEST(code_and_data_are_kept_apart)
{
    AUTO_ELF struct elf_file *file = NULL;
    assert_ok(elf_file_open(SELF, &file));
    uint64_t function, object;
    assert_true(elf_symbol_value(file, "main", &function));
    assert_true(elf_symbol_value(file, "greeting", &object));

    struct symbol_table tables[3] = {0};
    assert_string_equal(name_at(file, SYMBOLS_OF_CODE, function + 1, &tables[0]), "main");
    assert_string_equal(name_at(file, SYMBOLS_OF_DATA, object + 1, &tables[1]), "greeting");
    assert_string_equal(name_at(file, SYMBOLS_OF_DATA, function, &tables[2]), "");
    array_each(table, tables)
        symbol_table_deinit(table);

    AUTO_BUFFER struct buffer bytes = {0};
    assert_ok(elf_read_loaded(file, object, sizeof(greeting), &bytes));
    assert_memory_equal(bytes.items, greeting, sizeof(greeting));
    assert_fails(elf_read_loaded(file, object, GIB, &bytes), "has no");
}

TEST(a_packed_file_is_the_same_file)
{
    AUTO_BUFFER struct buffer plain = {0};
    AUTO_BUFFER struct buffer packed = {0};
    assert_ok(file_read(SELF, GIB, &plain));
    vec_extend(&plain, 32 * plain.count); // More than the first guess at its size.
    vec_reserve(&packed, plain.count);
    packed.count = ZSTD_compress(packed.items, packed.capacity, plain.items, plain.count, 1);

    AUTO_ELF struct elf_file *file = NULL;
    assert_ok(elf_file_unpack(&packed, "packed", &file));
    assert_int_equal(file->size, plain.count);
    struct build_id id = elf_memory_build_id(plain.items, plain.count);
    assert_memory_equal(&file->build_id, &id, sizeof(id));

    packed.count /= 2;
    assert_fails(elf_file_unpack(&packed, "packed", &file), "packed cannot be unpacked");
}

static void assert_is_sound(const struct elf_file *file, enum symbol_scope scope)
{
    AUTO(symbol_table_deinit) struct symbol_table table = {0};
    elf_load_symbols(file, file, scope, &table);
    vec_each(symbol, &table.symbols) {
        assert_in_range(strlen(symbol->name), 1, file->size);
        const struct symbol *owner = symbol_table_find(&table, symbol->start);
        assert_true(owner && owner->start <= symbol->start && symbol->start < owner->end);
    }
}

// The damage goes where the tables are: at both ends of the file.
TEST(a_damaged_file_gives_a_sound_table_or_an_error)
{
    AUTO_BUFFER struct buffer intact = {0};
    assert_ok(file_read(SELF, GIB, &intact));
    uint64_t seed = 1;
    int opened = 0;
    for (int round = 0; round < 400; round++) {
        AUTO_FREE uint8_t *bytes = xmemdup(intact.items, intact.count);
        for (int i = 0; i < 60; i++) {
            size_t place = next_random(&seed) % (i % 3 ? 3 * KIB : 16 * KIB);
            bytes[i % 2 ? place : intact.count - 1 - place] = (uint8_t)next_random(&seed);
        }
        AUTO_ELF struct elf_file *file = NULL;
        if (!succeeded(elf_file_open_memory(bytes, intact.count, "damaged", &file)))
            continue;
        opened++;
        assert_is_sound(file, round % 2 ? SYMBOLS_OF_CODE : SYMBOLS_OF_DATA);
        AUTO_VEC elf_layout layout = elf_layout_of(file);
        AUTO_BUFFER struct buffer code = {0};
        if (succeeded(elf_read_loaded(file, elf_layout_address(&layout, 8 * KIB), 64, &code)))
            assert_int_equal(code.count, 64);
    }
    assert_in_range(opened, 200, 399);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_and_data_are_kept_apart),
        cmocka_unit_test(a_packed_file_is_the_same_file),
        cmocka_unit_test(a_damaged_file_gives_a_sound_table_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
