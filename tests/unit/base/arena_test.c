#include "base/arena.h"
#include "unit.h"

TEST(objects_are_zeroed_aligned_and_apart)
{
    AUTO(arena_deinit) struct arena arena = {0};
    uint8_t *objects[200];
    size_t sizes[ARRAY_SIZE(objects)];
    uint64_t seed = 1;
    for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
        // Some are empty, and some larger than a block.
        sizes[i] = next_random(&seed) % (i % 10 ? 300 : 40 * KIB) * (i % 7 != 0);
        objects[i] = ARENA_NEW(&arena, uint8_t, sizes[i]);
        assert_int_equal((uintptr_t)objects[i] % sizeof(uint64_t), 0);
        for (size_t j = 0; j < sizes[i]; j++)
            assert_int_equal(objects[i][j], 0);
        memset(objects[i], (int)i + 1, sizes[i]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
        for (size_t j = 0; j < sizes[i]; j++)
            assert_int_equal(objects[i][j], i + 1);
}

TEST(a_large_object_leaves_the_current_block_open)
{
    AUTO(arena_deinit) struct arena arena = {0};
    const uint64_t *first = ARENA_NEW(&arena, uint64_t, 1);
    ARENA_NEW(&arena, char, MIB)[MIB - 1] = 1;
    assert_ptr_equal(ARENA_NEW(&arena, uint64_t, 1), first + 1);
}

TEST(copies_are_terminated)
{
    AUTO(arena_deinit) struct arena arena = {0};
    const char *exact = arena_copy(&arena, "12345678 and more", 8);
    assert_string_equal(arena_format(&arena, "%s-%d", "cpu", 7), "cpu-7");
    assert_string_equal(arena_copy(&arena, NULL, 0), "");
    assert_string_equal(exact, "12345678");
}

TEST(adopted_objects_outlive_their_first_arena)
{
    AUTO(arena_deinit) struct arena parent = {0};
    struct arena child = {0};
    const char *own = arena_strdup(&parent, "own");
    const char *adopted = arena_strdup(&child, "adopted");
    ARENA_NEW(&child, char, MIB)[0] = 1;

    arena_adopt(&parent, &child);
    assert_null(child.blocks);
    assert_string_equal(arena_strdup(&child, "afresh"), "afresh");
    arena_deinit(&child);
    assert_string_equal(own, "own");
    assert_string_equal(adopted, "adopted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_are_zeroed_aligned_and_apart),
        cmocka_unit_test(a_large_object_leaves_the_current_block_open),
        cmocka_unit_test(copies_are_terminated),
        cmocka_unit_test(adopted_objects_outlive_their_first_arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
