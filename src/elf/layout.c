#include "elf/layout.h"

#include "base/sort.h"

#include <inttypes.h>

bool elf_lost_its_code(const struct elf_file *file)
{
    vec_each(segment, &file->segments)
        if (segment->type == PT_LOAD && segment->flags & PF_X &&
            segment->file_size < segment->memory_size && !(segment->flags & PF_W))
            return true;
    return false;
}

elf_layout elf_layout_of(const struct elf_file *file)
{
    // objcopy keeps the addresses of a debug file's segments, but not their offsets. Linkers put
    // each at the first free offset that agrees with its address modulo the alignment.
    bool rebuild = elf_lost_its_code(file);
    uint64_t free_offset = 0;
    elf_layout layout = {0};
    vec_each(segment, &file->segments) {
        if (segment->type != PT_LOAD)
            continue;
        struct layout_run run = {segment->offset, segment->file_size, segment->address};
        if (rebuild) {
            uint64_t alignment = MAX(segment->alignment, UINT64_C(1));
            run.offset = free_offset + (run.address - free_offset) % alignment;
            run.size = segment->memory_size;
            free_offset = run.offset + run.size;
        }
        if (run.size)
            vec_push(&layout, run);
    }
    sort_by(layout.items, layout.count, offset);
    return layout;
}

uint64_t elf_layout_address(const elf_layout *layout, uint64_t offset)
{
    if (!layout->count)
        return offset;
    size_t rank = count_up_to(layout->items, layout->count, offset, offset);
    const struct layout_run *run = &layout->items[rank ? rank - 1 : 0];
    return run->address + (offset - run->offset);
}

static bool holds(uint64_t start, uint64_t length, uint64_t address, size_t size)
{
    return address - start < length && size <= length - (address - start);
}

// Sections come first: they alone describe a relocatable file, and tell that a debug file is
// hollow.
struct error *elf_read_loaded(const struct elf_file *file, uint64_t address, size_t size,
                              struct buffer *bytes)
{
    vec_each(section, &file->sections) {
        if (!(section->flags & SHF_ALLOC) || section->flags & SHF_TLS ||
            !holds(section->address, section->size, address, size))
            continue;
        if (section->type == SHT_NOBITS)
            return error_create("%s holds no code, only debug information; put the binary itself "
                                "in a folder and name that with --symfs",
                                file->path);
        return elf_file_read(file, section->offset + (address - section->address), size, bytes);
    }
    vec_each(segment, &file->segments)
        if (segment->type == PT_LOAD && holds(segment->address, segment->file_size, address, size))
            return elf_file_read(file, segment->offset + (address - segment->address), size, bytes);
    return error_create("%s has no %zu bytes at 0x%" PRIx64, file->path, size, address);
}
