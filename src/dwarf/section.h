// Reads one section of an ELF file into memory, and inflates it if it is compressed.
#pragma once

#include "base/error.h"

enum section_packing {
    SECTION_PLAIN,
    SECTION_COMPRESSED, // SHF_COMPRESSED: zlib or zstd.
    SECTION_ZDEBUG,     // The older GNU form, named .zdebug_*.
};

struct section_place {
    uint64_t offset;
    uint64_t size; // In the file. 0 if there is no such section.
    enum section_packing packing;
};

struct section_source {
    int fd;
    char *path;
    uint64_t size;
    uint8_t address_size;
    bool swap;
};

// A NUL follows the `size` bytes, so that every offset into them starts a terminated string.
struct section_data {
    uint8_t *bytes;
    size_t size;
};

// The caller frees `data->bytes`.
MUST_CHECK struct error *section_read(const struct section_source *source,
                                      const struct section_place *place, struct section_data *data);
