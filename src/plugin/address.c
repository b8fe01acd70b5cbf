#include "plugin/address.h"

_Static_assert(sizeof(struct perf_dlfilter_al) == 88, "perf's layout");

struct found_address address_find(const struct stream *stream, const struct stream_item *item,
                                  uint64_t address)
{
    struct locator locator = locator_for(stream->timeline, stream->images);
    locator_enter(&locator, &item->sample);
    uint16_t own_mode = item->sample.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool is_guest =
        own_mode == PERF_RECORD_MISC_GUEST_KERNEL || own_mode == PERF_RECORD_MISC_GUEST_USER;
    static const uint16_t modes[] = {PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL};
    array_each(mode, modes) {
        struct mapping mapping = address_space_find(locator_space(&locator, *mode), address);
        if (mapping.file == NO_ID || is_guest)
            continue;
        struct location location = locator_find(&locator, address, *mode);
        // A stack or a heap has no file to count from.
        if (!mapping.is_executable &&
            timeline_file(stream->timeline, mapping.file)->kind == MAPPED_OTHER)
            location.offset = address;
        return (struct found_address){location, mapping.end - address};
    }
    return (struct found_address){{address, NO_ID, PERF_RECORD_MISC_CPUMODE_UNKNOWN}};
}

static void describe_image(struct perf_dlfilter_al *result, struct image *image)
{
    const struct build_id *build_id = image_build_id(image);
    result->dso =
        image_mapped_file(image)->kind == MAPPED_KERNEL ? image_name(image) : image_path(image);
    result->is_64_bit = image_is_64_bit(image);
    result->buildid_size = build_id->size;
    result->buildid = build_id->bytes;
}

static void describe_symbol(struct perf_dlfilter_al *result, struct image *image, uint64_t offset)
{
    uint64_t address = image_address(image, offset);
    const struct symbol *symbol = image_find_any_symbol(image, address);
    if (!symbol)
        return;
    result->sym = image_symbol_name(image, symbol);
    result->symoff = (uint32_t)(address - symbol->start);
    result->sym_start = result->addr - (address - symbol->start);
    result->sym_end = result->addr + (symbol->end - address);
    result->sym_binding = symbol->binding;
}

struct perf_dlfilter_al address_describe(const struct stream *stream, struct location location,
                                         uint64_t address)
{
    struct perf_dlfilter_al result = {
        .size = sizeof(result),
        .addr = location.offset,
        .is_kernel_ip = location.mode == PERF_RECORD_MISC_KERNEL || address >> 63,
    };
    if (location.image == NO_ID)
        return result;
    struct image *image = image_set_get(stream->images, location.image);
    if (image_mapped_file(image)->kind == MAPPED_ANONYMOUS)
        result.addr = address; // A JIT's offsets also say when the code was there.
    describe_image(&result, image);
    describe_symbol(&result, image, location.offset);
    return result;
}
