// Whole recordings: any chunk size, any prefix, any damage, and the order of windows.
#include "base/sort.h"
#include "perfdata/forge.h"

#include <fcntl.h>

enum {
    PIPE_FORM = 1,
    BIG_ENDIAN_ORDER = 2,
    COMPRESSED = 4,
    VARIANT_COUNT = 8,
};

// Rounds of records that overlap in time as two CPUs' would. Samples number themselves in `ip`.
static size_t forge_random(struct forge *forge, unsigned variant, size_t rounds, size_t per_round)
{
    struct event_attr attrs[] = {plain_attr, plain_attr};
    attrs[1].sample_type |= PERF_SAMPLE_CALLCHAIN;
    forge->big_endian = variant & BIG_ENDIAN_ORDER;
    (variant & PIPE_FORM ? begin_pipe : begin_file)(forge, attrs, 2);
    FORGE(inner, .big_endian = forge->big_endian);
    struct forge *target = variant & COMPRESSED ? &inner : forge;
    ZSTD_CStream *stream = ZSTD_createCStream();
    uint64_t seed = variant, count = 0;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < per_round; i++) {
            uint64_t time = 1000 * (round + 1) + next_random(&seed) % 1500;
            uint64_t kind = next_random(&seed) % 8;
            if (kind == 0)
                put_comm(target, time);
            else if (kind < 3)
                PUT_RECORD(target, PERF_RECORD_SAMPLE, id_of(1, kind - 1), count++, 0, time, 1, 7);
            else
                put_plain_sample(target, count++, time);
        }
        if (variant & COMPRESSED)
            put_compressed(forge, stream, &inner.bytes,
                           round % 2 ? RECORD_COMPRESSED : RECORD_COMPRESSED2, 5 * per_round);
        put_round(forge);
    }
    ZSTD_freeCStream(stream);
    if (!(variant & PIPE_FORM))
        end_file(forge, 8);
    return count;
}

static void assert_numbered(const struct reading *reading)
{
    for (size_t i = 0; i < reading->samples.count; i++)
        assert_int_equal(reading->samples.items[i].ip, i);
}

TEST(the_chunk_size_changes_nothing)
{
    static const size_t sizes[] = {0, 1, 100, 4096};
    for (unsigned variant = 0; variant < VARIANT_COUNT; variant++) {
        FORGE(forge);
        size_t count = forge_random(&forge, variant, 10, 500);
        array_each(size, sizes) {
            READING(reading);
            assert_ok(read_bytes(&reading, forge.bytes.items, forge.bytes.count, *size));
            assert_int_equal(reading.samples.count, count);
            assert_int_equal(reading.sideband_times.count, 5000 - count);
            assert_numbered(&reading);
            assert_int_equal(reading.notices.texts.strings.count, 0);
        }
    }
}

TEST(any_prefix_gives_a_prefix_of_the_samples)
{
    for (unsigned variant = 0; variant < VARIANT_COUNT; variant++) {
        FORGE(forge);
        size_t count = forge_random(&forge, variant, 3, 6), previous = 0;
        for (size_t size = 0; size < forge.bytes.count; size++) {
            READING(reading);
            AUTO(error_destroyp)
            struct error *error = read_bytes(&reading, forge.bytes.items, size, 0);
            if (error) {
                assert_null(reading.recording);
                assert_int_equal(previous, 0);
                assert_non_null(strstr(error->message, "/proc/self/fd/"));
                continue;
            }
            assert_numbered(&reading);
            assert_in_range(reading.samples.count, previous, count);
            previous = reading.samples.count;
            // A pipe that ends between two records looks whole.
            if (!(variant & PIPE_FORM) || (!(variant & COMPRESSED) && size % 8))
                assert_true(reading.recording->incomplete && has_notice(&reading, "cut short"));
        }
        assert_int_equal(previous, count);
    }
}

TEST(damage_never_crashes)
{
    uint64_t seed = 1;
    size_t refused = 0;
    for (unsigned variant = 0; variant < VARIANT_COUNT; variant++) {
        FORGE(forge);
        forge_random(&forge, variant, 3, 6);
        for (int attempt = 0; attempt < 200; attempt++) {
            AUTO_FREE uint8_t *bytes = xmemdup(forge.bytes.items, forge.bytes.count);
            for (int i = 0; i <= attempt % 4; i++) {
                uint64_t random = next_random(&seed);
                bytes[next_random(&seed) % forge.bytes.count] = random & 256 ? random : 0xff;
            }
            READING(reading);
            refused += !succeeded(read_bytes(&reading, bytes, forge.bytes.count, attempt % 200));
        }
    }
    assert_in_range(refused, 20, 1400);
}

TEST(corruption_is_named_with_its_offset)
{
    FORGE(forge);
    begin_file(&forge, &plain_attr, 1);
    put_plain_sample(&forge, 0, 1);
    size_t offset = forge.bytes.count;
    put_plain_sample(&forge, 1, 2);
    end_file(&forge, 8);
    static const struct {
        uint16_t size;
        const char *cause;
    } cases[] = {
        {0, "a record is smaller"}, {16, "a sample of 16 bytes"}, {48, "a record runs past"}};
    array_each(row, cases) {
        put_at(&forge, offset + 6, row->size, 2);
        READING(reading);
        AUTO_FREE char *message = xformat("corrupt at offset %#zx: %s", offset, row->cause);
        assert_fails(read_forged(&reading, &forge), message);
    }
}

TEST(a_killed_writer_leaves_its_whole_records)
{
    FORGE(forge);
    begin_file(&forge, &plain_attr, 1);
    put_plain_sample(&forge, 0, 1);
    vec_extend(&forge.bytes, 100);
    READING(reading);
    assert_ok(read_forged(&reading, &forge));
    assert_int_equal(reading.samples.count, 1);
    assert_true(reading.recording->incomplete && has_notice(&reading, "killed"));
}

TEST(a_finished_file_may_have_no_records)
{
    FORGE(forge);
    begin_file(&forge, &plain_attr, 1);
    end_file(&forge, 8);
    READING(reading);
    assert_ok(read_forged(&reading, &forge));
    assert_false(reading.recording->incomplete);
    assert_string_equal(reading.recording->environment.hostname, "host");
}

TEST(large_samples_are_framed_from_their_starts)
{
    FORGE(forge);
    begin_file(&forge, &plain_attr, 1);
    for (uint64_t i = 0; i < 20; i++) {
        put_plain_sample(&forge, i, i + 1);
        vec_extend(&forge.bytes, i % 7 ? 60000 : 0);
        end_record(&forge);
    }
    READING(reading);
    assert_ok(read_bytes(&reading, forge.bytes.items, forge.bytes.count - 1, 0));
    assert_int_equal(reading.samples.count, 19);
    assert_numbered(&reading);
}

// Reads to the end, and checks each window's promises against all that comes after it.
static void check_window_times(struct reading *reading)
{
    AUTO(window_deinit) struct window window = {0};
    while (!window.last) {
        uint64_t next_time = window.next_time, settled_time = window.settled_time;
        size_t sidebands = reading->sideband_times.count;
        assert_ok(read_window(reading, &window));
        vec_each(chunk, &window.chunks)
            assert_true(chunk->first_time >= next_time);
        for (size_t i = sidebands; i < reading->sideband_times.count; i++)
            assert_true(reading->sideband_times.items[i] >= settled_time);
    }
    assert_int_equal(window.next_time, UINT64_MAX);
}

TEST(windows_keep_their_promises)
{
    FORGE(forge);
    size_t count = forge_random(&forge, COMPRESSED, 200, 1000);
    READING(reading);
    assert_ok(open_bytes(&reading, forge.bytes.items, forge.bytes.count, 10000));
    check_window_times(&reading);
    assert_true(reading.windows > 2);
    assert_int_equal(reading.samples.count, count);
}

TEST(a_live_pipe_gives_a_window_when_it_would_block)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    FORGE(forge);
    begin_pipe(&forge, &plain_attr, 1);
    put_plain_sample(&forge, 0, 20);
    put_round(&forge);
    put_plain_sample(&forge, 1, 15);
    put_plain_sample(&forge, 2, 30);
    put_round(&forge);
    put_plain_sample(&forge, 3, 40);
    assert_ok(file_write(ends[1], "pipe", forge.bytes.items, forge.bytes.count - 5));

    READING(reading);
    AUTO(window_deinit) struct window window = {0};
    assert_ok(open_descriptor(&reading, ends[0], 0));
    assert_ok(read_window(&reading, &window));
    assert_int_equal(reading.samples.count, 1);
    assert_int_equal(window.settled_time, 20);
    assert_int_equal(window.next_time, 15);

    close(ends[1]);
    assert_ok(read_all(&reading));
    assert_int_equal(reading.samples.count, 3);
    assert_true(reading.recording->incomplete);
}

// More than is worth holding, so that much of it is decompressed twice.
TEST(a_compressed_folder_is_read_in_bounded_windows)
{
    char folder[] = "/tmp/window_test.XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_CLOSE int directory = open(folder, O_DIRECTORY);
    static const char *const names[] = {"data", "data.0", "data.1"};
    for (uint64_t file = 0; file < ARRAY_SIZE(names); file++) {
        FORGE(forge);
        FORGE(inner);
        ZSTD_CStream *stream = ZSTD_createCStream();
        for (uint64_t i = 0; file && i < 3000; i++) {
            put_plain_sample(&inner, 2 * i + file - 1, 2 * i + file);
            vec_extend(&inner.bytes, 8000);
            end_record(&inner);
            put_compressed(&forge, stream, &inner.bytes, RECORD_COMPRESSED2, 4096);
        }
        ZSTD_freeCStream(stream);
        if (!file) {
            begin_file(&forge, &plain_attr, 1);
            put_comm(&forge, 0);
            end_file(&forge, 8);
        }
        AUTO_CLOSE int fd = openat(directory, names[file], O_CREAT | O_WRONLY, 0600);
        assert_ok(file_write(fd, names[file], forge.bytes.items, forge.bytes.count));
    }
    READING(reading);
    assert_ok(open_path(&reading, folder, 0));
    array_each(name, names)
        unlinkat(directory, *name, 0);
    rmdir(folder);

    check_window_times(&reading);
    assert_true(reading.windows >= 10);
    assert_int_equal(reading.samples.count, 6000);
    sort_by(reading.samples.items, reading.samples.count, time);
    assert_numbered(&reading);
}

TEST(a_decompression_bomb_is_refused)
{
    FORGE(forge);
    FORGE(inner);
    begin_pipe(&forge, &plain_attr, 1);
    // Every byte is the same, so zstd packs 128 KiB into four. They read as unknown records.
    buffer_fill(&inner.bytes, 0x78, 32 * MIB);
    ZSTD_CStream *stream = ZSTD_createCStream();
    put_compressed(&forge, stream, &inner.bytes, RECORD_COMPRESSED, 4096);
    ZSTD_freeCStream(stream);
    READING(reading);
    assert_fails(read_forged(&reading, &forge), "expand more than the limit");
}

TEST(too_many_events_are_refused)
{
    AUTO_FREE struct event_attr *attrs = NEW_ARRAY(struct event_attr, 65537);
    for (size_t i = 0; i < 65537; i++)
        attrs[i] = plain_attr;
    FORGE(forge);
    begin_pipe(&forge, attrs, 65537);
    READING(reading);
    assert_fails(read_forged(&reading, &forge), "limit of 65536 events");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_chunk_size_changes_nothing),
        cmocka_unit_test(any_prefix_gives_a_prefix_of_the_samples),
        cmocka_unit_test(damage_never_crashes),
        cmocka_unit_test(corruption_is_named_with_its_offset),
        cmocka_unit_test(a_killed_writer_leaves_its_whole_records),
        cmocka_unit_test(a_finished_file_may_have_no_records),
        cmocka_unit_test(large_samples_are_framed_from_their_starts),
        cmocka_unit_test(windows_keep_their_promises),
        cmocka_unit_test(a_live_pipe_gives_a_window_when_it_would_block),
        cmocka_unit_test(a_compressed_folder_is_read_in_bounded_windows),
        cmocka_unit_test(a_decompression_bomb_is_refused),
        cmocka_unit_test(too_many_events_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
