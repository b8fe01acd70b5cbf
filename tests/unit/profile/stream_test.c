#include "profile/stream.h"

#include "perfdata/forge.h"

// Rounds in which each of four CPUs gives a run of samples, many of them at equal times. A sample's
// address is its place in the file.
static uint64_t put_rounds(struct forge *forge, unsigned rounds, unsigned longest_run)
{
    uint64_t seed = 1;
    uint64_t count = 0;
    for (uint64_t round = 1; round <= rounds; round++) {
        for (int cpu = 0; cpu < 4; cpu++) {
            uint64_t time = round * longest_run;
            for (uint64_t left = next_random(&seed) % longest_run; left; left--)
                put_plain_sample(forge, ++count, time += next_random(&seed) % 2);
        }
        put_round(forge);
    }
    return count;
}

// Returns the size of the largest batch.
static size_t check_order(const struct forge *forge, uint64_t count, size_t chunk_size,
                          unsigned jobs)
{
    READING(reading);
    assert_ok(open_bytes(&reading, forge->bytes.items, forge->bytes.count, chunk_size));
    struct filter filter = {0};
    struct stream_request request = {.locations = true,
                                     .filter = &filter,
                                     .images = &(struct image_options){0},
                                     .jobs = jobs,
                                     .notices = &reading.notices};
    AUTO(stream_deinit) struct stream stream;
    assert_ok(stream_init(&stream, reading.recording, &request));
    struct sample last = {0};
    size_t largest = 0;
    while (!stream.ended) {
        assert_ok(stream_next(&stream));
        vec_each(item, &stream.batch) {
            const struct sample *sample = &(*item)->sample;
            assert_true(sample->time > last.time ||
                        (sample->time == last.time && sample->ip > last.ip));
            assert_int_equal(stream_place(&stream, (*item)->location)->address, sample->ip);
            last = *sample;
        }
        count -= stream.batch.count;
        largest = MAX(largest, stream.batch.count);
    }
    assert_int_equal(count, 0);
    return largest;
}

TEST(a_file_comes_in_time_order_with_ties_in_file_order)
{
    FORGE(forge);
    begin_file(&forge, &plain_attr, 1);
    uint64_t count = put_rounds(&forge, 60, 1000);
    end_file(&forge, sizeof(uint64_t));
    assert_in_range(check_order(&forge, count, 100, 1), 1, count / 4);
    assert_in_range(check_order(&forge, count, 5000, 2), 1, count / 2);
    check_order(&forge, count, 0, 3);
}

TEST(a_pipe_comes_in_the_same_order_across_windows)
{
    FORGE(forge);
    begin_pipe(&forge, &plain_attr, 1);
    uint64_t count = put_rounds(&forge, 100, 1000);
    assert_in_range(check_order(&forge, count, 5000, 2), 1, count / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_comes_in_time_order_with_ties_in_file_order),
        cmocka_unit_test(a_pipe_comes_in_the_same_order_across_windows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
