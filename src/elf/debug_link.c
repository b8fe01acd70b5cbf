#include "elf/debug_link.h"

#include <libdeflate.h>

#define PIECE_SIZE (256 * KIB)

char *elf_debug_link(const struct elf_file *binary, uint32_t *crc)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct cursor link =
        elf_section_read(binary, elf_section_named(binary, ".gnu_debuglink"), &bytes);
    const char *name = cursor_string(&link);
    size_t size = strlen(name) + 1;
    cursor_bytes(&link, align_up(size, sizeof(*crc)) - size);
    *crc = cursor_u32(&link);
    return link.failed ? NULL : xstrdup(name);
}

bool elf_has_crc(const struct elf_file *file, uint32_t crc)
{
    AUTO_BUFFER struct buffer piece = {0};
    uint32_t sum = 0;
    for (uint64_t offset = 0; offset < file->size; offset += piece.count) {
        if (!succeeded(elf_file_read(file, offset, MIN(file->size - offset, PIECE_SIZE), &piece)))
            return false;
        sum = libdeflate_crc32(sum, piece.items, piece.count);
    }
    return sum == crc;
}
