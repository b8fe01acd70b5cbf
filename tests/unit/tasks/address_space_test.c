#include "tasks/address_space.h"
#include "unit.h"

#define ADDRESSES 64
#define STATES 1500

// Each state is made from a random earlier one, or from the last, and checked against a plain
// array.
TEST(every_state_stays_as_it_was)
{
    AUTO(arena_deinit) struct arena arena = {0};
    const struct address_space **spaces = ARENA_NEW(&arena, const struct address_space *, STATES);
    uint32_t(*files)[ADDRESSES] = arena_alloc(&arena, STATES, sizeof(*files));
    memset(files[0], 0xff, sizeof(files[0]));

    uint64_t seed = 7;
    for (uint32_t i = 1; i < STATES; i++) {
        uint32_t parent = next_random(&seed) % 50 ? i - 1 : next_random(&seed) % i;
        uint64_t start = next_random(&seed) % ADDRESSES;
        uint64_t end = MIN(start + next_random(&seed) % 12, (uint64_t)ADDRESSES);
        uint32_t file = next_random(&seed) % 8 ? i : NO_ID;
        spaces[i] = address_space_map(&arena, spaces[parent], i < 700 ? i / 3 : i / 200,
                                      (struct mapping){start, end, i, file});
        memcpy(files[i], files[parent], sizeof(files[i]));
        for (uint64_t address = start; address < end; address++)
            files[i][address] = file;
    }

    for (uint32_t i = 0; i < STATES; i++) {
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            struct mapping found = address_space_find(spaces[i], address);
            assert_true(mapping_holds(&found, address));
            assert_true(found.file == NO_ID || found.bias == found.file);
            for (uint64_t at = found.start; at < MIN(found.end, (uint64_t)ADDRESSES); at++)
                assert_int_equal(found.file, files[i][at]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_state_stays_as_it_was)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
