#include "base/prefix_tree.h"
#include "unit.h"

TEST(each_sequence_is_kept_once_and_in_order)
{
    uint64_t seed = 3;
    AUTO_VEC tree_node_vec given = {0};
    for (uint32_t i = 0; i < 5000; i++) {
        uint32_t parent = i < 5 ? NO_ID : next_random(&seed) % i;
        vec_push(&given, (struct tree_node){parent, next_random(&seed) % 3});
    }
    AUTO_VEC tree_node_vec merged = {0};
    vec_append(&merged, given.items, given.count);
    AUTO_FREE uint32_t *moved = prefix_tree_merge(&merged);

    for (size_t i = 0; i < given.count; i++) {
        struct tree_node old = given.items[i];
        assert_int_equal(merged.items[moved[i]].key, old.key);
        assert_int_equal(merged.items[moved[i]].parent,
                         old.parent == NO_ID ? NO_ID : moved[old.parent]);
    }
    for (size_t i = 1; i < merged.count; i++) {
        // Adding one brings the roots' parent round to the front.
        struct tree_node a = merged.items[i - 1];
        struct tree_node b = merged.items[i];
        assert_true(a.parent + 1 < b.parent + 1 || (a.parent == b.parent && a.key < b.key));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_sequence_is_kept_once_and_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
