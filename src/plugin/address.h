// Addresses as plugins see them. perf counts from the start of the mapped file, where singe's
// places have link-time addresses.
#pragma once

#include "profile/stream.h"

#include <perf/perf_dlfilter.h>

struct found_address {
    struct location location;
    uint64_t room; // How many bytes its mapping has from there on. 0 if there is none.
};

// Finds any address of the item's process or of the kernel, as of the item's time.
struct found_address address_find(const struct stream *stream, const struct stream_item *item,
                                  uint64_t address);

// Describes the process address that led to `location`, in code or in data. `filtered` and `comm`
// are left empty.
struct perf_dlfilter_al address_describe(const struct stream *stream, struct location location,
                                         uint64_t address);
